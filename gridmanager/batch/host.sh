# Starts, watches and ends the nodes of tasks on one Linux host. It needs only a POSIX shell and
# the usual tools. Each node has a folder under $root, and a keeper: a shell in its own session.
#
# Facts are symbolic links, since making one is atomic and fails if it exists:
#   keeper   who keeps the node, or "void" if a poll came first: it will then never start
#   runner   the first process of the node's tree
#   timer    the process that waits for the time limit
#   stopped  why it was told to end
#   swept    nothing of its tree is left

# A process as BOOT/PID:BIRTH, which no later one with the same id shares. A zombie has none.
identity() {
    read -r boot </proc/sys/kernel/random/boot_id
    { read -r stat <"/proc/$1/stat"; } 2>/dev/null || return
    set -- "$1" ${stat##*) }
    [ "$2" != Z ] && echo "$boot/$1:${21}"
}

# Whether the process in link $1 lives. It sets $pid.
lives() {
    who=$(readlink "$1") && pid=${who#*/} && pid=${pid%:*} && [ "$(identity "$pid")" = "$who" ]
}

# The tree as PID:BIRTH: the processes in $1 and in session $2, those that carry the node's mark,
# and all that descend from one of them or share its session.
tree() {
    marked=$(grep -lsxzF "KUNTUR_NODE=${PWD##*/}" /proc/[0-9]*/environ 2>/dev/null)
    cat /proc/[0-9]*/stat 2>/dev/null | KNOWN=$1 MARKED=$marked awk -v first="$2" -v self=$$ '
        BEGIN {
            for (n = split(ENVIRON["KNOWN"], list); n; n--) known[list[n]]
            for (n = split(ENVIRON["MARKED"], list); n; n--) marked[list[n]]
            if (first) sessions[first]
        }
        /^[0-9]+ \(.*\) [^Z] / {
            pid = $1; sub(/^.*\) /, "")
            if (NF >= 20) { parent[pid] = $2; session[pid] = $4; birth[pid] = $20 }
        }
        END {
            do {
                grown = 0
                for (pid in parent) {
                    if (pid in found) continue
                    if ((pid ":" birth[pid]) in known || ("/proc/" pid "/environ") in marked ||
                            parent[pid] in found || session[pid] in sessions) {
                        found[pid]; grown = 1; print pid ":" birth[pid]
                        if (session[pid] != session[self]) sessions[session[pid]]
                    }
                }
            } while (grown)
        }'
}

signal_all() {
    for member in $members; do kill "-$1" "${member%:*}" 2>/dev/null; done
}

# Asks the tree to end, and kills what is left after $1 seconds. $2 is its session, if still ours.
# $3 names a link to one more process.
sweep() {
    members=
    for link in runner $3; do lives $link && members="$members ${who#*/}"; done
    members=$(tree "$members" "$2")
    signal_all TERM
    signal_all CONT
    deadline=$(($(date +%s) + $1))
    while [ -n "$members" ] && [ "$(date +%s)" -le $((deadline + 5)) ]; do
        [ "$(date +%s)" -lt $deadline ] || signal_all KILL
        sleep 0.2 2>/dev/null || sleep 1
        members=$(tree "$members" "")
    done
    rm -f secret
    ln -s yes swept 2>/dev/null
}

finish() {
    trap '' TERM
    sweep "$grace" "$runner"
    kill 0  # The timer. Nothing else is in the keeper's process group.
    exit
}

expire() {
    [ -e exit.0 ] || ln -s time stopped 2>/dev/null
    if lives keeper; then kill "$pid"; else sweep "$grace" ""; fi
}

# The keeper, in the node's folder. $1 is the time limit or 0, and $2 the seconds of grace.
keep() {
    grace=$2 runner= asked=
    trap 'asked=yes' TERM  # Until it is known whom to end.
    date +%s >started
    ln -s "$(identity $$)" keeper 2>/dev/null || { rm -f secret; exit; }
    [ ! -L stopped ] || finish
    # A shell's background commands ignore INT and QUIT. Bash can undo that, and so can a new env.
    env --default-signal true 2>/dev/null && usual="env --default-signal" || usual=
    (trap - INT QUIT; KUNTUR_NODE=${PWD##*/} exec $usual setsid /bin/sh ./node.sh 0) &
    runner=$!
    first=$(identity $runner) && ln -s "$first" runner
    if [ "$1" != 0 ]; then
        (sleep "$1" && expire) &
        timer=$(identity $!) && ln -s "$timer" timer
    fi
    trap finish TERM
    [ -n "$asked" ] || wait $runner
    finish
}

# What follows is called with a node's name, and runs in a subshell.

enter() {
    (umask 077 && mkdir -p "$root/$1") && cd "$root/$1" || exit
}

put() {
    (umask 077 && printf %s "$2" >"$1") || exit
}

# The second setsid leads a process group, and so forks: the keeper is nobody's child.
launch() {
    setsid setsid /bin/sh -c '. ./host.sh; keep "$@"' keeper "$@" </dev/null >>output 2>&1 || exit
    tries=0
    until [ -L keeper ]; do
        [ $((tries += 1)) -le 1000 ] || { tail -n 3 output >&2; exit 1; }
        sleep 0.02 2>/dev/null || sleep 1
    done
}

# Prints: the name, the state, its age in seconds, why it was stopped, and its exit.
report() {
    enter "$1"
    [ -L keeper ] || ln -s void keeper 2>/dev/null || [ -L keeper ] || exit
    if lives keeper; then
        state=running
    else
        [ -L swept ] || sweep 0 "" timer  # Its keeper was killed, or its folder removed.
        [ "$(readlink keeper)" = void ] && state=void || state=ended
    fi
    now=$(date +%s)
    started=$(cat started 2>/dev/null)
    printf 'kuntur-node %s %s %s %s %s\n' "$1" $state $((now - ${started:-$now})) \
        "$(readlink stopped || echo -)" "$(cat exit.0 2>/dev/null)"
}

stop() {
    enter "$1"
    ln -s void keeper 2>/dev/null
    [ -e exit.0 ] || ln -s cancelled stopped 2>/dev/null
    if lives keeper; then kill "$pid" 2>/dev/null; else [ -L swept ] || sweep 0 "" timer; fi
    true
}

words() {
    echo kuntur-words
    tail -c "$2" "$root/$1/output" 2>/dev/null
    true
}

# A void node stays for a week, to keep out a start that is still on its way.
forget() {
    [ "$(readlink "$root/$1/keeper")" = void ] || rm -rf "${root:?}/$1"
    find "$root" -mindepth 2 -maxdepth 2 -name keeper -lname void -mtime +7 2>/dev/null |
        while read -r link; do rm -rf "${link%/keeper}"; done
}

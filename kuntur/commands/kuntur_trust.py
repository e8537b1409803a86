"""`kuntur trust`: lets shared pools work together, and ends that."""

import shlex
import sys
from collections.abc import Sequence

from daemoncore.clients.trust import TrustClient
from kuntur.cli.credentials import DIR, invite_from, moment, open_credentials, print_table
from kuntur.cli.durations import seconds_of
from kuntur.cli.flags import CommandLine, Flag, Usage
from kuntur.cli.verbs import Verb, Verbs

_MAY = "flock (send its jobs here), lend (offer its machines here), or both with a comma"
_NAME = Flag("n|ame", "Only its machines of this host name, which may have * in it", ("HOST",))

INVITE = Usage(
    "kuntur trust invite",
    "[--may RIGHTS] [--name HOST] [--expires TIME]",
    "Prints the line to run on another pool's central machine. It holds a secret.",
    [
        Flag("m|ay", f"What that pool may do: {_MAY}. By default, flock", ("RIGHTS",)),
        _NAME,
        Flag("e|xpires", "How long the invite is good, as in 15m or 7d. By default, 1h", ("TIME",)),
        DIR,
    ],
    "kuntur trust invite --may flock,lend --name '*.optics.example.org'",
    dashes="--",
)
ACCEPT = Usage(
    "kuntur trust accept",
    "INVITE|-|--file FILE [--may RIGHTS] [--name HOST]",
    "Takes up another pool's invite. That pool gets no rights here, unless --may gives it some.\n"
    "Other accounts can see a command line: give - to read the invite from standard input.",
    [
        Flag("m|ay", f"What the inviting pool may do here: {_MAY}", ("RIGHTS",)),
        _NAME,
        Flag("f|ile", "Read the invite, or the whole line that holds it, here", ("FILE",)),
        DIR,
    ],
    "ssh cm.example.org kuntur trust invite | kuntur trust accept - --may flock",
    dashes="--",
)
LIST = Usage(
    "kuntur trust list",
    "",
    "Shows the pools that this one trusts, and what each side may do.",
    [DIR],
    "kuntur trust list",
    dashes="--",
)
WITHDRAW = Usage(
    "kuntur trust withdraw",
    "POOL...",
    "Ends the trust in these pools. The jobs that they have placed here go back to their queues.",
    [DIR],
    "kuntur trust withdraw cm.example.org",
    dashes="--",
)


def run(arguments: list[str]) -> int:
    return USAGE.run(arguments)


def _open(line: CommandLine) -> TrustClient:
    return TrustClient(open_credentials(line).connection)


def _invite(line: CommandLine) -> None:
    seconds, rights = seconds_of(line, "expires", "1h"), line.values("may") or ["flock"]
    issued = _open(line).invite(rights, seconds, line.value("name") or "")
    invite = issued.credential
    print(f"kuntur trust accept {shlex.quote(issued.text)}")
    print(
        f"This invite lets one pool {_words(invite.rights)} here, if it is taken up before "
        f"{moment(invite.expires_at)}. To take it back: kuntur token revoke {invite.id}",
        file=sys.stderr,
    )


def _accept(line: CommandLine) -> None:
    if line.has("name") and not line.has("may"):
        raise ACCEPT.error("--name limits what --may allows. Give both, or neither.")
    invite = invite_from(line, ACCEPT, "kuntur trust invite")
    ally = _open(line).accept(invite.text, line.values("may"), line.value("name") or "")
    here = f"It may {_words(ally.rights)} here." if ally.rights else "It has no rights here."
    print(f"This pool and {ally.name} trust each other. {here}")
    address = next(iter(ally.collectors), ally.name)
    if "lend" in ally.rights_there and "flock" in ally.rights_there:
        setting = f"use FEATURE : SuperPool(NAME, {address})"
    elif "lend" in ally.rights_there:
        setting = f"STARTD.COLLECTOR_HOST = $(COLLECTOR_HOST), {address}"
    else:
        setting = f"FLOCK_TO = {address}"
    print(f"To {_words(ally.rights_there)} there, set this and run condor_reconfig:\n  {setting}")


def _list(line: CommandLine) -> None:
    rows = [("POOL", "ID", "MAY HERE", "WE MAY THERE", "COLLECTORS", "STATE")]
    for each in _open(line).alliances():
        here = ",".join(each.rights) or "-"
        if each.rights and each.name_pattern not in ("", "*"):
            here += f" ({each.name_pattern})"
        there, collectors = ",".join(each.rights_there) or "-", ",".join(each.collectors) or "-"
        rows.append((each.name, each.id, here, there, collectors, each.trouble or "in touch"))
    print_table(rows)


def _withdraw(line: CommandLine) -> None:
    if not line.words:
        raise WITHDRAW.error("say which pool, by its name or id.")
    trust = _open(line)
    for which in line.words:
        print(f"This pool no longer trusts {trust.withdraw(which).name}.")


def _words(rights: Sequence[str]) -> str:
    return " and ".join(rights)


USAGE = Verbs(
    "kuntur trust",
    {
        "invite": Verb(
            "Print the line with which another pool comes to trust this one, and this one it",
            INVITE,
            _invite,
        ),
        "accept": Verb("Take up such a line", ACCEPT, _accept, most_words=None),
        "list": Verb("Show the trusted pools", LIST, _list),
        "withdraw": Verb("End the trust in one of them", WITHDRAW, _withdraw, most_words=None),
    },
    "kuntur trust invite --may flock",
    "Run these on a shared pool's central machine.",
)

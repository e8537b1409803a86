"""condor_submit: queues the jobs of a submit description."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import closing
from itertools import count
from typing import TYPE_CHECKING

from classad.borrowing import borrowed_parser
from classad.chain import child_of
from classad.stored import unparse
from condorfiles.config import Config
from condorfiles.submit import Cluster, Context, Description
from condorfiles.text import decode
from daemoncore.errors import NoPoolError
from kuntur.advice import PoolAdvice
from kuntur.api import submission
from kuntur.cli.entry import CommandError, command, warn
from kuntur.cli.flags import CommandLine, Flag, Usage
from kuntur.cli.settings import command_config

if TYPE_CHECKING:
    from daemoncore.clients.schedd import ScheddClient
    from daemoncore.clients.session import Session

_MOST_DOTS = 1000

USAGE = Usage(
    "condor_submit",
    "[OPTIONS] [NAME=VALUE...] [FILE | -]",
    "Queue the jobs that FILE, or else standard input, describes.\n"
    "NAME=VALUE is set before the description is read.",
    [
        Flag("t|erse", "Print only the range of job ids"),
        Flag("v|erbose", "Print each job's ad"),
        Flag(
            "dr|y-run",
            "Queue nothing, and write the ads here (- to see them)",
            ("OUT",),
            options=True,
        ),
        Flag("a|ppend", "Read this line just before each queue statement", ("LINE",)),
        Flag("q|ueue", "The queue statement, for a file that has none", ("ARGS",), greedy=True),
        Flag("b|atch-name", "The name under which condor_q groups the jobs", ("NAME",)),
        Flag("batch-i|d", "A label that the jobs share", ("ID",)),
        Flag("f|ile", "Read the description from this file", ("FILE",)),
        Flag("n|ame", "Submit to this schedd", ("NAME",)),
        Flag("p|ool", "Use the pool whose collector is here", ("HOST:PORT",)),
        Flag("r|emote", "The same as -name NAME -spool", ("NAME",)),
        Flag("s|pool", "Send the inputs now; condor_transfer_data fetches the outputs"),
        Flag("max|jobs", "Refuse to queue more jobs than this", ("N",)),
        Flag("sin|gle-cluster", "Refuse to make more than one cluster"),
        Flag("d|isable", "Don't look for input files and output folders"),
        Flag("u|nused", "Switch the warnings about unused lines off, or back on"),
        Flag("i|nteractive", "Open a shell in a job like FILE's, in place of its program"),
        Flag("allow-crlf|-script", "Accept a script with Windows line ends"),
        Flag("ad|dr", "a schedd by its address; use -name", supported=False),
        Flag("cap|abilities", "the schedd's list of features", supported=False),
        Flag("de|bug", "debugging output", supported=False),
        Flag("du|mp", "ads in a file; use -dry-run", supported=False),
        Flag("fa|ctory", "jobs made late without a limit; set max_idle", supported=False),
    ],
    "condor_submit sweep.sub -append 'request_memory = 2GB'",
)


@command
def main(arguments: list[str]) -> int:
    line = USAGE.parse(arguments)
    assignments = [word for word in line.words if _is_assignment(word)]
    file = _file_name(line, [word for word in line.words if word not in assignments])
    context = submission.own_context(command_config("SUBMIT"), warn)._replace(
        dry_run=line.has("dry-run"),
        max_jobs=line.integer("maxjobs") or None,
        check_files=not line.has("disable"),
        allow_crlf_script=line.has("allow-crlf-script"),
        toggle_unused=line.has("unused"),
    )
    description = _description(line, file, assignments)
    if spool := line.has("spool") or line.has("remote"):
        description = submission.for_spooling(description)
    verbose = (line.has("verbose") or file == "-") and not line.has("terse")
    pool = _Pool(context.config, line)
    advice = PoolAdvice(pool.running_session)
    context = advice.watching(context)
    if line.has("interactive"):
        return _interact(description, context, line, pool, advice)
    if context.dry_run:
        _dry_run(description, context, line, verbose)
        advice.warn_of_misfits()
        return 0
    clusters = _limited(description.clusters(context, lambda: schedd.new_cluster()), line)
    with closing(pool.schedd()) as schedd, borrowed_parser(schedd.parse):
        counts, made = submission.enqueue(clusters, schedd, warn, spool=spool, keep_jobs=verbose)
        if verbose:
            _print_ads("Submitting job(s)", made)
        else:
            _print_counts("Submitting job(s)", "submitted", counts, line)
        advice.warn_of_misfits()
    return 0


class _Pool:
    """Logs in once, and only if need be: a dry run, or a bad description, needs no pool."""

    def __init__(self, config: Config, line: CommandLine) -> None:
        name, remote = line.value("name"), line.value("remote")
        if name is not None and remote not in (None, name):
            raise USAGE.error(f"-name and -remote name two schedds, {name} and {remote}.")
        self._config, self._address = config, line.value("pool")
        self._name = remote if name is None else name
        self._session: Session | None = None

    def schedd(self) -> "ScheddClient":
        return self._logged_in().schedd(self._name)

    def running_session(self) -> "Session":
        from daemoncore.folder import PoolFolder

        if self._address is None and not os.path.exists(PoolFolder.of(self._config).login_socket):
            raise NoPoolError("no pool is running.")  # Known without importing the clients.
        return self._logged_in()

    def _logged_in(self) -> "Session":
        from daemoncore.clients.session import Session

        self._session = self._session or Session(self._config, self._address)
        return self._session


def _is_assignment(word: str) -> bool:
    return "=" in word and bool(re.match(r"\+?[\w.]+\s*=", word)) and not os.path.isfile(word)


def _file_name(line: CommandLine, words: list[str]) -> str | None:
    names = [*line.values("file"), *words]
    if len(names) > 1:
        raise USAGE.error(f"give one description at a time, not both {names[0]} and {names[1]}.")
    ads = line.value("dry-run")
    if ads is not None and ads != "-":
        if not names and not line.has("queue"):
            raise CommandError(
                f"-dry-run would write to {ads}, and no description is named. "
                f"To see that file's jobs, say: condor_submit -dry-run - {ads}"
            )
        if names and os.path.realpath(names[0]) == os.path.realpath(ads):
            raise CommandError(f"-dry-run would overwrite the description, {ads}.")
    return names[0] if names else None


def _description(line: CommandLine, file: str | None, before: list[str]) -> Description:
    append = line.values("append")
    for flag in ("batch-name", "batch-id"):
        if (value := line.value(flag)) is not None:
            append.append(f"{flag.replace('-', '_')} = {' '.join(value.splitlines())}")
    queue = " ".join(line.values("queue")) if line.has("queue") else None
    if file is not None and file != "-":
        return Description.from_file(file, before=before, append=append, queue=queue)
    if file is None and line.has("interactive"):
        before, queue = ["should_transfer_files = YES", *before], queue or "1"
    if file is None and queue is not None:
        return Description.from_text(
            "", "the command line", before=before, append=append, queue=queue
        )
    if sys.stdin is None:
        raise USAGE.error("name a submit description.")
    if sys.stdin.isatty():
        print(
            "Reading a submit description from the terminal. End it with Ctrl-D.", file=sys.stderr
        )
    text = decode(sys.stdin.buffer.read())
    return Description.from_text(text, "<stdin>", before=before, append=append, queue=queue)


def _interact(
    description: Description, context: Context, line: CommandLine, pool: _Pool, advice: PoolAdvice
) -> int:
    from kuntur.inside import interactive

    for flag in ("dry-run", "verbose", "spool", "remote"):
        if line.has(flag):
            raise USAGE.error(f"-interactive does not go with -{flag}.")
    schedd = pool.schedd()
    job = interactive.one_waiting_job(description, context, schedd.new_cluster)
    if not (counts := submission.enqueue(_limited(job, line), schedd, warn).counts):
        raise CommandError("the description queues no job to open a shell in.")
    _print_counts("Submitting job(s)", "submitted", counts, line)
    advice.warn_of_misfits()
    return interactive.enter(schedd, min(counts))


def _dry_run(description: Description, context: Context, line: CommandLine, verbose: bool) -> None:
    ids = count(_first_cluster_id(line))
    made = submission.with_all_jobs(
        _limited(description.clusters(context, lambda: next(ids)), line)
    )
    ads = line.value("dry-run") or "-"
    if ads == "-":
        sys.stdout.writelines(_blocks(made))
    else:
        with open(ads, "w", encoding="utf-8", errors="surrogateescape") as file:
            file.writelines(_blocks(made))
    if verbose and ads != "-":
        _print_ads("Dry-Run job(s)", made)
    else:
        counts = {cluster.id: len(procs) for cluster, procs in made}
        _print_counts("Dry-Run job(s)", "dry-run", counts, line)


def _first_cluster_id(line: CommandLine) -> int:
    options = [use.options for use in line.uses if use.name == "dry-run"][-1]
    found = re.fullmatch(r"cluster=([1-9][0-9]{0,8})", options or "cluster=1")
    if found is None:
        raise USAGE.error(f"-dry-run takes ':cluster=NUMBER', not ':{options}'.")
    return int(found[1])


def _limited(clusters: Iterator[Cluster], line: CommandLine) -> Iterator[Cluster]:
    for position, cluster in enumerate(clusters):
        if position and line.has("single-cluster"):
            raise CommandError("a second executable needs a second cluster: drop -single-cluster.")
        yield cluster


def _blocks(made: submission.Made) -> Iterator[str]:
    """A cluster's first job in full, and of the others what differs from it."""
    for cluster, procs in made:
        for ad in (child_of(cluster.ad, procs[0]), *procs[1:]):
            yield (
                "".join(f"{name}={unparse(value, old=True)}\n" for name, value in ad.stored_items())
                + "\n"
            )


def _print_ads(heading: str, made: submission.Made) -> None:
    print(heading)
    for cluster, procs in made:
        for own in procs:
            print(f"** Proc {cluster.id}.{own['ProcId']}:")
            job = child_of(cluster.ad, own)
            for name in sorted(job, key=str.lower):
                print(f"{name} = {unparse(job[name], old=True)}")
            print()


def _print_counts(heading: str, verb: str, counts: dict[int, int], line: CommandLine) -> None:
    if line.has("terse"):
        for cluster, jobs in counts.items():
            print(f"{cluster}.0 - {cluster}.{jobs - 1}")
        return
    print(heading + "." * min(sum(counts.values()), _MOST_DOTS))
    for cluster, jobs in counts.items():
        print(f"{jobs} job(s) {verb} to cluster {cluster}.")

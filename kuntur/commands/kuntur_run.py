"""`kuntur run`: runs a submit file, a DAG or a command, and waits for the result."""

import os
import shlex
import shutil
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from classad import typed
from condorfiles.config import Config, load_config
from condorfiles.errors import Place
from condorfiles.macros import Line
from daemoncore.clients.session import Session
from daemoncore.errors import NoPoolError
from kuntur.advice import PoolAdvice
from kuntur.api.submission import own_context
from kuntur.cli.entry import CommandError, warn
from kuntur.cli.flags import CommandLine, Flag, Usage
from kuntur.cli.interrupts import heed_interrupts
from kuntur.cli.settings import command_config
from kuntur.local_pool import temporary_pool
from kuntur.run.batch import Batch
from kuntur.run.summary import ATTRIBUTES, Fate, Result, result_of, summary
from kuntur.run.waiting import progress_bar, progress_of, remove_and_wait, wait
from kuntur.run.work import CommandWork, FileWork, Work

if TYPE_CHECKING:
    from kuntur.run.dag import DagWork

USAGE = Usage(
    "kuntur run",
    "[OPTIONS] FILE.sub | FILE.dag\n       kuntur run [OPTIONS] -- COMMAND [ARGUMENT...]",
    "Runs the jobs on the running pool, or else on a temporary one, and sums up how they ended.\n"
    "The exit status is 0 only if every job's was. Ctrl-C removes the jobs.\n"
    "A COMMAND runs in this folder and environment, with no input; its output is shown here.",
    [
        Flag("con|fig", "Always use a temporary pool, with these settings", ("FILE",)),
        Flag("cpu|s", "Cores for the COMMAND", ("N",)),
        Flag("m|emory", "Memory for the COMMAND, such as 2GB", ("SIZE",)),
    ],
    "kuntur run sweep.sub",
    dashes="--",
)


def run(arguments: list[str]) -> int:
    split = arguments.index("--") if "--" in arguments else len(arguments)
    _refuse_bare_program(arguments[:split])
    line, words = USAGE.parse(arguments[:split]), arguments[split + 1 :]
    heed_interrupts()
    with ExitStack() as stack:
        work = _work(line, words, stack)
        config, session, temporary = _pool(line.value("config"), stack)
        batch = Batch(config, session)
        settings = load_config("SUBMIT", root=config.root) if temporary else config
        context = own_context(settings, warn)
        is_closed = temporary and not config.words("FLOCK_TO")
        remove = remove_and_wait if isinstance(work, Work) else work.remove
        try:
            if not isinstance(work, Work):
                work.prepare(settings, session.schedd())
                batch.submit(work, context)
                stuck = work.follow(batch, pool_may_change=not is_closed)
                lines, status = work.summary(batch, stuck)
                print("\n".join(lines), flush=True)
                if stuck and temporary:
                    remove(batch, "kuntur run has ended")
                elif stuck:
                    print(*_leave(batch, removes=False))
                return status
            advice = PoolAdvice(lambda: session)
            batch.submit(work, advice.watching(context))
            advice.warn_of_misfits()
            results = _follow(batch, work, is_closed) if batch.size else []
        except (KeyboardInterrupt, BrokenPipeError):
            remove(batch, "kuntur run was interrupted")
            print("\nInterrupted. The jobs were removed.", file=sys.stderr)
            raise
        return _conclude(batch, work, results, temporary)


def _refuse_bare_program(words: list[str]) -> None:
    """Its own flags would be taken for ours."""
    if words and not os.path.isfile(words[0]) and shutil.which(words[0]):
        raise CommandError(f"a command goes after --, as in: kuntur run -- {shlex.join(words)}")


def _work(line: CommandLine, words: list[str], stack: ExitStack) -> "Work | DagWork":
    requests = [
        Line(f"request_{flag} = {value}", Place(f"--{flag}"))
        for flag in ("cpus", "memory")
        if (value := line.value(flag))
    ]
    if words and not line.words:
        scratch = stack.enter_context(tempfile.TemporaryDirectory(prefix="kuntur-output-"))
        return CommandWork(words, requests, Path(scratch))
    if words or len(line.words) != 1:
        raise USAGE.error("give one submit file or DAG, or else -- and a command.")
    if requests:
        raise USAGE.error("--cpus and --memory are for a command. A file has request_cpus.")
    if line.words[0].lower().endswith(".dag"):
        from kuntur.run.dag import DagWork

        return DagWork(line.words[0])
    return FileWork(line.words[0])


def _pool(settings_file: str | None, stack: ExitStack) -> tuple[Config, Session, bool]:
    if settings_file is None:
        config = command_config("SUBMIT")
        try:
            return config, Session(config), False
        except NoPoolError:
            if sys.stderr.isatty():
                print("No pool is running, so a temporary one is started.", file=sys.stderr)
    file = None if settings_file is None else Path(settings_file)
    config = stack.enter_context(temporary_pool(file, warn))
    return config, Session(config), True


def _follow(batch: Batch, work: Work, is_closed: bool) -> list[Result]:
    with ExitStack() as stack:
        bar = None
        if isinstance(work, FileWork) and sys.stderr.isatty():
            bar = stack.enter_context(progress_bar(batch.size))
        stuck = wait(
            batch,
            lambda statuses: bar(*progress_of(statuses, batch.size)) if bar else work.show_output(),
            pool_may_change=not is_closed,
        )
    return [result_of(job, stuck) for job in batch.final_ads(ATTRIBUTES)]


def _leave(batch: Batch, removes: bool) -> list[str]:
    """Returns what to say of the unfinished jobs."""
    if removes:
        remove_and_wait(batch, "kuntur run has ended")
        return []
    ids = " ".join(map(str, batch.cluster_ids))
    return [f"The unfinished jobs stay in the queue. To drop them: condor_rm {ids}"]


def _conclude(batch: Batch, work: Work, results: list[Result], temporary: bool) -> int:
    is_command = isinstance(work, CommandWork)
    lines = list(summary(results, quote_errors=not is_command))
    if unmade := batch.size - len(results):
        lines.append(f"  {unmade} more were not made (max_materialize or max_idle).")
    if any(result.fate in (Fate.HELD, Fate.STUCK) for result in results):
        lines += _leave(batch, temporary or is_command)
    # A command's own output is all that goes to standard output.
    print("\n".join(lines), file=sys.stderr if is_command else sys.stdout)
    if is_command and results[0].fate is Fate.FAILED:
        job = results[0].job
        return typed.integer(job, "ExitCode") or 128 + typed.integer(job, "ExitSignal")
    return int(bool(unmade) or any(result.fate is not Fate.SUCCEEDED for result in results))

"""`kuntur doctor`: checks this machine's part of a pool, and says what to do about each fault."""

import os
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from condorfiles.config.loading import root_file
from condorfiles.errors import FileError
from daemoncore.errors import PoolError
from kuntur.cli.credentials import DIR
from kuntur.cli.durations import seconds_of
from kuntur.cli.entry import CommandError
from kuntur.cli.flags import CommandLine, Flag, Usage
from kuntur.cli.pool_folder import chosen_folder
from kuntur.cli.tables import printable
from kuntur.doctor import clocks, credentials, daemons, disk, ports, settings
from kuntur.doctor.case import Finding, Verdict, error, sentence, skipped, within

USAGE = Usage(
    "kuntur doctor",
    "[--dir DIR] [--timeout TIME]",
    "Checks this machine's config, daemons, credentials, clock, disks and ports, and says what to\n"
    "do about each fault. It changes nothing. The exit status is 1 if there is an error.",
    [DIR, Flag("t|imeout", "How long to wait for each answer. By default, 10s", ("TIME",))],
    "kuntur doctor --dir /var/lib/kuntur",
    dashes="--",
)
_CHECKS = {
    "daemons": daemons.check,  # First, since the others use what it finds.
    "credentials": credentials.check,
    "clocks": clocks.check,
    "disk": disk.check,
    "ports": ports.check,
}
_WAITS_PER_FINDING = 4
_LONGEST_SECONDS = 86400


def run(arguments: list[str]) -> int:
    line = USAGE.parse(arguments)
    if line.words:
        raise USAGE.error(f"unexpected '{line.words[0]}'.")
    seconds = min(seconds_of(line, "timeout", "10s"), _LONGEST_SECONDS)
    try:
        root = within(seconds, partial(_root, line))
    except TimeoutError:
        raise CommandError("the pool's folder does not answer. Check its disk.") from None
    counts = Counter[Verdict]()
    for area, (verdict, text, remedy) in _each_once(_findings(root, seconds)):
        counts[verdict] += 1
        print(printable(f"{verdict.value:8} {area:12} {text}"), flush=True)
        if remedy:
            print(printable(f"{'':21} -> {remedy}"), flush=True)
    faults = [(counts[kind], kind.name.lower()) for kind in (Verdict.ERROR, Verdict.WARNING)]
    tally = " and ".join(f"{count} {name}{'s' * (count > 1)}" for count, name in faults if count)
    print(f"\nFound {tally or 'no problems'}.")
    return int(Verdict.ERROR in counts)


def _root(line: CommandLine) -> Path | None:
    if not line.has("dir"):
        return root_file(os.environ)
    if not (folder := chosen_folder(line)).config.exists():
        raise CommandError(f"there is no pool in {folder.path}. Start one with 'kuntur up'.")
    return folder.config


def _findings(root: Path | None, seconds: float) -> Iterator[tuple[str, Finding]]:
    longest = seconds * _WAITS_PER_FINDING
    try:
        case = within(longest, partial(settings.open_case, root, seconds))
    except TimeoutError:
        case = None
        remedy = "Check its disk, and the commands whose output it includes."
        yield "config", error(f"{root} was not read within {longest:g} s.", remedy)
    else:
        yield from (("config", each) for each in _guarded(settings.check(root), longest))
    for area, check in _CHECKS.items():
        found = _guarded(check(case), longest) if case else [skipped("It needs the config.")]
        yield from ((area, each) for each in found)


def _each_once(findings: Iterator[tuple[str, Finding]]) -> Iterator[tuple[str, Finding]]:
    """A bad setting fails each check that reads it."""
    told = set[str]()
    for area, finding in findings:
        if area == "config":
            told.add(finding.text.lower())
        elif finding.text.lower() in told:
            finding = skipped("It needs a setting that is wrong. See config, above.")
        yield area, finding


def _guarded(findings: Iterator[Finding], seconds: float) -> Iterator[Finding]:
    """A check that hangs or fails has found something too, and the others go on."""
    try:
        while finding := within(seconds, lambda: next(findings, None)):
            yield finding
    except TimeoutError:
        remedy = "Look for a hung disk, name server or daemon, or give a longer --timeout."
        yield error("This check did not end in time.", remedy)
    except (FileError, PoolError, OSError) as failure:
        yield error(sentence(failure))

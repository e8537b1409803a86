"""condor_wait: follows an event log until its jobs have ended."""

import math
import re
import time
from typing import NamedTuple

from condorfiles.events import EventKind
from condorfiles.version import CONDOR_PLATFORM, CONDOR_VERSION
from kuntur.api.event_log import POLL_SECONDS, JobEvent, JobEventLog
from kuntur.cli.entry import CommandError, command, warn
from kuntur.cli.flags import CommandLine, Flag, Usage

USAGE = Usage(
    "condor_wait",
    "[options] LOG [CLUSTER[.PROC]]",
    "Wait until the jobs in an event log have completed or been removed.",
    (
        Flag("w|ait", "Give up after this long, with exit status 1", ("SECONDS",)),
        Flag("n|um", "Wait for only this many jobs to end", ("COUNT",)),
        Flag("s|tatus", "Print a line when a job is submitted, starts or ends"),
        Flag("e|cho", "Print the jobs' events; -echo:UTC gives their times in UTC", options=True),
        Flag("a|llevents", "Read to the end of the log, or until -wait runs out, whatever jobs do"),
        Flag("d|ebug", "HTCondor's internal messages", supported=False),
        Flag("v|ersion", "Show the version"),
    ),
    "condor_wait -wait 3600 sweep.log 12",
)

_MOST_HOLDS = 5
_ENDINGS = {EventKind.JOB_TERMINATED: "completed", EventKind.JOB_ABORTED: "aborted"}


class Selection(NamedTuple):
    cluster: int | None = None
    proc: int | None = None

    def includes(self, event: JobEvent) -> bool:
        return self.cluster in (None, event.cluster) and self.proc in (None, event.proc)


class Progress:
    """Which jobs the log has shown so far."""

    def __init__(self) -> None:
        self.waiting: set[tuple[int, int]] = set()
        self.ended: set[tuple[int, int]] = set()
        self.growing_clusters: set[int] = set()  # Their later jobs are not in the log yet.
        self.held: dict[tuple[int, int], str] = {}  # With the reason.

    def note(self, event: JobEvent) -> None:
        job = event.cluster, event.proc
        if event.type is EventKind.JOB_HELD:
            self.held[job] = str(event.get("HoldReason", "no reason is given"))
        elif event.type in (EventKind.SUBMIT, EventKind.JOB_RELEASED, *_ENDINGS):
            self.held.pop(job, None)
        if event.type in (EventKind.SUBMIT, EventKind.EXECUTE):
            self.waiting.add(job)
            self.ended.discard(job)  # A new pool numbers its jobs from 1 again.
        elif event.type in _ENDINGS:
            self.waiting.discard(job)
            self.ended.add(job)
        elif event.type is EventKind.CLUSTER_SUBMIT:
            self.growing_clusters.add(event.cluster)
        elif event.type is EventKind.CLUSTER_REMOVE:
            self.growing_clusters.discard(event.cluster)


@command
def main(arguments: list[str]) -> int:
    line = USAGE.parse(arguments)
    if line.has("version"):
        print(CONDOR_VERSION, CONDOR_PLATFORM, sep="\n")
        return 0
    if len(line.words) not in (1, 2):
        raise USAGE.error("name one event log, and at most one job.")
    if line.has("num") and line.has("allevents"):
        raise USAGE.error("-num can't be used with -allevents.")
    path, selection = line.words[0], _selection(line.words[1:])
    count, seconds, utc = line.integer("num", 1), line.integer("wait"), _wants_utc(line)

    deadline = time.monotonic() + (math.inf if seconds is None else seconds)
    log, progress, told = JobEventLog(path), Progress(), set[str]()
    while True:
        for event in log.events(stop_after=0):
            if selection.includes(event):
                progress.note(event)
                _show(event, line, utc)
        if line.has("allevents"):
            if seconds is None:
                return 0
        elif count is not None:
            if len(progress.ended) >= count:
                print(f"Specifed number of jobs ({count}) done.")  # Spelt as HTCondor does.
                return 0
        elif not progress.waiting and not progress.growing_clusters:
            if not progress.ended:
                warn(f"{path} has no such job." if line.words[1:] else f"{path} has no jobs.")
            print("All jobs done.")
            return 0
        if time.monotonic() >= deadline:
            print("Time expired.")
            return 1
        _tell_of_holds(progress, told)
        time.sleep(POLL_SECONDS)


def _tell_of_holds(progress: Progress, told: set[str]) -> None:
    """Or the wait would go on for ever without a word."""
    for (cluster, proc), reason in progress.held.items():
        if reason not in told and len(told) < _MOST_HOLDS:
            from kuntur.cli.tables import printable

            told.add(reason)
            warn(f"waiting for job {cluster}.{proc}, which is held: {printable(reason)}")
    progress.held.clear()


def _selection(words: list[str]) -> Selection:
    if not words:
        return Selection()
    found = re.fullmatch(r"([0-9]{1,18})(?:\.([0-9]{1,18})(?:\.[0-9]+)?|\.)?", words[0])
    if not found:
        raise CommandError(f"Couldn't understand job number: {words[0]}. Write it as 12 or 12.3.")
    return Selection(int(found[1]), int(found[2]) if found[2] else None)


def _wants_utc(line: CommandLine) -> bool:
    options = {word for use in line.uses for word in use.options.upper().split(",") if word}
    if others := options - {"UTC", "ISO_DATE"}:
        raise USAGE.error(f"Kuntur does not support -echo:{min(others)}.")
    return "UTC" in options


def _show(event: JobEvent, line: CommandLine, utc: bool) -> None:
    if line.has("echo"):
        text = str(event)
        if utc:
            stamp = time.strftime("%Y-%m-%d %H:%M:%SZ", time.gmtime(event.timestamp))
            text = re.sub(r"\) \S+[ T][0-9:.]+Z?", f") {stamp}", text, count=1)
        print(f"{text}...", flush=True)
    if line.has("status"):
        news = {EventKind.SUBMIT: "submitted", **_ENDINGS}.get(event.type)
        if event.type is EventKind.EXECUTE:
            news = f"executing on host {event.get('ExecuteHost', '')}"
        if news:
            print(f"{event.cluster}.{event.proc}.0 {news}", flush=True)

"""`kuntur run FILE.dag`: submits a workflow, shows its progress, and says how its nodes ended."""

import os
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress

from classad import ClassAd, quote, typed
from condorfiles.config import Config
from condorfiles.submit import Cluster, Context, Description
from daemoncore.clients.schedd import ScheddClient
from daemoncore.diagnosis.wording import HOPELESS, REASON
from daemoncore.wire.jobs import JobStatus
from dagman import launch
from dagman.journal import read_journal
from dagman.options import Options
from dagman.paths import Paths
from dagman.progress import Stage
from kuntur.cli.entry import warn
from kuntur.cli.tables import printable
from kuntur.run.batch import Batch
from kuntur.run.waiting import is_stuck, progress_bar, remove_and_wait

_STALL_SECONDS = 2
_LINE_SECONDS = 5  # Between two lines of progress, where there is no terminal.
_MOST_NAMED = 10
_SCRIPTS = ("DAG_NodesPrerun", "DAG_NodesPostrun", "DAG_NodesHoldrun")
_COUNTS = {"DAG_JobsRunning": "running", "DAG_JobsIdle": "idle", "DAG_JobsHeld": "held"}
_NUMBERS = ["DAG_NodesDone", "DAG_NodesFailed", *_COUNTS]


class DagWork:
    def __init__(self, path: str) -> None:
        self._path = path

    def prepare(self, config: Config, schedd: ScheddClient) -> None:
        # After a success, the rescue files are those of an earlier failure.
        past = read_journal(Paths.of([self._path], os.getcwd()).journal)
        options = Options(update_submit=True, force=past.has_succeeded)
        self._plan = plan = launch.load([self._path], os.getcwd(), options, config, warn)
        launch.check(plan, config, warn)
        launch.check_not_queued(plan, schedd)
        launch.prepare(plan, config)
        if past.was_cut_off:
            print("Skipping the nodes that the last run has finished.", file=sys.stderr)
        elif rescue := plan.rescue_file():
            name = os.path.relpath(rescue)
            print(f"Skipping the nodes that are DONE in {name}.", file=sys.stderr)

    def clusters(self, context: Context, new_cluster: Callable[[], int]) -> Iterator[Cluster]:
        return Description.from_file(self._plan.paths.description).clusters(context, new_cluster)

    def follow(self, batch: Batch, *, pool_may_change: bool) -> list[str]:
        """Until it has ended, or else returns the jobs that hold it up."""
        with ExitStack() as stack:
            total = len(self._plan.dag.nodes)
            show = (
                stack.enter_context(progress_bar(total)) if sys.stderr.isatty() else _lines(total)
            )
            began = look_at = time.monotonic()
            stuck, warned = list[str](), set[str]()
            while True:
                manager = batch.final_ads(["JobStatus", *_NUMBERS])[0]
                show(*_progress(manager))
                if manager["JobStatus"] in (JobStatus.COMPLETED, JobStatus.REMOVED):
                    return []
                if (now := time.monotonic()) > look_at + _STALL_SECONDS:
                    # Twice the same, since a manager's counts lag behind its nodes.
                    before, stuck = stuck, _stuck(batch, pool_may_change, warned)
                    if stuck and stuck == before:
                        return stuck
                    look_at = now + 20 * (time.monotonic() - now)
                time.sleep(max(0.02, min((now - began) / 20, 0.25)))

    def remove(self, batch: Batch, reason: str) -> None:
        """A FINAL node gets its time, unless it is stuck."""
        with suppress(KeyboardInterrupt, OSError):  # The terminal may be gone.
            batch.remove(reason)
            if batch.cluster_ids and self._plan.dag.final:
                print("\nWaiting for the FINAL node. Ctrl-C ends it too.", file=sys.stderr)
                while batch.statuses() and not _stuck(batch, False, set()):
                    time.sleep(0.2)
        remove_and_wait(batch, reason)

    def summary(self, batch: Batch, stuck: list[str]) -> tuple[list[str], int]:
        """With the exit status."""
        manager = batch.final_ads(["JobStatus", "ExitCode", "DAG_NodesDone"])[0]
        past, total = read_journal(self._plan.paths.journal), len(self._plan.dag.nodes)
        failed = [(name, each) for name, each in past.nodes.items() if each.stage is Stage.FAILED]
        done = typed.integer(manager, "DAG_NodesDone")
        counts = f"{done} done, {len(failed)} failed"
        if rest := total - done - len(failed):
            counts += f", {rest} not {'finished' if stuck else 'run'}"
        details = [*(f"{name} failed: {each.reason}" for name, each in failed), *stuck]
        lines = [f"{total} node{'' if total == 1 else 's'}: {counts}."]
        lines += (f"  {printable(line)}" for line in details[:_MOST_NAMED])
        if details[_MOST_NAMED:]:
            lines.append(
                f"  {len(details) - _MOST_NAMED} more are in {os.path.relpath(self._plan.story)}."
            )
        if past.stop:
            lines.append(printable(f"It was stopped, since {past.stop.reason}."))
        has_ended = manager["JobStatus"] == JobStatus.COMPLETED
        status = typed.integer(manager, "ExitCode") if has_ended else 1
        if status and not stuck:
            lines.append("Run it again, and the nodes that are done are skipped.")
        return lines, status


def _progress(manager: ClassAd) -> tuple[int, str]:
    counts = Counter({word: typed.integer(manager, name) for name, word in _COUNTS.items()})
    counts["failed"] = typed.integer(manager, "DAG_NodesFailed")
    words = ", ".join(f"{count} {word}" for word, count in (+counts).items())
    return typed.integer(manager, "DAG_NodesDone"), words


def _lines(total: int) -> Callable[[int, str], None]:
    last, next_at = "", 0.0

    def show(done: int, words: str) -> None:
        nonlocal last, next_at
        line = f"{done}/{total} nodes done{', ' if words else ''}{words}"
        if line != last and (time.monotonic() > next_at or done == total):
            print(line, file=sys.stderr)
            last, next_at = line, time.monotonic() + _LINE_SECONDS

    return show


def _stuck(batch: Batch, pool_may_change: bool, warned: set[str]) -> list[str]:
    """Empty if any job or script of the DAG or its sub-DAGs may still get further."""
    names = ["JobStatus", "DAGNodeName", "HoldReason", REASON, HOPELESS, launch.FILE_ATTRIBUTE]
    stuck = []
    for job in batch.queued(
        f"JobBatchId == {quote(f'{batch.cluster_ids[0]}.0')}", [*names, *_SCRIPTS]
    ):
        job_id, status = f"{job['ClusterId']}.{job['ProcId']}", job["JobStatus"]
        name = f"{typed.text(job, 'DAGNodeName', 'The manager')} (job {job_id})"
        if status == JobStatus.HELD:
            stuck.append(f"{name} is held: {typed.text(job, 'HoldReason')}")
        elif status == JobStatus.IDLE:
            reason = typed.text(job, REASON)
            if not is_stuck(job_id, reason, typed.flag(job, HOPELESS), pool_may_change, warned):
                return []
            stuck.append(f"{name} can't run: {reason}")
        elif status not in (JobStatus.COMPLETED, JobStatus.REMOVED) and _is_at_work(job):
            return []
    return stuck


def _is_at_work(job: ClassAd) -> bool:
    return launch.FILE_ATTRIBUTE not in job or any(typed.integer(job, name) for name in _SCRIPTS)

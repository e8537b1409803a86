"""Another pool, Kuntur's or HTCondor's, through the `condor_*` commands of one of its schedds.

A task is a cluster with a vanilla job for each node. These start one by one, as the pool finds
room, and each runs at most once. They stay in the queue until the task is forgotten, so that one
condor_q tells all. The submit file names only files beside it, since it can't quote a path.
"""

import json
import math
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from enum import IntEnum
from typing import NamedTuple

from gridmanager.batch.adapter import Adapter, RejectedError, Report, State, Task
from gridmanager.batch.commands import Commands, Outcome, brief, foreign_environment
from gridmanager.batch.kinds import Access
from gridmanager.batch.queued import QueuedAdapter
from gridmanager.batch.records import Record
from gridmanager.batch.script import Exit, command_script, worst

_KEPT_SECONDS = 10 * 24 * 3600  # For a caller that never comes back.
_TIME_LIMIT = "it reached its time limit"
_OVERDUE = "JobStatus == 2 && time() - JobCurrentStartDate > KunturSeconds"
_ATTRIBUTES = (
    "KunturTask,KunturNodes,KunturSeconds,ClusterId,JobStatus,NumJobStarts,JobCurrentStartDate,"
    "HoldReason,ExitBySignal,ExitCode,ExitSignal"
)
_REFUSALS = re.compile(
    r"parse error|unknown option|usage: |ERROR: (on line \d+|task\.sub:|-append:|invalid )"
    r"|submit requirement|know about the .* universe",
    re.IGNORECASE,
)
_UNFIT_OPTION = re.compile(r"--?(dry(-run)?|dump|i|interactive|n|name|r|remote|spool|q|queue)")


class _Status(IntEnum):
    IDLE = 1
    RUNNING = 2
    REMOVED = 3
    COMPLETED = 4
    HELD = 5
    TRANSFERRING = 6
    SUSPENDED = 7


class _Job(NamedTuple):
    cluster: int
    nodes: int
    seconds: float
    state: State
    started_at: float | None
    exit: Exit


def open_adapter(access: Access) -> Adapter:
    return QueuedAdapter(access, Condor(access))


class Condor:
    def __init__(self, access: Access) -> None:
        self.commands = Commands(access, foreign_environment())

    def prepare(self, task: Task, name: str, record: Record) -> Sequence[str]:
        if task.queue:
            raise RejectedError("a pool has no queues: choose machines with `requirements`")
        if not re.fullmatch(r"[\w.@-]*", task.project, re.ASCII):
            raise RejectedError(f"{task.project!r} can't be the name of an accounting group")
        for option in task.options:
            if _UNFIT_OPTION.fullmatch(option):
                raise RejectedError(f"condor_submit's option {option!r} can't be used here")
        # HTCondor gives a job no PATH, and a shell keeps its own default to itself.
        script = command_script(task, take_secret=True, opening="exec 3>&2; export PATH")
        record.write("command.sh", script, mode=0o700)
        record.write("task.sub", _submit_file(task, name))
        return ["condor_submit", "-terse", *task.options, "task.sub"]

    def is_refusal(self, outcome: Outcome) -> bool:
        return bool(_REFUSALS.search(outcome.stderr))

    def known_id(self, record: Record) -> str:
        found = re.search(r"^([0-9]+)\.0 - \1\.[0-9]+$", record.read("answer"), re.MULTILINE)
        return found[1] if found else ""

    def ending(self, record: Record, id: str, listed: Report | None) -> Report:
        return listed or Report(id, State.ENDED, "it was removed from the pool's queue")

    def last_words(self, record: Record, last_bytes: int) -> str:
        """The pool sends a node's output when it ends."""
        for path in sorted(record.folder.glob("output.*")):
            if words := record.read(path.name, last_bytes):
                return words
        return ""

    async def listing(self, names: Sequence[str]) -> dict[str, Report]:
        wanted = _constraint(names)
        outcome = await self.commands.run(
            "condor_q", "-json", "-attributes", _ATTRIBUTES, "-constraint", wanted
        )
        if not outcome.check().stdout.strip():
            # That is how HTCondor prints no jobs, but a broken command does the same.
            totals = await self.commands.run("condor_q", "-totals", "-constraint", wanted)
            if not re.search(r"\b[0-9]+ jobs?;", totals.check().stdout):
                raise totals.unexpected()
        tasks = defaultdict(list)
        try:
            ads = json.loads(outcome.stdout.strip() or "[]")
            if not isinstance(ads, list):
                raise outcome.unexpected()
            for ad in ads:
                tasks[ad["KunturTask"]].append(_job(ad))
        except (ValueError, TypeError, KeyError, OverflowError):
            raise outcome.unexpected() from None
        if not tasks.keys() <= set(names):
            raise outcome.unexpected()
        return {name: _report(jobs) for name, jobs in tasks.items()}

    async def cancel(self, names: Sequence[str]) -> None:
        # A task that has just completed keeps its result.
        await self._remove(names, "JobStatus != 4")

    async def release(self, names: Sequence[str]) -> None:
        await self._remove(names, "true")

    async def _remove(self, names: Sequence[str], condition: str) -> None:
        constraint = f"{_constraint(names)} && JobStatus != 3 && {condition}"
        outcome = await self.commands.run("condor_rm", "-constraint", constraint)
        if outcome.status:  # As it also is when no job matches.
            left = await self.commands.run("condor_q", "-af", "ProcId", "-constraint", constraint)
            if left.status or left.stdout.strip():
                outcome.check()


def _constraint(names: Sequence[str]) -> str:
    return f'stringListMember(KunturTask, "{",".join(names)}") =?= true'


def _submit_file(task: Task, name: str) -> str:
    age = "time() - EnteredCurrentStatus"
    commands = {
        "universe": "vanilla",
        "executable": "command.sh",
        "batch_name": task.tag,
        "output": "output.$(ProcId)",
        "error": "output.$(ProcId)",
        "should_transfer_files": "YES",
        "when_to_transfer_output": "ON_EXIT",
        "transfer_input_files": "secret" if task.secret else "",
        "transfer_output_files": '""',
        "request_cpus": task.cpus,
        "request_memory": task.memory_mib,
        "request_gpus": task.gpus,
        "accounting_group": task.project,
        "notification": "never",
        "kill_sig": "SIGTERM",
        "requirements": "NumJobStarts == 0",
        "periodic_hold": _OVERDUE if task.seconds else "",
        "periodic_hold_reason": f'"{_TIME_LIMIT}"' if task.seconds else "",
        "periodic_remove": f"JobStatus != 2 && NumJobStarts > 0 && {age} > {_KEPT_SECONDS}",
        "leave_in_queue": f"JobStatus == 4 && {age} < {_KEPT_SECONDS}",
        "MY.KunturTask": f'"{name}"',
        "MY.KunturNodes": task.nodes,
        "MY.KunturSeconds": math.ceil(task.seconds),
    }
    lines = [f"{command} = {value}\n" for command, value in commands.items() if value]
    return "".join(lines) + f"queue {task.nodes}\n"


def _job(ad: dict[str, int | str]) -> _Job:
    status = _Status(int(ad["JobStatus"]))
    has_run = int(ad.get("NumJobStarts") or 0) > 0
    hold = brief(str(ad.get("HoldReason") or "held"))
    if status is _Status.COMPLETED and ad.get("ExitBySignal"):
        state, end = State.ENDED, Exit(signal=int(ad["ExitSignal"]))
    elif status is _Status.COMPLETED:
        state, end = State.ENDED, Exit(code=int(ad["ExitCode"]))
    elif status is _Status.REMOVED:
        # Its processes may still be ending, and it leaves the queue when they have.
        state, end = State.RUNNING if has_run else State.QUEUED, Exit("it is being removed")
    elif status is _Status.HELD:
        state, end = State.ENDED if has_run or hold == _TIME_LIMIT else State.HELD, Exit(hold)
    elif status is _Status.IDLE:
        state, end = (State.ENDED, Exit("it was evicted")) if has_run else (State.QUEUED, Exit())
    else:
        state, end = State.RUNNING, Exit()
    start = ad.get("JobCurrentStartDate") if state in (State.RUNNING, State.ENDED) else None
    nodes, seconds = int(ad["KunturNodes"]), float(ad.get("KunturSeconds") or 0)
    return _Job(int(ad["ClusterId"]), nodes, seconds, state, float(start) if start else None, end)


def _report(jobs: Sequence[_Job]) -> Report:
    """It runs while any node does. `ends_at` is when the last of those will be ended."""
    first = jobs[0]
    starts = [job.started_at for job in jobs if job.started_at]
    report = Report(str(first.cluster), State.ENDED, started_at=min(starts, default=None))
    for state in (State.RUNNING, State.HELD, State.QUEUED):
        if found := [job for job in jobs if job.state is state]:
            report = replace(report, state=state, reason=found[0].exit.reason)
            if state is State.RUNNING and starts and first.seconds:
                return replace(report, ends_at=max(starts) + first.seconds)
            return report
    gone = [Exit("a node was removed from the pool's queue")] * (first.nodes - len(jobs))
    end = worst([*(job.exit for job in jobs), *gone])
    return replace(report, reason=end.reason, exit_code=end.code, exit_signal=end.signal)

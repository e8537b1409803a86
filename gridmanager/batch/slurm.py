"""Slurm, through sbatch, squeue and scancel alone: many sites have no accounting to ask.

Slurm soon forgets a job that has ended, so each node writes its exit into the task's record.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from shlex import join, quote

from gridmanager.batch.adapter import Adapter, RejectedError, Report, State, Task
from gridmanager.batch.commands import Commands, Outcome, brief, foreign_environment
from gridmanager.batch.kinds import Access
from gridmanager.batch.queued import QueuedAdapter
from gridmanager.batch.records import Record
from gridmanager.batch.script import NODE_SCRIPT, Exit, command_script, read_exit, worst

# fmt: off
_STATES = {
    **dict.fromkeys(["PENDING", "CONFIGURING", "REQUEUED", "REQUEUE_FED", "EXPEDITING",
                     "POWER_UP_NODE"], State.QUEUED),
    **dict.fromkeys(["REQUEUE_HOLD", "RESV_DEL_HOLD", "SPECIAL_EXIT"], State.HELD),
    **dict.fromkeys(["RUNNING", "COMPLETING", "RESIZING", "SIGNALING", "STAGE_OUT", "STOPPED",
                     "SUSPENDED", "UPDATE_DB"], State.RUNNING),
}
# fmt: on
_ENDINGS = {
    "COMPLETED": "",
    "FAILED": "",
    "BOOT_FAIL": "a node failed to boot (BOOT_FAIL)",
    "CANCELLED": "cancelled at the site (CANCELLED)",
    "DEADLINE": "its deadline has passed (DEADLINE)",
    "LAUNCH_FAILED": "a node could not launch it (LAUNCH_FAILED)",
    "NODE_FAIL": "a node failed (NODE_FAIL)",
    "OUT_OF_MEMORY": "it ran out of memory (OUT_OF_MEMORY)",
    "PREEMPTED": "preempted (PREEMPTED)",
    "RECONFIG_FAIL": "a node could not be reconfigured (RECONFIG_FAIL)",
    "REVOKED": "revoked (REVOKED)",
    "TIMEOUT": "it reached its time limit (TIMEOUT)",
}
_OBITUARY = re.compile(r"\*\*\* JOB \d+ ON \S+ CANCELLED AT \S+ (?:DUE TO (\w+))?", re.IGNORECASE)
_CAUSES = {"TIME": "TIMEOUT", "NODE": "NODE_FAIL", "PREEMPTION": "PREEMPTED"}

_FORMAT = "JobID:|,Name:|,State:|,StartTime:|,EndTime:|,exit_code:|,Reason:|"
_ROW = re.compile(r"(\d+)\|([^|]+)\|([A-Z_]+)\|([^|]*)\|([^|]*)\|(\d+)\|(.*)\|", re.ASCII)

# Limits on the number of jobs, and a controller that is busy or away, are not among these.
_REFUSALS = re.compile(
    r"invalid (partition|account|qos|generic resource|feature|wckey|license|node name|numeric"
    r"|--)|requested node configuration is not available|requested time limit is invalid"
    r"|node count specification invalid|more processors requested than permitted"
    r"|memory specification can not be satisfied|no partition specified"
    r"|not permitted to use this partition|requested reservation is invalid"
    r"|(QOS|Assoc)Max\w+Per(Job|Node)|unrecognized option|invalid option|requires an argument"
    r"|is ambiguous|unable to open file",
    re.IGNORECASE,
)
# With these, sbatch would not make one job that squeue shows, or would wait for its end.
_UNFIT_OPTION = re.compile(r"-[aMW].*|--(array|clusters?|wait|wrap|test-only)(=.*)?|--|:", re.S)


def open_adapter(access: Access) -> Adapter:
    return QueuedAdapter(access, Slurm(access))


def _environment() -> dict[str, str]:
    """Without defaults that would hide jobs, or what tells of an allocation around this pool."""
    unfit = ("SLURM_", "SQUEUE_", "SCANCEL_", "SRUN_", "SBATCH_ARRAY", "SBATCH_CLUSTERS")
    needed = ("SLURM_CONF", "SLURM_CONF_SERVER", "SLURM_JWT")
    kept = {
        name: value
        for name, value in foreign_environment().items()
        if name in needed or not (name.startswith(unfit) or name == "SBATCH_WAIT")
    }
    return {**kept, "SLURM_TIME_FORMAT": "%s"}


class Slurm:
    def __init__(self, access: Access) -> None:
        self.commands = Commands(access, _environment())

    def prepare(self, task: Task, name: str, record: Record) -> Sequence[str]:
        for option in task.options:
            if _UNFIT_OPTION.fullmatch(option):
                raise RejectedError(f"sbatch's option {option!r} can't be used here")
        shape = [f"--nodes={task.nodes}", f"--ntasks={task.nodes}", "--ntasks-per-node=1"]
        if task.cpus:
            shape.append(f"--cpus-per-task={task.cpus}")
        record.write("nodes", str(task.nodes))
        record.write("node.sh", NODE_SCRIPT)
        record.write("command.sh", command_script(task, take_secret=False))
        record.write("batch.sh", _batch_script(task, record, shape))
        wishes = {
            "--mem={}M": task.memory_mib,
            "--gres=gpu:{}": task.gpus,
            "--time={}": math.ceil(task.seconds / 60),
            "--partition={}": task.queue,
            "--account={}": task.project,
        }
        return [
            "sbatch",
            *(form.format(value) for form, value in wishes.items() if value),
            *task.options,
            *shape,
            "--parsable",
            "--no-requeue",
            f"--job-name={name}",
            f"--chdir={record.folder}",
            f"--output={_pattern(str(record.folder / 'output'))}",
            f"--error={_pattern(str(record.folder / 'output'))}",
            "--open-mode=append",
            "batch.sh",
        ]

    def is_refusal(self, outcome: Outcome) -> bool:
        return bool(_REFUSALS.search(outcome.stderr))

    def known_id(self, record: Record) -> str:
        # A number from a failing sbatch may be anything. If there is a job, its name finds it.
        answer = "" if record.has_submit_failed() else record.read("answer")
        found = re.search(r"^([0-9]+)(;\S+)?\n", answer, re.MULTILINE)
        return found[1] if found else record.read("started").strip()

    def ending(self, record: Record, id: str, listed: Report | None) -> Report:
        report = listed or Report(id, State.ENDED)
        if report.reason:
            return report
        nodes = int(record.read("nodes") or 1)
        exits = [read_exit(record.read(f"exit.{node}")) for node in range(nodes)]
        if not listed and all(exits):  # Slurm has forgotten the times too.
            ended_at = max(record.written_at(f"exit.{node}") or 0 for node in range(nodes))
            report = replace(report, started_at=record.written_at("started"), ends_at=ended_at)
        if not listed and (obituary := _OBITUARY.search(record.read("output"))):
            end = Exit(_ENDINGS[_CAUSES.get((obituary[1] or "").upper(), "CANCELLED")])
        elif all(exits):
            end = worst([end for end in exits if end])
        elif listed and listed.exit_code == 0 and record.has("started"):
            end = Exit(code=0)  # A shared file system may show the node's files late.
        elif listed:
            how = f"signal {listed.exit_signal}" if listed.exit_signal else listed.exit_code
            said = brief(record.read("output", 300)) or f"do the nodes share {record.folder}?"
            end = Exit(f"the batch script ended ({how}) with no word from the command: {said}")
        elif record.has("started"):
            end = Exit("it left Slurm's queue with no word from the command, as when a node fails")
        else:
            end = Exit("it left Slurm's queue before it started")
        return replace(report, reason=end.reason, exit_code=end.code, exit_signal=end.signal)

    def last_words(self, record: Record, last_bytes: int) -> str:
        return record.read("output", last_bytes)

    async def listing(self, names: Sequence[str]) -> dict[str, Report]:
        outcome = await self.commands.run(
            "squeue", "--me", "--all", "--states=all", "--sort=i",
            f"--Format={_FORMAT}", f"--name={','.join(names)}",
        )  # fmt: skip
        # The heading tells an empty queue from a command that says nothing.
        heading, *rows = outcome.check().stdout.splitlines() or [""]
        if not heading.startswith("JOBID|NAME|STATE|"):
            raise outcome.unexpected()
        reports: dict[str, Report] = {}
        for row in rows:
            found = _ROW.fullmatch(row.strip())
            if not found or found[2] not in names or found[3] not in _STATES | _ENDINGS:
                raise outcome.unexpected(row)
            if found[2] not in reports or reports[found[2]].state is State.ENDED:
                reports[found[2]] = _report(found)
        return reports

    async def cancel(self, names: Sequence[str]) -> None:
        # By id, since scancel takes only one name.
        listed = (await self.listing(names)).values()
        if ids := [report.id for report in listed if report.state is not State.ENDED]:
            outcome = await self.commands.run("scancel", *ids)
            gone = re.compile("already complet|Invalid job id")
            if not outcome.stderr or not all(map(gone.search, outcome.stderr.splitlines())):
                outcome.check()

    async def release(self, names: Sequence[str]) -> None:
        """Slurm drops them by itself."""


def _batch_script(task: Task, record: Record, shape: Sequence[str]) -> str:
    if task.nodes == 1:
        run = "exec /bin/sh ./node.sh 0"
    else:
        each = ["/bin/sh", "-c", 'exec /bin/sh ./node.sh "$SLURM_PROCID"']
        # One node's end must not end the others, whatever the site's defaults.
        srun = ["srun", *shape, "--kill-on-bad-exit=0", "--wait=0", "--export=ALL", "--input=none"]
        run = f"trap : TERM\n{join([*srun, *each])}"
    return (
        f"#!/bin/sh\ncd {quote(str(record.folder))} || exit\n"
        "unset SLURM_TIME_FORMAT\n"
        "[ ! -e cancelled ] || exit\n"
        '(set -C; echo "$SLURM_JOB_ID" >started) || exit\n'
        f"{run}\n"
    )


def _pattern(path: str) -> str:
    """Slurm's file name pattern for just this path. A backslash turns `%` off."""
    return path.replace("\\", "\\\\") if "\\" in path else path.replace("%", "%%")


def _report(row: re.Match[str]) -> Report:
    id, _, word, start, end, status, reason = row.groups()
    reason = "" if reason == "None" else brief(reason)
    started_at, ends_at = (float(text) if text.isdecimal() else None for text in (start, end))
    state = _STATES.get(word, State.ENDED)
    if state is State.RUNNING:
        return Report(id, state, "" if word == "RUNNING" else word, started_at, ends_at)
    if state is not State.ENDED:
        is_held = reason.startswith("JobHeld") or "requeued held" in reason.replace("_", " ")
        return Report(id, State.HELD if is_held else state, reason)
    if _ENDINGS[word]:
        return Report(id, state, _ENDINGS[word], started_at, ends_at)
    if number := int(status) & 0x7F:
        return Report(id, state, "", started_at, ends_at, exit_signal=number)
    return Report(id, state, "", started_at, ends_at, exit_code=int(status) >> 8)

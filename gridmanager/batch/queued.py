"""The adapter for sites with a queue of their own, whose answers may be lost or late.

A task's record is made before its submit command runs. A task that has a record and no id is
absent only if that command has ended, the site has had time to settle, and it is then not listed.
"""

import time
import zlib
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import IO, Protocol

from gridmanager.batch.adapter import RejectedError, Report, SiteError, State, Task
from gridmanager.batch.commands import Commands, MissingCommandError, Outcome
from gridmanager.batch.kinds import Access
from gridmanager.batch.records import LAST_WORDS_BYTES, Record, on_disk
from gridmanager.batch.script import check

_NAMES_PER_COMMAND = 600  # Linux takes 128 KiB in one argument.


class Scheduler(Protocol):
    """What differs from one such site to another. The plain methods run in a thread."""

    commands: Commands

    def prepare(self, task: Task, name: str, record: Record) -> Sequence[str]:
        """Writes the task's files, and returns the command that submits it from among them."""

    def is_refusal(self, outcome: Outcome) -> bool:
        """Whether the submit command has failed for good, and left nothing in the queue."""

    def known_id(self, record: Record) -> str:
        """From the submit command's answer or the task's own traces, if there are any."""

    def ending(self, record: Record, id: str, listed: Report | None) -> Report:
        """How a task has ended. The site may list it no longer."""

    def last_words(self, record: Record, last_bytes: int) -> str: ...

    async def listing(self, names: Sequence[str]) -> dict[str, Report]: ...

    async def cancel(self, names: Sequence[str]) -> None: ...

    async def release(self, names: Sequence[str]) -> None:
        """Lets the site drop tasks that have ended."""


@dataclass(frozen=True)
class _Known:
    """Read before the site is asked, so that a listing is newer than all of it."""

    record: Record
    conclusion: Report | None = None
    id: str = ""
    in_doubt: bool = False
    cancelled: bool = False
    is_recorded: bool = True


class QueuedAdapter:
    def __init__(self, access: Access, scheduler: Scheduler) -> None:
        self._root = access.folder.absolute()
        self._settling_seconds = access.patience_seconds
        self._scheduler = scheduler

    def _name(self, tag: str) -> str:
        """Two pools of one user may choose the same tag."""
        return f"{tag}.{zlib.crc32(bytes(self._root)):08x}"

    def _batches(self, records: Sequence[Record]) -> Iterator[list[str]]:
        names = [self._name(record.tag) for record in records]
        for start in range(0, len(names), _NAMES_PER_COMMAND):
            yield names[start : start + _NAMES_PER_COMMAND]

    async def submit(self, task: Task) -> str:
        check(task)
        record = Record(self._root, task.tag)
        if await on_disk(record.exists):
            raise SiteError(f"task {task.tag} has been submitted before")
        words, answer = await on_disk(self._prepare, task, record)
        try:
            with answer:
                commands = self._scheduler.commands
                outcome = await commands.run(*words, folder=record.folder, stdout=answer)
        except MissingCommandError as error:
            await on_disk(record.erase)
            raise RejectedError(str(error)) from error
        outcome = outcome._replace(stdout=await on_disk(record.read, "answer"))
        if outcome.status:
            await on_disk(record.mark_submit_failed)
        id = await on_disk(self._scheduler.known_id, record)
        is_missing = outcome.status in (126, 127)  # As a wrapper says it.
        if not id and (is_missing or (outcome.status and self._scheduler.is_refusal(outcome))):
            await on_disk(record.erase)
            raise RejectedError(outcome.failure())
        if not id:
            raise outcome.check().unexpected()
        return id

    def _prepare(self, task: Task, record: Record) -> tuple[Sequence[str], IO[bytes]]:
        answer = record.begin()
        try:
            if task.secret:
                record.write("secret", task.secret)
            return self._scheduler.prepare(task, self._name(task.tag), record), answer
        except (OSError, RejectedError):
            answer.close()
            record.erase()
            raise

    async def poll(self, tags: Collection[str]) -> dict[str, Report]:
        tasks = await on_disk(lambda: [self._recall(Record(self._root, tag)) for tag in tags])
        listed: dict[str, Report] = {}
        for names in self._batches([task.record for task in tasks if not task.conclusion]):
            listed |= await self._scheduler.listing(names)
        reports = await on_disk(lambda: {t.record.tag: self._judge(t, listed) for t in tasks})
        # A task may have reached the queue after it was cancelled.
        late = [
            task.record
            for task in tasks
            if task.cancelled
            and (report := listed.get(self._name(task.record.tag)))
            and report.state is not State.ENDED
        ]
        for names in self._batches(late):
            with suppress(SiteError):  # The next poll tries again.
                await self._scheduler.cancel(names)
        return {tag: report for tag, report in reports.items() if report}

    def _recall(self, record: Record) -> _Known:
        if conclusion := record.conclusion():
            return _Known(record, conclusion)
        if not record.exists():
            return _Known(record, is_recorded=False)
        busy = record.is_being_submitted()  # Before the answer is read, which is then final.
        id = self._scheduler.known_id(record) or record.read("id")
        in_doubt = not id and (busy or not self._has_settled(record))
        return _Known(record, None, id, in_doubt, record.is_cancelled())

    def _has_settled(self, record: Record) -> bool:
        """A request can still be on its way after its sender has gone."""
        with suppress(ValueError):
            if (waited := time.time() - float(record.read("settling"))) >= 0:
                return waited >= self._settling_seconds
        record.write("settling", repr(time.time()))
        return False

    def _judge(self, task: _Known, listed: dict[str, Report]) -> Report | None:
        record = task.record
        if task.conclusion:
            return task.conclusion
        report = listed.get(self._name(record.tag))
        if not task.is_recorded:  # Slurm lists what it has refused, or has ended, for a while.
            return report if report and report.state is not State.ENDED else None
        if report and report.state is not State.ENDED:
            if not task.id and record.exists():
                record.write("id", report.id)
            return report
        if task.in_doubt:
            return Report("", State.QUEUED, "the site has not yet confirmed the submission")
        if report and task.id not in ("", report.id):
            report = None  # An earlier try under this name.
        if report or task.id:
            report = self._scheduler.ending(record, report.id if report else task.id, report)
            if record.is_cancelled() and report.exit_code is None and report.exit_signal is None:
                report = replace(report, reason="cancelled")
            record.conclude(report)
            return report
        record.erase()  # If it should reach the site after all, it finds nothing to run.
        return None

    async def cancel(self, tags: Collection[str]) -> None:
        for names in self._batches(await on_disk(self._mark_cancelled, tags)):
            await self._scheduler.cancel(names)

    def _mark_cancelled(self, tags: Collection[str]) -> list[Record]:
        records = [record for tag in tags if not (record := Record(self._root, tag)).conclusion()]
        for record in records:
            with suppress(OSError):  # A full disk must not keep an allocation alive.
                record.mark_cancelled()
        return records

    async def last_words(self, tag: str) -> str:
        try:
            record = Record(self._root, tag)
            return await on_disk(self._scheduler.last_words, record, LAST_WORDS_BYTES)
        except SiteError:
            return ""

    async def forget(self, tags: Collection[str]) -> None:
        records = [Record(self._root, tag) for tag in tags]
        ended = await on_disk(lambda: [record for record in records if record.conclusion()])
        for names in self._batches(ended):
            await self._scheduler.release(names)
        for record in ended:
            await on_disk(record.erase)

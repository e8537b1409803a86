"""One run, from its Begin or its record to its report."""

import asyncio
import logging
import os
import time
from collections.abc import Awaitable
from typing import TYPE_CHECKING

from classad import ClassAdException
from condorfiles.errors import FileError
from daemoncore.transfer.removal import remove_sandbox
from daemoncore.transfer.spool import Keeping
from daemoncore.wire.channel import wire_text
from daemoncore.wire.jobs import unpack_job
from daemoncore.wire.run_pb2 import RunEnded, RunStarted, Suspension
from daemoncore.wire.starters_pb2 import FromStarter
from launcher.leftovers import end_keepers
from launcher.messages import Ended, Failed, Job, Renew, Started, Stop, Suspend
from launcher.tree import kill_marked
from starter import command, limits, reports, sandbox
from starter.deadlines import Deadlines, StoppedError
from starter.keepers import Keeper
from starter.records import Record
from starter.services import Services
from starter.ways.choice import PLAIN, choose
from starter.ways.way import CannotRunError, Way

if TYPE_CHECKING:
    from starter.chirp.line import Line
    from starter.luggage import Luggage

# A very short job's start travels with its end, which saves each daemon a message and a sync.
_ANNOUNCE_AFTER_SECONDS = 0.05
# A job that has finished may use this much of a stop's grace to return its outputs.
_LAST_UPLOAD_SECONDS = 2.0
# A keeper that has not obeyed a stop this long after its grace is stuck, on a mount or a pipe.
_KEEPER_PATIENCE_SECONDS = 1.0

# Measuring the scratch folder of a shorter job would cost a good part of its time.
_TRIVIAL_SECONDS = 0.25

_log = logging.getLogger(__name__)


class Run:
    def __init__(self, record: Record, services: Services, *, adopted: bool = False) -> None:
        self.record = record
        self._services = services
        renewed_at = 0.0 if adopted else record.begin.renewed_at  # Its keeper knows a later one.
        self._deadlines = Deadlines(record.begin.run.lease_seconds, renewed_at)
        self._luggage: Luggage | None = None
        self._keeping: Keeping | None = None
        self._line: Line | None = None
        self.way: Way = PLAIN
        self._keeper: Keeper | None = None
        self._stop: Stop | None = None
        self._suspend: Suspend | None = None
        self._renewed = self.was_visited = False
        self._announcement: asyncio.TimerHandle | None = None
        self.task = services.spawn(self._see_through(adopted))

    @property
    def is_executing(self) -> bool:
        return self._keeper is not None

    @property
    def was_trivial(self) -> bool:
        """Short, and with nothing but its own processes in its scratch folder."""
        result = self.record.result
        is_alone = self.way is PLAIN and not (self._line or self.was_visited)
        return is_alone and isinstance(result, Ended) and result.wall_seconds <= _TRIVIAL_SECONDS

    def suspend(self, order: Suspension) -> None:
        """A job whose inputs are still on their way is frozen when it starts."""
        self._suspend = Suspend(order.suspended, order.by_owner)
        if self._keeper:
            self._keeper.send(self._suspend)

    def renew(self, renewed_at: float) -> None:
        self._renewed = True
        self._deadlines.renew(renewed_at)
        if self._keeper:
            self._keeper.send(Renew(self._deadlines.lease))

    def stop(self, grace_seconds: float, reason: str) -> None:
        if self._stop:
            grace_seconds, reason = min(grace_seconds, self._stop.grace_seconds), self._stop.reason
        self._stop = Stop(grace_seconds, reason)
        seconds = min(grace_seconds, _LAST_UPLOAD_SECONDS) if self.record.result else 0.0
        has_run = self._keeper or self.record.started
        if self._keeping and has_run and reason:  # A removal or a hold gives none.
            seconds = grace_seconds
        self._deadlines.stop_within(seconds, reason)
        self._pass_on_stop()

    async def _see_through(self, adopted: bool) -> None:
        record = self.record
        self._announce()
        if not (report := record.report):
            try:
                report = await (self._resume() if adopted else self._begin())
            except StoppedError as stopped:
                report = reports.stopped(str(stopped))
            except CannotRunError as error:
                report = error.report
            except (ClassAdException, FileError, ValueError) as error:
                report = reports.malformed(error)
            except OSError as error:
                _log.warning("Can't see the run %s through: %s", record.begin.run.id, error)
                report = reports.machine_fault(error)
            if isinstance(record.result, Ended) and record.result.exceeded_memory_mib:
                report.hold.CopyFrom(limits.over_memory(record.result))  # The cause of any other.
            if self._line:
                await self._line.close()
            report.run_id = record.begin.run.id
            report.usage.input_bytes = record.input_bytes
            try:
                record.note_report(report)
            except OSError as error:
                _log.warning("Can't record the end of the run %s: %s", report.run_id, error)
        if self._announcement:
            self._announcement.cancel()
            self._announce()
        self._services.send(FromStarter(ended=report))
        # At once: the schedd can't commit the report while this fills a disk that they share.
        if max(report.usage.disk_kib * 1024, record.input_bytes) > sandbox.SMALL_BYTES:
            await self._services.threads.run(remove_sandbox, record.sandbox)

    async def _begin(self) -> RunEnded:
        record = self.record
        job = self._read_job()
        has_folder = self._services.spares.give_to(record)
        if self._luggage or record.begin.run.chirp_key or self.way is not PLAIN:
            record.create()  # For others, noting the keeper is soon enough.
        if not has_folder:
            sandbox.create(record.sandbox)
        sandbox.write_ads(record.sandbox, record.begin)
        if self._luggage:
            if failure := await self._luggage.bring_in(self._keeping):
                return failure
            if self._keeping:
                job = job._replace(appends=True)
        await self._open_line(adopted=False)
        return await self._execute(job) or await self._conclude()

    async def _execute(self, job: Job) -> RunEnded | None:
        """One start of the program, to its end. There is a report only if no keeper took it."""
        record, services = self.record, self._services
        if self.way is not PLAIN:
            job = await self._deadlines.within(self.way.prepare(job))
        keeper = await services.keepers.take()
        try:
            if self._stop:
                raise StoppedError(self._stop.reason)
            self._deadlines.require_lease()
            record.note_keeper(keeper.place)
        except (StoppedError, OSError):
            services.keepers.give_back(keeper)
            raise
        if not keeper.connected:
            return reports.lost("the machine can't start a keeper for the job. See its StarterLog.")
        result, keeper.on_suspension = keeper.expect(self._on_started), self._on_suspension
        keeper.send(job._replace(lease_deadline=self._deadlines.lease, defers_start=not self._line))
        await self._follow(keeper, result)
        return None

    async def _resume(self) -> RunEnded:
        record = self.record
        if record.rebooted:
            return reports.lost("the execute machine was restarted.")
        if not record.keeper:
            return reports.lost("the starter was restarted before the job began.")
        self._read_job()
        await self._open_line(adopted=True)
        if not record.result:
            keeper, result = await self._services.keepers.rejoin(
                record.keeper, self._on_started, self._on_suspension
            )
            if self._renewed:  # While we were connecting.
                keeper.send(Renew(self._deadlines.lease))
            await self._follow(keeper, result)
        return await self._conclude()

    async def _open_line(self, *, adopted: bool) -> None:
        if self.record.begin.run.chirp_key and not self._line:
            from starter.chirp.line import Line

            self._line = Line(self.record, self._services.shadows, self._services.threads)
            opening = self._line.open(self._services.spawn, adopted=adopted)
            await (opening if adopted else self._deadlines.within(opening))

    def _read_job(self) -> Job:
        """The ad itself is not kept, to save memory while the job runs."""
        ad, plan = unpack_job(self.record.begin.run.job), None
        self._keeping = Keeping.of(ad)
        if self.record.begin.run.file_key:
            from starter.luggage import Luggage

            self._luggage = Luggage(self.record, ad, self._services, self._deadlines)
            plan = self._luggage.plan
        job = command.describe(self.record, ad, plan, self._services)
        self.way = choose(self._services.ways, self.record, ad, job)
        return limits.confine(job, ad, self.record.begin, self._services.cgroup_sites)

    async def _follow(self, keeper: Keeper, result: Awaitable[Ended | Failed | None]) -> None:
        """Returns once the job's processes are gone."""
        record, services = self.record, self._services
        self._keeper = keeper
        if self._suspend:
            keeper.send(self._suspend)
        self._pass_on_stop()
        record.result = await result
        self._keeper = None
        if record.result:
            if record.begin.has_cgroup:  # It can't leave that.
                keeper.hang_up()
            else:
                services.keepers.give_back(keeper)
            return
        await services.threads.run(end_keepers, [keeper.place], _KEEPER_PATIENCE_SECONDS)
        if on_disk := Record.read(record.path):
            if on_disk.started:
                self._on_started(on_disk.started)
            record.result = on_disk.result
        if not record.result:
            marker = os.fsencode(f"{command.SCRATCH_VARIABLE}={record.sandbox}")
            await services.threads.run(kill_marked, marker)
            await self.way.abandon()

    async def _keep(self, keeping: Keeping) -> RunEnded | None:
        """Saves each checkpoint and starts the program again. None if it has ended otherwise."""
        record = self.record
        while isinstance(result := record.result, Ended):
            evicted = result.stop_reason is not None
            if result.status != keeping.exit_code and not (evicted and keeping.on_eviction):
                break
            if evicted and not (self._stop and self._stop.reason):
                break
            result = record.with_earlier_usage(result)
            report, luggage = reports.ended(result), self._luggage
            try:
                # The files of a job that runs in place are where its next run will look.
                hold = await luggage.save_checkpoint(keeping) if luggage else None
                if luggage and hold:
                    if evicted:
                        report.reason += f" {hold.reason}"
                    else:
                        only_streams = luggage.plan._replace(outputs=[])
                        await luggage.send_back(only_streams, result, report, self._line)
                        report.hold.CopyFrom(hold)
                if hold or evicted:
                    return report
                if failure := await self._execute(self._read_job()._replace(appends=True)):
                    return failure
            except StoppedError as stopped:
                report.outcome, report.reason = RunEnded.STOPPED, str(stopped)
                return report
        return None

    async def _conclude(self) -> RunEnded:
        if self._keeping and (kept := await self._keep(self._keeping)):
            return kept
        record, result = self.record, self.record.result
        if result is None:
            if self._stop:
                return reports.stopped(self._stop.reason)
            return reports.keeper_killed(record)
        # A runtime that is stopped as it starts complains too, and that is no reason for a hold.
        was_stopped = isinstance(result, Ended) and result.stop_reason is not None
        may_blame = self.way is not PLAIN and not was_stopped
        if may_blame and (failure := await self._deadlines.within(self.way.failure(result))):
            return failure
        if isinstance(result, Failed):
            return reports.not_started(result, record.sandbox)
        result = record.with_earlier_usage(result)
        report = reports.ended(result)
        if self._line and report.outcome == RunEnded.EXITED:
            try:
                await self._deadlines.within(self._line.finish())
            except StoppedError as stopped:
                report.outcome, report.reason = RunEnded.STOPPED, str(stopped)
        if self._luggage and report.outcome == RunEnded.EXITED:
            plan = self._luggage.plan.after(result.status)
            try:  # That measures the sandbox too.
                await self._luggage.send_back(plan, result, report, self._line)
            except StoppedError as stopped:
                report.outcome, report.reason = RunEnded.STOPPED, str(stopped)
        elif result.wall_seconds > _TRIVIAL_SECONDS:
            threads = self._services.threads
            report.usage.disk_kib = await threads.run(sandbox.disk_kib, record.sandbox)
        return report

    def _pass_on_stop(self) -> None:
        if self._keeper and self._stop:
            self._keeper.send(self._stop)
            grace_seconds = self._stop.grace_seconds if self.record.started else 0.0
            self._keeper.hang_up_after(grace_seconds + _KEEPER_PATIENCE_SECONDS)

    def _on_started(self, started: Started) -> None:
        if not self.record.started:
            self.record.started = started
            age = max(0.0, time.time() - started.at)
            self._announcement = asyncio.get_running_loop().call_later(
                0 if self._line else _ANNOUNCE_AFTER_SECONDS - age, self._announce
            )
            self._pass_on_stop()  # Now the job has a right to its grace.

    def _on_suspension(self, state: Suspend) -> None:
        if self._announcement:
            self._announcement.cancel()
            self._announce()
        report = Suspension(run_id=self.record.begin.run.id, **state._asdict())
        self._services.send(FromStarter(suspension=report))

    def _announce(self) -> None:
        if not (started := self.record.started):
            return
        self._announcement = None
        run_id, folder = self.record.begin.run.id, wire_text(self.record.sandbox)
        self._services.send(
            FromStarter(started=RunStarted(run_id=run_id, at=started.at, scratch_folder=folder))
        )

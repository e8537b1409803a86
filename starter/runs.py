"""All runs of one account on this machine, and the startd's orders about them."""

import asyncio
import os
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from condorfiles.config import Config
from daemoncore.accounts import FOLDER_VARIABLE
from daemoncore.daemon import Daemon
from daemoncore.transfer.removal import remove_sandbox
from daemoncore.transfer.threads import Threads
from daemoncore.wire.starters_pb2 import Adopted, Begin, FromStarter, ToStarter
from daemoncore.wire.visits_pb2 import Visit
from launcher.cgroups import find_sites
from launcher.leftovers import KEEPERS
from starter import reports, sandbox
from starter.keepers import Keepers
from starter.records import Record
from starter.run import Run
from starter.services import Services
from starter.ways.settings import Settings

if TYPE_CHECKING:
    from starter.visits.reception import Reception

_DISK_INTERVAL_SECONDS = 55.0  # Unless a policy needs it: a sandbox may hold many files.
_SHUTTING_DOWN = "the starter is shutting down."


class Runs:
    def __init__(self, daemon: Daemon, account: str, send: Callable[[FromStarter], None]) -> None:
        folder = daemon.folder.starters / account
        self._records = folder / "runs"
        self._records.mkdir(parents=True, exist_ok=True)
        # Several starters, even of several pools, may share EXECUTE.
        self._prefix = f"dir_{zlib.crc32(bytes(folder)):08x}_"
        self._runs: dict[str, Run] = {}
        self._removals: set[asyncio.Task[None]] = set()
        self._closing = False
        self._disk_due_at = 0.0
        self._measuring: asyncio.Task[None] | None = None
        keepers, threads = Keepers(folder / KEEPERS), Threads("files")
        self._services = Services(keepers, threads, daemon.config, send, daemon.spawn)
        daemon.spawn(keepers.keep_awake(lambda: daemon.config.number("NOT_RESPONDING_TIMEOUT") / 4))
        self._reception: Reception | None = None
        self._configure(daemon.config)
        daemon.on_reconfig.append(self._configure)

    def adopt(self) -> None:
        """Takes over what earlier starters have left, and tells the startd."""
        records = []
        for path in self._records.iterdir():
            if record := Record.read(str(path)):
                records.append(record)
            else:
                path.unlink()
        self._services.send(FromStarter(adopted=Adopted(runs=[each.begin for each in records])))
        self._services.keepers.remove_stale({record.keeper for record in records})
        for record in records:
            self._runs[record.begin.run.id] = Run(record, self._services, adopted=True)
        with suppress(OSError):  # Each run reports what is wrong with EXECUTE.
            for name in os.listdir(self._execute):
                if name.startswith(self._prefix) and name[len(self._prefix) :] not in self._runs:
                    # A run that had no record yet comes again, and its folder must be gone by then.
                    folder = f"{self._execute}/{name}"
                    if not sandbox.remove_if_small(folder):
                        self._services.threads.run(remove_sandbox, folder)

    def obey(self, order: ToStarter) -> None:
        kind = order.WhichOneof("kind")
        if kind == "begin":
            self._begin(order.begin)
        elif kind == "forget":
            self._forget(order.forget)
        elif kind == "stop":
            if run := self._runs.get(order.stop.run_id):
                run.stop(order.stop.grace_seconds, order.stop.reason)
        elif kind == "suspend":
            if run := self._runs.get(order.suspend.run_id):
                run.suspend(order.suspend)
        elif kind == "measure":
            if not self._measuring or self._measuring.done():
                self._measuring = self._services.spawn(self._measure(order.measure.disk))
        elif kind == "visit":
            self._visit(order.visit)
        elif kind == "renew":
            for run in self._runs.values():
                if run.record.begin.schedd == order.renew:
                    run.renew(order.renewed_at)
        elif kind == "route":
            self._services.set_route(order.route.schedd, order.route.route)

    async def close(self) -> None:
        """Kills all jobs, and returns when no process of ours is left."""
        self._closing = True
        for run in self._runs.values():
            run.stop(0, _SHUTTING_DOWN)
        await asyncio.gather(*[run.task for run in self._runs.values()])
        await self._services.keepers.close()
        while self._removals:
            await asyncio.wait(self._removals)
        self._services.spares.remove_all()

    def _visit(self, item: Visit) -> None:
        if not self._reception:
            from starter.visits.reception import Reception

            self._reception = Reception(self._runs.get, self._services)
        if run := self._runs.get(item.run_id):
            run.was_visited = True
        self._reception.receive(item)

    async def _measure(self, with_disk: bool) -> None:
        from starter.measuring import measure

        if time.monotonic() >= self._disk_due_at:
            with_disk, self._disk_due_at = True, time.monotonic() + _DISK_INTERVAL_SECONDS
        runs = {key: run for key, run in self._runs.items() if run.is_executing}
        records = [run.record for run in runs.values()]
        for each in await self._services.threads.run(measure, records, with_disk):
            if runs[each.run_id].is_executing:  # Or its keeper may have had another job.
                self._services.send(FromStarter(measurement=each))

    def _configure(self, config: Config) -> None:
        self._execute = str(config.path("EXECUTE").absolute())
        cache = self._services.cache
        cache.folder = f"{self._execute}/cache_{self._prefix.split('_')[1]}"
        cache.limit_bytes = config.integer("INPUT_CACHE_MB") * 2**20
        if os.path.exists(cache.folder):
            self._services.threads.run(cache.trim, cache.limit_bytes)
        if own_folder := os.environ.get(FOLDER_VARIABLE):
            from launcher.enclosures import sites_of

            folder = Path(own_folder)
            self._services.cgroup_sites = sites_of(str(folder.parents[1]), folder.name)
        else:
            self._services.cgroup_sites = find_sites(config.text("BASE_CGROUP"))
        self._services.ways = Settings.of(config)
        self._services.config = config
        self._services.thread_variables = config.words("STARTER_NUM_THREADS_ENV_VARS")

    def _begin(self, order: Begin) -> None:
        run_id = order.run.id
        if run_id in self._runs:
            return
        if self._closing:
            report = reports.stopped(_SHUTTING_DOWN)
        elif not (run_id.isascii() and run_id.isalnum()):  # It becomes a file name.
            report = reports.lost("the run's id is not made of letters and digits.")
        else:
            begin = Begin()
            begin.CopyFrom(order)  # A part of a batch would keep all of it in memory.
            scratch = f"{self._execute}/{self._prefix}{run_id}"
            record = Record(f"{self._records}/{run_id}", begin, scratch)
            self._runs[run_id] = Run(record, self._services)
            return
        report.run_id = run_id
        self._services.send(FromStarter(ended=report))

    def _forget(self, run_id: str) -> None:
        if not (run := self._runs.pop(run_id, None)):
            return
        folder, is_over = run.record.sandbox, run.task.done()
        if is_over and run.was_trivial and self._services.spares.keep(run.record):
            return
        if is_over and sandbox.remove_if_small(folder):
            run.record.delete()
        else:
            run.stop(0, "the run no longer counts.")
            removal = self._services.spawn(self._remove(run))
            self._removals.add(removal)
            removal.add_done_callback(self._removals.discard)

    async def _remove(self, run: Run) -> None:
        await run.task
        await self._services.threads.run(remove_sandbox, run.record.sandbox)
        run.record.delete()  # Last, so that a successor would finish the removal.

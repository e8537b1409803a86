"""Carries out the schedd's outbox: outputs into place, then events into their logs.

Each log has a queue of its own, so one that is stuck holds up no other.
"""

import asyncio
import logging
import os
from collections.abc import Callable

from condorfiles.events.appending import PASSING_ERRORS, Append
from daemoncore.backoff import Backoff
from daemoncore.daemon import Daemon
from daemoncore.transfer import placing
from daemoncore.transfer.parcels import Problem
from daemoncore.transfer.threads import Threads
from daemoncore.wire.channel import wire_text
from daemoncore.wire.shadows_pb2 import Delivered, Delivery, FromShadow

# Repeated deliveries must be compared with the log together, and may come in several messages.
_GATHER_SECONDS = 0.1

_log = logging.getLogger(__name__)


class _Batch:
    """Deliveries for one log, and for their workflows' logs.

    `run` blocks, and can be called again after an OSError.
    """

    def __init__(self, deliveries: list[Delivery], *, sync_outputs: bool, sync_log: bool) -> None:
        self.answers = [Delivered(id=delivery.id) for delivery in deliveries]
        self._deliveries = deliveries
        self._sync_outputs, self._sync_log = sync_outputs, sync_log
        self._appends: dict[bytes, Append] | None = None  # Those that are left, in order.

    @property
    def current_log(self) -> bytes:
        return next(iter(self._appends or ()), b"")

    def run(self) -> None:
        if self._appends is None:
            self._place_outputs()
            logs = [self._deliveries[0].log, *(each.workflow_log for each in self._deliveries)]
            self._appends = {
                log: self._append(log) for log in dict.fromkeys(logs) if self._logged(log)
            }
        while log := self.current_log:
            self._appends[log].run()
            del self._appends[log]

    def give_up_log(self, reason: str) -> bool:
        """Returns whether another is left: a workflow must hear of a job whose own log fails."""
        for _, answer in self._logged(self.current_log or self._deliveries[0].log):
            answer.log_failed = wire_text(reason)
        if self._appends:
            del self._appends[self.current_log]
        return bool(self._appends)

    def _append(self, log: bytes) -> Append:
        logged = [delivery for delivery, _ in self._logged(log)]
        doubtful = b"".join(_text(each, log) for each in logged if each.repeated)
        new = b"".join(_text(each, log) for each in logged if not each.repeated)
        return Append(log, doubtful, new, sync=self._sync_log)

    def _logged(self, log: bytes) -> list[tuple[Delivery, Delivered]]:
        return [
            (delivery, answer)
            for delivery, answer in zip(self._deliveries, self.answers, strict=True)
            if log and log in (delivery.log, delivery.workflow_log) and delivery.events
            if not answer.HasField("outputs_failed")
        ]

    def _place_outputs(self) -> None:
        changed: set[str] = set()
        for delivery, answer in zip(self._deliveries, self.answers, strict=True):
            outputs = delivery.outputs
            if hold := placing.deliver(
                outputs.run_id, outputs.staged, repeated=delivery.repeated, changed=changed
            ):
                answer.outputs_failed.CopyFrom(hold)
        for folder in changed if self._sync_outputs else ():
            try:
                placing.sync(folder)
            except OSError as error:
                _log.warning("Can't sync a folder of outputs: %s", error)


def _text(delivery: Delivery, log: bytes) -> bytes:
    if not (delivery.log_is_xml and log == delivery.log):
        return delivery.events
    from condorfiles.events.xml_log import as_xml

    return as_xml(delivery.events)


class Deliveries:
    def __init__(self, daemon: Daemon, send: Callable[[FromShadow], None]) -> None:
        self._daemon = daemon
        self._send = send
        self._threads = Threads("deliveries")
        self._queues: dict[bytes | int, list[Delivery]] = {}

    def add(self, delivery: Delivery) -> None:
        name = delivery.log or delivery.workflow_log or delivery.id
        if name not in self._queues:
            self._queues[name] = []
            self._daemon.spawn(self._drain(name))
        self._queues[name].append(delivery)

    async def _drain(self, name: bytes | int) -> None:
        while queue := self._queues[name]:
            gathered = 0
            while queue[-1].repeated and len(queue) > gathered:
                gathered = len(queue)
                await asyncio.sleep(_GATHER_SECONDS)
            self._queues[name] = []
            config = self._daemon.config
            batch = _Batch(
                queue,
                sync_outputs=config.flag("CONDOR_FSYNC"),
                sync_log=config.flag("ENABLE_USERLOG_FSYNC"),
            )
            await self._persist(batch)
            for answer in batch.answers:
                self._send(FromShadow(delivered=answer))
        del self._queues[name]

    async def _persist(self, batch: _Batch) -> None:
        backoff, complained = Backoff(0.1, 5.0), False
        while True:
            try:
                await self._threads.run(batch.run)
                return
            except (OSError, ValueError) as error:
                path = os.fsdecode(batch.current_log)
                problem = Problem.of(path, error)
            reason = f"Can't write the event log '{path}': {problem.text}."
            if problem.errno not in PASSING_ERRORS:
                if batch.give_up_log(reason):
                    continue
                return
            if not complained:
                _log.warning("%s Trying again until it works.", reason)
                complained = True
            await asyncio.sleep(backoff.next())

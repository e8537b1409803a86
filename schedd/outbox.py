"""What must be written: it is stored with the change that caused it, and sent until answered."""

from collections.abc import Iterable
from math import inf

from condorfiles.events import Event
from daemoncore.wire.shadows_pb2 import Delivery, Outputs, ToShadow
from schedd.effects import Effects, Entry
from schedd.job_events import Logs, logged_attributes, logs_of, text_of
from schedd.jobs import Job
from schedd.settings import CentralLog

POOL = ""  # The owner of EVENT_LOG's entries, which the schedd writes itself.

_BYTES_PER_ENTRY = 2**18


class Outbox:
    def __init__(self, effects: Effects, stored: Iterable[Entry] = ()) -> None:
        self._effects = effects
        self._entries: dict[str, dict[int, Entry]] = {}
        # The pool's entries of jobs whose outputs are on their way. The first of each is the
        # run's result, which is true only if the outputs arrive.
        self._parked: dict[tuple[int, int] | None, list[Entry]] = {}
        self.central_log = CentralLog()
        self.last_id = 0
        for entry in stored:
            entry.delivery.repeated = not (entry.owner == POOL and entry.job_id in self._parked)
            self._keep(entry)
            self.last_id = entry.delivery.id
            if entry.owner == POOL and entry.delivery.repeated:
                effects.tell_shadow(POOL, ToShadow(deliver=entry.delivery))

    @property
    def owners(self) -> list[str]:
        return [owner for owner in self._entries if owner != POOL]

    def has_entries(self, owner: str) -> bool:
        return owner in self._entries

    def entries(self) -> list[Entry]:
        return [entry for entries in self._entries.values() for entry in entries.values()]

    def wants_events(self, job: Job) -> bool:
        return bool(self.central_log.path or logs_of(job))

    def log(self, job: Job, events: list[Event]) -> None:
        """Events that nothing waits for."""
        if logs := logs_of(job):
            self._post(self._make(job.cluster.owner, logs, _own_text(job, events)))
        self._log_centrally(job, events, is_result=(job.cluster.id, job.proc) in self._parked)

    def log_many(self, owner: str, events: Iterable[tuple[Job, list[Event]]]) -> None:
        for entry in self.entries_for(owner, events):
            self._post(entry)

    def result(self, job: Job, events: list[Event], outputs: Outputs | None = None) -> None:
        """The job's status does not change for others to see until this is written."""
        logs = logs_of(job) if events else None
        if logs or outputs:
            text = _own_text(job, events) if logs else ""
            self._post(self._make(job.cluster.owner, logs, text, outputs), job)
        self._log_centrally(job, events, is_result=True)

    def discard(self, owner: str, outputs: Outputs) -> None:
        """Has what a run may have staged deleted, whoever crashes meanwhile."""
        entry = self._make(owner, None, "")
        entry.delivery.discard.CopyFrom(outputs)
        self._post(entry)

    def entries_for(self, owner: str, events: Iterable[tuple[Job, list[Event]]]) -> list[Entry]:
        """Few entries for the events of many new jobs. They are not posted yet."""
        central = self.central_log
        texts: dict[tuple[str, Logs], list[str]] = {}
        for job, own in events:
            if logs := logs_of(job):
                texts.setdefault((owner, logs), []).append(_own_text(job, own))
            if central.path:
                text = text_of(job, own, central.attributes)
                texts.setdefault((POOL, Logs(central.path)), []).append(text)
        entries = []
        for (whose, logs), parts in texts.items():
            # EVENT_LOG is rotated only between entries.
            most = min(_BYTES_PER_ENTRY, central.most_bytes / 4 if whose == POOL else inf)
            step = max(1, int(most / len(parts[0])))
            for start in range(0, len(parts), step):
                entries.append(self._make(whose, logs, "".join(parts[start : start + step])))
        return entries

    def add(self, entry: Entry) -> None:
        """Takes an entry that is on disk, or will be before actions are carried out."""
        self._keep(entry)
        if not (entry.owner == POOL and entry.job_id in self._parked):
            self._effects.tell_shadow(entry.owner, ToShadow(deliver=entry.delivery))

    def on_outputs_placed(self, entry: Entry, *, failed: bool) -> int:
        """Lets the job's entries for EVENT_LOG go. Returns how many of them are void."""
        void = 0
        for parked in self._parked.pop(entry.job_id, ()):
            if failed and parked.delivery.id == entry.delivery.id + 1:
                self.on_delivered(POOL, parked.delivery.id)
                void += 1
            else:
                self._effects.tell_shadow(POOL, ToShadow(deliver=parked.delivery))
        return void

    def send_again(self, owner: str) -> None:
        for entry in self._entries.get(owner, {}).values():
            self._effects.tell_shadow(owner, ToShadow(deliver=entry.delivery))

    def on_shadow_gone(self, owner: str) -> None:
        for entry in self._entries.get(owner, {}).values():
            entry.delivery.repeated = True

    def on_delivered(self, owner: str, delivery_id: int) -> Entry | None:
        entry = self._entries.get(owner, {}).pop(delivery_id, None)
        if entry:
            self._effects.changes.delivered.append(delivery_id)
            if not self._entries[owner]:
                del self._entries[owner]
        return entry

    def _log_centrally(self, job: Job, events: list[Event], *, is_result: bool) -> None:
        if self.central_log.path and events:
            text = text_of(job, events, self.central_log.attributes)
            entry = self._make(POOL, Logs(self.central_log.path), text)
            self._post(entry, job if is_result else None)

    def _make(
        self, owner: str, logs: Logs | None, events: str, outputs: Outputs | None = None
    ) -> Entry:
        self.last_id += 1
        text = events.encode(errors="surrogateescape")
        delivery = Delivery(id=self.last_id, events=text, outputs=outputs)
        if logs:
            delivery.log, delivery.workflow_log, delivery.log_is_xml = logs
        return Entry(owner, delivery)

    def _post(self, entry: Entry, result_of: Job | None = None) -> None:
        if result_of:
            entry.job_id = result_of.cluster.id, result_of.proc
            result_of.undelivered += 1
        self._effects.changes.entries.append(entry)
        self.add(entry)

    def _keep(self, entry: Entry) -> None:
        self._entries.setdefault(entry.owner, {})[entry.delivery.id] = entry
        if entry.delivery.HasField("outputs"):
            self._parked.setdefault(entry.job_id, [])  # Each node has outputs of its own.
        elif entry.owner == POOL and entry.job_id in self._parked:
            self._parked[entry.job_id].append(entry)


def _own_text(job: Job, events: list[Event]) -> str:
    return text_of(job, events, logged_attributes(job))

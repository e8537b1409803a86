"""The real decisions of a schedd and a startd, joined by lists and driven by a fake clock."""

import sqlite3
from contextlib import suppress
from itertools import count

from pool_harness import parse_events

from classad import ClassAd
from classad.packing import pack
from classad.stored import parse_value
from condorfiles.config import config_from_text
from condorfiles.submit import Context, Description
from daemoncore.clients.schedd import parts_of
from daemoncore.identity.caller import Caller, Level
from daemoncore.wire.claims_pb2 import ToStartd
from daemoncore.wire.collector_pb2 import Match, Ticket
from daemoncore.wire.common_pb2 import JobId
from daemoncore.wire.queue_pb2 import ActRequest, Assignment, EditRequest, Selection, SubmitPart
from daemoncore.wire.run_pb2 import RunEnded, RunStarted, ShadowRoute
from daemoncore.wire.shadows_pb2 import Delivered
from daemoncore.wire.starters_pb2 import Adopted, FromStarter, Measurement
from schedd import effects as schedd_effects
from schedd.core import Core as ScheddCore
from schedd.outbox import POOL
from schedd.settings import Settings
from schedd.store import Store
from schedd.submission import Origin, Submission
from startd import effects as startd_effects
from startd.clock import SteadyClock
from startd.core import Core as StartdCore
from startd.machine import describe

SCHEDD, STARTD, ACCOUNT = "schedd@a", "startd@b", "ann"
ANN = Caller("ann", "user", frozenset({Level.READ, Level.WRITE}))

JOB = {
    "Requirements": "true",
    "RequestCpus": "1",
    "RequestMemory": "100",
    "RequestDisk": "10",
    "ShouldTransferFiles": '"NO"',
    "Iwd": '"/home/ann"',
    "UserLog": '"jobs.log"',
    "JobLeaseDuration": "100",
}


def machine(settings):
    config = config_from_text(f"NUM_CPUS = 4\nMEMORY = 4096\n{settings}\n", "STARTD")
    return describe(config, ClassAd({"Name": "b", "MyAddress": "<127.0.0.1:0>"}), 10**6)


def selection(job_id):
    cluster, proc = map(int, job_id.split("."))
    return Selection(jobs=[JobId(cluster=cluster, proc=proc)])


class Desk:
    """It plays the negotiator, the starter and the shadow. The queue is in real SQLite."""

    def __init__(self, folder, settings=""):
        self.path, self.settings = folder / "queue.sqlite", settings
        self.now, self._matches = 1_800_000_000.0, count()
        self.clock_error = 0  # `now` less the clock that never jumps.
        self.store = Store(self.path, sync=False)
        self.schedd = ScheddCore(self.store.load(), "127.0.0.1:1", self.store.recipe)
        self.linked, self.shadow_answers = False, True
        self.begun, self.stops, self.ended = {}, {}, {}  # What the starter has, by run.
        self.words, self.to_shadow, self.log = [], [], ""
        self.central_log, self.schedd_settings = "", Settings()
        self._start_startd(recovering=[])
        self.connect()

    def __del__(self):
        """Or a thousand tests leave so many descriptors that `select` fails in a later one."""
        with suppress(AttributeError, sqlite3.ProgrammingError):  # Half made, or in another thread.
            self.store.close()

    # What the daemons do by themselves.

    def settle(self):
        while self._step_schedd() | self._step_startd():
            pass

    def _step_schedd(self):
        self.schedd.advance(self.now)
        if self.schedd.effects.changes:
            self.store.commit(self.schedd.effects.changes)
        actions = self.schedd.effects.take()
        for action in actions:
            if isinstance(action, schedd_effects.TellStartd):
                if self.linked:
                    self.startd.on_schedd_message(SCHEDD, action.item, self.now)
            elif isinstance(action, schedd_effects.TellShadow) and action.peer == POOL:
                self.central_log += action.item.deliver.events.decode()
                self.schedd.runs.on_delivered(POOL, Delivered(id=action.item.deliver.id), self.now)
            elif isinstance(action, schedd_effects.TellShadow):
                self.to_shadow.append(action.item)
                if self.shadow_answers and action.item.HasField("deliver"):
                    self.deliver(action.item.deliver)
            elif isinstance(action, schedd_effects.TellPool):
                self.words.append(action.item)
        return bool(actions or self.schedd.is_busy)

    def _step_startd(self):
        actions = self.startd.take_actions()
        for action in actions:
            if isinstance(action, startd_effects.TellSchedd):
                if self.linked:
                    self.schedd.dispatcher.on_message(STARTD, action.item, self.now)
            elif isinstance(action, startd_effects.TellStarter):
                self._as_starter(action.item)
            elif isinstance(action, startd_effects.TellPool):
                self.words.append(action.word)
        return bool(actions)

    def _as_starter(self, item):
        if item.HasField("begin"):
            self.begun[item.begin.run.id] = item.begin
            self._from_starter(started=RunStarted(run_id=item.begin.run.id))
        elif item.HasField("stop"):
            self.stops[item.stop.run_id] = item.stop
        elif item.HasField("suspend"):
            self._from_starter(suspension=item.suspend)
        elif item.HasField("forget"):
            del self.begun[item.forget]
            self.ended.pop(item.forget, None)

    def _from_starter(self, **item):
        self.startd.on_starter_message(ACCOUNT, FromStarter(**item), self.now)

    def _start_startd(self, recovering):
        def check(ticket):
            return Match.FromString(ticket.match)

        own = machine(self.settings)
        clock = SteadyClock(lambda: self.elapsed, "boot")
        self.startd = StartdCore(STARTD, own, ACCOUNT, check, recovering, self.now, clock)
        self._from_starter(adopted=Adopted(runs=self.begun.values()))
        for run_id in self.begun:
            self._from_starter(started=RunStarted(run_id=run_id))
        for ended in list(self.ended.values()):
            self._from_starter(ended=ended)

    # What a test does.

    def configure_schedd(self, text):
        self.schedd_settings = Settings.of(config_from_text(text, "SCHEDD"))
        self.schedd.configure(self.schedd_settings)
        self.settle()

    def submit(self, jobs=1, own=None, **attributes):
        """`own` has more attributes for each job."""
        ids = self.schedd.cluster_ids
        number = ids.reserve("ann")
        ad = ClassAd({name: parse_value(text) for name, text in (JOB | attributes).items()})
        procs = [
            pack(ClassAd({"ProcId": proc} | {n: parse_value(text) for n, text in more.items()}))
            for proc, more in enumerate(own or [{}] * jobs)
        ]
        submission = Submission(
            Origin("ann", "test", "a", "127.0.0.1:1", self.now), ids, 10**6, self.schedd.door
        )
        submission.add(SubmitPart(cluster=number, cluster_ad=pack(ad), procs=procs, last=True))
        self._enqueue(submission)
        return [f"{number}.{proc}" for proc in range(jobs)]

    def submit_file(self, text, folder, environ=None, settings=""):
        ids, config = self.schedd.cluster_ids, config_from_text(settings, "SUBMIT")
        context = Context(config, folder, environ or {}, "ann", print)
        submission = Submission(
            Origin("ann", "test", "a", "127.0.0.1:1", self.now), ids, 10**6, self.schedd.door
        )
        description = Description.from_text(text, "job.sub")
        for cluster in description.clusters(context, lambda: ids.reserve("ann")):
            for part in parts_of(cluster):
                submission.add(part)
        self._enqueue(submission)

    def _enqueue(self, submission):
        changes = submission.changes(self.schedd.outbox)
        self.store.commit(changes)
        self.schedd.on_submitted(changes)
        self.settle()

    def ticket(self, job_id, slot="slot1@b", **fields):
        return self.ticket_for(self.job(job_id).waiting.autocluster, slot, **fields)

    def ticket_for(self, group, slot, **fields):
        usual = {"id": str(next(self._matches)), "schedd": SCHEDD, "startd": STARTD, "slot": slot}
        usual |= {"request": group.key, "submitter": group.submitter}
        usual["stamp"] = self.startd.slots.ticket_stamp
        return Ticket(match=Match(**usual | fields).SerializeToString())

    def match(self, job_id, slot="slot1@b", **fields):
        self.schedd.dispatcher.on_ticket(self.ticket(job_id, slot, **fields))
        self.settle()

    def end(self, run_id, outcome=RunEnded.EXITED, **fields):
        self.ended[run_id] = RunEnded(run_id=run_id, outcome=outcome, **fields)
        self._from_starter(ended=self.ended[run_id])
        self.settle()

    def measure(self, job_id, **fields):
        self._from_starter(measurement=Measurement(run_id=self.job(job_id).run.id, **fields))
        self.settle()

    def exit(self, job_id, code=0, **fields):
        self.end(self.job(job_id).run.id, exit_code=code, **fields)

    def deliver(self, delivery, **failure):
        if not failure:
            self.log += delivery.events.decode()
        self.schedd.runs.on_delivered("ann", Delivered(id=delivery.id, **failure), self.now)

    def act(self, verb, job_id, caller=ANN):
        request = ActRequest(verb=verb, selections=[selection(job_id)])
        [tally] = self.schedd.verbs.act(caller, request, self.now)
        self.settle()
        return tally

    def edit(self, job_id, **values):
        assignments = [Assignment(name=name, expression=text) for name, text in values.items()]
        request = EditRequest(selections=[selection(job_id)], assignments=assignments)
        self.schedd.verbs.edit(ANN, request, self.now)
        self.settle()

    def pass_time(self, seconds):
        for _ in range(seconds):
            self.now += 1
            self.schedd.dispatcher.on_tick(self.elapsed, self.now)
            self.schedd.watch.on_tick(self.now)
            self.schedd.parallel.on_tick(self.elapsed)
            self.startd.on_tick(self.elapsed, self.now)
            self.settle()

    def set_clock(self, seconds):
        self.now += seconds
        self.clock_error += seconds

    def connect(self):
        self.linked = True
        self.schedd.dispatcher.on_tick(self.elapsed, self.now)
        self.schedd.parallel.on_tick(self.elapsed)
        self.startd.on_schedd_message(SCHEDD, ToStartd(route=ShadowRoute()), self.now)
        self.startd.runs.report(SCHEDD)
        self.settle()

    def disconnect(self):
        self.linked = False
        self.schedd.dispatcher.on_disconnect(STARTD, self.now)
        self.startd.on_schedd_gone(SCHEDD)
        self.settle()

    def restart_schedd(self):
        self.linked = False
        self.startd.on_schedd_gone(SCHEDD)
        self.store.close()
        self.store = Store(self.path, sync=False)
        self.schedd = ScheddCore(self.store.load(), "127.0.0.1:2", self.store.recipe)
        self.schedd.configure(self.schedd_settings)
        self.schedd.runs.on_shadow_attached("ann")
        self.settle()

    def restart_startd(self):
        self.disconnect()
        self._start_startd(recovering=[ACCOUNT])
        self.settle()

    # What a test sees.

    @property
    def elapsed(self):
        return self.now - self.clock_error

    def job(self, job_id):
        return self.schedd.queue.get(*map(int, job_id.split(".")))

    def ad(self, job_id):
        if job := self.job(job_id):
            return job.ad
        [ad] = self.store.history(selection(job_id), oldest_first=True)
        return ad

    def status(self, job_id):
        return self.ad(job_id)["JobStatus"]

    def events(self, job_id):
        return [kind for kind, job, _ in parse_events(self.log) if job == job_id]

    def slots(self):
        return sorted((slot.name, slot.ad["State"], slot.ad["Cpus"]) for slot in self.startd.slots)

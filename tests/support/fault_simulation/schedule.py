"""One schedule: a small pool, its jobs and its faults, all drawn from a seed."""

import gc
import logging
import secrets
from contextlib import contextmanager
from functools import partial
from unittest import mock

from classad import ClassAd
from daemoncore.wire.collector_pb2 import MachineOrder, Word
from daemoncore.wire.queue_pb2 import ActRequest
from fault_simulation.execute_side import ExecuteMachine
from fault_simulation.negotiator_model import Negotiator
from fault_simulation.network import pass_word
from fault_simulation.rules import BrokenRuleError, Rules, require
from fault_simulation.submit_side import SubmitMachine
from fault_simulation.world import CrashError, World
from schedd.jobs import JobState
from schedd.store import Store

LEASE_SECONDS = 20
_PATIENCE_SECONDS = 400  # For all to finish, once faults have stopped.
_VERBS = [
    *(ActRequest.REMOVE, ActRequest.REMOVE_BY_FORCE, ActRequest.HOLD, ActRequest.HOLD),
    *(ActRequest.RELEASE, ActRequest.VACATE, ActRequest.VACATE_FAST),
]


class Pool:
    def __init__(self, world, stores):
        self.world, self.rules = world, Rules(self)
        self.moves_ports = world.chance(0.5)  # As a personal pool's schedd does when it restarts.
        self.has_lost_track = False  # A schedd can't know of a step while it was away.
        self.negotiator = Negotiator(self)
        stores = stores[: world.random.choice((1, 1, 1, 2))]
        self.submitters = [SubmitMachine(self, f"s{n}", store) for n, store in enumerate(stores)]
        workers = world.random.choice((1, 1, 2, 2, 3))
        self.workers = [ExecuteMachine(self, f"w{n}") for n in range(workers)]
        self.hosts = {host.name: host for host in self.submitters + self.workers}

    def tell(self, sender, word):
        role, _, name = word.recipient.partition("@")
        if host := self.hosts.get(name):
            word.sender = sender.name

            def deliver():
                daemon = getattr(host, role)
                daemon.after(0, daemon.on_word, word)

            pass_word(sender.host, host, deliver)


class Schedule:
    """A fifth are mild: one fault at a time, each over within the lease. They may rerun nothing."""

    def __init__(self, seed, stores):
        self.world = world = World(seed)
        self._random, self._stores = world.random, stores
        self._is_mild = world.chance(0.2)

    def run(self):
        world = self.world
        self._pool = pool = Pool(world, self._stores)
        pool.rules.allows_reruns = world.is_rough = not self._is_mild
        world.run(self._plan_mild() if self._is_mild else self._plan_rough())
        world.note("the world", "calms down")
        world.is_rough, world.ambushes = False, []
        give_up_at = world.now + _PATIENCE_SECONDS
        while problem := pool.rules.unfinished():
            require(world.now < give_up_at, problem)
            pool.rules.check_agreement()
            for host in pool.submitters:
                host.schedd.after(0, self._release_all, host.schedd)
            world.run(world.now + 3)
        pool.rules.judge()

    def _plan_mild(self):
        faults = [self._partition, self._partition, self._break, self._half_open, self._crash]
        faults += [self._stop, self._fill_disk, self._stall]
        seconds = LEASE_SECONDS * self._random.choice((0.1, 0.5, 0.99, 0.99))
        self._plan_jobs(1, (0.01, 3, 35))
        self._plan(self._random.uniform(0, 4), self._random.choice(faults), seconds, patience=3)
        self._plan(self._random.uniform(0, 10), self._set_clock, 0, patience=3)
        return 14

    def _plan_rough(self):
        faults = [self._partition, self._crash, self._crash, self._act] * 2
        faults += [self._break, self._half_open, self._stall, self._stop, self._fill_disk]
        faults += [self._set_clock, self._cut_power, self._kill_keeper, self._vacate_machine]
        span = self._random.choice((0.5, 0.5, 3, 8))
        silences = [self._partition, self._partition, self._stop, self._stall, self._fill_disk]
        outlasts_leases = self.world.chance(0.25)
        self._plan_jobs(span / 2, (3, 45) if outlasts_leases else (0.01, 0.01, 1, 5))
        for _ in range(
            self._random.randint(0, 2) if outlasts_leases else self._random.randint(3, 9)
        ):
            seconds = self._random.choice((0.1, 0.1, 0.1, 1, 1, 3, 3, 10, 35))
            self._plan(self._random.uniform(0, span), self._random.choice(faults), seconds)
        if outlasts_leases:
            at = self._random.uniform(0.2, 2)
            self._plan(at, self._random.choice(silences), seconds := self._random.uniform(26, 42))
            for _ in range(self._random.randint(0, 3)):  # Into the recovery from it.
                late = self._random.uniform(26, at + seconds + 3)
                self._plan(late, self._random.choice(faults), self._random.choice((0.1, 2)))
            span = at + seconds
        return span + 6

    def _plan_jobs(self, span, durations):
        choice, fits_two = self._random.choice, not all(w.is_static for w in self._pool.workers)
        for host in self._pool.submitters * choice((1, 1, 2)):
            ad = ClassAd({"Requirements": True, "RequestMemory": 100, "RequestDisk": 10})
            ad.update(Iwd="/home/ann", UserLog="jobs.log", JobLeaseDuration=LEASE_SECONDS)
            ad.update(ShouldTransferFiles=choice(("YES", "YES", "NO")), Seconds=choice(durations))
            ad["RequestCpus"] = choice((1, 1, 1, 2)) if fits_two else 1
            submit = partial(self._submit, host, ad, choice((1, 2, 2, 3)))
            self.world.after(self._random.uniform(0, span), submit)

    def _submit(self, host, ad, jobs):
        host.schedd.after(0, host.schedd.submit, ad, jobs)

    def _plan(self, at, fault, seconds, patience=5):
        """Most faults lie in wait for a step of some process, since that is where races are."""
        world = self.world

        def strike(process):
            if fault == self._crash:
                process.host.down_seconds = seconds - 2 if seconds > 2 else seconds
                world.note(process.name, f"a {process.role} crashes between two steps")
                self._pool.has_lost_track |= process.role == "schedd"
                raise CrashError
            world.after(0, fault, seconds)

        def lose_patience(ambush):
            if any(each is ambush for each in world.ambushes):
                world.ambushes.remove(ambush)
                fault(seconds)

        def lie_in_wait():
            world.ambushes.append(ambush := [self._random.randint(1, 40), strike])
            world.after(patience, lose_patience, ambush)

        world.after(at, lie_in_wait if world.chance(0.75) else partial(fault, seconds))

    # The faults. Each is told how long to last.

    def _partition(self, seconds):
        host = self._any(self._pool.hosts.values())
        self.world.note(host.name, "is cut off", seconds)
        host.cut_until = max(host.cut_until, self.world.now + seconds)

    def _break(self, _seconds):
        if end := self._any_stream():
            self.world.note(end.process.name, "has a stream broken")
            end.close()

    def _half_open(self, _seconds):
        if end := self._any_stream():
            self.world.note(end.process.name, "has a stream go half open")
            end.peer.lose()
            end.close() if self.world.chance(0.5) else end.lose()

    def _stall(self, seconds):
        if end := self._any_stream():
            self.world.note(end.process.name, "has a stream stall", seconds)
            end.stalled_until = self.world.now + seconds

    def _crash(self, seconds):
        if process := self._any_process():
            process.host.down_seconds = seconds - 2 if seconds > 2 else seconds
            self._pool.has_lost_track |= process.role == "schedd"
            process.kill()

    def _stop(self, seconds):
        if process := self._any_process():
            self.world.note(process.name, "is stopped", seconds)
            process.stopped_until = max(process.stopped_until, self.world.now + seconds)

    def _fill_disk(self, seconds):
        self._any(self._pool.submitters).full_until = self.world.now + seconds

    def _set_clock(self, _seconds):
        host, seconds = self._any(self._pool.hosts.values()), self._random.uniform(-1, 1) * 10**5
        self.world.note(host.name, "has its clock set", seconds)
        host.set_clock(seconds)

    def _cut_power(self, seconds):
        host = self._any(self._pool.workers)
        self.world.note(host.name, "loses power")
        host.down_seconds = seconds
        host.lose_power()

    def _kill_keeper(self, _seconds):
        if program := self._any(each for host in self._pool.workers for each in host.programs):
            program.vanish()

    def _vacate_machine(self, _seconds):
        order = MachineOrder(verb=MachineOrder.VACATE)
        startd = self._any(self._pool.workers).startd
        self._pool.tell(self._pool.negotiator, Word(recipient=startd.name, order=order))

    def _act(self, seconds):
        schedd = self._any(self._pool.submitters).schedd
        if job := self._any(_jobs_of(schedd)):
            verb = self._random.choice(_VERBS)
            if verb == ActRequest.REMOVE_BY_FORCE:
                schedd.after(0, schedd.act, ActRequest.REMOVE, job)
            schedd.after(0, schedd.act, verb, job)
            if verb == ActRequest.HOLD:
                schedd.after(self._random.uniform(0, seconds), schedd.act, ActRequest.RELEASE, job)

    def _release_all(self, schedd):
        for job in _jobs_of(schedd):
            if job.state is JobState.HELD:
                schedd.act(ActRequest.RELEASE, job)

    def _any(self, things):
        return self._random.choice(things) if (things := list(things)) else None

    def _any_process(self):
        schedds = [host.schedd for host in self._pool.submitters]
        startds = [host.startd for host in self._pool.workers]
        every = [*schedds, *startds, *(s.shadow for s in schedds), *(s.starter for s in startds)]
        return self._any(each for each in every if each and each.is_alive)

    def _any_stream(self):
        ends = (end for host in self._pool.workers for end in host.startd.ends if end.peer)
        end = self._any(end for end in ends if end.peer.process.role == "schedd")
        return end and self._random.choice((end, end.peer))


def _jobs_of(schedd):
    return [job for each in schedd.core.queue.clusters.values() for job in each.jobs.values()]


class Simulator:
    """Runs schedules one after another. They share the databases, which are slow to create."""

    def __init__(self, folder):
        self._stores = [Store(folder / f"queue{n}.sqlite", sync=False) for n in range(2)]
        logging.disable(logging.ERROR)

    def close(self):
        logging.disable(logging.NOTSET)
        for store in self._stores:
            store.close()

    def run(self, seed):
        """Returns the schedule's world. A failure names the seed and shows the trace."""
        for store in self._stores:
            _empty(store)
        schedule = Schedule(seed, self._stores)
        world = schedule.world
        try:
            with _repeatable(world):
                schedule.run()
        except Exception as error:
            what = error if isinstance(error, BrokenRuleError) else repr(error)
            raise BrokenRuleError(f"seed {seed}: {what}\n{world.trace_text()}") from error
        return world


def _empty(store):
    store.load()
    tables = store._db.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
    store._db.executescript(f"BEGIN; {''.join(f'DELETE FROM {t};' for (t,) in tables)} COMMIT;")


@contextmanager
def _repeatable(world):
    gc.disable()  # One collection at the end takes a fifth less time.
    try:
        with mock.patch.object(secrets, "token_hex", lambda n: world.random.randbytes(n).hex()):
            yield
    finally:
        gc.enable()

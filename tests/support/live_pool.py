"""The conformance harness's pool, with what tests of Kuntur's own processes need."""

import os
import re
import shlex
import signal
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import warm
from pool_harness import DEADLINE, HELD, RUNNING, Event, Job, Pool

from launcher.accounts import LOCAL_STARTER_PREFIX

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(sys.executable).parent
DRIVER = ROOT / "benchmarks/peer/kuntur-pool"

_PLACES = re.compile(rb"\0(?:CONDOR_CONFIG|_CONDOR_SCRATCH_DIR)=([^\0]*)")
# The harness paces cycles, and has all timers tick each second, for HTCondor's sake.
_OWN_PACING = """
NEGOTIATOR_CYCLE_DELAY = 0
NEGOTIATOR_MIN_INTERVAL = 0
NEGOTIATOR_INTERVAL = 4
NEGOTIATOR_UPDATE_INTERVAL = 4
UPDATE_INTERVAL = 4
SCHEDD_INTERVAL = 8
"""
_NODE_EXECUTE = 14


def soon(probe, accept=bool):
    """Like the harness's `until`, but a cheap probe is asked more often."""
    __tracebackhide__ = True
    deadline = (asked_at := time.monotonic()) + DEADLINE
    while not accept(value := probe()):
        assert time.monotonic() < deadline, f"still {value!r:.500} after {DEADLINE:g} s"
        time.sleep(min(max(0.02, 4 * (time.monotonic() - asked_at)), 0.4))
        asked_at = time.monotonic()
    return value


def processes_under(folder):
    """The living processes whose config, sandbox or working folder lies in `folder`.

    The oldest come first, which ids don't tell: they wrap several times in a run of all tests.
    """
    found, inside = [], os.fsencode(f"{folder}/")
    for pid in sorted(set(psutil.pids()) - {os.getpid()}):
        with suppress(OSError, psutil.Error):
            with open(f"/proc/{pid}/environ", "rb", buffering=0) as file:
                places = _PLACES.findall(b"\0" + file.readall())
            places.append(os.readlink(b"/proc/%d/cwd" % pid).removesuffix(b" (deleted)"))
            if any((place + b"/").startswith(inside) for place in places):
                found.append((process := psutil.Process(pid), process.create_time()))
    return [process for process, _ in sorted(found, key=lambda each: each[1])]


@contextmanager
def frozen(*pids):
    for pid in pids:
        os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        for pid in pids:
            os.kill(pid, signal.SIGCONT)


def _has_threads(process):
    """One that is dying no longer shows its environment, and still holds its locks and ports."""
    try:
        return process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1
    except psutil.Error:
        return False


class LiveJob(Job):
    """Its answers come from commands too, but it first waits on its log, which costs far less."""

    def reaches(self, status):
        __tracebackhide__ = True
        if kinds := {RUNNING: (Event.EXECUTE, _NODE_EXECUTE), HELD: (Event.HELD,)}.get(status):
            self._linger_until(*kinds)
        return super().reaches(status)

    def leaves_queue(self):
        __tracebackhide__ = True
        self._linger_until(Event.TERMINATED, Event.ABORTED)
        return super().leaves_queue()

    def _linger_until(self, *kinds):
        job = " ({:03}.{:03}.".format(*map(int, self.id.split(".")))
        give_up_at = time.monotonic() + 5
        while job in (log := self.pool.read("jobs.log") or "") and time.monotonic() < give_up_at:
            if any(f"\n{kind:03}{job}" in log for kind in kinds):
                return
            time.sleep(0.05)


class LivePool(Pool):
    """Unless it `is_cold`, it starts as a fork of a warm process. Its queries always do."""

    def __init__(self, is_cold=False):
        super().__init__(str(DRIVER))
        self.is_cold = is_cold
        self.pacing = _OWN_PACING

    def configure(self, *settings):
        """A probe of the runtimes costs as much as the pool's start, so tests ask for one."""
        super().configure("DOCKER =\nSINGULARITY =", self.pacing, *settings)

    def attempt(self, command):
        words = shlex.split(command)
        environ = {**os.environ, "CONDOR_CONFIG": str(self.dir / "condor_config")}
        if not warm.can_run(words, environ, self.is_cold):
            return super().attempt(command)
        return warm.run(words, self.work, environ, 2 * DEADLINE)

    def _drive(self, verb, folder, *config):
        words = ["up", "--config", *config] if verb == "start" else ["down", "--fast"]
        words = ["kuntur", *map(str, words), "--dir", str(folder)]
        if not warm.can_run(words, os.environ, self.is_cold):
            super()._drive(verb, folder, *config)
            return
        done = warm.run(words, os.getcwd(), dict(os.environ), 2 * DEADLINE)
        os.write(2, (done.stdout + done.stderr).encode())
        done.check_returncode()

    def submit_many(self, *words, **more):
        return [LiveJob(self, job.id) for job in super().submit_many(*words, **more)]

    def processes(self):
        return processes_under(self.dir)

    def pid(self, role):
        """The id of this pool's master, schedd, shadow..., or None.

        Of two starters, it is the startd's and not that of local jobs.
        """
        local = None
        for process in self.processes():
            with suppress(psutil.Error):
                if (words := process.cmdline())[1:4] == ["-P", "-m", role]:
                    if not "".join(words[4:]).startswith(LOCAL_STARTER_PREFIX):
                        return process.pid
                    local = local or process.pid
        return local

    def kill(self, role):
        """Kills one of this pool's daemons, and returns its id once it has gone."""
        pid = soon(lambda: self.pid(role))
        os.kill(pid, signal.SIGKILL)
        soon(lambda: self.pid(role) != pid)
        return pid

    def crash(self):
        """Ends all of this pool's processes at once, as a power cut would."""
        while processes := self.processes():
            for number in (signal.SIGSTOP, signal.SIGKILL):
                for process in processes:
                    with suppress(psutil.Error):
                        process.send_signal(number)
            soon(lambda killed=processes: not any(map(_has_threads, killed)))

    def log(self, name):
        return (self.dir / "log" / name).read_text()

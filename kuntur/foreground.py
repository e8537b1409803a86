"""Stays beside a pool's master, for a service manager or as a container's process 1.

A service manager takes the end of its main process for the end of the service, and kills the
rest. So that process is not the master, whose running jobs are meant to outlive it.
"""

import os
import signal
import socket
import sys
import time
from collections.abc import Callable
from contextlib import suppress

from daemoncore.errors import PoolError
from daemoncore.folder import PoolFolder
from kuntur.cli.entry import warn
from launcher.cgroups import clear_own_cgroup
from launcher.tree import become_subreaper
from master import launch

_PAUSE_SECONDS = 1  # Before a restart, so that a master that keeps dying takes no whole core.
_STRAGGLER_SECONDS = 3
_COMMAND = "import sys, kuntur.start; sys.exit(getattr(kuntur.start, sys.argv.pop(1))())"


class _Interrupted(BaseException):
    """A stop was ordered during the first start."""


def stay_in_foreground(folder: PoolFolder, start: Callable[[], object]) -> int:
    """Returns an exit status once the pool that `start` has started is stopped."""
    manager = os.environ.pop("NOTIFY_SOCKET", "")  # No daemon or job may speak for the service.
    if pid := launch.running_master(folder):
        raise PoolError(
            f"a pool is already running in {folder.path} (pid {pid}), and can't be brought to "
            "the foreground. Stop it with 'kuntur down' first."
        )
    become_subreaper()
    clear_own_cgroup()
    return _Minder(folder, manager).run(start)


class _Minder:
    def __init__(self, folder: PoolFolder, manager: str) -> None:
        self._folder, self._manager = folder, manager
        self._master: int | None = None
        self._stop_signal = 0
        self._is_starting = True

    def run(self, start: Callable[[], object]) -> int:
        with suppress(_Interrupted):
            for number in (signal.SIGTERM, signal.SIGINT, signal.SIGQUIT):
                signal.signal(number, self._on_stop)
            signal.signal(signal.SIGHUP, self._on_hangup)
            start()
            self._is_starting = False
            sys.stdout.flush()
            self._notify("READY=1")
        while status := self._await_master():
            was_leaving = status < 0 and launch.stopping_mark(self._folder).exists()
            if self._stop_signal or was_leaving or not self._folder.config.exists():
                launch.stop(self._folder, fast=True)
                return 1
            how = f"was killed by signal {-status}" if status < 0 else "has failed"
            warn(f"the master {how}. Running jobs go on while it is started again.")
            time.sleep(_PAUSE_SECONDS)
            if _reap_until(self._spawn("kuntur", "up", "--dir", str(self._folder.path))):
                return 1
        _outwait_stragglers()
        print(f"The pool in {self._folder.path} has stopped.")
        return 0

    def _await_master(self) -> int:
        self._master = launch.running_master(self._folder)
        if self._master is None:
            return 0 if self._stop_signal else 1
        self._pass_on_stop()
        try:
            return _reap_until(self._master)
        except ChildProcessError:
            raise PoolError(f"another command has started {self._folder.path} meanwhile.") from None
        finally:
            self._master = None

    def _on_stop(self, number: int, _frame: object) -> None:
        self._stop_signal = number
        self._notify("STOPPING=1")
        if self._is_starting:
            self._is_starting = False
            raise _Interrupted
        self._pass_on_stop()

    def _pass_on_stop(self) -> None:
        if self._master and self._stop_signal:
            with suppress(ProcessLookupError):
                os.kill(self._master, self._stop_signal)
                os.kill(self._master, signal.SIGCONT)

    def _on_hangup(self, _number: int, _frame: object) -> None:
        """Not passed on: the master of root's pool can't take in a changed --config file."""
        if self._master:
            self._spawn("condor_reconfig")

    def _spawn(self, *command: str) -> int:
        """In a new interpreter, since Kuntur may have been upgraded under this one."""
        words = [sys.executable, "-P", "-c", _COMMAND, *command]
        environment = os.environ | {"CONDOR_CONFIG": str(self._folder.config)}
        return os.posix_spawn(sys.executable, words, environment, setpgroup=0)

    def _notify(self, state: str) -> None:
        """As sd_notify(3) does."""
        if address := self._manager:
            with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as line:
                line.sendto(state.encode(), f"\0{address[1:]}" if address[0] == "@" else address)


def _outwait_stragglers() -> None:
    """The root launchers leave just after the master, and a service manager would kill them."""
    give_up_at = time.monotonic() + _STRAGGLER_SECONDS
    with suppress(ChildProcessError):
        while time.monotonic() < give_up_at:
            if not os.waitpid(-1, os.WNOHANG)[0]:
                time.sleep(0.01)


def _reap_until(pid: int) -> int:
    """Orphans come to this process too."""
    while (ended := os.wait())[0] != pid:
        pass
    return os.waitstatus_to_exitcode(ended[1])

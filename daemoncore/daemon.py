"""The life cycle that all daemons share: start, reconfigure, stop, or crash and be restarted."""

import asyncio
import logging
import os
import signal
import socket
import sys
import time
from collections.abc import Callable, Coroutine
from pathlib import Path
from typing import Any, NoReturn, TypeVar

from classad import ClassAd
from condorfiles.config import Config, load_config
from condorfiles.config.accepted import daemon_config
from condorfiles.errors import FileError
from condorfiles.user_maps import load_user_maps
from condorfiles.version import CONDOR_PLATFORM, CONDOR_VERSION, VERSION
from daemoncore import garbage
from daemoncore.accounts import FOLDER_VARIABLE
from daemoncore.errors import PoolError
from daemoncore.folder import PoolFolder
from daemoncore.lifeline import Lifeline
from daemoncore.logs import start_logging
from daemoncore.metrics.meters import Meters
from daemoncore.pulse import take_over
from daemoncore.wire.channel import LOCAL_SCHEME, wire_text
from daemoncore.wire.lifeline_pb2 import FromChild, Login, Order, Ready, ToChild

_Event = TypeVar("_Event")
_log = logging.getLogger(__name__)
SIGNALS = {
    signal.SIGHUP: Order.RECONFIGURE,
    signal.SIGINT: Order.STOP_FAST,
    signal.SIGQUIT: Order.STOP_FAST,
    signal.SIGTERM: Order.STOP_GRACEFULLY,
}
_STOPS = {
    Order.STOP_PEACEFULLY: "stop peacefully",
    Order.STOP_GRACEFULLY: "stop gracefully",
    Order.STOP_FAST: "stop fast",
    Order.STEP_ASIDE: "make way for a successor",
}


class Daemon:
    """What a daemon's own code is given. Listeners are called in the event loop."""

    def __init__(self, role: str, config: Config, login: Login, account: str = "") -> None:
        self.role = role
        self.title = f"{role} of {account}" if account else role  # Many of them share one log.
        self.config = config
        self.login = login
        own_folder = os.environ.get(FOLDER_VARIABLE)
        self.folder = PoolFolder(Path(own_folder)) if own_folder else PoolFolder.of(config)
        self.started_at = time.time()
        self.stop_order = Order.NO_ORDER
        self.stopping = asyncio.Event()
        self.was_signalled = False  # To stop.
        self.exit_status = 0
        self.meters = Meters(role)
        # One that raises FileError keeps its old settings.
        self.on_reconfig: list[Callable[[Config], None]] = []
        self.on_login: list[Callable[[], None]] = []
        self.on_stop_order: list[Callable[[Order], None]] = []  # Again for each hastier order.
        self._lifeline: Lifeline | None = None
        self._tasks: set[asyncio.Task[Any]] = set()

    def spawn(self, work: Coroutine[Any, Any, Any]) -> "asyncio.Task[Any]":
        """Runs `work` in the background. If it raises, the daemon crashes and is restarted."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._reap)
        return task

    def guarded(self, decide: Callable[[_Event], None]) -> Callable[[_Event], None]:
        """For decisions made inside an RPC, whose errors gRPC would swallow halfway through."""

        def guard(event: _Event) -> None:
            try:
                decide(event)
            except Exception as error:
                self.crash(error)

        return guard

    def ready(self, address: str = "", name: str = "") -> None:
        """Tells the parent that this daemon is at work."""
        place = f" at {address}" if address and not address.startswith(LOCAL_SCHEME) else ""
        _log.info("The %s is ready%s (pid %d, Kuntur %s).", self.title, place, os.getpid(), VERSION)
        if self._lifeline:
            self._lifeline.send(FromChild(ready=Ready(address=address, name=wire_text(name))))

    def public_name(self) -> str:
        """The machine's name, after the value of a knob such as SCHEDD_NAME."""
        name = self.config.text(f"{self.role.upper()}_NAME")
        host = self.config.text("FULL_HOSTNAME")
        return name if "@" in name else f"{name}@{host}" if name and name != host else host

    def ad(self, my_type: str, name: str, address: str = "") -> ClassAd:
        """The attributes that every daemon's ad has."""
        machine = self.config.text("FULL_HOSTNAME")
        # Without a port. Behind a NAT, only its name is one that a collector can check.
        address = address or f"{machine if self.config.flag('SHARED_POOL') else '127.0.0.1'}:0"
        return ClassAd(
            {
                "MyType": my_type,
                "Name": name,
                "Machine": machine,
                "MyAddress": f"<{address}>",
                "CondorVersion": CONDOR_VERSION,
                "CondorPlatform": CONDOR_PLATFORM,
                "DetectedCpus": self.config.integer("DETECTED_CPUS"),
                "DetectedMemory": self.config.integer("DETECTED_MEMORY"),
                "DaemonStartTime": int(self.started_at),
                "MyCurrentTime": int(time.time()),
            }
        )

    def obey(self, order: Order) -> None:
        if order == Order.RECONFIGURE:
            self._reconfigure()
        elif order > self.stop_order:
            _log.info("The %s is told to %s.", self.title, _STOPS.get(order, "stop"))
            self.stop_order = order
            self.stopping.set()
            for listener in self.on_stop_order:
                listener(order)

    def obey_signals(self) -> None:
        loop = asyncio.get_running_loop()
        loop.set_exception_handler(self._on_loop_error)
        for number, order in SIGNALS.items():
            loop.add_signal_handler(number, self._on_signal, number, order)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, SIGNALS)

    def take_login(self, login: Login) -> None:
        self.login = login
        for listener in self.on_login:
            listener()

    async def follow(self, lifeline: Lifeline) -> None:
        self._lifeline = lifeline
        async for data in lifeline.messages():
            message = ToChild.FromString(data)
            if message.HasField("login"):
                self.take_login(message.login)
            elif message.HasField("ping"):
                lifeline.send(FromChild(pong=True))
            elif message.HasField("measure"):
                self.spawn(self._report_measures(lifeline))
            else:
                self.obey(message.order)
        _log.warning("The parent of the %s has gone, so it leaves.", self.title)
        leave(1)  # Running jobs are left for the next start to adopt.

    def crash(self, error: BaseException) -> NoReturn:
        """A restart is the one way to recover, so there is no tidying up."""
        expected = isinstance(error, FileError | PoolError | OSError)
        _log.error("The %s stops: %s", self.title, error, exc_info=None if expected else error)
        if expected and self._lifeline:
            self._lifeline.send(FromChild(failure=wire_text(str(error))))
        leave(1)

    async def _report_measures(self, lifeline: Lifeline) -> None:
        lifeline.send(FromChild(measures=await self.meters.report()))

    def _on_signal(self, number: int, order: Order) -> None:
        _log.info("The %s got %s.", self.title, signal.Signals(number).name)
        self.was_signalled |= order != Order.RECONFIGURE
        self.obey(order)

    def _reconfigure(self) -> None:
        try:
            config = load_config(self.role.upper())
            if problems := config.check():
                raise problems[0]
            load_user_maps(config, self.role.upper())
            self.config = config
            for listener in self.on_reconfig:
                listener(config)
        except FileError as error:
            _log.error("Keeping the old settings: %s", error)
        else:
            _log.info("Read the configuration again.")

    def _reap(self, task: "asyncio.Task[Any]") -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            self.crash(error)

    def _on_loop_error(self, _loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
        if "handle" in context and "exception" in context:  # One of our callbacks or timers.
            self.crash(context["exception"])
        _log.debug("%s", context)


def run(role: str, serve: Callable[[Daemon], Coroutine[Any, Any, None]]) -> NoReturn:
    """The main program of a daemon that a `Child` has started. It ends when `serve` returns."""

    async def main() -> None:
        lifeline = Lifeline(take_standard_input())
        first = await anext(lifeline.messages(), None)
        if first is None:
            leave(1)
        try:
            config = daemon_config(role.upper())
            start_logging(config, role)
            load_user_maps(config, role.upper())
        except (FileError, OSError) as error:
            lifeline.send(FromChild(failure=wire_text(str(error))))
            leave(1)
        daemon = Daemon(role, config, ToChild.FromString(first).login, *sys.argv[1:2])
        # After a crash of its parent, the predecessor may need a moment to notice.
        take_over(daemon.folder.lock("-".join([role, *sys.argv[1:]])))
        daemon.obey_signals()
        daemon.spawn(daemon.follow(lifeline))
        daemon.spawn(garbage.thaw_regularly())
        await daemon.spawn(serve(daemon))
        _log.info("The %s has stopped.", daemon.title)
        leave(daemon.exit_status)

    if FOLDER_VARIABLE in os.environ:
        from launcher.tree import forbid_tracing

        forbid_tracing()
    garbage.adopt_policy()
    asyncio.run(main())
    raise AssertionError("unreachable")


def leave(status: int) -> NoReturn:
    """Exits without waiting for threads, one of which may hang on a dead mount."""
    logging.shutdown()
    os._exit(status)


def take_standard_input() -> socket.socket:
    """Moves the lifeline to a descriptor that this process's own children don't inherit."""
    descriptor = os.dup(0)
    try:
        connection = socket.socket(fileno=descriptor)
    except OSError:
        sys.exit("This daemon is started by its pool. Use 'kuntur up'.")
    null = os.open(os.devnull, os.O_RDONLY)
    os.dup2(null, 0)
    os.close(null)
    return connection

"""One daemon in the master's care."""

import asyncio
import logging
import signal
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from daemoncore.child import Child
from daemoncore.daemon import Daemon
from daemoncore.pulse import Pulse
from daemoncore.wire.lifeline_pb2 import Login, Order, Ready
from master.forks import Fork
from master.restarts import RestartPolicy
from master.roles import GRIDMANAGER

_SOON_SECONDS = 5  # Commands wait for a daemon that is due within this.
_KILLS_BY_CHANCE = 3  # Fewer SIGKILLs in a row are no reason to give up a start.
_PATIENT = (Order.STOP_PEACEFULLY, Order.STOP_GRACEFULLY)

_log = logging.getLogger(__name__)


class Ward:
    def __init__(
        self, role: str, master: Daemon, login: Callable[[], Login], on_change: Callable[[], None]
    ) -> None:
        self.role = role
        self.wanted = False
        self.returns = False  # With the master's successor.
        self.child: Child | None = None
        self.trouble = ""  # Why it last failed.
        self.gone = asyncio.Event()
        self.gone.set()
        self._master, self._login, self._on_change = master, login, on_change
        self._order = Order.NO_ORDER
        self._deadline: asyncio.TimerHandle | None = None
        self._wake = asyncio.Event()
        self._policy = RestartPolicy()
        self._restart_at = 0.0
        self._kills = 0
        self._deferred: asyncio.Task[None] | None = None
        self._fork: Fork | None = None

    @property
    def ready(self) -> Ready | None:
        serving = self.child and self._order <= Order.STOP_PEACEFULLY
        return self.child.ready if self.child and serving else None

    @property
    def is_expected_soon(self) -> bool:
        return (self.wanted or self.returns) and self._restart_at < time.monotonic() + _SOON_SECONDS

    def adopt(self, fork: Fork) -> None:
        """As its first process."""
        if self.wanted:
            self._fork = fork
        else:
            fork.discard()

    def turn_on(self) -> None:
        self._cancel_deferred()
        self.wanted, self._restart_at = True, 0.0
        self._wake.set()

    def turn_off(self, order: Order) -> None:
        self.wanted = False
        self.end(order)

    def end(self, order: Order) -> None:
        """Ends the present process. If the daemon is wanted, another follows at once."""
        if self.role == GRIDMANAGER and (self.wanted or self.returns):
            order = Order.STEP_ASIDE  # No restart is a reason to lose places in a site's queue.
        self._cancel_deferred()
        self._restart_at = 0.0
        self._wake.set()
        if self.child is None or order <= self._order:
            return
        self._order = order
        self.child.order(order)
        self._cancel_deadline()
        later, config = asyncio.get_running_loop().call_later, self._master.config
        if order == Order.STOP_GRACEFULLY:
            seconds = config.number("SHUTDOWN_GRACEFUL_TIMEOUT")
            self._deadline = later(seconds, self.end, Order.STOP_FAST)
        elif order >= Order.STOP_FAST:
            self._deadline = later(config.number("SHUTDOWN_FAST_TIMEOUT"), self.child.kill)

    def after(self, others: Sequence["Ward"], act: Callable[[], None]) -> None:
        """Acts once the others' present processes have ended, unless another order comes first."""

        async def wait() -> None:
            await asyncio.gather(*[other.gone.wait() for other in others])
            self._deferred = None
            act()

        self._cancel_deferred()
        if any(other.child for other in others):
            self._deferred = self._master.spawn(wait())
        else:
            act()

    async def run(self) -> None:
        while True:
            self._wake.clear()
            delay = self._restart_at - time.monotonic()
            if self.wanted and delay <= 0:
                await self._run_once()
                continue
            with suppress(TimeoutError):
                await asyncio.wait_for(self._wake.wait(), delay if self.wanted else None)

    async def _run_once(self) -> None:
        self._order = Order.NO_ORDER
        self.gone.clear()
        # Only a successor can see to the jobs of one that dies while it waits for them.
        while await self._run_process() and self._order in _PATIENT:
            _log.warning("The %s was killed while stopping. Another finishes that.", self.role)
        self.gone.set()
        self._cancel_deadline()
        self._on_change()

    async def _run_process(self) -> bool:
        """Returns whether it was killed while at work."""
        began, was_ready = time.monotonic(), False

        def on_ready() -> None:
            nonlocal was_ready
            was_ready = True
            self._on_change()

        fork, self._fork = self._fork, None
        try:
            child = Child(self.role, self._master.config.path("LOG"), self._login(), begun=fork)
        except OSError as error:
            self._died(f"the {self.role} could not be started: {error}.", 1, 0)
            return False
        self.child = child
        if self._order:
            child.order(self._order)
        with Pulse(child, lambda: self._master.config):
            status = await child.wait(on_ready)
        self.child = None
        if self._order == Order.NO_ORDER:
            self._died(child.epitaph(), status, time.monotonic() - began)
        return was_ready and status < 0

    def _died(self, why: str, status: int, lived_seconds: float) -> None:
        self._kills = self._kills + 1 if status == -signal.SIGKILL else 0
        if not 0 < self._kills < _KILLS_BY_CHANCE:
            self.trouble = why
        delay = self._policy.delay_seconds(self._master.config, status, lived_seconds)
        if delay is None:
            self.wanted = False
            _log.info("The %s has stopped for good.", self.role)
        else:
            self._restart_at = time.monotonic() + delay
            _log.warning("Restarting in %.1f s, since %s", delay, why)
            self._master.meters.count_restarts(self.role, 1)

    def _cancel_deadline(self) -> None:
        if self._deadline:
            self._deadline.cancel()

    def _cancel_deferred(self) -> None:
        if self._deferred:
            self._deferred.cancel()
        self._deferred = None

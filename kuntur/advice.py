"""The warnings about a submission that need a look at the pool. They never make it fail."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from classad import ClassAd
from condorfiles.submit import Context
from condorfiles.submit.context import Shape
from daemoncore.errors import PoolError, UnreachableError
from kuntur.fit import misfit

if TYPE_CHECKING:
    from daemoncore.clients.collector import CollectorClient
    from daemoncore.clients.session import Session

_PATIENCE_SECONDS = 3.0  # For all questions together.


class PoolAdvice:
    """Connects to the collector only if there is something to ask."""

    def __init__(self, session: Callable[[], "Session"]) -> None:
        self._session = session
        self._collector: CollectorClient | None = None
        self._shapes: list[Shape] = []
        self._seconds_left = _PATIENCE_SECONDS
        self._attributes: dict[str, bool] = {}
        self._flocks = False

    def watching(self, context: Context) -> Context:
        self._flocks = bool(context.config.words("FLOCK_TO"))
        return context._replace(shapes=self._shapes, some_slot_has=self._some_slot_has)

    def warn_of_misfits(self) -> None:
        with suppress(PoolError):
            for job, has_own_requirements, warn in self._shapes:
                if found := misfit(job, self._find, has_own_requirements=has_own_requirements):
                    name = f"{job['ClusterId']}.{job['ProcId']}"
                    more = " It will try the pools in FLOCK_TO." * self._flocks
                    warn(found.command, f"no machine now fits job {name}: {found.reason}.{more}")

    def _some_slot_has(self, name: str) -> bool:
        if name not in self._attributes:
            self._attributes[name] = False
            with suppress(PoolError):
                self._attributes[name] = bool(self._find(f"{name} isnt undefined", ["Name"], 1))
        return self._attributes[name]

    def _find(self, constraint: str, attributes: Sequence[str], limit: int) -> list[ClassAd]:
        began = time.monotonic()
        try:
            if self._seconds_left <= 0:
                raise UnreachableError("the collector is slow.")
            if self._collector is None:
                session = self._session()
                if not session.is_up("collector"):
                    raise UnreachableError("the collector is away.")
                self._collector = session.collector()
            return self._collector.some_slots(constraint, attributes, limit, self._seconds_left)
        finally:
            self._seconds_left -= time.monotonic() - began

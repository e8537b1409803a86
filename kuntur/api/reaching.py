"""The logins and connections of a process, which its `Schedd` and `Collector` objects share."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import NamedTuple

from condorfiles.config import Config
from daemoncore import errors
from daemoncore.clients.collector import CollectorClient
from daemoncore.clients.schedd import ScheddClient
from daemoncore.clients.session import Session
from kuntur.api.errors import translated

# In a schedd's ad that came from `Collector(pool)`: that pool, for `Schedd(ad)` to log in to.
POOL_ATTRIBUTE = "KunturPool"


class Route(NamedTuple):
    config: Config
    pool: str | None = None

    def session(self) -> Session:
        return _session(self)

    def schedd(self, name: str | None) -> ScheddClient:
        return _schedd(self, name)

    def collector(self) -> CollectorClient:
        return _collector(self)


@contextmanager
def calling() -> Iterator[None]:
    """After a failure the next call logs in afresh, since the pool may be a new one."""
    with translated():
        try:
            yield
        except (errors.UnreachableError, errors.DeniedError):
            _forget()
            raise


@lru_cache(maxsize=16)
def _session(route: Route) -> Session:
    return Session(route.config, route.pool)


@lru_cache(maxsize=64)
def _schedd(route: Route, name: str | None) -> ScheddClient:
    return route.session().schedd(name)


@lru_cache(maxsize=16)
def _collector(route: Route) -> CollectorClient:
    return route.session().collector()


def _forget() -> None:
    for cache in (_session, _schedd, _collector):
        cache.cache_clear()


os.register_at_fork(after_in_child=_forget)  # Two processes can't share a TLS connection.

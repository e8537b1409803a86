"""Chooses among a pool's collectors, if it has several."""

import threading
from collections.abc import Sequence
from queue import Empty as NothingYet
from queue import SimpleQueue

from classad import typed
from daemoncore.clients.connection import Connection
from daemoncore.errors import PoolError, UnreachableError
from daemoncore.wire.collector_pb2 import AdKind, AdQuery
from daemoncore.wire.common_pb2 import Query

_HEAD_START_SECONDS = 0.3  # Of each collector, before the next one is asked too.
_FILLING_SECONDS = 5  # A collector that is younger may lack ads.


def first_to_answer(connections: Sequence[Connection], path: str, seconds: float) -> Connection:
    """One that is stopped or cut off says nothing at all, so the others don't wait for it."""
    results: SimpleQueue[tuple[Connection, int | PoolError]] = SimpleQueue()

    def probe(connection: Connection) -> None:
        query = AdQuery(kind=AdKind.COLLECTOR_AD, query=Query(attributes=["DaemonUptime"]))
        try:
            ads = connection.ads(path, query, seconds)
            uptimes = [typed.integer(ad, "DaemonUptime") for ad in ads]
            results.put((connection, max(uptimes, default=0)))
        except PoolError as error:
            results.put((connection, error))

    waiting = list(connections)
    errors: list[PoolError] = []
    young: list[Connection] = []
    while len(errors) + len(young) < len(connections):
        if waiting:
            threading.Thread(target=probe, args=(waiting.pop(0),), daemon=True).start()
        patience = _HEAD_START_SECONDS if waiting or young else seconds + 1
        try:
            connection, result = results.get(timeout=patience)
        except NothingYet:
            if waiting:
                continue
            break
        if isinstance(result, PoolError):
            errors.append(result)
        elif result < _FILLING_SECONDS:
            young.append(connection)
        else:
            return connection
    if young:
        return young[0]
    for error in errors:
        if not isinstance(error, UnreachableError):
            raise error
    addresses = ", ".join(connection.endpoint.address for connection in connections)
    raise UnreachableError(
        f"no collector answers, of {addresses}. Check COLLECTOR_HOST, and that they are running."
    )

"""Asks the collectors for the machines, no more often than it can afford."""

import asyncio
import time
from collections.abc import Callable, Sequence
from math import inf

from classad import ClassAd, ClassAdException, typed
from condorfiles.config import Config
from daemoncore.clients.collector import CollectorClient
from daemoncore.clients.connection import Connection, make_query
from daemoncore.clients.session import Session
from daemoncore.errors import PoolError
from daemoncore.identity.passes import pool_id
from daemoncore.requests import MATCH_POOL_ID, POOL_ID
from daemoncore.throttle import throttled_log
from daemoncore.wire.channel import Endpoint
from daemoncore.wire.collector_pb2 import SLOT_AD
from daemoncore.wire.dedicated_pb2 import Lead
from schedd.dedicated.machines import Machines, dedicated_to

_FRESH_SECONDS = 0.5
_SHARE_OF_TIME = 0.1
_PATIENCE_SECONDS = 2  # The claims that are held can be used without a collector.
_ABROAD_SECONDS = 5

_log = throttled_log(__name__)


class Lookout:
    def __init__(self, config: Callable[[], Config]) -> None:
        self._config = config
        self._collector: CollectorClient | None = None
        self._looking: asyncio.Future[Machines | None] | None = None
        self._due_at = -inf

    async def news(self, scheduler: str, leads: Sequence[Lead] = ()) -> Machines | None:
        """None if the last answer has to do."""
        if self._looking is None:
            if time.monotonic() < self._due_at:
                return None
            self._looking = asyncio.ensure_future(asyncio.to_thread(self._look, scheduler, leads))
            await asyncio.wait([self._looking], timeout=_PATIENCE_SECONDS)
        if not self._looking.done():
            return None
        looked, self._looking = self._looking, None
        return looked.result()

    def _look(self, scheduler: str, leads: Sequence[Lead]) -> Machines | None:
        """Machines that name no scheduler are used only while none names this one."""
        began = time.monotonic()
        try:
            self._collector = collector = self._collector or Session(self._config()).collector()
            for name in (scheduler, ""):
                constraint = f"DynamicSlot isnt true && {dedicated_to(name)}"
                ads = list(collector.ads(SLOT_AD, make_query(constraint)))
                for lead in leads:  # A super-pool shows this pool's machines again.
                    known = {typed.text(ad, "Name") for ad in ads}
                    ads += [
                        ad
                        for ad in _abroad(lead, constraint)
                        if typed.text(ad, "Name") not in known
                    ]
                if ads:
                    break
        except PoolError as error:
            _log.warning("Planning with the machines as they were: %s", error)
            self._collector, self._due_at = None, time.monotonic() + _PATIENCE_SECONDS
            return None
        machines = Machines(ads, name)
        self._due_at = began + max(_FRESH_SECONDS, (time.monotonic() - began) / _SHARE_OF_TIME)
        return machines


def _abroad(lead: Lead, constraint: str) -> list[ClassAd]:
    """Another pool's trouble must not keep jobs from this one's machines."""
    endpoint = Endpoint(lead.address, "collector", lead.authority_pem, machine_id=lead.machine_id)
    connection = Connection(endpoint, lambda: lead.token)
    try:
        ads = CollectorClient(connection).some_slots(constraint, (), 0, _ABROAD_SECONDS)
    except (PoolError, ClassAdException) as error:
        _log.warning("Planning without the machines of %s: %s", lead.address, error)
        return []
    finally:
        connection.close()
    matcher = pool_id(lead.authority_pem)
    for ad in ads:
        if typed.text(ad, POOL_ID) != matcher:  # It is only lent, so its terms for guests apply.
            ad[MATCH_POOL_ID] = matcher
    return ads

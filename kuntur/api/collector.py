"""Collector: a pool's slots and daemons, as a program sees them."""

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, TypeVar

from classad import ClassAd, ExprTree, typed
from daemoncore.clients.connection import make_query
from daemoncore.naming import meant
from daemoncore.wire.collector_pb2 import AdKind
from kuntur.api.arguments import attribute_names, constraint_text
from kuntur.api.enums import AdType, DaemonType
from kuntur.api.errors import (
    RequestError,
    UnreachableError,
    UnsupportedError,
    no_attribute,
    translated,
)
from kuntur.api.reaching import POOL_ATTRIBUTE, Route, calling
from kuntur.api.settings import current_config

_KINDS = {
    AdType.Any: AdKind.ANY_AD,
    AdType.Collector: AdKind.COLLECTOR_AD,
    AdType.Master: AdKind.MASTER_AD,
    AdType.Negotiator: AdKind.NEGOTIATOR_AD,
    AdType.Schedd: AdKind.SCHEDD_AD,
    AdType.Slot: AdKind.SLOT_AD,
    AdType.Startd: AdKind.SLOT_AD,
    AdType.Submitter: AdKind.SUBMITTER_AD,
}
_LOCATION = ("MyType", "Name", "Machine", "MyAddress", "CondorVersion", "CondorPlatform")
_Result = TypeVar("_Result")


class Collector:
    """This machine's pool, or the one at HOST[:PORT]. Of several, the first that answers."""

    def __init__(
        self, pool: str | ClassAd | Sequence[str] | None = None, security: None = None
    ) -> None:
        if security is not None:
            raise UnsupportedError.of("security contexts; set param['TOKEN_FILE']")
        if isinstance(pool, ClassAd) and not (pool := typed.text(pool, "MyAddress")):
            raise RequestError("the collector's ad has no MyAddress.")
        if not isinstance(pool, str | list | tuple | None):
            raise TypeError("pool must be a string, a list of strings or a ClassAd")
        listed = pool if isinstance(pool, str) else " ".join(pool or ())
        config, addresses = current_config(), listed.replace(",", " ").split()
        self._routes = [Route(config, address) for address in addresses] or [Route(config)]

    def query(
        self,
        ad_type: AdType = AdType.Any,
        constraint: str | ExprTree | None = None,
        projection: Iterable[str] | None = None,
        statistics: str | None = None,
    ) -> list[ClassAd]:
        """The ads of a type, in order of name."""
        if not isinstance(ad_type, AdType):
            raise TypeError(f"ad_type must be an AdType, not {type(ad_type).__name__}")
        if ad_type not in _KINDS:
            raise UnsupportedError.of(f"AdType.{ad_type.name}")
        if statistics:
            raise UnsupportedError.of("a choice of statistics")
        query = make_query(constraint_text(constraint), attributes=attribute_names(projection))

        def ask(route: Route) -> list[ClassAd]:
            ads = list(route.collector().ads(_KINDS[ad_type], query))
            for ad in ads if route.pool else ():
                if ad_type is AdType.Schedd or ad.get("MyType") == "Scheduler":
                    ad[POOL_ATTRIBUTE] = route.pool
            return ads

        return self._first_answer(ask)

    def locate(self, daemon_type: DaemonType, name: str | None = None) -> ClassAd | None:
        """The daemon of that name, or else this machine's, or the first. None if there is none."""
        if name is None and daemon_type == DaemonType.Schedd and not self._routes[0].pool:
            # The collector may not have heard of it yet.
            client = self._first_answer(lambda route: route.schedd(None))
            own = {"MyType": "Scheduler", "Name": client.name, "MyAddress": f"<{client.address}>"}
            return self.locate(daemon_type, client.name) or ClassAd(own)
        ads = self.locateAll(daemon_type)
        known = [(typed.text(ad, "Name"), typed.text(ad, "Machine")) for ad in ads]
        if name is None or daemon_type == DaemonType.Startd:  # A machine has many slots.
            wanted = (name or self._routes[0].config.text("FULL_HOSTNAME")).lower()
            for ad, (full, machine) in zip(ads, known, strict=True):
                if wanted in (full.lower(), machine.lower(), machine.lower().partition(".")[0]):
                    return ad
            return ads[0] if ads and name is None else None
        with translated():
            full_name = meant(name, known)
        return next((ad for ad in ads if typed.text(ad, "Name") == full_name), None)

    def locateAll(self, daemon_type: DaemonType) -> list[ClassAd]:
        if not isinstance(daemon_type, DaemonType):
            raise TypeError(f"daemon_type must be a DaemonType, not {type(daemon_type).__name__}")
        if AdType.__members__.get(daemon_type.name) not in _KINDS:
            raise UnsupportedError.of(f"DaemonType.{daemon_type.name}")
        return self.query(AdType[daemon_type.name], projection=_LOCATION)

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            raise no_attribute(self, name, "advertise directQuery")

    def _first_answer(self, ask: Callable[[Route], _Result]) -> _Result:
        for route in self._routes:
            try:
                with calling():
                    return ask(route)
            except UnreachableError as error:
                failure = error
        raise failure

"""An event as an ad, which is what logs in XML and JSON hold."""

import re
import time
from collections.abc import Mapping
from typing import Any

from condorfiles.events.event import Event, EventKind
from condorfiles.events.stamps import STAMP, seconds_of

# What every event's ad has. An `Event` has none among its fields, but a Subproc that is not 0.
HEADING = frozenset({"MyType", "EventTypeNumber", "Cluster", "Proc", "Subproc", "EventTime"})

_ODD_TYPE_NAMES = {
    EventKind.IMAGE_SIZE: "JobImageSizeEvent",
    EventKind.JOB_RELEASED: "JobReleaseEvent",
    **dict.fromkeys(map(EventKind, (29, 30, 31, 32, 34)), "FutureEvent"),
}


def type_name(kind: EventKind) -> str:
    """The MyType that HTCondor's reader gives."""
    words = "Future" if kind.name == "UNKNOWN" else kind.name.title().replace("_", "")
    return _ODD_TYPE_NAMES.get(kind, f"{words}Event")


def as_ad(event: Event) -> dict[str, Any]:
    heading = {
        "MyType": type_name(event.kind),
        "EventTypeNumber": event.kind.value,
        "Cluster": event.cluster,
        "Proc": event.proc,
        "Subproc": event.fields.get("Subproc", 0),
        "EventTime": time.strftime("%Y-%m-%dT%H:%M:%S", time.localtime(event.time)),
    }
    if event.proc < 0 and event.kind is not EventKind.JOB_AD_INFORMATION:  # Of a whole cluster.
        del heading["Proc"]
    return heading | without_heading(event.fields)


def from_ad(ad: Mapping[str, Any]) -> Event | None:
    number, cluster, proc = ad.get("EventTypeNumber"), ad.get("Cluster", -1), ad.get("Proc", -1)
    stamp = re.match(STAMP, str(ad.get("EventTime")))
    if not (stamp and type(number) is int and type(cluster) is int and type(proc) is int):
        return None
    fields = without_heading(ad) | ({"Subproc": ad["Subproc"]} if ad.get("Subproc") else {})
    return Event(EventKind(number), cluster, proc, seconds_of(stamp), fields)


def without_heading(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if name not in HEADING}


def field_value(text: str, *, old: bool = False) -> Any:
    """An expression's text as a field. It stays text if it does not parse."""
    from classad import ClassAd, ClassAdException
    from classad.stored import parse_value

    try:
        return plain_value(ClassAd({"Value": parse_value(text, old)})["Value"])
    except ClassAdException:
        return text


def plain_value(value: Any) -> Any:
    """Nested ads become dicts."""
    from classad import ClassAd

    if isinstance(value, ClassAd):
        return {name: plain_value(value[name]) for name in value}
    return list(map(plain_value, value)) if isinstance(value, list) else value

"""Every knob that Kuntur reads, declared once with its type, default and help."""

from functools import cache

from condorfiles.knobs import config, joining, network, schedd
from condorfiles.knobs.index import KnobIndex
from condorfiles.knobs.knob import Kind, Knob

__all__ = ["Kind", "Knob", "every", "find"]

# A query reads no others, and loading is most of its time.
_AT_HAND = {
    knob.name.upper(): knob
    for table in (config, joining, network, schedd)
    for knob in table.KNOBS
    if "<" not in knob.name
}


def every() -> tuple[Knob, ...]:
    from condorfiles.knobs.gathered import KNOBS

    return KNOBS


def find(name: str) -> Knob | None:
    return _AT_HAND.get(name.upper()) or _index().find(name)


@cache
def _index() -> KnobIndex:
    return KnobIndex(every())

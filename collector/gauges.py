"""The pool as the metrics show it."""

from collections.abc import Iterator

from collector.registry import Registry
from daemoncore.metrics.kinds import Reading
from daemoncore.metrics.table import ADS, POOL_CPUS, POOL_SLOTS, SLOT_STATES
from daemoncore.wire.collector_pb2 import AdKind

_ADS_PER_TURN = 5000
_MOST_CPUS = 2**31


def pool_gauges(registry: Registry) -> Iterator[Reading | None]:
    for kind in registry.kinds_for(AdKind.ANY_AD):
        if ADS.admits([label := AdKind.Name(kind).removesuffix("_AD").lower()]):
            yield ADS.at(len(registry.keys_of(kind)), label)
    slots, cpus = dict.fromkeys(SLOT_STATES, 0), dict.fromkeys(SLOT_STATES, 0.0)
    for seen, ad in enumerate(registry.by_name(AdKind.SLOT_AD), start=1):
        if ad and (state := ad.text("State").lower()) in slots:
            slots[state] += 1
            cores = ad.at_hand.stored("Cpus")
            if type(cores) in (int, float) and 0 <= cores < _MOST_CPUS:
                cpus[state] += cores
        if seen % _ADS_PER_TURN == 0:
            yield None
    for state in SLOT_STATES:
        yield POOL_SLOTS.at(slots[state], state)
        yield POOL_CPUS.at(cpus[state], state)

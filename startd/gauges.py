"""The machine's slots as the metrics show them."""

from collections.abc import Iterator

from daemoncore.metrics.kinds import Reading
from daemoncore.metrics.table import CPUS, SLOT_MEMORY, SLOT_STATES, SLOTS
from startd.slots import Slots


def slot_gauges(slots: Slots) -> Iterator[Reading]:
    for gauge in (SLOTS, CPUS, SLOT_MEMORY):
        yield from (gauge.at(0, state) for state in SLOT_STATES)
    for slot in slots:
        state = slots.shown_state(slot).lower()
        yield SLOTS.at(1, state)
        yield CPUS.at(max(0, slot.free["Cpus"]), state)
        yield SLOT_MEMORY.at(max(0, slot.free["Memory"]) * 2**20, state)

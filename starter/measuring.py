"""Measures what running jobs use."""

from contextlib import suppress

from daemoncore.wire.starters_pb2 import Measurement
from launcher.leftovers import keeper_pid
from launcher.memory import resident_kib, table_below, used_kib
from starter import sandbox
from starter.records import Record


def measure(records: list[Record], with_disk: bool) -> list[Measurement]:
    """A job that ends meanwhile is left out."""
    if not records:
        return []
    kept = []
    for record in records:
        with suppress(OSError):
            if keeper := keeper_pid(record.keeper):
                kept.append((record, keeper))
    table, measurements = table_below([keeper for _, keeper in kept]), []
    for record, keeper in kept:
        with suppress(OSError):
            if pids := table.below(keeper):
                statuses = [table.statuses[pid] for pid in pids]
                measurement = Measurement(
                    run_id=record.begin.run.id,
                    cpu_seconds=sum(each.cpu_seconds for each in statuses),
                    system_cpu_seconds=sum(each.system_cpu_seconds for each in statuses),
                    memory_kib=_memory_kib(pids),
                    disk_kib=sandbox.disk_kib(record.sandbox) if with_disk else 0,
                )
                measurements.append(measurement)
    return measurements


def _memory_kib(pids: list[int]) -> int:
    if len(pids) == 1:
        return resident_kib(pids)
    return min(used_kib(pids)[0] for _ in range(2))

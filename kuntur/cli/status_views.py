"""Which table condor_status shows. With `-af` or `-long`, none of them is loaded."""

import time
from collections.abc import Callable

from daemoncore.wire.common_pb2 import Query
from kuntur.cli import cod_table, pool_tables
from kuntur.cli.flags import CommandLine
from kuntur.cli.machine_table import machines
from kuntur.cli.pool_tables import View
from kuntur.cli.query import Source, named_rows
from kuntur.cli.tables import Row

# By flag. Of those that are given, the first decides.
_VIEWS: dict[str, Callable[[float], View]] = {
    "cod": cod_table.cod_claims,
    "compact": machines,
    "state": pool_tables.slot_states,
    "claimed": pool_tables.claimed_slots,
    "run": pool_tables.claimed_slots,
    "schedds": pool_tables.schedds,
    "submitters": pool_tables.submitters,
    "requests": pool_tables.resource_requests,
    "negotiators": pool_tables.negotiators,
    "masters": pool_tables.masters,
    "collectors": pool_tables.collectors,
    "any": pool_tables.all_kinds,
}


def view_and_rows(line: CommandLine, source: Source) -> tuple[View, list[Row]]:
    view = next((_VIEWS[flag] for flag in _VIEWS if line.has(flag)), pool_tables.slots)(time.time())
    if line.has("cod"):
        return view, list(cod_table.claim_rows(source.ads(Query()), view.attributes))
    return view, list(named_rows(source, view.attributes))

"""The pilot sites and their blocks."""

from daemoncore.wire.pilots_pb2 import Overview
from kuntur.dashboard.values import Json, listed, text

_MOST_ROWS = 100


def pilots(overview: Overview) -> Json:
    sites = [
        {"name": text(s.name), "kind": text(s.kind), "most": s.max_nodes, "error": text(s.error)}
        for s in overview.sites
    ]
    blocks = [
        {name: text(getattr(block, name)) for name in ("tag", "site", "state", "note")}
        | {name: getattr(block, name) for name in ("nodes", "workers", "cpus", "busy_cpus")}
        | {"seconds_left": block.seconds_left if block.HasField("seconds_left") else None}
        for block in overview.blocks
    ]
    return {"sites": listed(sites, _MOST_ROWS), "blocks": listed(blocks, _MOST_ROWS)}

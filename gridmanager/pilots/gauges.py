"""Sites and blocks as the metrics show them."""

from collections.abc import Iterator

from daemoncore.metrics.kinds import Reading
from daemoncore.metrics.table import PILOT_BLOCKS, PILOT_FAILING, PILOT_WORKERS
from gridmanager.pilots.blocks import BlockState
from gridmanager.pilots.core import Core


def pilot_gauges(core: Core) -> Iterator[Reading]:
    for supplier in core.suppliers.values():
        site = supplier.site.name
        yield PILOT_FAILING.at(bool(supplier.error), site)
        yield PILOT_WORKERS.at(0, site)
        yield from (PILOT_BLOCKS.at(0, site, state.value) for state in BlockState)
    for block in core.blocks.values():
        yield PILOT_BLOCKS.at(1, block.site, block.state.value)
        yield PILOT_WORKERS.at(len(block.workers), block.site)

"""Sites and blocks, for `kuntur pilots list`."""

from daemoncore.wire.channel import wire_text
from daemoncore.wire.pilots_pb2 import BlockStatus, Overview, SiteStatus
from gridmanager.pilots.blocks import Block, BlockState
from gridmanager.pilots.core import Core, Supplier


def overview(core: Core, now: float) -> Overview:
    return Overview(
        sites=[_site(supplier, now) for supplier in core.suppliers.values()],
        blocks=[_block(block, now) for block in core.blocks.values()],
    )


def _site(supplier: Supplier, now: float) -> SiteStatus:
    return SiteStatus(
        name=supplier.site.name,
        kind=supplier.site.route.kind,
        max_nodes=max(supplier.site.max_nodes, supplier.site.requested_nodes),
        error=wire_text(supplier.error),
        retry_seconds=max(0, supplier.retry_at - now),
    )


def _block(block: Block, now: float) -> BlockStatus:
    note = block.note
    if block.state is BlockState.RUNNING and not note:
        if block.is_kept:
            note = "kept"
        elif block.request and not block.was_used:
            note = "waits for its first job"
        elif not block.is_busy:
            note = f"freed in {max(0, block.needed_at + block.idle_seconds - now):.0f} s"
    return BlockStatus(
        tag=block.tag,
        site=block.site,
        id=wire_text(block.id),
        state=block.state.value,
        nodes=block.nodes,
        workers=len(block.workers),
        cpus=sum(worker.cpus for worker in block.workers),
        busy_cpus=sum(worker.busy_cpus for worker in block.workers),
        seconds_left=None if block.ends_at is None else max(0, block.ends_at - now),
        note=wire_text(note),
        is_stuck=block.is_stuck,
    )

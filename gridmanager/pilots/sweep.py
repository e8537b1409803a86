"""Cancels the blocks of a pool that has stopped. `kuntur down` runs it as the pool's account."""

import asyncio
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

from daemoncore import locks
from daemoncore.errors import PoolError
from daemoncore.folder import PoolFolder
from daemoncore.pilots.sites import Route
from gridmanager.batch.adapter import State
from gridmanager.pilots.blocks import Block, BlockState
from gridmanager.pilots.store import Store
from gridmanager.pilots.tasks import adapter_for

_COMMAND_SECONDS = 20
_ENDING_SECONDS = 10


async def _cancel(route: Route, blocks: list[Block]) -> bool:
    """The next gridmanager revokes their credentials."""
    try:
        adapter = adapter_for(route, _COMMAND_SECONDS)
        await adapter.cancel([block.tag for block in blocks])
    except (PoolError, OSError) as error:
        names = ", ".join(f"{b.tag} ({b.id})" if b.id else b.tag for b in blocks)
        print(
            f"ERROR: can't cancel {names}: {error}\nWorkers exit once they miss their pool. To try "
            "again, repeat 'kuntur down'.",
            file=sys.stderr,
        )
        return False
    print(f"Cancelled {len(blocks)} block(s) of the site {blocks[0].site}.")
    give_up_at = time.monotonic() + _ENDING_SECONDS
    with suppress(PoolError):
        while blocks and time.monotonic() < give_up_at:
            await asyncio.sleep(0.5)
            reports = await adapter.poll([block.tag for block in blocks])
            for block in blocks:
                if block.tag not in reports or reports[block.tag].state is State.ENDED:
                    block.advance(BlockState.ENDED, time.time())
            blocks = [block for block in blocks if block.state is not BlockState.ENDED]
    return True


async def _sweep(store: Store) -> bool:
    blocks, served, by_route = store.blocks(), store.served(), dict[Route, list[Block]]()
    for block in blocks:
        if block.request and not block.state.is_leaving:
            served[block.site] = block.request
        if block.state is not BlockState.ENDED:
            block.advance(BlockState.CANCELLING, time.time())
            by_route.setdefault(block.route, []).append(block)
    outcomes = await asyncio.gather(*map(_cancel, by_route, by_route.values()))
    store.save(blocks, served)
    return all(outcomes)


def main() -> int:
    folder = PoolFolder(Path(sys.argv[1]))
    try:
        if locks.acquire(folder.lock("gridmanager"), wait=False) is None:
            return 0  # The pool has been started again.
        with closing(Store(folder)) as store:
            return 0 if asyncio.run(_sweep(store)) else 1
    except (PoolError, OSError) as error:
        print(f"ERROR: some blocks may be left at their sites: {error}", file=sys.stderr)
        return 1


if __name__ == "__main__":
    sys.exit(main())

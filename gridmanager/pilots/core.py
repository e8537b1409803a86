"""Which blocks to have. It only changes their states, and the drivers make that true."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from itertools import islice
from typing import NamedTuple

from classad import ClassAd
from condorfiles.config import Config
from daemoncore.backoff import Backoff
from daemoncore.pilots.names import new_tag
from daemoncore.pilots.sites import Site, read_sites
from daemoncore.wire.lifeline_pb2 import Order
from gridmanager.batch.adapter import Report, State
from gridmanager.pilots.blocks import Block, BlockState, Worker
from gridmanager.pilots.demand import Need, fill, room_for
from gridmanager.pilots.models import Model
from gridmanager.pilots.sizing import Offer, spread

_MOST_NEEDS = 200  # For each site. The others' turn comes as these are served.
_MOST_BACKOFF = 128
_FAST_DRAIN_SECONDS = 5

_log = logging.getLogger(__name__)


class Look(NamedTuple):
    """The pool at one moment."""

    needs: Sequence[Need] = ()
    free_slots: Sequence[ClassAd] = ()
    workers: Mapping[str, list[Worker]] = {}  # By block.
    samples: Mapping[str, ClassAd] = {}  # By block: a worker's partitionable slot.


@dataclass
class Supplier:
    site: Site
    model: Model
    backoff: Backoff
    error: str = ""
    retry_at: float = 0
    is_doubted: bool = False  # So it gets one small block at a time.

    @cached_property
    def settings_id(self) -> str:
        return sha256(ascii(self.site).encode()).hexdigest()[:16]


class Core:
    def __init__(
        self, config: Config, blocks: Iterable[Block], served: dict[str, str], now: float
    ) -> None:
        self.blocks = {block.tag: block for block in blocks}
        self.served = served  # By site: the request that needs no further block.
        self.suppliers: dict[str, Supplier] = {}
        self.is_stopping = False
        self._was_short = False
        for block in self.blocks.values():
            block.entered_at = block.needed_at = now
            if block.state is BlockState.NEW:
                block.advance(BlockState.ENDED, now)
        self.configure(config, now)

    def configure(self, config: Config, now: float) -> None:
        """Raises FileError, and then changes nothing. Blocks keep the settings that they have."""
        before, suppliers = self.suppliers, {}
        first = config.number("PILOT_BACKOFF")
        for site in read_sites(config):
            if site.name in before and before[site.name].site == site:
                suppliers[site.name] = before[site.name]
            else:
                suppliers[site.name] = Supplier(site, Model(site, config), Backoff(0, 0))
        for each in suppliers.values():
            each.backoff.first_seconds, each.backoff.most_seconds = first, first * _MOST_BACKOFF
        self.suppliers = suppliers
        self._join_seconds = config.number("PILOT_JOIN_TIMEOUT")
        self.served = {name: each for name, each in self.served.items() if name in suppliers}
        for block in self.blocks.values():
            if block.site not in suppliers:
                self._release(block, "its site was removed", now)
            elif block.state is BlockState.NEW and not self._is_current(block):
                self._release(block, "its site has changed", now)

    def stop(self, order: Order, now: float) -> None:
        """To be repeated until no block is left."""
        self.is_stopping = True
        for block in self.blocks.values():
            if not (order == Order.STOP_PEACEFULLY and block.is_busy):
                self._release(block, "the pool is stopping", now)
            if order == Order.STOP_FAST and block.drain_seconds > _FAST_DRAIN_SECONDS:
                block.drain_seconds, block.is_closed = _FAST_DRAIN_SECONDS, False

    def on_look(self, look: Look, now: float) -> None:
        for block in self.blocks.values():
            self._follow_workers(block, look, now)
        if not self.is_stopping:
            self._serve_requests(now)
            offers = self._offers(look, now)
            self._cover(look, offers, now)
            for block in self.blocks.values():
                self._free_if_idle(block, offers.get(block.site), now)
            self._grow(list(offers.values()), now)

    def on_blind(self, now: float) -> None:
        """The collector is away, which says nothing about what workers do."""
        for block in self.blocks.values():
            block.needed_at = now
            if block.state is BlockState.STARTING:
                block.entered_at = now
            elif block.state is BlockState.DRAINING:
                block.advance(BlockState.CANCELLING, now, block.note)

    def on_submitted(self, block: Block, site_id: str, now: float) -> None:
        block.id = site_id
        block.advance(BlockState.QUEUED, now)

    def on_submit_failed(self, block: Block, error: str, now: float, *, is_certain: bool) -> None:
        self._fail(block, error, now)
        if is_certain:
            block.advance(BlockState.ENDED, now)

    def on_site_error(self, blocks: Iterable[Block], error: str, now: float) -> None:
        """Nothing follows about the blocks."""
        for block in blocks:
            block.note = error
            block.is_stuck = block.state is BlockState.CANCELLING and not block.is_cancelled
            if supplier := self.suppliers.get(block.site):
                supplier.error = error
                supplier.retry_at = max(supplier.retry_at, now + supplier.backoff.first_seconds)

    def on_site_answers(self, blocks: Iterable[Block], past_error: str) -> None:
        for supplier in filter(None, (self.suppliers.get(block.site) for block in blocks)):
            if supplier.error == past_error and not supplier.is_doubted:
                supplier.error = ""

    def on_report(self, block: Block, report: Report | None, now: float, words: str = "") -> None:
        """`words` are the last of a block that has ended."""
        if report is None and block.state is BlockState.SUBMITTING:
            block.advance(BlockState.ENDED, now)
            return
        if report is None or report.state is State.ENDED:
            self._on_end(block, report, words, now)
            return
        if not report.id:  # The site has yet to say whether it has the block.
            return
        block.id = report.id
        if report.state is State.HELD:
            if not block.state.is_leaving:
                self._fail(block, f"the site held {block.tag}: {report.reason}", now)
                self._release(block, "the site held it", now)
            return
        block.advance(
            BlockState.QUEUED if report.state is State.QUEUED else BlockState.STARTING, now
        )
        if not block.state.is_leaving:
            block.note = report.reason if report.state is State.QUEUED else ""
        if report.ends_at and not block.has_joined:
            block.ends_at = report.ends_at - block.drain_seconds

    def _on_end(self, block: Block, report: Report | None, words: str, now: float) -> None:
        has_failed = not block.has_joined or (report and report.exit_code)
        if has_failed and not block.state.is_leaving:
            how = "failed" if block.has_joined else "ended before a worker joined"
            status = f"exit status {report.exit_code}" if report and report.exit_code else ""
            last_lines = " ".join(words.strip().splitlines()[-3:])[-600:]
            why = "; ".join(filter(None, (report.reason if report else "", status, last_lines)))
            self._fail(block, f"{block.tag} {how}{': ' if why else '.'}{why}", now)
        block.advance(BlockState.ENDED, now, block.note if block.state.is_leaving else "")

    def _follow_workers(self, block: Block, look: Look, now: float) -> None:
        before, block.workers = block.workers, look.workers.get(block.tag, [])
        starts = [sum(worker.job_starts for worker in each) for each in (before, block.workers)]
        if block.is_busy or starts[1] > starts[0]:
            if not block.was_used and self._is_current(block):
                self.suppliers[block.site].backoff.reset()
            block.needed_at, block.was_used = now, True
        if block.workers:
            block.ends_at = min(worker.ends_at for worker in block.workers)
            block.advance(BlockState.STARTING, now)
            if not block.has_joined:
                self._on_first_worker(block, now)
            if block.tag in look.samples and self._is_current(block):
                self.suppliers[block.site].model.learn(look.samples[block.tag])
        waited = now - block.entered_at
        if block.state is BlockState.STARTING:
            if len(block.workers) >= block.nodes or (
                waited > self._join_seconds and block.has_joined
            ):
                block.advance(BlockState.RUNNING, now)
            elif waited > self._join_seconds:
                why = f"no worker of {block.tag} joined within {self._join_seconds:.0f} s"
                self._fail(block, f"{why}. Can its nodes reach this machine?", now)
                self._release(block, "no worker joined", now)
        is_drained = (block.is_closed and not block.is_busy) or waited > block.drain_seconds
        if block.state is BlockState.DRAINING and is_drained:
            block.advance(BlockState.CANCELLING, now, block.note)

    def _on_first_worker(self, block: Block, now: float) -> None:
        block.has_joined, block.needed_at = True, now
        if self._is_current(block):
            supplier = self.suppliers[block.site]
            supplier.error, supplier.is_doubted, supplier.retry_at = "", False, 0
        self._mark_served(block)

    def _serve_requests(self, now: float) -> None:
        for name, supplier in self.suppliers.items():
            site = supplier.site
            if not site.request or self.served.get(name) == site.request or now < supplier.retry_at:
                continue
            own = self._blocks_of(name)
            is_under_way = any(block.request == site.request for block in own)
            if not is_under_way and self._free_hosts(site) >= site.requested_nodes:
                block = self._add(supplier, site.requested_nodes, now)
                block.request, block.is_kept = site.request, site.keeps

    def _offers(self, look: Look, now: float) -> dict[str, Offer]:
        offers = {}
        for name, supplier in self.suppliers.items():
            site, slot, own = supplier.site, supplier.model.slot(now), self._blocks_of(name)
            suited = (need for need in look.needs if self._suits(need, supplier, slot))
            nodes = sum(block.nodes for block in own)
            room = min(site.max_nodes - nodes, self._free_hosts(site))
            if now < supplier.retry_at:
                room = 0
            elif supplier.is_doubted or not supplier.model.is_sized:
                is_trying = any(block.state.awaits_workers for block in own)
                room = 0 if is_trying else min(room, site.min_block_nodes)
            needs = list(islice(suited, _MOST_NEEDS))
            offers[name] = Offer(site, slot, needs, nodes, room, site.max_blocks - len(own))
        return offers

    def _suits(self, need: Need, supplier: Supplier, slot: ClassAd) -> bool:
        if need.attributes is not None and not supplier.model.reads <= need.attributes:
            return False  # Its schedd is about to group the jobs anew.
        most_nodes = max(supplier.site.max_nodes, supplier.site.requested_nodes)
        return room_for(slot, need) * most_nodes >= need.together

    def _cover(self, look: Look, offers: Mapping[str, Offer], now: float) -> None:
        """Takes away the jobs that free slots and coming workers will run."""
        needs = list(dict.fromkeys(need for offer in offers.values() for need in offer.needs))
        for slot in look.free_slots:
            if needs := [need for need in needs if need.count]:
                fill(slot, needs)
        coming = [block for block in self.blocks.values() if block.missing_workers]
        for block in sorted(coming, key=lambda block: block.state is not BlockState.STARTING):
            offer = offers[block.site]
            if block.state is BlockState.SUBMITTING and self.suppliers[block.site].is_doubted:
                continue  # Most likely the site does not have it, and other sites must not wait.
            for _ in range(block.missing_workers):
                if fill(offer.slot, offer.needs):
                    block.needed_at = now

    def _free_if_idle(self, block: Block, offer: Offer | None, now: float) -> None:
        is_awaited = block.is_kept or (block.request and not block.was_used)
        if block.state.is_leaving or is_awaited or now - block.needed_at < block.idle_seconds:
            return
        self._release(block, "no job needs it", now)
        if block.workers and not block.was_used and offer and offer.needs:
            why = "got no job, though some seem to fit. See condor_q -better-analyze."
            self._fail(block, f"{block.tag} {why}", now)
            offer.room_nodes = 0

    def _grow(self, offers: list[Offer], now: float) -> None:
        """Only at the second look in a row, since the ads of one are not of the same moment."""
        spread(offers)
        was_short, self._was_short = self._was_short, any(offer.added_nodes for offer in offers)
        for offer in offers if was_short else ():
            for nodes in offer.block_sizes():
                self._add(self.suppliers[offer.site.name], nodes, now)

    def _add(self, supplier: Supplier, nodes: int, now: float) -> Block:
        site, tag = supplier.site, new_tag(supplier.site.name)
        times = site.idle_seconds, site.drain_seconds
        block = Block(tag, site.name, site.route, nodes, *times, supplier.settings_id)
        block.entered_at = block.needed_at = now
        self.blocks[tag] = block
        return block

    def _release(self, block: Block, why: str, now: float) -> None:
        if block.state.is_leaving:
            return
        _log.info("Freeing %s: %s.", block.tag, why)
        if self.is_stopping:
            self._mark_served(block)
        if block.state is BlockState.NEW:
            block.advance(BlockState.ENDED, now, why)
        else:
            block.advance(BlockState.DRAINING if block.workers else BlockState.CANCELLING, now, why)

    def _fail(self, block: Block, error: str, now: float) -> None:
        _log.warning("The site %s: %s", block.site, error)
        if not self._is_current(block):
            return
        supplier = self.suppliers[block.site]
        # Blocks that fail together count once.
        if now >= supplier.retry_at or not supplier.is_doubted:
            supplier.retry_at = now + supplier.backoff.next()
        supplier.error, supplier.is_doubted = error, True
        for other in self._blocks_of(block.site):
            if other.state is BlockState.NEW:
                other.advance(BlockState.ENDED, now)

    def _mark_served(self, block: Block) -> None:
        supplier = self.suppliers.get(block.site)
        if block.request and supplier and supplier.site.request == block.request:
            self.served[block.site] = block.request

    def _is_current(self, block: Block) -> bool:
        supplier = self.suppliers.get(block.site)
        return supplier is not None and supplier.settings_id == block.settings_id

    def _blocks_of(self, site: str) -> list[Block]:
        blocks = self.blocks.values()
        return [each for each in blocks if each.site == site and each.state is not BlockState.ENDED]

    def _free_hosts(self, site: Site) -> int:
        taken = sum(block.nodes for block in self._blocks_of(site.name))
        return len(site.route.hosts) - taken if site.route.hosts else 2**31

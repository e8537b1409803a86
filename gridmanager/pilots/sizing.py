"""How many nodes each site is to add, and in which blocks."""

from collections.abc import Sequence
from dataclasses import dataclass

from classad import ClassAd
from daemoncore.pilots.sites import Site
from gridmanager.pilots.demand import Need, fill


@dataclass
class Offer:
    site: Site
    slot: ClassAd
    needs: list[Need]  # Those that its workers would serve.
    nodes: int  # That it has.
    room_nodes: int
    room_blocks: int
    added_nodes: int = 0

    @property
    def has_room(self) -> bool:
        most = min(self.room_nodes, self.room_blocks * self.site.max_block_nodes)
        return self.site.min_block_nodes <= most and self.added_nodes < most

    def block_sizes(self) -> list[int]:
        """By halves, as in 4, 2, 1, 1: small blocks start sooner, and can be freed sooner."""
        least, most = self.site.min_block_nodes, self.site.max_block_nodes
        sizes: list[int] = []
        while (left := self.added_nodes - sum(sizes)) > 0 and len(sizes) < self.room_blocks:
            later_blocks = self.room_blocks - len(sizes) - 1
            size = max((left + 1) // 2, left - later_blocks * most)
            size = max(least, min(most, left if left - size < least else size))
            if sum(sizes) + size > self.room_nodes:
                break
            sizes.append(size)
        return sizes


def spread(offers: Sequence[Offer]) -> None:
    """A node at a time, each to the site that has the fewest."""
    open_offers = [offer for offer in offers if offer.has_room]
    while open_offers:
        offer = min(open_offers, key=lambda each: each.nodes + each.added_nodes)
        is_needed = fill(offer.slot, offer.needs)
        offer.added_nodes += is_needed
        if not (is_needed and offer.has_room):
            open_offers = [each for each in open_offers if each is not offer]

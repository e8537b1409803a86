"""One ad as the collector holds it: packed, with the few attributes that are read kept at hand.

A difference changes those at once. It is merged into the packed ad when that is next needed.
"""

from collections.abc import Iterable

from classad import ClassAd, ExprTree, typed
from classad.packed import PackedAd, expression_keys
from classad.packing import pack

MAX_UNMERGED_BYTES = 2048
MAX_UNMERGED = 8

_Difference = tuple[PackedAd, tuple[str, ...]]  # What is set, and the names that then go.


class Held:
    """Sets of keys are lower-case names. The ads that it hands out must not be changed."""

    __slots__ = ("_formulas", "_keys", "_packed", "_unmerged", "at_hand", "place")

    def __init__(self, packed: PackedAd, at_hand: ClassAd, keys: frozenset[str]) -> None:
        self._packed = packed
        self._unmerged: tuple[_Difference, ...] = ()
        self._keep(at_hand, keys)
        self.place = ""  # In the registry's order.

    @classmethod
    def of(cls, data: bytes, keys: frozenset[str]) -> "Held":
        return cls(*PackedAd.with_part(data, keys), keys)

    def changed(self, data: bytes, deleted: Iterable[str]) -> "Held":
        """The ad after a difference. This one stays as it is."""
        packed, changes = PackedAd.with_part(data, self._keys)
        gone, at_hand = tuple(deleted), self.at_hand.copy()
        _change(at_hand, changes, gone)
        new = Held(self._packed, at_hand, self._keys)
        new._unmerged = (*self._unmerged, (packed, gone))
        size = sum([each.size_bytes + sum(map(len, names)) for each, names in new._unmerged])
        if size > MAX_UNMERGED_BYTES or len(new._unmerged) > MAX_UNMERGED:
            new.merge()
        return new

    def merge(self) -> None:
        if self._unmerged:
            ad = self._packed.whole()
            for changes, gone in self._unmerged:
                _change(ad, changes.whole(), gone)
            self._packed, _ = PackedAd.with_part(pack(ad), self._keys)
            self._unmerged = ()

    @property
    def size_bytes(self) -> int:
        """As of the last merge."""
        return self._packed.size_bytes

    def data(self) -> bytes:
        self.merge()
        return self._packed.data()

    def parts(self) -> tuple[bytes, bytes]:
        self.merge()
        return self._packed.parts()

    def whole(self) -> ClassAd:
        self.merge()
        return self._packed.whole()

    def reading(self, evaluated: frozenset[str], keys: frozenset[str] | None = None) -> ClassAd:
        """Enough of the ad to evaluate these attributes, which must be among those at hand.

        With `keys`, those are at hand from here on.
        """
        if keys is not self._keys and keys is not None:
            self.merge()
            self._keep(self._packed.part(keys), keys)
        if self._formulas and not evaluated.isdisjoint(self._formulas):
            return self.whole()  # An expression may read any other attribute.
        return self.at_hand

    def text(self, name: str) -> str:
        """The value of an attribute that is at hand, if it is a string."""
        value = self.at_hand.stored(name)
        if type(value) is ExprTree:
            return typed.text(self.whole(), name)
        return value if type(value) is str else ""

    def _keep(self, at_hand: ClassAd, keys: frozenset[str]) -> None:
        self.at_hand, self._keys = at_hand, keys
        self._formulas = expression_keys(at_hand)


def all_at_hand(
    ads: list[Held], evaluated: frozenset[str], keys: frozenset[str]
) -> list[ClassAd] | None:
    """Their `reading`, or None if that would have to unpack any of them."""
    ready = [ad.at_hand for ad in ads if ad._keys is keys and evaluated.isdisjoint(ad._formulas)]
    return ready if len(ready) == len(ads) else None


def _change(ad: ClassAd, changes: ClassAd, gone: Iterable[str]) -> None:
    ad.update(changes)
    for name in gone:
        if name in ad:
            del ad[name]

"""The members of an index, grouped by the values of some attributes."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from itertools import count
from typing import Any

from classad.ad import ClassAd
from classad.expression import ExprTree
from classad.index.bits import bits_of, lowest, positions, without
from classad.index.columns import Columns
from classad.references import reads
from classad.stored import identity_key

_LOOSE, _ABSENT = -1, -2  # in place of a group's number
_MAX_BITSETS = 512
_GROUPS_BY_BYTES = 24  # With more, to go through the members is quicker.
_OWN_KEYS = frozenset({str, int, type(None)})  # `identity_key` leaves these as they are
_FLAGS = frozenset({bool, type(None)})
_FLAG_KEYS = {value: identity_key(value) for value in (False, True, None)}
_serials = count()


def _quick_key(value: Any) -> Hashable:
    """`identity_key` spells a real out, which is slow. One with a fraction equals only itself."""
    if type(value) is float:
        return value if value % 1 > 0 else (float, value.hex())
    return value if type(value) is int else identity_key(value)


def _keys(values: list[Any], kinds: set[type]) -> Iterable[Hashable]:
    if kinds <= _OWN_KEYS:
        return values
    if kinds <= _FLAGS:
        return map(_FLAG_KEYS.__getitem__, values)
    if float in kinds or int in kinds:
        return map(_quick_key, values)
    # Expressions are the same few objects in all ads.
    distinct = dict(zip(map(id, values), values, strict=True))
    keys = {address: identity_key(value) for address, value in distinct.items()}
    return map(keys.__getitem__, map(id, values))


def _bitsets_of(group_at: bytes, groups: int) -> dict[int, int]:
    digits = group_at[::-1]
    tables = (b"0" * group + b"1" + b"0" * (255 - group) for group in range(groups))
    return {group: int(digits.translate(table), 2) for group, table in enumerate(tables)}


class Grouping:
    """With `deep`, the members of a group also agree on all that those attributes read in them.

    It follows changes lazily, and what it has learnt only grows: the index replaces a worn one.
    """

    def __init__(self, ads: dict[int, ClassAd], names: frozenset[str], deep: bool) -> None:
        self.serial = next(_serials)
        self.own = set(names)  # what some member reads in itself
        self.other: set[str] = set()  # what some member reads in the probe
        self.texts: set[str] = set()  # the expressions that are read in members
        self.loose = 0  # the members that are in no group, since their values can't be reused
        self.clocked = False  # Some member's expression reads the clock.
        self.group_at: list[int] = []  # by position
        self.moves: list[int] = []  # the positions whose group has changed, oldest first
        self.outdated: set[int] = set()
        self.retired = False
        self._ads, self._names, self._deep = ads, tuple(names), deep
        self._groups: defaultdict[Hashable, int] = defaultdict()
        self._closures: dict[Hashable, tuple[str, ...]] = {}
        self._bitsets: dict[int, int] | None = None

    def __len__(self) -> int:
        return len(self._groups)

    def is_worn(self) -> bool:
        return len(self.moves) + len(self._closures) > 4 * len(self._ads) + 1000

    def fill(self, everyone: Columns) -> None:
        groups = self._groups_of(everyone)
        if everyone.is_dense:
            self.group_at = groups
        else:
            self._make_room(everyone.positions)
            for position, group in zip(everyone.positions, groups, strict=True):
                self.group_at[position] = group
        if _LOOSE in groups:
            self.loose = bits_of([at for at, group in enumerate(self.group_at) if group == _LOOSE])
        elif len(self) <= _GROUPS_BY_BYTES and everyone.is_dense:
            self._bitsets = _bitsets_of(bytes(groups), len(self))

    def catch_up(self) -> None:
        outdated, self.outdated = list(filter(self._ads.__contains__, self.outdated)), set()
        groups = self._groups_of(Columns(self._ads, outdated))
        if len(self) > _MAX_BITSETS:
            self._bitsets = None
        self._make_room(outdated)
        flipped: defaultdict[int, list[int]] = defaultdict(list)  # by group
        for position, new in zip(outdated, groups, strict=True):
            if (old := self.group_at[position]) == new:
                continue
            self.group_at[position] = new
            flipped[new].append(position)
            if old != _ABSENT:
                self.moves.append(position)
                flipped[old].append(position)
        self.loose ^= bits_of(flipped.get(_LOOSE, ()))
        if self._bitsets is not None:
            for group, members in flipped.items():
                self._bitsets[group] = self._bitsets.get(group, 0) ^ bits_of(members)

    def is_coarse_for(self, among: int) -> bool:
        """Whether it is quicker to go through the groups than through these members."""
        return len(self) <= min(_MAX_BITSETS, among.bit_count() // 2)

    def split(self, among: int) -> Iterator[tuple[int, int]]:
        """Each group that has members in `among`, with those members."""
        among = without(among, self.loose)
        if len(self) > _MAX_BITSETS:
            yield from self._collect(positions(among)).items()
            return
        if self._bitsets is None:
            self._bitsets = self._collect(range(len(self.group_at)))
            self._bitsets.pop(_ABSENT, None)
        for group, members in self._bitsets.items():
            if shared := members & among:
                yield group, shared

    def examples(self, among: int) -> list[int]:
        """One member of each group that has any in `among`."""
        if len(self) <= _MAX_BITSETS:
            return [lowest(members) for _, members in self.split(among)]
        members = positions(without(among, self.loose))
        return list(
            dict(zip(map(self.group_at.__getitem__, members), members, strict=True)).values()
        )

    def _make_room(self, members: list[int]) -> None:
        self.group_at += [_ABSENT] * (max(members, default=-1) + 1 - len(self.group_at))

    def _collect(self, members: Iterable[int]) -> dict[int, int]:
        lists = defaultdict(list)
        for position in members:
            lists[self.group_at[position]].append(position)
        return {group: bits_of(found) for group, found in lists.items()}

    def _groups_of(self, members: Columns) -> list[int]:
        """Name by name, not ad by ad: this is most of what a first look at an index costs."""
        ads = members.ads
        columns: list[Iterable[Hashable]] = [] if self._names else [[None] * len(ads)]
        indirect: set[int] = set()  # the ads in which one of the attributes is an expression
        for name in self._names:
            values = members[name]
            kinds = set(map(type, values))
            if self._deep and ExprTree in kinds:
                indirect.update(at for at, value in enumerate(values) if type(value) is ExprTree)
            columns.append(_keys(values, kinds))
        keys = columns[0] if len(columns) == 1 else zip(*columns, strict=True)
        groups = self._groups
        if not indirect:
            groups.default_factory = groups.__len__  # Not for longer: it is a cycle of references.
            found = list(map(groups.__getitem__, keys))
            groups.default_factory = None
            return found
        return [
            self._group_through(ads[at], key)
            if at in indirect
            else groups.setdefault(key, len(groups))
            for at, key in enumerate(keys)
        ]

    def _group_through(self, ad: ClassAd, key: Hashable) -> int:
        # An ad that agrees with another on all that the other reads, reads the same.
        if names := self._closures.get(key):
            group = self._groups.get((names, *map(identity_key, map(ad.stored, names))))
            if group is not None:
                return group
        found = reads(ad, self._names)
        self.own |= found.own
        if found.random or found.opaque:
            return _LOOSE
        self.clocked |= found.volatile
        names = self._closures[key] = tuple(sorted(found.own))
        values = list(map(ad.stored, names))
        self.other |= found.other
        self.texts.update(value.text for value in values if type(value) is ExprTree)
        return self._groups.setdefault((names, *map(identity_key, values)), len(self._groups))


class Finding:
    """What is known of some members. It holds for each until that one changes its group."""

    def __init__(self, grouping: Grouping) -> None:
        self.known = 0
        self._moves_seen = len(grouping.moves)

    def unknown(self, grouping: Grouping, among: int) -> int:
        if self._moves_seen < len(grouping.moves):
            self.known = without(self.known, bits_of(grouping.moves[self._moves_seen :]))
            self._moves_seen = len(grouping.moves)
        known = among & self.known
        return 0 if known == among else among ^ known

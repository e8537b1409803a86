"""The one ad that is held against an index, and what expressions read on both sides."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, NamedTuple

from classad.ad import ClassAd
from classad.clauses import reference_of
from classad.expression import ExprTree
from classad.index.grouping import Grouping
from classad.index.members import AdIndex
from classad.memo import Memo
from classad.references import Reads, expression_reads, reads
from classad.scopes import NOBODY, Run, TooMuchWork, enter
from classad.stored import identity_key
from classad.values import ERROR

_MENTIONS: Memo[Reads] = Memo()
_READING_BYTES = 2000


class Side(IntEnum):
    """Which ad is MY. The other one is TARGET."""

    PROBE = 0
    MEMBER = 1


_PROBE = Side.PROBE  # To look it up in the class takes as long as a simple evaluation.


class Term(NamedTuple):
    expression: ExprTree
    side: Side


@dataclass(slots=True, eq=False)
class Reading:
    """What a term reads. It is the same for all probes that differ only in their literals.

    The term has one value for each group, and the same for all probes with one `Probe.key`.
    """

    term: Term
    names: frozenset[str]  # in the members
    grouping: Grouping
    reach: int  # how many of the probe's names the grouping read when this was worked out
    sought: frozenset[str]  # in the probe
    present: tuple[str, ...]  # those of them that it has
    texts: frozenset[str]  # the expressions among their values
    loose: bool  # No value can be reused.
    clocked: bool  # apart from what the members' own expressions read

    def loose_among(self, among: int) -> int:
        return among if self.loose else among & self.grouping.loose


class _Keys(dict[str, Hashable]):
    def __init__(self, ad: ClassAd) -> None:
        self._ad = ad

    def __missing__(self, name: str) -> Hashable:
        key = self[name] = identity_key(self._ad.stored(name))
        return key


class _Forms(dict[str, Hashable]):
    """An expression's text, or else whether there is a literal."""

    def __init__(self, ad: ClassAd) -> None:
        self._ad = ad

    def __missing__(self, name: str) -> Hashable:
        value = self._ad.stored(name)
        form = self[name] = value.text if type(value) is ExprTree else value is not None
        return form


class Probe:
    """It stays good while the index changes. The caller must not change `ad`."""

    __slots__ = ("_forms", "_keys", "ad", "index")

    def __init__(self, index: AdIndex, ad: ClassAd) -> None:
        self.index, self.ad = index, ad
        self._keys, self._forms = _Keys(ad), _Forms(ad)

    def value(self, term: Term, position: int) -> Any:
        return self.value_with(term, self.index.ads[position])

    def value_with(self, term: Term, member: ClassAd) -> Any:
        """As the operators see it: `evaluate` would pass a length of time off as a number."""
        self.index.evaluations += 1
        expression, side = term
        try:
            if side is _PROBE:
                return enter(expression, self.ad, member, Run())
            return enter(expression, member, self.ad, Run())
        except (RecursionError, TooMuchWork):
            return ERROR

    def values(self, term: Term, members: Collection[int]) -> list[Any]:
        """A member's attribute that is a plain number is read, and not evaluated."""
        if not members or (name := self._member_attribute(term)) is None:
            return [self.value(term, position) for position in members]
        stored = self.index.column(name, members)
        return [
            value if type(value) is int or type(value) is float else self.value(term, position)
            for position, value in zip(members, stored, strict=True)
        ]

    def key(self, reading: Reading) -> Hashable:
        """A name that the probe lacks needs no place in it: the names that it has say enough."""
        term, grouping, present = reading.term, reading.grouping, reading.present
        moment = self.index.moment() if reading.clocked or grouping.clocked else None
        values = tuple(map(self._keys.__getitem__, present)) if present else ()
        return grouping.serial, term.expression.text, term.side, moment, present, values

    def reading(self, term: Term) -> Reading:
        """Good until the index next changes."""
        index, text = self.index, term.expression.text
        # Probes whose attributes have the same forms, wherever any probe was read, read the same.
        sought: tuple[str, ...] = index.readings.get((text, term.side), ())
        key = text, term.side, sought, tuple(map(self._forms.__getitem__, sought))
        known: Reading | None = index.readings.get(key)
        if known is not None:
            grouping = known.grouping
            if grouping.outdated or grouping.retired:
                grouping = index.grouping(known.names)
            if grouping is known.grouping and len(grouping.other) == known.reach:
                return known
        reading, size_bytes = self._read(term), _READING_BYTES + len(text)
        sought = tuple(sorted(reading.sought.union(sought)))
        key = text, term.side, sought, tuple(map(self._forms.__getitem__, sought))
        index.readings.keep((text, term.side), sought, size_bytes)
        index.readings.keep(key, reading, size_bytes)
        return reading

    def _read(self, term: Term) -> Reading:
        """Follows references back and forth between the two sides until no name is new."""
        text = term.expression.text
        first = _MENTIONS.get(text) or _MENTIONS.keep(
            text, expression_reads(term.expression, NOBODY)
        )
        if term.side is Side.MEMBER:
            mine, theirs = first.other, first.own
        else:
            mine, theirs, *_ = expression_reads(term.expression, self.ad)
        loose, clocked = first.random or first.opaque, first.volatile
        while True:
            if ExprTree in map(type, map(self.ad.stored, mine)):
                found = reads(self.ad, mine)
                mine, theirs = found.own, theirs | found.other
                loose |= found.random or found.opaque
                clocked |= found.volatile
            grouping = self.index.grouping(theirs)
            if grouping.other <= mine:
                break
            mine |= grouping.other
        present = tuple(name for name in sorted(mine) if self._forms[name] is not False)
        texts = frozenset(form for name in present if isinstance(form := self._forms[name], str))
        reach = len(grouping.other)
        return Reading(term, theirs, grouping, reach, mine, present, texts, loose, clocked)

    def _member_attribute(self, term: Term) -> str | None:
        """The one that the term is a mere reference to, or that `MY.Rank` or the like is."""
        scope, name = reference_of(term.expression) or ("", None)
        if term.side is Side.MEMBER:
            return name if scope in ("my", None) else None
        if name and scope == "my":
            scope, name = reference_of(self.ad.stored(name)) or ("", None)
        return name if scope == "target" else None

"""Ads of which only the attributes that are likely to be read are unpacked at once.

The others are in a parent, which unpacks itself when one of them is read. So a wrong guess costs
time, and never changes a result.
"""

from collections.abc import Collection, Hashable
from operator import attrgetter, is_, itemgetter
from typing import Any

from classad.ad import ClassAd, assembled
from classad.errors import ClassAdException
from classad.expression import ExprTree
from classad.layout import Layout
from classad.memo import Memo
from classad.packed import PackedAd
from classad.packing import STORED_TYPES, taken_apart, unpack_noting, unpack_with_form
from classad.values import ERROR

_NOTHING: dict[str, Any] = {}
_TEXT = attrgetter("text")


class _Rest(ClassAd):
    """The attributes of a packed ad that have these keys. If any is malformed, all are error."""

    __slots__ = ("_keys", "_packed")

    def __init__(self, packed: PackedAd, keys: frozenset[str]) -> None:
        self._packed, self._keys, self._parent = packed, keys, None

    def __getattr__(self, name: str) -> Any:
        """Python asks only for members that are not set."""
        if name not in ("_values", "_spellings"):
            raise AttributeError(name)
        try:
            layout, values = taken_apart(self._packed.data())
            part = layout.part(values, self._keys)
        except ClassAdException:
            part = ClassAd(dict.fromkeys(self._keys, ERROR))
        self._values, self._spellings = part._values, part._spellings
        del self._packed
        return getattr(self, name)

    def stored(self, name: str, default: Any = None) -> Any:
        key = name.lower()
        return self._values[key] if key in self._keys else default

    def _values_with(self, keys: Collection[str]) -> dict[str, Any]:
        return _NOTHING if self._keys.isdisjoint(keys) else self._values


class _Fold:
    """For the ads of one layout. Their values are given as they were packed, after the names."""

    def __init__(self, layout: Layout, likely: frozenset[str]) -> None:
        keys = {place: key for place, key in enumerate(layout.keys, 1) if key in likely}
        self.pays = 1 < len(keys) < len(layout.keys)
        self._layout, self._keys = layout, list(keys.values())
        self._rest = frozenset(layout.keys) - likely
        self._pick = itemgetter(*keys or [0])
        self._blank = dict.fromkeys(self._keys)  # A copy is filled without growing.
        self._spellings = {key: name for key, name in layout.spellings.items() if key in likely}
        self._string_keys = [keys[at + 1] for at in layout.string_places if at + 1 in keys]
        self._places: dict[int, list[int]] = {}  # Of the last ad with so many expressions.

    def ad(self, values: list[Any], data: bytes) -> ClassAd:
        """It takes over `values`."""
        layout = self._layout
        if len(values) != len(layout.keys) + 1:
            raise ClassAdException("a packed ad has more or fewer values than names")
        if not STORED_TYPES.issuperset(map(type, picked := self._pick(values))):
            raise ClassAdException("these bytes are not a packed ad")
        by_key, shared = self._blank.copy(), layout.strings.get
        by_key.update(zip(self._keys, picked))  # noqa: B905
        for key in self._string_keys:
            value = by_key[key]
            by_key[key] = shared(value, value)
        del values[0]
        return assembled(by_key, self._spellings, _Rest(PackedAd(layout, values, data), self._rest))

    def form(self, values: list[Any], expressions: list[ExprTree]) -> Hashable:
        """For the values that `ad` has left."""
        places = self._places.get(len(expressions))
        if places is None or not all(map(is_, map(values.__getitem__, places), expressions)):
            places = [place for place, value in enumerate(values) if type(value) is ExprTree]
            self._places[len(places)] = places
        return self._layout.names, *places, *map(_TEXT, expressions)


class Folder:
    """Names are in lower case. Those in `always` are likely in any ad."""

    def __init__(self, always: frozenset[str]) -> None:
        self._always = always
        self._likely: frozenset[str] = frozenset()
        self._folds: Memo[_Fold] = Memo()  # By names.

    def unpack(self, data: bytes, likely: frozenset[str]) -> tuple[ClassAd, Hashable]:
        """As `unpack_with_form`. One set of names for many ads costs least."""
        if likely is not self._likely:
            self._likely, self._folds = likely, Memo()
        values, expressions = unpack_noting(data)
        names = values[0] if values and type(values[0]) is str else ""
        if (fold := self._folds.get(names)) is None:
            layout, _ = taken_apart(data)
            fold = self._folds.keep(names, _Fold(layout, likely | self._always))
        if not fold.pays:
            return unpack_with_form(data)
        return fold.ad(values, data), fold.form(values, expressions)


def unfolded(ad: ClassAd) -> ClassAd:
    """An equal ad that inherits nothing, so that any attribute can be deleted from it."""
    return ad if ad._parent is None else assembled(ad._all_values(), ad._all_spellings(), None)

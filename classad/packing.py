"""Ads as msgpack: one string of all the names, then the values. Expressions travel as text.

Ads of one kind have the same names, so the names are decoded once for each such layout.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

import msgpack

from classad.ad import ClassAd, assembled, spelled
from classad.conversion import to_stored
from classad.errors import ClassAdException
from classad.expression import ExprTree, trusted
from classad.layout import Layout
from classad.memo import Memo
from classad.stored import identity_key
from classad.values import ERROR, UNDEFINED, Value

_EXPRESSION, _UNDEFINED, _ERROR = range(3)  # msgpack extension codes
_SURROGATES = "surrogatepass"
STORED_TYPES = frozenset({bool, int, float, str, Value, ExprTree})

_LAYOUTS: Memo[Layout] = Memo(2**22)
_KINDS_PER_LAYOUT = 16
# By their number, the keys that were packed last and their names. Comparing is faster than joining.
_LAST_NAMES: dict[int, tuple[list[str], str]] = {}
_COUNTS_WORTH_KEEPING = range(16, 500)
_EXTENSIONS: Memo[msgpack.ExtType] = Memo()
_MARKERS = {UNDEFINED: msgpack.ExtType(_UNDEFINED, b""), ERROR: msgpack.ExtType(_ERROR, b"")}


def pack(ad: ClassAd, names: Iterable[str] | None = None) -> bytes:
    """The ad with what it inherits; or only those of `names` that it has."""
    if names is None:
        values = ad._all_values()
    else:
        values = {name.lower(): value for name in names if (value := ad.stored(name)) is not None}
    return _packed_ad(values, ad._all_spellings())


def pack_own(ad: ClassAd) -> bytes:
    return _packed_ad(ad._values, ad._spellings)


def unpack(data: bytes, parent: ClassAd | None = None) -> ClassAd:
    layout, values = taken_apart(data)
    return layout.ad(values, parent)


def unpack_with_form(data: bytes) -> tuple[ClassAd, Hashable]:
    """Ads of one form have the same names, and the same expressions under the same names."""
    values = unpack_list(data)
    kinds = tuple(map(type, values))
    layout = _LAYOUTS.get(values[0]) if kinds[:1] == (str,) else None
    if layout and (places := layout.formula_places.get(kinds)) is not None:
        del values[0]  # Such values have passed the checks before.
    else:
        layout = _take_layout(values)
        if len(layout.formula_places) >= _KINDS_PER_LAYOUT:
            layout.formula_places.clear()
        places = [place for place, value in enumerate(values) if type(value) is ExprTree]
        layout.formula_places[kinds] = places
    form = layout.names, *places, *[values[place].text for place in places]
    return layout.ad(values), form


def taken_apart(data: bytes) -> tuple[Layout, list[Any]]:
    values = unpack_list(data)
    return _take_layout(values), values


def _take_layout(values: list[Any]) -> Layout:
    """Checks what was unpacked, and removes the names from its front."""
    if not values or type(values[0]) is not str or not STORED_TYPES.issuperset(map(type, values)):
        raise ClassAdException("these bytes are not a packed ad")
    names = values.pop(0)
    layout = _LAYOUTS.get(names) or _LAYOUTS.keep(names, Layout(names, values))
    if len(layout.keys) != len(values):
        raise ClassAdException(f"a packed ad has {len(layout.keys)} names for {len(values)} values")
    return layout


def pack_rows(rows: Sequence[Sequence[Any]]) -> bytes:
    """Rows of stored values or of results. An ad in a row comes back as an expression."""
    return pack_list([row if type(row) is tuple else list(row) for row in rows])


def unpack_rows(data: bytes) -> list[list[Any]]:
    rows = unpack_list(data, maps=True)
    if not {list}.issuperset(map(type, rows)):
        raise ClassAdException("these bytes are not packed rows")
    return rows


def difference(old: ClassAd, new: ClassAd) -> tuple[ClassAd, list[str]]:
    """The attributes of `new` that are changed or added, and the names that are gone."""
    before, after = old._all_values(), new._all_values()
    changed = {
        key: value
        for key, value in after.items()
        if (was := before.get(key)) is not value and identity_key(was) != identity_key(value)
    }
    spellings = {key: name for key, name in (new._all_spellings() or {}).items() if key in changed}
    gone = [key for key in before if key not in after]
    return assembled(changed, spellings, None), list(spelled(gone, old._all_spellings()))


def _packed_ad(values: dict[str, Any], spellings: dict[str, str] | None) -> bytes:
    if spellings or len(values) not in _COUNTS_WORTH_KEEPING:
        return pack_list(["\0".join(spelled(values, spellings)), *values.values()])
    keys, last = list(values), _LAST_NAMES.get(len(values))
    if last is None or last[0] != keys:
        last = _LAST_NAMES[len(keys)] = keys, "\0".join(spelled(keys, None))
    return pack_list([last[1], *values.values()])


def pack_list(items: list[Any]) -> bytes:
    try:
        # Strict encoding is much the faster, and nearly always enough.
        return msgpack.Packer(default=_extension).pack(items)
    except UnicodeEncodeError:
        return msgpack.Packer(default=_extension, unicode_errors=_SURROGATES).pack(items)


def _extension(value: Any) -> Any:
    if type(value) is ExprTree:
        text = value.text
        return _EXTENSIONS.get(text) or _EXTENSIONS.keep(
            text, msgpack.ExtType(_EXPRESSION, text.encode("utf-8", _SURROGATES))
        )
    if type(value) is Value:
        return _MARKERS[value]
    stored = to_stored(value)
    return _extension(stored) if type(stored) is ExprTree else stored


def _from_extension(code: int, data: bytes) -> Any:
    if code == _EXPRESSION:
        return trusted(data.decode("utf-8", _SURROGATES))
    if code not in (_UNDEFINED, _ERROR):
        raise ValueError(f"unknown extension {code}")
    return UNDEFINED if code == _UNDEFINED else ERROR


def unpack_noting(data: bytes) -> tuple[list[Any], list[ExprTree]]:
    """As `unpack_list`. Also gives the expressions among the items, without a search for them."""
    expressions: list[ExprTree] = []

    def note(code: int, data: bytes) -> Any:
        if code != _EXPRESSION:
            return _from_extension(code, data)
        expressions.append(expression := trusted(data.decode("utf-8", _SURROGATES)))
        return expression

    return unpack_list(data, hook=note), expressions


def unpack_list(
    data: bytes, maps: bool = False, hook: Callable[[int, bytes], Any] = _from_extension
) -> list[Any]:
    try:
        items = msgpack.unpackb(
            data,
            ext_hook=hook,
            unicode_errors=_SURROGATES,
            max_map_len=-1 if maps else 0,
        )
    except (ValueError, TypeError, OverflowError, msgpack.UnpackException) as problem:
        raise ClassAdException(f"packed ClassAd data is damaged: {problem}") from None
    if type(items) is not list:
        raise ClassAdException("these bytes are not packed ClassAd data")
    return items

"""ClassAd: a mapping from names that ignore case to literals and expressions."""

from __future__ import annotations

from collections.abc import Collection, ItemsView, Iterable, Iterator, Mapping, MutableMapping
from typing import Any

from classad.conversion import text_of_value, to_stored
from classad.expression import ExprTree
from classad.names import KEY_OF_USUAL, USUAL_OF_KEY, learn
from classad.values import LARGEST_INTEGER, SMALLEST_INTEGER, UNDEFINED, Value

_STORED_AS_IS = frozenset({str, bool, float, Value})


class ClassAd(MutableMapping[str, Any]):
    """Reading an attribute gives a literal, list or ad as a Python value, and else an ExprTree.

    The underscored members are shared by the modules of this package. No stored value is None.
    """

    __slots__ = ("_parent", "_spellings", "_values")

    def __init__(self, input: str | Mapping[str, Any] | None = None) -> None:
        self._values: dict[str, Any] = {}  # by lower-case name
        self._spellings: dict[str, str] | None = None  # only those that are not the usual one
        self._parent: ClassAd | None = None
        if isinstance(input, str):
            from classad.reading import parse_ad

            input = parse_ad(input)
        if input is not None:
            self.update(input)

    def stored(self, name: str, default: Any = None) -> Any:
        """Like `get`, but a list or a nested ad is left as an expression."""
        value = self._values.get(name.lower())
        if value is not None:
            return value
        return default if self._parent is None else self._parent.stored(name, default)

    def stored_under(self, keys: Collection[str]) -> Iterator[Any]:
        """What `stored` gives for each of these lower-case names, at less cost."""
        return map(self._values_with(keys).get, keys)

    def stored_items(self) -> Iterator[tuple[str, Any]]:
        values = self._all_values()
        return zip(spelled(values, self._all_spellings()), values.values(), strict=True)

    def get(self, name: str, default: Any = None) -> Any:
        value = self._values.get(str.lower(name))
        if value is None and (self._parent is None or (value := self._parent.stored(name)) is None):
            return default
        return _opened(value) if type(value) is ExprTree else value

    def __getitem__(self, name: str) -> Any:
        value = self._values.get(str.lower(name))
        if value is None and (self._parent is None or (value := self._parent.stored(name)) is None):
            raise KeyError(name)
        return _opened(value) if type(value) is ExprTree else value

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and self.stored(name) is not None

    def __setitem__(self, name: str, value: Any) -> None:
        kind = type(value)
        if not (
            kind in _STORED_AS_IS or (kind is int and SMALLEST_INTEGER <= value <= LARGEST_INTEGER)
        ):
            value = to_stored(value)
        self._values[KEY_OF_USUAL.get(name) or self._key_for(name)] = value

    def _key_for(self, name: str) -> str:
        """Note the spelling of a name that is about to be set. The first one stays."""
        key, usual = learn(name)
        if not usual and key not in self._values:
            if self._spellings is None:
                self._spellings = {}
            self._spellings[key] = name
        return key

    def __delitem__(self, name: str) -> None:
        if self._parent is not None and name in self._parent:
            self[name] = UNDEFINED
            return
        key = name.lower()
        if self._values.pop(key, None) is None:
            raise KeyError(name)
        if self._spellings:
            self._spellings.pop(key, None)

    def _all_values(self) -> dict[str, Any]:
        """Own and inherited values. Not always a copy."""
        return self._values if self._parent is None else self._parent._all_values() | self._values

    def _values_with(self, keys: Collection[str]) -> dict[str, Any]:
        """As `_all_values`, but it may lack other keys than these."""
        if self._parent is not None and (inherited := self._parent._values_with(keys)):
            return inherited | self._values
        return self._values

    def _all_spellings(self) -> dict[str, str] | None:
        inherited = None if self._parent is None else self._parent._all_spellings()
        return inherited | (self._spellings or {}) if inherited else self._spellings

    def __iter__(self) -> Iterator[str]:
        return spelled(self._all_values(), self._all_spellings())

    def __len__(self) -> int:
        return len(self._all_values())

    def __bool__(self) -> bool:
        return bool(self._values or self._parent)

    def items(self) -> ItemsView[str, Any]:
        return _Items(self)

    def update(self, other: Any = (), /, **attributes: Any) -> None:
        if isinstance(other, ClassAd):
            values = other._all_values()
            for key, name in (other._all_spellings() or {}).items():
                if key not in self._values:
                    self._key_for(name)
            self._values.update(values)
        else:
            for name, value in other.items() if hasattr(other, "items") else other:
                self[name] = value
        for name, value in attributes.items():
            self[name] = value

    def clear(self) -> None:
        """Leave nothing, not even what was inherited."""
        self._values.clear()
        self._spellings = self._parent = None

    def copy(self) -> ClassAd:
        """An ad that can be changed on its own. A child's copy has the same parent."""
        return assembled(self._values.copy(), self._spellings, self._parent)

    __copy__ = copy

    def __reduce__(self) -> tuple[type[ClassAd], tuple[dict[str, Any]]]:
        return ClassAd, (dict(self.stored_items()),)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, ClassAd):
            return super().__eq__(other)
        mine, theirs = self._all_values(), other._all_values()
        return mine == theirs and all(type(mine[key]) is type(theirs[key]) for key in mine)

    def lookup(self, name: str) -> ExprTree:
        """An attribute as an expression, even if it is a literal."""
        value = self.stored(name)
        if value is None:
            raise KeyError(name)
        return value if isinstance(value, ExprTree) else ExprTree(text_of_value(value))

    def eval(self, name: str) -> Any:
        from classad.evaluation import attribute

        if name not in self:
            raise KeyError(name)
        return attribute(self, name)

    def matches(self, other: ClassAd) -> bool:
        """Whether this ad meets the Requirements of `other`."""
        from classad.evaluation import attribute, is_true

        return is_true(attribute(other, "requirements", self))

    def symmetricMatch(self, other: ClassAd) -> bool:
        return self.matches(other) and other.matches(self)

    def externalRefs(self, expr: ExprTree) -> list[str]:
        """The references, followed through this ad, that it does not define."""
        from classad.externals import external_names

        return external_names(expr, self)

    def internalRefs(self, expr: ExprTree) -> list[str]:
        """The attributes of this ad that the expression reads, directly or not."""
        from classad.references import expression_reads

        own = expression_reads(expr, self).own
        return [name for name in self if name.lower() in own]

    def flatten(self, expr: ExprTree) -> Any:
        """Evaluate what this ad alone decides, and leave the rest as an expression."""
        from classad.partial import flatten

        return flatten(expr, self)

    def printOld(self) -> str:
        from classad.printing import old_text

        return old_text(self)

    def printJson(self) -> str:
        from classad.printing import json_text

        return json_text(self)

    formatOld = printOld
    formatJson = printJson

    def __repr__(self) -> str:
        return text_of_value(self)

    def __str__(self) -> str:
        from classad.printing import new_text

        return new_text(self)


class _Items(ItemsView[str, Any]):
    __slots__ = ()
    _mapping: ClassAd

    def __iter__(self) -> Iterator[tuple[str, Any]]:
        for name, value in self._mapping.stored_items():
            yield name, _opened(value) if type(value) is ExprTree else value


def _opened(expression: ExprTree) -> Any:
    if not expression.text.startswith(("{", "[", "absTime(")):
        return expression
    from classad.containers import opened

    return opened(expression)


def assembled(
    values: dict[str, Any], spellings: dict[str, str] | None, parent: ClassAd | None
) -> ClassAd:
    """An ad that takes over `values`, which are stored values under learnt keys."""
    ad = object.__new__(ClassAd)
    ad._values = values
    ad._spellings = spellings.copy() if spellings else None
    ad._parent = parent
    return ad


def spelled(keys: Iterable[str], spellings: dict[str, str] | None) -> Iterator[str]:
    if spellings:
        return (spellings.get(key) or USUAL_OF_KEY[key] for key in keys)
    return map(USUAL_OF_KEY.__getitem__, keys)

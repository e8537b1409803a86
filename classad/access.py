"""Closures that read attributes."""

from collections.abc import Callable
from typing import Any, TypeAlias

from classad import tree
from classad.ad import ClassAd
from classad.expression import ExprTree
from classad.scopes import (
    CHARACTERS_PER_WORK,
    CLOCK_NAME,
    NOBODY,
    SCOPE_NAMES,
    Code,
    Found,
    Nested,
    Run,
    find,
    find_within,
    follow,
    outermost,
    value_of,
)
from classad.values import UNDEFINED

Finder: TypeAlias = Callable[[ClassAd, ClassAd], Found | None]


def finder(node: tree.Node) -> Finder | None:
    """For `x`, `.x`, `MY.x` or `TARGET.x`, a function that finds the attribute unevaluated."""
    if isinstance(node, tree.Reference) and node.absolute:
        name = node.name.lower()
        return lambda my, target: find_within(name, outermost(my), target)
    reference = tree.scoped_name(node)
    if reference is None:
        return None
    scope, key = reference
    if scope == "target":
        return lambda my, target: (
            None if target is NOBODY else find_within(key, target, outermost(my))
        )
    search = find if scope is None else find_within
    return lambda my, target: search(key, my, target)


def reader(node: tree.Node) -> Code | None:
    """The closure for a node that `finder` knows."""
    locate = finder(node)
    if locate is None:
        return None
    reference = tree.scoped_name(node)
    if reference is None or reference[1] in SCOPE_NAMES or reference[1] == CLOCK_NAME:
        return lambda my, target, run: value_of(locate(my, target), run)
    scope, key = reference
    return _target_reader(key) if scope == "target" else _own_reader(key, locate, scope is None)


# The two closures below are `finder` and `value_of` unrolled: most of matchmaking is spent here.


def _own_reader(key: str, locate: Finder, falls_back: bool) -> Code:
    def read_own(my: ClassAd, target: ClassAd, run: Run) -> Any:
        value = my._values.get(key)
        if value is None:
            if my._parent is not None:
                value = my._parent.stored(key)
            if value is None:
                if type(my) is Nested:
                    return value_of(locate(my, target), run)
                if not falls_back or target is NOBODY:
                    return UNDEFINED
                value = target.stored(key, UNDEFINED)
                my, target = target, my
        kind = type(value)
        if kind is str and len(value) > CHARACTERS_PER_WORK:
            run.charge(len(value) // CHARACTERS_PER_WORK)
        return follow(value, my, target, run) if kind is ExprTree else value

    return read_own


def _target_reader(key: str) -> Code:
    def read_target(my: ClassAd, target: ClassAd, run: Run) -> Any:
        value = target._values.get(key)
        if value is None:
            if target._parent is None:
                return UNDEFINED
            value = target._parent.stored(key, UNDEFINED)
        kind = type(value)
        if kind is str and len(value) > CHARACTERS_PER_WORK:
            run.charge(len(value) // CHARACTERS_PER_WORK)
        return follow(value, target, outermost(my), run) if kind is ExprTree else value

    return read_target

"""Evaluates an expression for a whole page of ads, an operator at a time.

It knows literals, attributes that hold literals, and operators on them. For anything else it
answers None, and the caller evaluates ad by ad.
"""

from collections.abc import Callable
from itertools import compress, repeat
from typing import Any, NamedTuple

from classad import tree
from classad.clauses import conjuncts
from classad.evaluation import evaluate, is_true
from classad.expression import ExprTree
from classad.operators import BINARY, ORDERINGS, UNARY, truth
from classad.pages import Page
from classad.references import expression_reads
from classad.scopes import CLOCK_NAME, NOBODY, SCOPE_NAMES, Run, TooMuchWork
from classad.values import SCALARS, UNDEFINED

# Within these, a page takes some milliseconds and no evaluation nears its limit of work.
_LONGEST_EXPRESSION = 400
_LONGEST_STRING = 2000
_MOST_SHARED_WORK = 2000


class _Same(NamedTuple):
    """The value for every ad of the page."""

    value: Any


_Values = list[Any] | _Same


def values_of(stored: Any, page: Page) -> list[Any] | None:
    """What `evaluate` gives for each ad."""
    values = _evaluated(stored, page)
    return [values.value] * len(page) if isinstance(values, _Same) else values


def attribute_of(key: str, page: Page) -> list[Any] | None:
    """What `attribute` gives for each ad."""
    if page.shared is not None and key not in page.varying:
        same = _shared(page.shared.stored(key, UNDEFINED), page, key)
        return None if same is None else [same.value] * len(page)
    values = page.stored(key)
    return None if ExprTree in set(map(type, values)) else values


class Sieve:
    """A constraint, as clauses that each thin out a page."""

    def __init__(self, constraint: Any) -> None:
        is_long = type(constraint) is ExprTree and len(constraint.text) > _LONGEST_EXPRESSION
        self._clauses = [constraint] if is_long else conjuncts(constraint)

    def rows(self, page: Page) -> tuple[list[int], bool]:
        """The positions of the ads that may meet it, and whether all of those do."""
        rows, is_decided = list(range(len(page))), True
        for clause in self._clauses:
            values = _evaluated(clause, page)
            if values is None:
                is_decided = False
            elif isinstance(values, _Same):
                if not is_true(values.value):
                    return [], True
            else:
                if set(map(type, values)) != {bool}:
                    values = list(map(is_true, values))
                if not (rows := list(compress(rows, values))):
                    return [], True
                page = page.part(list(compress(range(len(page)), values)))
        return rows, is_decided


def _evaluated(stored: Any, page: Page) -> _Values | None:
    if type(stored) is not ExprTree:
        return _Same(evaluate(stored, None))
    if len(stored.text) > _LONGEST_EXPRESSION:
        return None
    values = _node(stored.node, page)
    return _shared(stored, page) if values is None else values


def _shared(stored: Any, page: Page, key: str = "") -> _Same | None:
    """Once for all, if it is cheap and reads nothing that varies. `key` is its attribute."""
    if type(stored) is not ExprTree:
        return _Same(stored)
    if page.shared is None or len(stored.text) > _MOST_SHARED_WORK:
        return None
    found = expression_reads(stored, page.shared)
    if found.volatile or found.opaque or key in found.own or found.own & page.varying:
        return None
    run = Run()
    try:
        value = stored.compiled()(page.shared, NOBODY, run)
    except (RecursionError, TooMuchWork):
        return None
    return _Same(value) if run.work < _MOST_SHARED_WORK and type(value) in SCALARS else None


def _node(node: tree.Node, page: Page) -> _Values | None:
    node = tree.ungrouped(node)
    if reference := tree.scoped_name(node):
        scope, key = reference
        is_plain = scope != "target" and key not in SCOPE_NAMES and key != CLOCK_NAME
        return _operand(key, page) if is_plain else None
    match node:
        case tree.Literal(value) if type(value) in SCALARS:
            return _Same(value)
        case tree.Unary(symbol, operand):
            values, apply = _node(operand, page), UNARY[symbol]
            if isinstance(values, _Same):
                return _Same(apply(values.value))
            return None if values is None else list(map(apply, values))
        case tree.Chain(operands, symbols):
            left = _node(operands[0], page)
            for symbol, operand in zip(symbols, operands[1:], strict=True):
                if left is None or (right := _node(operand, page)) is None:
                    return None
                left = _combined(symbol, left, right)
            return left
    return None


def _operand(key: str, page: Page) -> _Values | None:
    if page.shared is not None and key not in page.varying:
        same = _shared(page.shared.stored(key, UNDEFINED), page, key)
        return same if same and _are_short([same.value]) else None
    values = page.stored(key)
    kinds = set(map(type, values))
    return values if ExprTree not in kinds and (str not in kinds or _are_short(values)) else None


def _are_short(values: list[Any]) -> bool:
    return not [value for value in values if type(value) is str and len(value) > _LONGEST_STRING]


def _combined(symbol: str, left: _Values, right: _Values) -> _Values:
    apply = _OPERATORS[symbol]
    if not isinstance(right, _Same):
        return list(map(apply, repeat(left.value) if isinstance(left, _Same) else left, right))
    if isinstance(left, _Same):
        return _Same(apply(left.value, right.value))
    value, kind = right.value, type(right.value)
    if kind in (int, str) and set(map(type, left)) == {kind}:
        if kind is int and symbol in ORDERINGS:
            apply = ORDERINGS[symbol]
        elif kind is int and symbol == "%" and value > 0 and min(left) >= 0:
            return [each % value for each in left]
        elif kind is str and symbol in ORDERINGS and value.isascii() and "".join(left).isascii():
            return list(map(ORDERINGS[symbol], map(str.lower, left), repeat(value.lower())))
    return list(map(apply, left, repeat(value)))


def _logical(decisive: bool) -> Callable[[Any, Any], Any]:
    neutral = not decisive

    def decide(left: Any, right: Any) -> Any:
        left = truth(left)
        if left is not neutral and left is not UNDEFINED:
            return left
        right = truth(right)
        return left if right is neutral else right

    return decide


_OPERATORS = BINARY | {
    "&&": _logical(False),
    "||": _logical(True),
    "?:": lambda left, right: right if left is UNDEFINED else left,
}

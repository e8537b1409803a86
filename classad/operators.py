"""What the operators make of values."""

import math
import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from classad.ad import ClassAd
from classad.values import (
    ERROR,
    LARGEST_INTEGER,
    SCALARS,
    SMALLEST_INTEGER,
    UNDEFINED,
    AbsTime,
    RelTime,
    folded,
    wrapped,
)

Binary: TypeAlias = Callable[[Any, Any], Any]

NUMBERS = frozenset({int, float, bool})
_INTEGERS = frozenset({int, bool})
_TIMES = frozenset({AbsTime, RelTime})

ORDERINGS: dict[str, Binary] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def truth(value: Any) -> Any:
    """A value as a condition: True, False, undefined or error."""
    if type(value) in NUMBERS:
        return value != 0
    return UNDEFINED if value is UNDEFINED else ERROR


def _mismatch(left: Any, right: Any) -> Any:
    """The result for operands that an operator is not defined on."""
    if left is ERROR or right is ERROR:
        return ERROR
    return UNDEFINED if left is UNDEFINED or right is UNDEFINED else ERROR


def _comparison(holds: Binary) -> Binary:
    def compare(left: Any, right: Any) -> Any:
        kind, other = type(left), type(right)
        if kind is other:
            if kind in NUMBERS:
                return holds(left, right)
            if kind is str:
                return holds(folded(left), folded(right))
            if kind in _TIMES:
                return holds(left.seconds, right.seconds)
        elif kind in NUMBERS and other in NUMBERS:
            return holds(float(left), float(right))
        return _mismatch(left, right)

    return compare


def identical(left: Any, right: Any) -> Any:
    kind = type(left)
    if kind in SCALARS:
        return kind is type(right) and left == right
    for compound in (list, ClassAd):
        if isinstance(left, compound):
            return ERROR if isinstance(right, compound) else False
    if kind is not type(right):
        return False
    if kind is AbsTime and left.offset_seconds != right.offset_seconds:
        return False
    return left.seconds == right.seconds


def _not_identical(left: Any, right: Any) -> Any:
    same = identical(left, right)
    return same if same is ERROR else not same


def _arithmetic(symbol: str, on_integers: Binary, on_reals: Binary) -> Binary:
    def calculate(left: Any, right: Any) -> Any:
        kind, other = type(left), type(right)
        if kind in _INTEGERS and other in _INTEGERS:
            result = on_integers(left, right)
            if result is ERROR or SMALLEST_INTEGER <= result <= LARGEST_INTEGER:
                return result
            return wrapped(result)
        if kind in NUMBERS and other in NUMBERS:
            result = on_reals(left, right)
            return ERROR if result == math.inf else result
        if kind in _TIMES or other in _TIMES:
            return _time_arithmetic(symbol, left, right)
        return _mismatch(left, right)

    return calculate


def _integer_quotient(left: int, right: int) -> Any:
    if not right:
        return ERROR
    quotient = abs(left) // abs(right)
    return min(quotient, LARGEST_INTEGER) if (left < 0) == (right < 0) else -quotient


def _integer_remainder(left: int, right: int) -> Any:
    if not right:
        return ERROR
    remainder = abs(left) % abs(right)
    return -remainder if left < 0 else remainder


def _real_quotient(left: float, right: float) -> float:
    return left / right if right else left * math.copysign(math.inf, right)


def _time_arithmetic(symbol: str, left: Any, right: Any) -> Any:
    match left, symbol, right:
        case AbsTime(), "-", AbsTime():
            return RelTime(float(left.seconds - right.seconds))
        case AbsTime(), "+" | "-", RelTime() if math.isfinite(right.seconds):
            step = int(right.seconds) if symbol == "+" else -int(right.seconds)
            return AbsTime(wrapped(left.seconds + step), left.offset_seconds)
        case (RelTime(), "+", AbsTime()) | (int() | float(), "*", RelTime()):
            return _time_arithmetic(symbol, right, left)
        case RelTime(), "+", RelTime():
            return RelTime(left.seconds + right.seconds)
        case RelTime(), "-", RelTime():
            return RelTime(left.seconds - right.seconds)
        case RelTime(), "*", int() | float():
            return RelTime(left.seconds * right)
        case RelTime(), "/", int() | float():
            return RelTime(_real_quotient(left.seconds, right))
    return _mismatch(left, right)


def _bitwise(calculate: Binary) -> Binary:
    def on_bits(left: Any, right: Any) -> Any:
        if type(left) is int and type(right) is int:
            return wrapped(calculate(left, right))
        return _mismatch(left, right)

    return on_bits


BINARY: dict[str, Binary] = {
    **{symbol: _comparison(holds) for symbol, holds in ORDERINGS.items()},
    "is": identical,
    "isnt": _not_identical,
    "+": _arithmetic("+", operator.add, operator.add),
    "-": _arithmetic("-", operator.sub, operator.sub),
    "*": _arithmetic("*", operator.mul, operator.mul),
    "/": _arithmetic("/", _integer_quotient, _real_quotient),
    "%": _arithmetic("%", _integer_remainder, lambda left, right: ERROR),
    "&": _bitwise(operator.and_),
    "|": _bitwise(operator.or_),
    "^": _bitwise(operator.xor),
    "<<": _bitwise(lambda bits, count: bits << count % 64),
    ">>": _bitwise(lambda bits, count: bits >> count % 64),
    ">>>": _bitwise(lambda bits, count: bits % 2**64 >> count % 64),
}


def _negative(value: Any) -> Any:
    kind = type(value)
    if kind is int:
        return wrapped(-value)
    if kind is RelTime:
        return RelTime(-value.seconds)
    return -value if kind is float else _mismatch(value, value)


def _positive(value: Any) -> Any:
    return value if type(value) in (int, float, RelTime) else _mismatch(value, value)


def _not(value: Any) -> Any:
    return value == 0 if type(value) in NUMBERS else _mismatch(value, value)


def _complement(value: Any) -> Any:
    return ~value if type(value) is int else _mismatch(value, value)


UNARY: dict[str, Callable[[Any], Any]] = {
    "-": _negative,
    "+": _positive,
    "!": _not,
    "~": _complement,
}

"""An attribute's value, or the default if it has another type.

As in the language's arithmetic, a boolean counts as a number, and a number as a condition.
"""

from classad.ad import ClassAd
from classad.evaluation import attribute
from classad.expression import ExprTree
from classad.values import LARGEST_INTEGER, SMALLEST_INTEGER

_INFINITY = float("inf")


def integer(ad: ClassAd, name: str, default: int = 0, target: ClassAd | None = None) -> int:
    """A real is truncated, and kept within what an ad can hold."""
    value = ad.stored(name)
    if type(value) is int:
        return value
    if value is None:
        return default
    value = attribute(ad, name, target)
    if isinstance(value, int | float) and abs(value) < _INFINITY:
        return max(SMALLEST_INTEGER, min(int(value), LARGEST_INTEGER))
    return default


def number(ad: ClassAd, name: str, default: float = 0.0, target: ClassAd | None = None) -> float:
    value = ad.stored(name)
    if type(value) is ExprTree:
        value = attribute(ad, name, target)
    return float(value) if isinstance(value, (int, float)) and value == value else default


def text(ad: ClassAd, name: str, default: str = "", target: ClassAd | None = None) -> str:
    value = ad.stored(name)
    if type(value) is not str and value is not None:
        value = attribute(ad, name, target)
    return value if type(value) is str else default


def flag(ad: ClassAd, name: str, default: bool = False, target: ClassAd | None = None) -> bool:
    value = ad.stored(name)
    if type(value) is ExprTree:
        value = attribute(ad, name, target)
    return value != 0 if isinstance(value, (int, float)) else default


def texts(ad: ClassAd, keys: tuple[str, ...]) -> list[str]:
    """`text` for each of these lower-case names."""
    return [
        value if type(value) is str else "" if value is None else text(ad, key)
        for key, value in zip(keys, ad.stored_under(keys))  # noqa: B905
    ]

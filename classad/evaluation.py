"""Evaluation. It never raises: a result is a Python value, Value.Undefined or Value.Error."""

from typing import Any

from classad.ad import ClassAd
from classad.expression import ExprTree
from classad.scopes import NOBODY, Run, TooMuchWork, enter, follow
from classad.values import ERROR, SCALARS, UNDEFINED, AbsTime, RelTime


def evaluate(stored: Any, my: ClassAd | None, target: ClassAd | None = None) -> Any:
    if type(stored) is not ExprTree:
        return UNDEFINED if stored is None else stored
    run = Run()
    try:
        value = enter(
            stored, NOBODY if my is None else my, NOBODY if target is None else target, run
        )
        return value if type(value) in SCALARS else _exported(value, run)
    except (RecursionError, TooMuchWork):
        return ERROR


def attribute(ad: ClassAd, name: str, target: ClassAd | None = None) -> Any:
    """The value of one of `ad`'s attributes. It is undefined if `ad` lacks it."""
    stored = ad.stored(name, UNDEFINED)
    if type(stored) is not ExprTree:
        return stored
    run = Run()
    try:
        value = follow(stored, ad, NOBODY if target is None else target, run)
        return value if type(value) in SCALARS else _exported(value, run)
    except (RecursionError, TooMuchWork):
        return ERROR


def plain_attribute(ad: ClassAd, expression: ExprTree) -> Any:
    """A value that can stand in for this expression of `ad`'s, or None.

    That of `attribute` can't: it gives a duration as a number.
    """
    try:
        value = follow(expression, ad, NOBODY, Run())
    except (RecursionError, TooMuchWork):
        return ERROR
    return value if type(value) in SCALARS else None


def is_true(value: Any) -> bool:
    """True, or a number that is not zero."""
    return value is True or ((type(value) is int or type(value) is float) and value != 0)


def _exported(value: Any, run: Run) -> Any:
    """A value that the caller may keep and change."""
    if isinstance(value, list):
        run.charge(len(value))
        return [member if type(member) in SCALARS else _exported(member, run) for member in value]
    if isinstance(value, ClassAd):
        run.charge(len(value._values))
        return value.copy()
    if isinstance(value, RelTime):
        return value.seconds
    return _as_datetime(value)


def _as_datetime(moment: AbsTime) -> Any:
    from datetime import datetime, timedelta, timezone

    try:
        zone = timezone(timedelta(seconds=moment.offset_seconds))
        return datetime.fromtimestamp(moment.seconds, zone)
    except (OverflowError, OSError, ValueError):
        return ERROR

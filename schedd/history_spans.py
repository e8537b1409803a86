"""The span of time in which a constraint wants jobs to have ended, and when a page's jobs did."""

import re
from collections.abc import Iterable, Iterator
from math import inf
from typing import NamedTuple

from classad import ExprTree, Value
from classad.clauses import conjuncts
from classad.pages import Page
from daemoncore.answers import meeting, parse_expression
from daemoncore.wire.jobs import ENDED_AT, ended_within

_BOUND = re.compile(rf"{re.escape(ENDED_AT)} (>=|<) ([0-9]{{1,18}})")


class Span(NamedTuple):
    since: float = -inf
    until: float = inf  # The first moment after it.

    def common(self, other: "Span") -> "Span":
        return Span(max(self.since, other.since), min(self.until, other.until))

    def joined(self, other: "Span") -> "Span":
        return Span(min(self.since, other.since), max(self.until, other.until))

    def meets(self, other: "Span") -> bool:
        since, until = self.common(other)
        return since < until


ALL_TIME, NO_TIME = Span(), Span(inf, -inf)


def split_span(constraints: Iterable[str]) -> tuple[Span, list[str]]:
    """The span that they imply, and those of them that say more than that."""
    span, others = ALL_TIME, []
    for text in filter(str.strip, constraints):
        is_timed = ENDED_AT in text
        clauses = conjuncts(parse_expression(text, "the constraint")) if is_timed else [None]
        bounds = [type(each) is ExprTree and _BOUND.fullmatch(each.text) for each in clauses]
        for operator, moment in (found.groups() for found in bounds if found):
            span = span.common(Span(until=int(moment)) if operator == "<" else Span(int(moment)))
        if not all(bounds):
            others.append(text)
    return span, others


def span_of(page: Page) -> Span:
    """All its jobs ended in it."""
    if (ends := _ends(page)) is None:
        return ALL_TIME
    return Span(min(ends), max(ends) + 1) if ends else NO_TIME


def within(span: Span, page: Page) -> Iterator[Page]:
    since, until = span
    if span == ALL_TIME:
        yield page
    elif (ends := _ends(page)) is None:
        moments = (None if abs(moment) == inf else int(moment) for moment in span)
        yield from meeting(ended_within(*moments), [page])
    else:
        yield page.part([row for row, end in enumerate(ends) if since <= end < until])


def _ends(page: Page) -> list[int] | None:
    """ENDED_AT of each job. None if one has anything but whole numbers there."""
    completed, changed = page.stored("completiondate"), page.stored("enteredcurrentstatus")
    undefined = Value.Undefined
    completed = [0 if moment is undefined else moment for moment in completed]
    if not {int}.issuperset(map(type, completed + changed)):
        return None
    return [one if one > 0 else other for one, other in zip(completed, changed, strict=True)]

"""Filters and projects ads for a query, in slices, so that the daemon goes on working."""

import asyncio
import sys
import time
from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeVar

from classad import ClassAd, ClassAdException, Value
from classad.columnwise import Sieve, attribute_of, values_of
from classad.evaluation import attribute, evaluate, is_true
from classad.packing import pack, pack_rows
from classad.pages import Page
from classad.stored import parse_value
from daemoncore.errors import RequestError
from daemoncore.rest import rest
from daemoncore.wire.common_pb2 import Answer, Column, Query

_Page = TypeVar("_Page", bound=Page)

SLICE_SECONDS = 0.01
_PAGE_SECONDS = 0.05  # For all its columns, of which a query may ask for any number.
_ANSWER_BYTES = 2**20
_ANSWER_ROWS = 2500  # The command prints these while the next are found.
_KEYWORDS = frozenset({"true", "false", "undefined", "error", "my", "target", "currenttime"})


def parse_expression(text: str, what: str) -> Any:
    try:
        return parse_value(text, old=True)
    except ClassAdException as error:
        raise RequestError(f"{what} is not a valid expression: {error}") from None


def predicate(constraint: str) -> Callable[[ClassAd], bool]:
    if not constraint.strip():
        return lambda _ad: True
    expression = parse_expression(constraint, "the constraint")
    return lambda ad: is_true(evaluate(expression, ad))


def meeting(constraint: str, pages: Iterable[_Page]) -> Iterator[_Page]:
    """The parts that meet it. Each step takes a slice of time at most, so some are empty."""
    if not constraint.strip():
        return iter(pages)
    sift = _sifter(constraint)
    return (part for page in pages for part in sift(page))


def _sifter(constraint: str) -> Callable[[_Page], Iterator[_Page]]:
    expression = parse_expression(constraint, "the constraint")
    sieve = Sieve(expression)

    def sift(page: _Page) -> Iterator[_Page]:
        rows, is_decided = sieve.rows(page)
        page = page.part(rows)
        if is_decided:
            yield page
            return
        rows, pause_at = [], time.monotonic() + SLICE_SECONDS
        for row, ad in enumerate(page.ads()):
            if is_true(evaluate(expression, ad)):
                rows.append(row)
            if time.monotonic() > pause_at:
                yield page.part(rows)
                rows, pause_at = [], time.monotonic() + SLICE_SECONDS
        yield page.part(rows)

    return sift


async def answer(query: Query, ads: Iterable[ClassAd | Page | None]) -> AsyncIterator[Answer]:
    """`ads` must bear changes between slices. It may give None for an ad that it passed over."""
    reply, pause_at = _Reply(query), time.monotonic() + SLICE_SECONDS
    for _ in reply.fill(_wanted(query.constraint, ads)):
        if reply.is_large or time.monotonic() > pause_at:
            if reply.rows or reply.packed:
                yield reply.take()
                await asyncio.sleep(0)
            else:
                await rest()
            pause_at = time.monotonic() + SLICE_SECONDS
    if reply.rows or reply.packed:
        yield reply.take()


def _wanted(
    constraint: str, items: Iterable[ClassAd | Page | None]
) -> Iterator[ClassAd | Page | None]:
    if not constraint.strip():
        yield from items
        return
    wanted = predicate(constraint)
    sift: Callable[[Page], Iterator[Page]] = _sifter(constraint)
    for item in items:
        if isinstance(item, Page):
            yield from sift(item)
        else:
            yield item if item is not None and wanted(item) else None


class _Reader(NamedTuple):
    of_ad: Callable[[ClassAd], Any]
    of_page: Callable[[Page], list[Any] | None]


class _Reply:
    """What has been found and not yet sent."""

    def __init__(self, query: Query) -> None:
        self._readers = [_reader(column) for column in query.columns]
        self._names = list(query.attributes) or None
        self._room = query.limit if query.limit > 0 else sys.maxsize
        self._size = 0
        self.rows: list[Sequence[Any]] = []
        self.packed: list[bytes] = []

    @property
    def is_large(self) -> bool:
        return self._size > _ANSWER_BYTES or len(self.rows) >= _ANSWER_ROWS

    def take(self) -> Answer:
        reply = Answer(ads=self.packed, rows=pack_rows(self.rows) if self.rows else b"")
        self.rows, self.packed, self._size = [], [], 0
        return reply

    def fill(self, items: Iterable[ClassAd | Page | None]) -> Iterator[None]:
        """Yields wherever there may be a pause."""
        for item in items:
            if isinstance(item, Page):
                page = item.part(range(self._room)) if len(item) > self._room else item
                for ad in () if not page or self._add_columns(page) else page.ads():
                    self._add(ad)
                    yield
            elif item is not None:
                self._add(item)
            if not self._room:
                return
            yield

    def _add(self, ad: ClassAd) -> None:
        if self._readers:
            self.rows.append([reader.of_ad(ad) for reader in self._readers])
        else:
            self.packed.append(pack(ad, self._names))
            self._size += len(self.packed[-1])
        self._room -= 1

    def _add_columns(self, page: Page) -> bool:
        """False if the page has to be read ad by ad."""
        columns, size, give_up_at = [], 0, time.monotonic() + _PAGE_SECONDS
        for reader in self._readers:
            values = reader.of_page(page)
            if values is None or time.monotonic() > give_up_at:
                return False
            columns.append(values)
            size += len(page) * len(str(values[0]))  # A page's ads are much alike.
        if not columns or size > _ANSWER_BYTES:
            return False
        self.rows.extend(zip(*columns, strict=True))
        self._size += size
        self._room -= len(page)
        return True


def _reader(column: Column) -> _Reader:
    text = column.expression.strip()
    if text.isascii() and text.isidentifier() and (key := text.lower()) not in _KEYWORDS:
        if column.unevaluated:
            return _Reader(lambda ad: ad.stored(key, Value.Undefined), lambda p: p.stored(key))
        return _Reader(lambda ad: attribute(ad, key), partial(attribute_of, key))
    expression = parse_expression(text, f"'{text}'")
    if column.unevaluated:
        return _Reader(lambda _ad: expression, lambda page: [expression] * len(page))
    return _Reader(partial(evaluate, expression), partial(values_of, expression))

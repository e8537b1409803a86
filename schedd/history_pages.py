"""Jobs of the history as queries see them: a page at a time, mostly without making their ads."""

import time
from collections.abc import Iterable, Iterator, Sequence
from operator import itemgetter
from typing import Any, Self

from classad import ClassAd, ExprTree, Value
from classad.evaluation import plain_attribute
from classad.layout import Layout
from classad.pages import AdPage, Page
from daemoncore.answers import SLICE_SECONDS
from daemoncore.wire.common_pb2 import Query
from schedd.url_secrets import MARK, concealed

PastJob = tuple[Layout, list[Any], ClassAd]  # Its own names and values, and its cluster's ad.


class PastPage(Page):
    def __init__(self, jobs: list[PastJob]) -> None:
        self._jobs, self._values = jobs, list(map(itemgetter(1), jobs))
        self._layouts = set(map(itemgetter(0), jobs))
        self._cluster_ids = list(map(id, clusters := list(map(itemgetter(2), jobs))))
        self._clusters = dict(zip(self._cluster_ids, clusters, strict=True))
        self._columns: dict[str, list[Any]] = {}

    def __len__(self) -> int:
        return len(self._jobs)

    def stored(self, key: str) -> list[Any]:
        if key not in self._columns:
            self._columns[key] = self._column(key)
        return self._columns[key]

    def ads(self) -> Iterator[ClassAd]:
        return (layout.ad(values, cluster) for layout, values, cluster in self._jobs)

    def part(self, rows: Sequence[int]) -> Self:
        return self if len(rows) == len(self) else type(self)([self._jobs[row] for row in rows])

    def settle(self, key: str) -> Iterator[None]:
        """Puts its values in place of a column's expressions. Yields wherever there may be a pause.

        One such column, as RequestMemory is by default, would have all others read ad by ad.
        """
        if ExprTree not in set(map(type, column := self.stored(key))):
            return
        values, pause_at = column.copy(), time.monotonic() + SLICE_SECONDS
        for row, (layout, own, cluster) in enumerate(self._jobs):
            if type(values[row]) is ExprTree:
                values[row] = plain_attribute(layout.ad(own, cluster), values[row])
                if values[row] is None:
                    return
                if time.monotonic() > pause_at:
                    yield
                    pause_at = time.monotonic() + SLICE_SECONDS
        self._columns[key] = values

    def _column(self, key: str) -> list[Any]:
        places = {each: each.keys.index(key) for each in self._layouts if key in each.blank}
        if len(places) == len(self._layouts) and len(everywhere := set(places.values())) == 1:
            return list(map(itemgetter(*everywhere), self._values))
        shared = {each: ad.stored(key, Value.Undefined) for each, ad in self._clusters.items()}
        if not places:
            return list(map(shared.__getitem__, self._cluster_ids))
        return [
            own[places[layout]] if layout in places else shared[id(cluster)]
            for layout, own, cluster in self._jobs
        ]


def in_pages(jobs: Iterable[PastJob]) -> Iterator[Page]:
    """Usually one. Jobs with large ads, or with a cluster each, take more than a slice to read."""
    some, pause_at = list[PastJob](), time.monotonic() + SLICE_SECONDS
    for job in jobs:
        some.append(job)
        if time.monotonic() > pause_at:
            yield PastPage(some)
            some, pause_at = [], time.monotonic() + SLICE_SECONDS
    yield PastPage(some)


def without_secrets(page: Page) -> Page:
    if True not in page.stored(MARK.lower()):
        return page
    return AdPage(list(map(concealed, page.ads())))


def settled(query: Query, pages: Iterable[Page]) -> Iterator[Page | None]:
    """Ready for the query's columns. None is a chance to pause."""
    names = [(column.expression.strip().lower(), column.unevaluated) for column in query.columns]
    keys = {name for name, _ in names} - {name for name, unevaluated in names if unevaluated}
    for page in pages:
        if isinstance(page, PastPage) and page:
            for key in keys:
                yield from page.settle(key)
                yield None
        yield page

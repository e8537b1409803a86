"""A collector's ads, in its own order or in that of `-sort`."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from classad import ClassAd, Value
from daemoncore.clients.collector import CollectorClient
from daemoncore.wire.collector_pb2 import AdKind
from daemoncore.wire.common_pb2 import Column, Query
from kuntur.cli.tables import Row, value_text


class PoolSource(NamedTuple):
    collector: CollectorClient
    kind: AdKind
    constraint: str
    limit: int | None
    sort_by: Sequence[str]

    def rows(self, query: Query) -> Iterable[Row]:
        if not self.sort_by:
            return self.collector.rows(self.kind, self._narrowed(query, self.limit))
        return self._sorted_rows(list(query.columns))[: self.limit]

    def ads(self, query: Query) -> Iterable[ClassAd]:
        if not self.sort_by:
            return self.collector.ads(self.kind, self._narrowed(query, self.limit))
        # Only the collector evaluates, so the order comes from a query of its own.
        identity = _identifying_names()
        order = self._sorted_rows([Column(expression=name) for name in identity])
        places = {tuple(map(value_text, row)): place for place, row in enumerate(order)}
        asked = {name.lower() for name in query.attributes}
        extra = [name for name in identity if asked and name.lower() not in asked]
        fuller = Query(attributes=[*query.attributes, *extra])
        ads = list(self.collector.ads(self.kind, self._narrowed(fuller, None)))
        ads.sort(key=lambda ad: places.get(_texts(ad, identity), len(places)))
        for ad in ads:
            for name in extra:
                ad.pop(name, None)
        return ads[: self.limit]

    def _sorted_rows(self, columns: list[Column]) -> list[Row]:
        query = Query(columns=[*columns, *(Column(expression=key) for key in self.sort_by)])
        rows = list(self.collector.rows(self.kind, self._narrowed(query, None)))
        rows.sort(key=lambda row: [sort_key(value) for value in row[len(columns) :]])
        return [row[: len(columns)] for row in rows]

    def _narrowed(self, query: Query, limit: int | None) -> Query:
        narrowed = Query(constraint=self.constraint, limit=limit)
        narrowed.MergeFrom(query)
        return narrowed


def sort_key(value: Any) -> tuple[int, Any]:
    """Numbers, then text with slot2 before slot10, then what has no value."""
    if isinstance(value, int | float):
        return 0, value
    if type(value) is Value:
        return 2, 0
    pieces = re.split("([0-9]{1,18})", value_text(value).lower())
    return 1, [int(piece) if place % 2 else piece for place, piece in enumerate(pieces)]


def _identifying_names() -> list[str]:
    from daemoncore import requests  # It loads the evaluator.

    return ["MyType", "Name", "ScheddName", requests.FIRST_CLUSTER, requests.FIRST_PROC]


def _texts(ad: ClassAd, names: list[str]) -> tuple[str, ...]:
    return tuple(value_text(ad.get(name, Value.Undefined)) for name in names)

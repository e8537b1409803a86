"""Answers a query on the history: job by job if it may end soon, and otherwise by pages."""

from collections.abc import AsyncIterator, Iterator
from itertools import takewhile

from classad import ClassAd
from classad.pages import PAGE_ROWS, Page
from daemoncore.answers import answer, meeting, predicate
from daemoncore.wire.common_pb2 import Answer, Query
from daemoncore.wire.queue_pb2 import JobQuery
from schedd.history_pages import settled, without_secrets
from schedd.history_spans import ALL_TIME, split_span
from schedd.selection import Choice
from schedd.store import Store
from schedd.url_secrets import concealed


def answer_from_history(store: Store, request: JobQuery) -> AsyncIterator[Answer]:
    constraints = [request.selection.constraint, request.query.constraint]
    span, others = split_span(constraints)
    if request.since or (0 < request.query.limit < PAGE_ROWS and span == ALL_TIME):
        return answer(request.query, _one_by_one(store, request))
    choice = Choice(request.selection, *constraints)
    stored = store.history_pages(choice, span, oldest_first=request.oldest_first)
    pages: Iterator[Page] = map(without_secrets, stored)
    for constraint in others:
        pages = meeting(constraint, pages)
    query = Query()
    query.CopyFrom(request.query)
    query.constraint = ""
    return answer(query, settled(query, pages))


def _one_by_one(store: Store, request: JobQuery) -> Iterator[ClassAd | None]:
    selection = request.selection
    # `since` has to see the jobs that the constraints leave out.
    constraints = [] if request.since else [selection.constraint, request.query.constraint]
    choice = Choice(selection, *constraints)
    stored = store.search_history(choice, oldest_first=request.oldest_first)
    ads: Iterator[ClassAd | None] = (ad and concealed(ad) for ad in stored)
    if request.since:
        reached = predicate(request.since)
        ads = takewhile(lambda ad: ad is None or not reached(ad), ads)
    wanted = predicate(selection.constraint)
    return (ad if ad is not None and wanted(ad) else None for ad in ads)

"""Answers a query from as few ads as it can concern, and from as little of each."""

from collections.abc import AsyncIterator, Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

from classad import ClassAd, ClassAdException, ExprTree, tree
from classad.clauses import conjuncts
from classad.pages import PAGE_ROWS, AdPage
from classad.references import expression_reads
from classad.scopes import SCOPE_NAMES
from classad.stored import parse_value
from collector.held import Held, all_at_hand
from collector.pauses import paced, slices
from collector.registry import Registry
from daemoncore.answers import answer, predicate
from daemoncore.wire.collector_pb2 import AdKind
from daemoncore.wire.common_pb2 import Answer, Query

_ANSWER_BYTES = 2**20


def answers(registry: Registry, kind: AdKind, query: Query) -> AsyncIterator[Answer]:
    found = _candidates(registry, kind, query)
    if not (query.columns or query.attributes):
        return _whole_ads(query, ((ad, each.read(ad)) for each in found for ad in each.ads))
    return answer(query, (page for each in found for page in each.pages()))


class _Candidates(NamedTuple):
    """The ads of one kind that may pass, in order."""

    ads: Iterator[Held]
    evaluated: frozenset[str]
    keys: frozenset[str] | None  # What they are to keep at hand. None if they are read whole.

    def read(self, ad: Held) -> ClassAd:
        """Enough of it for this query."""
        return ad.reading(self.evaluated, self.keys) if self.keys else ad.whole()

    def pages(self) -> Iterator[AdPage]:
        while some := list(islice(self.ads, PAGE_ROWS)):
            if self.keys and (ready := all_at_hand(some, self.evaluated, self.keys)):
                yield AdPage(ready)
            else:
                yield from (AdPage(list(part)) for part in slices(map(self.read, some)))


def _candidates(registry: Registry, kind: AdKind, query: Query) -> Iterator[_Candidates]:
    try:
        constraint = _parsed(query.constraint)
        columns = [_parsed(column.expression) for column in query.columns]
    except ClassAdException:  # Whoever evaluates it words the error.
        name = evaluated = None
    else:
        name, evaluated = _required_name(constraint), _keys_read([constraint, *columns])
    for each in registry.kinds_for(kind):
        ads, keys = filter(None, registry.by_name(each, name)), None
        # A query for one ad is no reason to change what all of them keep at hand.
        if evaluated is not None and name is None:
            keys = registry.keys_at_hand(each, evaluated.union(map(str.lower, query.attributes)))
        yield _Candidates(ads, evaluated or frozenset(), keys)


async def _whole_ads(
    query: Query, candidates: Iterable[tuple[Held, ClassAd]]
) -> AsyncIterator[Answer]:
    """They go out as the bytes that came in."""
    wanted, found = predicate(query.constraint), 0
    async for some in paced(candidates):
        packed, size = [], 0
        for held, ad in some:
            if wanted(ad):
                packed.append(held.data())
                found, size = found + 1, size + held.size_bytes
                if found == query.limit or size > _ANSWER_BYTES:
                    break
        if packed:
            yield Answer(ads=packed)
            if found == query.limit:
                return


def _parsed(text: str) -> Any:
    return parse_value(text, old=True) if text.strip() else None


def _keys_read(expressions: Iterable[Any]) -> frozenset[str] | None:
    """The attributes that these mention. None if they may read any."""
    keys = set(SCOPE_NAMES)  # An attribute with such a name would hide the scope.
    for expression in expressions:
        reads = expression_reads(expression, ClassAd())
        if reads.opaque:
            return None
        keys |= reads.own | reads.other
    return frozenset(keys)


def _required_name(constraint: Any) -> str | None:
    """The string of a clause `Name == "..."`, which any ad that passes must meet."""
    for clause in conjuncts(constraint):
        match clause.node if type(clause) is ExprTree else None:
            case tree.Chain(
                (tree.Reference(attribute, False), tree.Literal(str(name))), ("==" | "is",)
            ) if attribute.lower() == "name" and name.isascii():
                return name
    return None

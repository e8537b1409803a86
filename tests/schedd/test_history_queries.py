"""The history is read by pages and spans of time, with the answers of a plain reading."""

import asyncio
import random

import pytest
from desk import Desk

from classad import ClassAd, ExprTree
from classad.chain import child_of
from classad.packing import pack, unpack_rows
from daemoncore.clients.connection import make_query
from daemoncore.database import StoreError
from daemoncore.wire.common_pb2 import Column
from daemoncore.wire.jobs import ended_within
from daemoncore.wire.queue_pb2 import JobQuery, Selection
from schedd import history
from schedd.effects import Changes
from schedd.history_queries import answer_from_history
from schedd.jobs import Cluster, Job, JobState
from schedd.url_secrets import MARK

BLOCK = 10
SHARED = {"Memory": ExprTree("ifThenElse(Peak =!= undefined, Peak, 7)"), "Note": "shared"}
ODD = [
    {"CompletionDate": 0},
    {"CompletionDate": 3},  # It has stayed in the queue, or the clock was wrong.
    {"CompletionDate": 99.5},
    {"CompletionDate": "never"},
    {"CompletionDate": ExprTree("Peak + 100")},
    {"Memory": ExprTree("{Peak}")},
    {"Note": "https://user:secret@host/", MARK: True},
]


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setattr(history, "_PAGE_ROWS", BLOCK)
    monkeypatch.setattr(history, "_MOST_INDEXED_ROWS", 50)
    desk = Desk(tmp_path)  # The store lasts as long as it does.
    yield desk.store


def finish(store, moments, more=dict):
    """A job ends at each moment. One in ten is bob's, and the others are ann's."""
    changes = Changes()
    for number, owner in enumerate(["bob", "ann"], 2 * moments[0] + 1):
        ad = ClassAd({"ClusterId": number, "Owner": owner, **SHARED})
        changes.clusters.append(Cluster(number, owner, ad, pack(ad)))
    for at in moments:
        cluster = changes.clusters[at % 10 > 0]
        own = {"ProcId": at, "EnteredCurrentStatus": at, "CompletionDate": at, **more()}
        changes.jobs[Job(cluster, at, child_of(cluster.ad, own), JobState.COMPLETED)] = None
    store.commit(changes)


def ask(store, request):
    async def read():
        return [part async for part in answer_from_history(store, request)]

    parts = asyncio.run(read())
    rows = [row for part in parts if part.rows for row in unpack_rows(part.rows)]
    return rows + [ad for part in parts for ad in part.ads]


def ended(store, since, until=None, owners=()):
    query = make_query(ended_within(since, until), ["ProcId"])
    request = JobQuery(selection=Selection(owners=owners), query=query, oldest_first=True)
    return [proc for (proc,) in ask(store, request)]


@pytest.mark.parametrize("column", ["isReal(Took)", "Took =?= 90.0", "Took > 5", "Took + 1"])
def test_a_duration_stays_one_for_the_columns_that_read_it(store, column):
    finish(store, range(1, 9), lambda: {"Took": ExprTree("relTime(Peak)"), "Peak": 90})
    alone = ask(store, JobQuery(query=make_query(columns=[column])))
    beside = ask(store, JobQuery(query=make_query(columns=[column, "Took"])))
    assert beside == [[*alone[0], 90.0]] * 8


def test_pages_and_spans_change_no_answer(store):
    chance = random.Random(1)

    def more():
        peak = {"Peak": chance.randrange(9)} if chance.random() < 0.7 else {}
        return peak | (chance.choice(ODD) if chance.random() < 0.08 else {})

    for start in range(0, 240, 24):
        finish(store, range(start, start + 24), more)
        store.prune_history(16_000)
        for _ in range(15):
            span = ended_within(*(chance.choice([None, chance.randrange(250)]) for _ in range(2)))
            other = chance.choice(["", "", "Memory > 3", 'regexp("secret", Note)'])
            joined = chance.choice([" && ", " || "]).join(f"({c})" for c in (span, other) if c)
            first, second = chance.choice([(span, other), (other, span), (joined, "")])
            columns = chance.choice([[], ["ProcId", "Memory", "Note", "Peak", "Memory + 1"]])
            query = make_query(first, columns, limit=chance.choice([0, 0, 3]))
            if columns and chance.random() < 0.3:
                query.columns.append(Column(expression="Memory", unevaluated=True))
            owners = chance.choice([[], [], ["ann"], ["bob"]])
            selection = Selection(owners=owners, constraint=second)
            request = JobQuery(selection=selection, query=query, oldest_first=chance.random() < 0.5)
            found = ask(store, request)
            request.since = "false"  # Which has it read job by job.
            assert repr(found) == repr(ask(store, request)), request
            assert "secret" not in repr(found)


@pytest.mark.parametrize("owners", [[], ["ann"]])
def test_a_span_reads_only_its_blocks_once_they_are_known(store, monkeypatch, owners):
    finish(store, range(1, 200))
    assert ended(store, 500, owners=owners) == []
    read, taken_apart = [], history.taken_apart
    monkeypatch.setattr(history, "taken_apart", lambda data: read.append(1) or taken_apart(data))

    assert ended(store, 51, 54, owners) == [51, 52, 53] and len(read) <= BLOCK
    finish(store, range(200, 203), lambda: {"CompletionDate": 52})
    assert ended(store, 51, 54) == [51, 52, 53, 200, 201, 202]


def test_damage_in_a_block_is_told_to_each_query(store):
    finish(store, range(1, 40))
    store._db.execute("UPDATE history SET ad = x'00' WHERE proc = 15")
    for _ in range(2):
        with pytest.raises(StoreError, match="1 of its jobs can't be read"):
            ended(store, 30)

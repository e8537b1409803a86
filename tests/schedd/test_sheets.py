"""Jobs that are kept as columns behave as those that have an ad each."""

import asyncio
import random
import sqlite3
from contextlib import closing

import pytest
from desk import JOB, Desk

from classad import ClassAd
from classad.columns import Columns
from classad.packing import pack, unpack, unpack_rows
from classad.stored import parse_value
from daemoncore import requests
from daemoncore.answers import answer, meeting
from daemoncore.database import StoreError
from daemoncore.wire.common_pb2 import Column, Query
from daemoncore.wire.queue_pb2 import ActRequest, Selection, SubmitPart
from schedd import autoclusters, line, sheets, targets
from schedd.advertising import request_ad
from schedd.job_pages import job_pages
from schedd.selection import Choice
from schedd.store import Store
from schedd.submission import Origin, Submission

VARYING = {
    "Colour": ['"red"', '"Red"', "1", "1.0", "true", "Shade"],
    "Shade": ["1", "2"],
    "RequestMemory": ["100", "200", "Shade * 100"],
    "JobPrio": ["0", "5", "Shade"],
    "JobStatus": ["1", "1", "5"],
    "AccountingGroup": ['"a"', 'strcat("g", Shade)'],
    "PeriodicHold": ["false", "ProcId % 5 == 0"],
}
QUERIES = [
    Query(columns=[Column(expression=e) for e in ("ProcId", "JobStatus", "Shade + 1")], limit=45),
    Query(constraint="ProcId % 3 == 1 && RequestMemory > 100", attributes=["ProcId", "Colour"]),
    Query(constraint="isString(Colour)", columns=[Column(expression="Colour", unevaluated=True)]),
    Query(),
]


def submit(desk, owns):
    ids = desk.schedd.cluster_ids
    ad = ClassAd({name: parse_value(text) for name, text in JOB.items()})
    procs = [pack(ClassAd({"ProcId": proc, **own})) for proc, own in enumerate(owns)]
    origin = Origin("ann", "test", "a", "127.0.0.1:1", desk.now)
    submission = Submission(origin, ids, 10**6, desk.schedd.door)
    submission.add(
        SubmitPart(cluster=ids.reserve("ann"), cluster_ad=pack(ad), procs=procs, last=True)
    )
    desk._enqueue(submission)


def ask(desk, query):
    async def collect():
        pages = job_pages(desk.schedd.queue.batches(Choice(Selection())))
        return [reply async for reply in answer(query, pages)]

    replies = asyncio.run(collect())
    rows = [row for reply in replies if reply.rows for row in unpack_rows(reply.rows)]
    return repr(rows), [unpack(ad) for reply in replies for ad in reply.ads]


def state(desk):
    core, lines = desk.schedd, {}
    for submitter in {name for name, _ in core.queue.counts}:
        groups = list(core.autoclusters.in_order(submitter))
        own = (each for each in core.autoclusters.by_key.values() if each.submitter == submitter)
        assert groups == sorted(own, key=lambda group: group.first)
        ads = [request_ad(group) for group in groups]
        lines[submitter] = [{n: v for n, v in ad.items() if n != "Name"} for ad in ads]
    history = list(desk.store.history(Selection(), oldest_first=True))
    counts = core.queue.counts, core.queue.counts_by_owner
    return repr(sorted(lines.items())), counts, history, [ask(desk, query) for query in QUERIES]


def life(folder, seed):
    folder.mkdir()
    desk, chance = Desk(folder), random.Random(seed)
    for _ in range(2):
        owns = []
        for size in (23, 2, 12):
            names = chance.sample(sorted(VARYING), chance.randrange(4))
            owns += [
                {n: parse_value(chance.choice(VARYING[n])) for n in names} for _ in range(size)
            ]
        submit(desk, owns)
    for step in range(12):
        for _ in range(8):
            job = f"{chance.randrange(1, 3)}.{chance.randrange(37)}"
            if chance.random() < 0.2:
                desk.edit(job, JobPrio=str(chance.randrange(-2, 9)))
            else:
                verbs = [ActRequest.HOLD, ActRequest.RELEASE, ActRequest.REMOVE, ActRequest.REMOVE]
                desk.act(chance.choice(verbs), job)
        if step % 4 == 2:
            desk.edit(f"{chance.randrange(1, 3)}.-1", Shade=str(step))
        elif step % 4 == 1:
            desk.schedd.autoclusters.set_significant(chance.choice([["colour"], ["shade"], ["*"]]))
            desk.settle()
        elif step % 4 == 3:
            desk.restart_schedd()
        yield state(desk)
    for cluster in ("1.-1", "2.-1"):
        desk.act(ActRequest.REMOVE, cluster)
    left = desk.store._db.execute("SELECT 1 FROM jobs UNION SELECT 1 FROM sheets").fetchall()
    assert not left


@pytest.mark.parametrize("seed", range(4))
def test_a_queue_of_sheets_equals_one_of_rows(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(sheets, "_MOST_BYTES", 500)
    monkeypatch.setattr(targets, "_JOBS_PER_STEP", 10)
    monkeypatch.setattr(autoclusters, "PARTS_PER_TURN", 3)
    with_sheets = list(life(tmp_path / "sheets", seed))
    monkeypatch.setattr(line, "_MOST_TOGETHER", 0)
    monkeypatch.setattr(sheets, "_FEWEST_JOBS", 10**6)
    assert with_sheets == list(life(tmp_path / "rows", seed))


def test_a_large_cluster_costs_work_by_the_sheet_and_not_by_the_job(tmp_path, monkeypatch):
    desk = Desk(tmp_path)
    submit(desk, [{"Index": n} for n in range(2000)])
    rows = "SELECT (SELECT count(*) FROM jobs), (SELECT count(*) FROM sheets)"
    assert desk.store._db.execute(rows).fetchone() == (1, 4)

    made, make = [], Columns.ad
    monkeypatch.setattr(Columns, "ad", lambda *arguments: made.append(1) or make(*arguments))
    desk.restart_schedd()
    desk.schedd.autoclusters.set_significant(["colour"])
    few = Query(constraint="Index % 1000 == 7", columns=[Column(expression="ProcId")])
    assert ask(desk, few) == ("[[7], [1007]]", [])
    [group] = desk.schedd.autoclusters.by_key.values()
    assert request_ad(group)[requests.COUNT] == 2000
    assert (
        len(made) < 50 and sum(not job.sheet for job in desk.schedd.queue.select(Selection())) == 1
    )


def test_a_policy_of_the_pool_leaves_idle_jobs_in_their_sheets(tmp_path):
    desk = Desk(tmp_path)
    submit(desk, [{"Index": n} for n in range(50)])
    desk.configure_schedd("SYSTEM_PERIODIC_HOLD = Index == 3 && time() > 0")
    desk.restart_schedd()
    jobs = list(desk.schedd.queue.select(Selection()))
    assert [job.proc for job in jobs if not (job.sheet and job.waiting)] == [0, 3]


def test_secrets_in_a_sheet_are_concealed_before_a_constraint_sees_them(tmp_path):
    desk = Desk(tmp_path)
    own = {"UrlSecretsAreHidden": True, "In": "https://ann:secret@example.test/in"}
    submit(desk, [own] * 20)
    pages = list(job_pages(desk.schedd.queue.batches(Choice(Selection()))))
    assert desk.job("1.5").sheet
    assert not any(meeting(f'In == "{own["In"]}"', pages))
    assert sum(map(len, meeting('In == "https://***@example.test/in"', pages))) == 20


def test_a_damaged_sheet_is_refused(tmp_path):
    desk = Desk(tmp_path)
    desk.submit(20)
    desk.store.close()
    with closing(sqlite3.connect(desk.path)) as db, db:
        [(data,)] = db.execute("SELECT columns FROM sheets")
        db.execute("UPDATE sheets SET columns = ?", (data.replace(b"#1.7#", b"#1.8#"),))
    with pytest.raises(StoreError, match="fails its checksum"):
        Store(desk.path).load()


def test_jobs_that_were_changed_together_go_back_into_sheets(tmp_path):
    desk = Desk(tmp_path)
    desk.submit(1000, UserLog="undefined")
    desk.edit("1.-1", Colour="7")
    for _ in range(2):
        jobs = list(desk.schedd.queue.select(Selection()))
        assert all(job.peek()["Colour"] == 7 for job in jobs) and all(j.sheet for j in jobs[1:])
        assert len({job.waiting for job in jobs}) == 2
        desk.restart_schedd()


@pytest.mark.parametrize("explained", [False, True])
def test_a_page_shows_jobs_as_its_constraint_saw_them_and_no_later_secret(tmp_path, explained):
    desk = Desk(tmp_path)
    desk.configure_schedd("SHARED_POOL = true")
    [job] = desk.submit(Input='"none"')
    batches = desk.schedd.queue.batches(Choice(Selection()))
    shown = desk.schedd.idle_reasons.shown if explained else None
    [page] = meeting("JobStatus == 1", job_pages(batches, shown))
    desk.edit(job, Input='"https://host/file?key=secret"')  # While a slow reader holds it up.
    desk.act(ActRequest.HOLD, job)
    assert [(ad["JobStatus"], ad["Input"]) for ad in page.ads()] == [(1, "none")]

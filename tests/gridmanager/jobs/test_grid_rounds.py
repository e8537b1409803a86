"""Rounds against a site that fails when the test says so."""

import asyncio

import pytest
from pool_harness import COMPLETED, IDLE

from classad import ClassAd
from classad.packing import pack
from condorfiles.config import config_from_text
from condorfiles.grid import GridResource
from daemoncore.errors import PoolError
from daemoncore.wire.common_pb2 import JobAd
from daemoncore.wire.grid_pb2 import GridOrder, GridProgress
from daemoncore.wire.run_pb2 import RunEnded
from gridmanager.jobs.ledger import Destination, Ledger
from gridmanager.jobs.other_schedd import OtherSchedd
from gridmanager.jobs.tender import Tender

AD = JobAd(cluster=pack(ClassAd()), own=pack(ClassAd()))


class Bench:
    """It is the site and the schedd."""

    def __init__(self, folder):
        self.folder, self.now = folder, 0.0
        self.jobs, self.calls, self.failing = {}, [], set()
        self.restart()

    def restart(self):
        self.progress, self.trouble = {}, {}
        self.ledger, where = Ledger(self.folder, durable=False), Destination(GridResource())
        self.tender = Tender(where, self, self.ledger, self._hear, lambda: 60, lambda: self.now)

    def order(self, tag, wish=GridOrder.FOLLOW, **fields):
        self.tender.obey(GridOrder(tag=tag, wish=wish, serial=wish + 1, job=AD, **fields))

    def rounds(self, count=1):
        for _ in range(count):
            asyncio.run(self.tender.do_round())

    def _hear(self, report):
        kind = report.WhichOneof("kind")
        getattr(self, kind)[report.tag] = getattr(report, kind)

    def _called(self, name):
        self.calls.append(name)
        if name in self.failing:
            raise PoolError(f"{name} fails")

    async def poll(self, tags):
        self._called("poll")
        return {tag: GridProgress(**self.jobs[tag]) for tag in tags if tag in self.jobs}

    async def search(self, _tags):
        self._called("search")
        return {}

    async def submit(self, tag, _job):
        self._called("submit")
        self.jobs[tag] = {"id": tag, "status": IDLE}
        self._called("answer")
        return tag

    async def cancel(self, tags):
        self._called("cancel")
        for tag in tags:
            del self.jobs[tag]

    async def collect(self, *_):
        self._called("collect")

    async def forget(self, _tags):
        self._called("forget")


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path)


def test_one_poll_serves_all_jobs(bench):
    for number in range(40):
        bench.order(f"t{number}")
    bench.rounds(2)
    assert (bench.calls.count("submit"), bench.calls.count("poll")) == (40, 2)


@pytest.mark.parametrize("crashes", [False, True])
def test_a_submission_without_an_answer_is_found_and_not_repeated(bench, crashes):
    bench.failing = {"answer"}
    bench.order("a")
    bench.rounds()
    if crashes:
        bench.restart()
        bench.order("a")
    bench.now += 100
    bench.rounds(3)
    assert (bench.calls.count("submit"), bench.progress["a"].id) == (1, "a")
    assert not bench.trouble["a"].text


def test_the_error_of_a_submission_that_has_arrived_is_not_shown_for_the_next(bench):
    bench.failing = {"answer"}
    bench.order("a")
    bench.rounds()
    bench.order("b")
    bench.rounds()
    assert not bench.trouble["b"].text


def test_a_tag_that_never_arrived_is_given_back_and_the_next_waits(bench):
    bench.failing = {"submit"}
    bench.order("a")
    bench.rounds(2)
    assert bench.progress["a"].ended.outcome == RunEnded.REFUSED
    bench.order("b")
    bench.rounds(3)
    assert (bench.calls.count("submit"), bench.trouble["b"].text) == (1, "submit fails")
    bench.failing, bench.now = set(), 100
    bench.rounds()
    assert list(bench.jobs) == ["b"]


def test_a_submission_in_doubt_that_comes_to_nothing_has_not_vanished(bench):
    bench.failing = {"submit"}
    bench.order("a")
    bench.rounds()
    bench.jobs["a"] = {"status": IDLE}
    bench.rounds()
    del bench.jobs["a"]
    bench.rounds()
    assert bench.progress["a"].ended.outcome == RunEnded.REFUSED


@pytest.mark.parametrize("call", ["poll", "search"])
def test_a_site_that_fails_has_lost_no_job(bench, call):
    bench.order("a", was_seen=True)
    bench.failing = {call}
    bench.rounds(2)
    assert (bench.progress, bench.trouble["a"].is_down) == ({}, True)
    bench.failing = set()
    bench.rounds()
    assert "vanished" in bench.progress["a"].ended.hold.reason
    assert "submit" not in bench.calls


def test_an_end_is_reported_only_once_the_outputs_are_home(bench):
    ended = RunEnded(outcome=RunEnded.EXITED, exit_code=0)
    bench.jobs["a"], bench.failing = {"status": COMPLETED, "ended": ended}, {"collect"}
    bench.order("a")
    bench.rounds()
    assert not bench.progress["a"].HasField("ended")
    assert bench.trouble["a"].text == "collect fails"
    bench.failing = set()
    bench.rounds(3)
    assert (bench.progress["a"].ended, bench.calls.count("collect")) == (ended, 2)


def test_a_job_that_was_never_sent_is_cancelled_while_the_site_is_down(bench):
    bench.failing = {"poll"}
    bench.order("a")
    bench.rounds()
    bench.order("a", GridOrder.CANCEL)
    assert bench.progress["a"].ended.outcome == RunEnded.STOPPED


def test_what_the_schedd_has_forgotten_is_cancelled_also_after_a_crash(bench):
    bench.order("a")
    bench.rounds()
    bench.restart()
    bench.order("a", GridOrder.FORGET)
    bench.rounds(2)
    assert not (bench.jobs or bench.tender.attempts or list(bench.folder.iterdir()))


def test_a_zero_byte_in_the_token_files_name_holds_the_job(bench):
    where = Destination.of("condor far 127.0.0.1:9", ClassAd({"GridTokenFile": "/a\0b"}), None)
    site = OtherSchedd(lambda: config_from_text(""), where)
    bench.tender = Tender(where, site, bench.ledger, bench._hear, lambda: 60)
    bench.order("a")
    bench.rounds(2)
    assert "GridTokenFile is '/a\\x00b', but" in bench.progress["a"].ended.hold.reason
    bench.order("a", GridOrder.FORGET)
    bench.rounds()
    assert not (bench.tender.attempts or bench.ledger.tried)

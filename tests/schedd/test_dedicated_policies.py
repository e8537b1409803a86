"""The dedicated scheduler's plans, on machines of paper."""

import asyncio
import random
from math import inf
from types import SimpleNamespace

import pytest
from paper_cluster import PaperCluster

from classad import ExprTree
from condorfiles.config import config_from_text
from daemoncore.daemon import Daemon
from daemoncore.wire.dedicated_pb2 import Question
from daemoncore.wire.lifeline_pb2 import Login
from schedd.dedicated import policies
from schedd.dedicated.capacity import Capacity
from schedd.parallel import planning


def starts(*jobs):
    return [job.started_at and job.started_at - 1 for job in jobs]


def blocked_line(policy):
    """Half of the cores are busy until 100, and the first in line needs three quarters."""
    cluster = PaperCluster(policy, [4, 4])
    cluster.submit(4, 100, limit=100)
    cluster.settle()
    return cluster, cluster.submit(6, 100, limit=100)


@pytest.mark.parametrize(
    ("policy", "expected"),
    [("fifo", [100, 200]), ("bestfit", [150, 0]), ("backfill", [100, 200])],
)
def test_a_long_job_that_would_delay_the_first(policy, expected):
    cluster, first = blocked_line(policy)
    long = cluster.submit(4, 150, limit=150)
    cluster.run_until(inf)
    assert starts(first, long) == expected


def test_backfill_starts_what_ends_in_time_or_takes_only_what_is_left_over():
    cluster, first = blocked_line("backfill")
    endless, more, short = cluster.submit(2, 500), cluster.submit(1, 500), cluster.submit(2, 90, 90)
    cluster.settle()
    assert "allowed_job_duration of 100 s at most" in cluster.reasons[more.id]
    cluster.run_until(inf)
    assert starts(first, endless, more, short) == [100, 0, 200, 0]


def test_backfill_gives_nothing_away_while_the_first_waits_for_a_job_without_a_limit():
    cluster = PaperCluster("backfill", [4, {"Cpus": 2, "Slow": True}])
    fast = {"Requirements": ExprTree("TARGET.Slow isnt true")}
    cluster.submit(2, 10, **fast)
    cluster.settle()
    first, rival = cluster.submit(4, **fast), cluster.submit(2, 50, 50, **fast)
    elsewhere = cluster.submit(2, Requirements=ExprTree("TARGET.Slow"))
    cluster.run_until(inf)
    assert starts(first, rival, elsewhere) == [10, 110, 0]


@pytest.mark.parametrize("seed", range(20))
def test_backfill_never_delays_the_first_in_line(seed):
    """With exact limits, it starts when it would have if no job had come after it."""

    def run(most):
        rng, cluster = random.Random(seed), PaperCluster("backfill", [4] * 4)
        shapes = [
            (rng.randint(1, 4), rng.randint(10, 200), rng.choice([1, 2, 4])) for _ in range(15)
        ]
        jobs = [cluster.submit(n, s, s, RequestCpus=c) for n, s, c in shapes[:most]]
        cluster.run_until(inf)
        return starts(*jobs)

    everybody = run(15)
    first = next(number for number, start in enumerate(everybody) if start)
    assert everybody[first] == run(first + 1)[first] and None not in everybody


def test_best_fit_starts_the_widest_that_fits():
    cluster = PaperCluster("bestfit", [4])
    jobs = [cluster.submit(nodes) for nodes in (2, 3, 1)]
    cluster.run_until(inf)
    assert starts(*jobs) == [100, 0, 0]


def test_priority_comes_before_age():
    cluster = PaperCluster("fifo", [4])
    jobs = [cluster.submit(4, JobPrio=priority) for priority in (0, 5)]
    cluster.run_until(inf)
    assert starts(*jobs) == [100, 0]


def test_a_job_stays_in_one_group_if_it_asks_to():
    groups = [{"Cpus": n, "ParallelSchedulingGroup": g} for n, g in ((2, "a"), (2, "b"), (1, "b"))]
    cluster = PaperCluster("fifo", [4, *groups])
    too_wide, job = (cluster.submit(n, WantParallelSchedulingGroups=True) for n in (4, 3))
    free = cluster.submit(6)
    cluster.settle()
    assert sorted(job.machines) == ["m2", "m2", "m3"] and set(free.machines) == {"m0", "m1"}
    assert "one ParallelSchedulingGroup has room for 3 at most" in cluster.reasons[too_wide.id]


@pytest.mark.parametrize("has_spares", [False, True])
def test_no_kind_takes_the_only_machine_that_suits_another(has_spares):
    cluster = PaperCluster("fifo", [{"Cpus": 2, "Big": True}, 2])
    if has_spares:
        cluster.submit(2)
        cluster.run_until(inf)
    picky = {"Requirements": ExprTree("TARGET.Big"), "RequestCpus": 2}
    job = cluster.submit(2, more_kinds=[(1, picky)])
    cluster.settle()
    assert job.machines == ["m1", "m1", "m0"]


def test_a_policy_that_raises_gives_way_to_fifo(monkeypatch):
    def last_first(waiting, room):
        room.start(waiting[-1])
        raise ValueError("oops")

    monkeypatch.setattr(policies, "load", lambda name: last_first)
    cluster = PaperCluster("site", [4])
    jobs = [cluster.submit(4), cluster.submit(4)]
    cluster.run_until(inf)
    assert starts(*jobs) == [0, 100] and cluster.failure == "ValueError: oops"


def test_an_unknown_policy_is_told_with_those_that_there_are():
    cluster = PaperCluster("backfil", [4])
    job = cluster.submit(1)
    cluster.settle()
    assert job.started_at and "There are: fifo, bestfit, backfill" in cluster.failure


def test_jobs_that_have_no_room_are_judged_a_few_at_a_time_and_keep_their_order(monkeypatch):
    cluster = PaperCluster("fifo", [4])
    jobs = [cluster.submit(4, Requirements=ExprTree("TARGET.Fabric")) for _ in range(500)]
    cluster.settle()
    judged, obstacle = [], Capacity.obstacle
    monkeypatch.setattr(Capacity, "obstacle", lambda *args: judged.append(1) or obstacle(*args))
    cluster.settle()
    assert len(judged) == 100 and len(cluster.reasons) == 500
    cluster.machines["m0"]["Fabric"] = True
    cluster.settle()
    assert list(cluster.running) == [jobs[0].id]


def test_requirements_on_what_is_left_of_a_machine_limit_its_nodes():
    cluster = PaperCluster("fifo", [8])
    too_wide, other = (
        cluster.submit(4, Requirements=ExprTree("TARGET.Cpus >= 6")),
        cluster.submit(8),
    )
    cluster.settle()
    assert other.started_at and "room for 3 at most" in cluster.reasons[too_wide.id]


@pytest.mark.parametrize(
    ("settings", "overtakes"),
    [
        ("", False),
        ("DEDICATED_SCHEDULER_USE_FIFO = false", True),
        ("DEDICATED_SCHEDULER_USE_FIFO = false\nDEDICATED_SCHEDULER_POLICY = fifo", False),
    ],
)
def test_htcondors_knob_chooses_the_policy_unless_one_is_named(settings, overtakes):
    async def question():
        coordinator = SimpleNamespace(has_work=True, question=lambda now: Question())
        daemon, asked = Daemon("schedd", config_from_text(settings, "SCHEDD"), Login()), []
        plans = planning.Planning(daemon, coordinator, "", lambda: None, list)
        plans.crew = SimpleNamespace(is_attached=bool, send=lambda _, each: asked.append(each))
        plans.ask_if_due()
        return asked[0]

    cluster, _ = blocked_line(asyncio.run(question()).policy)
    small = cluster.submit(4, 150)
    cluster.run_until(inf)
    assert (starts(small) == [0]) == overtakes

"""Random pools with claims, preemption policies, limits and reservations."""

import random
from collections import Counter
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from paper_machines import PaperMachines
from random_ads import expression

from classad.folded import Folder
from classad.index import Limits
from classad.packing import unpack_with_form
from daemoncore.wire.collector_pb2 import Receipt
from negotiator.reference import PlainSearch, PlainVictims

USERS = ["art.ann", "art.bob", "cat", "dan"]
SOLVERS = 4
REQUIREMENTS = [
    *("true", "true", "false", "RemoteUserPrio > 1.2 * SubmitterUserPrio"),
    "SubmitterUserResourcesInUse < MY.RemoteUserResourcesInUse",
    "RemoteGroupResourcesInUse > RemoteGroupQuota || TARGET.A > 0",
    "time() - JobStart > -1002",
]
RANKS = ["JobStart", "RemoteUserResourcesInUse", "-RemoteUserPrio", "Cpus", "A", "0"]


def random_config(rng):
    optional = [
        f"PREEMPTION_RANK = {rng.choice([*RANKS, expression(rng, 1)])}",
        f"NEGOTIATOR_PRE_JOB_RANK = {expression(rng, 1)}",
        f"NEGOTIATOR_POST_JOB_RANK = {expression(rng, 1)}",
        "NEGOTIATOR_RESERVE_AFTER = 1",
        f"GROUP_NAMES = art\nGROUP_QUOTA_art = 20\nGROUP_ACCEPT_SURPLUS = {rng.random() < 0.5}",
    ]
    requirements = f"PREEMPTION_REQUIREMENTS = {rng.choice([*REQUIREMENTS, expression(rng, 1)])}"
    chosen = rng.sample(optional, rng.randrange(5))
    return "\n".join([requirements, f"SOLVER_LIMIT = {SOLVERS}", *chosen])


def random_machine(rng):
    return {
        "A": rng.randrange(3),
        "Rank": rng.choice([0, 0, "TARGET.A", "TARGET.A == A", "TARGET.B", expression(rng, 1)]),
        "Requirements": rng.choice([True, True, "TARGET.A != A", expression(rng, 1)]),
    }


def random_claim(rng):
    claim = {"CurrentRank": rng.choice([0, 0, 0, 1, 2]), "JobStart": 1000 + rng.randrange(5)}
    claim["Activity"] = rng.choice(['"Busy"'] * 6 + ['"Suspended"', '"Retiring"', '"Idle"'])
    return claim | rng.choice([{}, {"JobExpectedEnd": 1100}])


def random_job(rng):
    job = {"user": rng.choice(USERS), "A": rng.randrange(3), "priority": rng.randrange(2)}
    job |= {"RequestCpus": rng.choice([1, 1, 2, 2, 4, 8]), "RequestMemory": rng.choice([128, 3000])}
    job["Requirements"] = rng.choice(
        ["Cpus >= RequestCpus", "Cpus >= RequestCpus && TARGET.A < 2", "Cpus % 2 == 0"]
    )
    job["Rank"] = rng.choice([0, "TARGET.A", "Cpus", expression(rng, 1)])
    return job | rng.choice([{}, {}, {"MaxRuntime": 50}, {"ConcurrencyLimits": '"solver"'}])


def random_pool(rng, job_first=False, **options):
    factors = {user: rng.choice([1, 100, 10_000]) for user in USERS}
    pool = PaperMachines(random_config(rng), factors, **options)
    if job_first:
        pool.queue("first", **random_job(rng))
    for n in range(rng.randrange(14)):
        pool.busy(f"s{n}", rng.choice(USERS), **random_machine(rng) | random_claim(rng))
    for n in range(rng.randrange(3)):
        pool.slot(f"free{n}", **random_machine(rng))
    for box in "mnop":
        pool.box(box, 8, 8192, **random_machine(rng))
        while (left := 8 - pool.taken(box)["Cpus"]) and rng.random() < 0.95:
            cpus = min(left, rng.choice([1, 1, 2, 4]))
            pool.claim(box, rng.choice(USERS), cpus, 1000, **random_claim(rng))
    return pool


def history(seed, **options):
    rng = random.Random(seed)
    pool, matches = random_pool(rng, **options), []
    for turn in range(4):
        for n in range(3):
            pool.queue(f"r{turn}{n}", rng.randint(1, 5), **random_job(rng))
        with patch("time.time", return_value=turn):
            holds = pool.run(1)
        assert_nothing_is_given_twice(pool)
        for hold in holds:
            matches.append(
                (hold.request, hold.slot, hold.resources, hold.victims, hold.by_priority)
            )
            if hold.resources and rng.random() < 0.6:
                pool.grant(hold, ConcurrencyLimits=f'"{hold.limits}"', Activity='"Idle"')
            elif rng.random() < 0.5:
                pool.receipt(hold, Receipt.DECLINED)
        promised = {victim.name for hold in pool.matchmaker.pool.holds for victim in hold.victims}
        for claim in sorted(pool.claims.keys() - promised):
            if rng.random() < 0.1:
                pool.end(claim)
    return matches


def assert_nothing_is_given_twice(pool):
    """Once the victims have gone, every machine holds what has been granted and promised."""
    holds = list(pool.matchmaker.pool.holds)
    victims = [victim.name for hold in holds for victim in hold.victims]
    static = [hold.slot for hold in holds if not hold.resources]
    assert len(set(victims)) == len(victims) and len(set(static)) == len(static)
    claims = {name: claim for name, (_, _, claim) in pool.claims.items()}
    retiring = [name for name, claim in claims.items() if claim["Activity"] == '"Retiring"']
    assert set(retiring).isdisjoint(victims)
    for box, (cpus, memory, _) in pool.sizes.items():
        promised = (Counter(hold.resources) for hold in holds if hold.slot.name == box)
        taken = sum(promised, pool.taken(box, but=victims + retiring))
        assert taken["Cpus"] <= cpus and taken["Memory"] <= memory
    licensed = [claim for claim in claims.values() if claim.get("ConcurrencyLimits") == '"solver"']
    assert len(licensed) + sum(bool(hold.limits) for hold in holds) <= SOLVERS


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(st.integers(0, 2**32), st.sampled_from([Limits(0, 0), Limits(2, 2, 3, 10_000), Limits()]))
def test_the_index_preempts_as_the_plain_loop_does(seed, limits):
    assert history(seed, limits=limits) == history(seed, search=PlainSearch, victims=PlainVictims)


@pytest.mark.parametrize("seed", range(15))
def test_folded_slots_are_matched_as_whole_ones_are(monkeypatch, seed):
    folded = history(seed, job_first=True)
    monkeypatch.setattr("negotiator.pool.NAMES_READ", frozenset())
    badly_folded = history(seed, job_first=True)
    monkeypatch.setattr(Folder, "unpack", lambda _self, data, _likely: unpack_with_form(data))
    assert folded == badly_folded == history(seed, job_first=True)


@pytest.fixture(scope="module")
def matches():
    return [match for seed in range(20, 50) for match in history(seed)]


@pytest.mark.parametrize("by_priority", [False, True])
def test_the_random_pools_do_preempt_in_every_way(matches, by_priority):
    kinds = {(bool(m[2]), min(len(m[3]), 2)) for m in matches if m[4] == by_priority}
    assert kinds >= {(False, 1), (True, 1), (True, 2)}

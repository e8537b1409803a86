import pytest
from paper_pool import PaperPool

from daemoncore.wire.collector_pb2 import SLOT_AD, AdChange, Word
from daemoncore.wire.common_pb2 import Empty
from negotiator.statistics import Statistics


def waiting_pool(config=""):
    pool = PaperPool(config)
    pool.slot("s", Requirements="START", Start="KeyboardIdle > 900", KeyboardIdle=0)
    pool.request("r", 2)
    assert (pool.run(), pool.cycles) == ([], 1)
    return pool


def test_an_idle_pool_has_one_cycle_at_the_start_and_one_in_each_interval():
    pool = PaperPool()
    pool.run()
    pool.slot("s")
    pool.run(1)
    assert (pool.cycles, pool.matchmaker.advance()) == (1, pool.now + 59)
    pool.run(59)
    assert pool.cycles == 2


def test_a_change_that_a_policy_reads_starts_a_cycle():
    pool = waiting_pool()
    pool.slot("s", Requirements="START", Start="KeyboardIdle > 900", KeyboardIdle=1000)
    assert pool.pairs() == [("r", "s")]


def test_a_change_that_only_a_job_reads_starts_a_cycle():
    pool = PaperPool()
    pool.slot("s")
    pool.request("r", Requirements="TARGET.HasLicence")
    assert pool.pairs() == []
    pool.slot("s", HasLicence=True)
    assert pool.pairs() == [("r", "s")]


def test_changes_that_allow_no_match_start_no_cycle():
    pool = waiting_pool()
    pool.slot("s", Requirements="START", Start="KeyboardIdle > 900", KeyboardIdle=0, LoadAvg=0.5)
    pool.slot("busy", State='"Claimed"')
    pool.slot("busy", State='"Claimed"', Memory=5)
    pool.request("r", 1, cluster=2)
    pool.matchmaker.on_change(AdChange(kind=SLOT_AD, key="damaged", attributes=b"\xc1"))
    pool.run(1)
    assert pool.cycles == 1


def test_a_reschedule_starts_a_cycle():
    pool = waiting_pool()
    pool.matchmaker.on_word(Word(reschedule=Empty()))
    pool.run()
    assert pool.cycles == 2


@pytest.mark.parametrize(
    ("config", "pause_seconds"),
    [("", 2), ("NEGOTIATOR_CYCLE_DELAY = 10", 10), ("NEGOTIATOR_MIN_INTERVAL = 10", 8)],
)
def test_the_pause_after_a_cycle_of_two_seconds(config, pause_seconds):
    pool = PaperPool(config)
    pool.slot("s")
    pool.request("r", 2)
    for _ in filter(None, pool.matchmaker.cycle()):
        pool.now += 2
    pool.slot("new")
    assert pool.matchmaker.advance() == pool.now + pause_seconds


def test_a_slow_plan_of_hand_backs_follows_the_matches_and_gets_a_tenth_of_the_time():
    pool = PaperPool()
    for number in range(8):
        pool.slot(f"s{number}", State='"Claimed"', RemoteUser='"ann"')
    pool.request("first", 1, user="bob")
    began_at, steps = pool.now, pool.matchmaker.cycle()
    for _ in steps:
        if pool.matchmaker.tally.is_matched:
            break
    assert not pool.matchmaker.tally.hand_backs
    next(steps)
    pool.now += 2
    list(steps)
    assert len(pool.matchmaker.tally.hand_backs) == 1

    pool.request("second", 1, user="cy")
    pool.slot("new")
    assert (len(pool.run()), pool.matchmaker.tally.hand_backs) == (1, {})
    pool.request("third", 2, user="dee")
    pool.run()
    assert not pool.matchmaker.tally.hand_backs
    assert pool.matchmaker.cycle_due_at() == began_at + 20
    pool.run(18)
    assert pool.matchmaker.tally.hand_backs


def test_a_plan_that_was_put_off_is_shown_to_take_no_time():
    pool, statistics = PaperPool(), Statistics()
    pool.slot("s", State='"Claimed"', RemoteUser='"ann"')
    pool.request("first", 1, user="bob")
    for _ in range(2):
        for _ in pool.matchmaker.cycle():
            pool.now += pool.matchmaker.tally.is_planned
        statistics.add(pool.matchmaker.tally, pool.now, seconds=1, plan_seconds=0.5)
    shown = statistics.attributes()
    assert [shown[f"LastNegotiationCycleHandBackDuration{age}"] for age in "10"] == [0.5, 0]

from collections import Counter

import pytest
from paper_pool import PaperPool, settings_of

from condorfiles.config import config_from_text
from daemoncore.database import StoreError
from daemoncore.wire.collector_pb2 import SLOT_AD, Receipt
from negotiator.bookkeeper import Bookkeeper
from negotiator.ledger import Cause, PassedOver
from negotiator.store import Store

NESTED = """
    GROUP_NAMES = a, a.x, a.y, b
    GROUP_QUOTA_a = 8
    GROUP_QUOTA_DYNAMIC_a.x = 0.25
    GROUP_QUOTA_DYNAMIC_a.y = 0.75
    GROUP_QUOTA_DYNAMIC_b = 1
"""
SOLVER = {"ConcurrencyLimits": '"solver"'}


def split(pool, *users):
    for user in users:
        pool.request(user, 100, user=user)
    return Counter(hold.submitter for hold in pool.run())


def claim(pool, name, user, **attributes):
    pool.slot(name, State='"Claimed"', RemoteUser=f'"{user}"', **attributes)


def handed_back(pool):
    pool.matchmaker.tally.hand_backs.clear()
    pool.run()
    return Counter(pool.matchmaker.tally.hand_backs.values())


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        ("", {"a.x.ann": 2, "a.y.bob": 6, "b.cat": 4}),
        ("", {"a.x.ann": 2, "dan": 10}),
        ("GROUP_ACCEPT_SURPLUS_a.x = true", {"a.x.ann": 8}),
        ("GROUP_ACCEPT_SURPLUS = true", {"a.x.ann": 12}),
        ("GROUP_AUTOREGROUP = true", {"a.x.ann": 12}),
        ("GROUP_AUTOREGROUP_a.x = true", {"a.x.ann": 8}),
        ("GROUP_AUTOREGROUP = true\nGROUP_AUTOREGROUP_a = false", {"a.x.ann": 8}),
        ("GROUP_ACCEPT_SURPLUS = true", {"a.x.ann": 8, "b.cat": 4}),
        ("GROUP_QUOTA_b = 16\nNEGOTIATOR_ALLOW_QUOTA_OVERSUBSCRIPTION = false", {"b.cat": 8}),
    ],
)
def test_groups_get_their_quotas_and_the_surplus_that_they_accept(config, expected):
    pool = PaperPool(NESTED + config)
    pool.machine("m", Cpus=12, Memory=10**6)
    assert split(pool, *expected) == expected


def test_factors_floors_and_ceilings_shape_the_split():
    pool = PaperPool()
    pool.machine("m", Cpus=15, Memory=10**6)
    account = pool.matchmaker.accountant.open
    account("ann").factor, account("cat").ceiling = 3000, 2
    account("dan").factor, account("dan").floor = 10**6, 5
    users = "ann", "bob", "cat", "dan", "nice-user.eve"
    assert split(pool, *users) == {"ann": 2, "bob": 6, "cat": 2, "dan": 5}
    causes = {key.name: why.cause for key, why in pool.matchmaker.tally.passed_over.items()}
    assert causes == {"cat": Cause.CEILING}
    eve = pool.matchmaker.pool.demand.by_key["schedd", "nice-user.eve"]
    assert pool.matchmaker.explainer.rivals.of(eve) == "dan"


@pytest.mark.parametrize(
    ("config", "other", "slots"),
    [
        ("", "nice-user.eve", 0),
        ("NICE_USER_PRIO_FACTOR = 2000", "nice-user.eve", 4),
        ("NICE_USER_PRIO_FACTOR = 2000\nDEFAULT_PRIO_FACTOR = 4000", "nice-user.eve", 8),
    ],
)
def test_the_default_factors_shape_the_split(config, other, slots):
    pool = PaperPool(config)
    pool.machine("m", Cpus=12, Memory=10**6)
    assert split(pool, "ann", other)[other] == slots


@pytest.mark.parametrize(("config", "slots"), [("", 6), ("GROUP_PRIO_FACTOR_g = 500", 8)])
def test_a_groups_factor_counts_against_a_member_with_one_of_its_own(config, slots):
    pool = PaperPool(f"GROUP_NAMES = g\nGROUP_QUOTA_g = 12\n{config}")
    pool.machine("m", Cpus=12, Memory=10**6)
    pool.matchmaker.accountant.open("g.bob").factor = 1000
    assert split(pool, "g.ann", "g.bob")["g.ann"] == slots


@pytest.mark.parametrize(
    ("config", "matches"),
    [
        ("", 8),
        ("CONCURRENCY_LIMIT_DEFAULT = 3", 3),
        ("CONCURRENCY_LIMIT_DEFAULT = 3\nSOLVER_LIMIT = 5", 5),
    ],
)
def test_a_limit_that_is_not_set_has_the_default(config, matches):
    pool = PaperPool(config)
    pool.machine("m", Cpus=8)
    pool.request("r", 8, **SOLVER)
    assert len(pool.run()) == matches


def test_weighted_usage_decays_by_its_half_life():
    pool = PaperPool("PRIORITY_HALFLIFE = 100")
    claim(pool, "s", "ann", SlotWeight="8 * Cpus")
    pool.run()
    pool.now += 100
    pool.slot("s")
    pool.run()
    account = pool.matchmaker.accountant.account
    assert (account("ann").real_priority, account("ann").used_seconds) == (4.25, 800)
    pool.now += 200
    assert account("ann").real_priority == 4.25 / 4


def test_a_limit_is_filled_in_one_cycle_and_again_when_it_is_freed():
    pool = PaperPool("CONCURRENCY_LIMIT_DEFAULT_big = 7")
    pool.machine("m", Cpus=8)
    claim(pool, "s", "bob", ConcurrencyLimits='"big.solver:2"')
    pool.request("r", 8, ConcurrencyLimits='"BIG.Solver:2"')
    assert [hold.limits for hold in pool.run()] == ["big.solver:2"] * 2
    [why] = pool.matchmaker.tally.passed_over.values()
    assert why == PassedOver(Cause.LIMIT, "big.solver", 6, 7, 2)
    pool.withdraw(SLOT_AD, "startd", "s")
    assert len(pool.run()) == 1


def test_a_slot_that_costs_too_much_is_passed_for_a_cheaper_one():
    pool = PaperPool("north_LIMIT = 0\nGROUP_NAMES = g\nGROUP_QUOTA_g = 2")
    pool.slot("large", Cpus=4, Net='"south"', Score=3)
    pool.slot("north", Net='"north"', Score=2)
    pool.slot("south", Net='"south"', Score=1)
    pool.request("r", 3, user="g.ann", Rank="TARGET.Score", ConcurrencyLimitsExpr="TARGET.Net")
    assert pool.pairs() == [("r", "south")]


def test_only_claims_that_the_waiting_user_can_use_are_handed_back_and_only_once():
    pool = PaperPool()
    for number in range(8):
        claim(pool, f"s{number}", "ann", Memory=4096 if number < 2 else 1024)
    pool.request("large", 9, user="bob", Requirements="TARGET.Memory > 2000")
    assert handed_back(pool) == {"ann": 2}
    assert {key.name for key in pool.matchmaker.tally.hand_backs} == {"s0", "s1"}
    pool.request("large", 10, user="bob", Requirements="TARGET.Memory > 2000")
    assert handed_back(pool) == {}


def test_a_limit_is_shared_too_and_handed_back_when_it_is_lowered():
    pool = PaperPool("SOLVER_LIMIT = 6")
    pool.machine("m", Cpus=8)
    for number in range(6):
        claim(pool, f"s{number}", "ann", **SOLVER)
    assert handed_back(pool) == {}
    pool.matchmaker.on_settings(settings_of("SOLVER_LIMIT = 4"))
    assert handed_back(pool) == {"ann": 2}
    pool.request("r", 9, user="bob", **SOLVER)
    assert handed_back(pool) == {"ann": 2}


def test_both_sides_see_match_expressions_until_they_are_withdrawn():
    pool = PaperPool('NEGOTIATOR_MATCH_EXPRS = Site\nSite = "here"')
    here = 'NegotiatorMatchExprSite =?= "here"'
    pool.machine("m", Cpus=2, Requirements=here)
    pool.request("r", Requirements=f"TARGET.{here}")
    assert pool.pairs() == [("r", "m")]
    pool.matchmaker.on_settings(settings_of())
    pool.request("other")
    assert pool.pairs() == []


def test_a_new_negotiator_counts_old_tickets_and_startds_that_are_not_back(tmp_path):
    def start():
        pool = PaperPool("SOLVER_LIMIT = 3")
        pool.machine("m", Cpus=8, startd="other")
        store = Store(tmp_path / "accounts.sqlite", sync=False)
        return pool, Bookkeeper(store, pool.matchmaker, lambda: pool.now)

    pool, keeper = start()
    claim(pool, "s", "ann", **SOLVER)
    pool.matchmaker.accountant.open("ann").factor = 7
    keeper.save()
    pool.request("r", 1, **SOLVER)
    keeper.before_tickets(tickets := pool.run())

    pool, _ = start()
    assert pool.matchmaker.accountant.account("ann").factor == 7
    pool.request("r", 8, **SOLVER)
    assert len(pool.run()) == 1
    pool.receipt(tickets[0], Receipt.REFUSED)
    assert len(pool.run()) == 1
    pool.slot("s", Requirements=False)
    assert len(pool.run()) == 1


def test_a_file_that_is_no_database_is_left_alone(tmp_path):
    (path := tmp_path / "accounts.sqlite").write_text("notes " * 100)
    with pytest.raises(StoreError, match="move it away"):
        Store(path)
    assert path.read_text() == "notes " * 100


def test_a_subgroups_bad_quota_is_found_by_the_config_check():
    [problem] = config_from_text("GROUP_QUOTA_a.x = -1").check()
    assert "at least 0" in str(problem)

"""Who could spare a claim, against asking the ledger about each user."""

import random

import pytest
from paper_machines import PaperMachines

from negotiator.donors import Donors
from negotiator.ledger import Ledger
from negotiator.usage import Charge

USERS = ["art.ann", "art.bob", "art.cat", "dan", "eve", "fay", "gus"]
GROUPS = "GROUP_NAMES = art\nGROUP_QUOTA_art = 9\nGROUP_ACCEPT_SURPLUS = true"


def donors_and_ledger(pool):
    pool.run()
    maker = pool.matchmaker
    ledger = Ledger(maker.settings.rules, maker.accountant, [maker.pool.slots.usage], ())
    return Donors(maker.pool, ledger), ledger


def random_pool(rng):
    pool = PaperMachines(rng.choice(["", GROUPS]))
    for user in USERS:
        account = pool.matchmaker.accountant.open(user)
        account.real_priority, account.floor = rng.uniform(1, 4), rng.choice([0, 0, 0, 3])
    for n in range(25):
        pool.busy(f"s{n}", rng.choice(USERS[1:]), SlotWeight=rng.choice([0.25, 1, 1, 2]))
    return pool


@pytest.mark.parametrize("seed", range(20))
def test_nobody_is_missed_while_the_ledger_changes(seed):
    rng = random.Random(seed)
    donors, ledger = donors_and_ledger(random_pool(rng))
    for _ in range(60):
        asker = rng.choice(USERS)
        donors.put_first(rng.random() < 0.2)
        able = [
            user
            for user, holdings in donors.holdings.items()
            if user != asker and donors.can_spare(asker, user, holdings.lightest)
        ]
        assert any(donors.to(asker)) == bool(able)
        assert sorted(holdings.user for holdings in donors.to(asker)) == sorted(able)
        user = rng.choice(USERS)
        sign = rng.choice([1, -1]) if ledger.used[user] >= 1 else 1
        ledger.count(Charge(user, 1, ""), sign)
        donors.on_change(user, reorder=sign < 0)


def test_users_at_their_shares_are_not_compared_in_pairs(monkeypatch):
    pool, users, asked = PaperMachines(), [f"user{n}" for n in range(30)], []
    for user in users:
        pool.busy(f"slot_of_{user}", user)
    donors, ledger = donors_and_ledger(pool)
    monkeypatch.setattr(ledger, "precedes", lambda *pair: asked.append(pair))
    assert len(donors.holdings) == len(users)
    assert [holdings for user in users for holdings in donors.to(user)] == asked == []

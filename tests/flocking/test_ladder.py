"""The order in which a request is offered to pools."""

from types import SimpleNamespace
from unittest.mock import MagicMock

import pytest
from paper_pool import request_ad

from condorfiles.config import config_from_text
from daemoncore.wire.collector_pb2 import REQUEST_AD, IdleReason
from schedd.flocking import flock
from schedd.flocking.ladder import HOME, Ladder


class Pools:
    def __init__(self):
        self.offers, self.out, self.said = [], {}, None
        self.ladder = Ladder(self, lambda reason: setattr(self, "said", reason))
        self.ladder.configure(["near", "far"], 60, 0)
        self.ladder.add("r", 0)

    def offer(self, pool, request):
        self.offers.append(pool)

    def why_out(self, pool):
        return self.out.get(pool, "")

    def says(self, pool, text="busy", now=1, **more):
        self.ladder.on_reason(pool, IdleReason(request="r", text=text, **more), now)


@pytest.fixture
def pools():
    return Pools()


def test_a_request_goes_one_pool_further_each_time_that_it_is_passed_over(pools):
    pools.ladder.on_tick(59)
    assert pools.offers == []
    pools.says(HOME)
    assert pools.offers == ["near"]
    pools.says(HOME, "still busy")
    assert pools.offers == ["near"]
    pools.says("near")
    assert pools.offers == ["near", "far"]


def test_it_stays_at_home_when_a_slot_has_just_come_free(pools):
    pools.says(HOME, is_passing=True)
    assert pools.offers == []


def test_a_pool_that_was_not_asked_has_no_say(pools):
    pools.says("near")
    assert (pools.offers, pools.said) == ([], None)


def test_a_pool_that_is_out_is_skipped_and_named(pools):
    pools.out["near"] = "it does not answer"
    pools.says(HOME)
    assert pools.offers == ["near", "far"]
    assert pools.said.text == (
        "busy; at near, it does not answer; at far, its negotiator has not considered it yet"
    )


def test_a_silent_negotiator_keeps_its_turn_only_while_it_serves_the_request(pools):
    pools.ladder.on_ticket(HOME, "r", 50)
    pools.ladder.on_tick(109)
    assert pools.offers == []
    pools.ladder.on_tick(110)
    assert pools.offers == ["near"]


def test_waiting_is_hopeless_only_while_every_pool_says_so(pools):
    for pool in (HOME, "near"):
        pools.says(pool, hopeless=True)
        assert not pools.said.hopeless
    pools.says("far", hopeless=True)
    assert pools.said.hopeless
    pools.out["far"] = "it does not answer"
    pools.ladder.on_tick(2)
    assert not pools.said.hopeless


def test_a_new_list_takes_effect_for_requests_that_wait(pools):
    pools.says(HOME, "too large", hopeless=True)
    pools.ladder.configure(["other"], 60, 2)
    assert pools.ladder.offered_to("r") == ["other"]
    pools.ladder.configure([], 60, 3)
    assert (pools.said.text, pools.said.hopeless) == ("too large", True)


def test_a_request_that_comes_back_begins_at_home(pools):
    pools.says(HOME)
    pools.ladder.remove("r")
    pools.ladder.add("r", 2)
    assert pools.ladder.offered_to("r") == []


@pytest.mark.parametrize(("settings", "seconds"), [("", 60), ("FLOCK_PATIENCE = 10", 10)])
def test_the_config_says_how_long_a_silent_negotiator_is_waited_for(monkeypatch, settings, seconds):
    """Both pools are stand-ins that are up, with a negotiator."""
    now, home, other = 0, MagicMock(), MagicMock(address="127.0.0.1:1", trouble="", is_home=False)
    monkeypatch.setattr(flock, "time", SimpleNamespace(monotonic=lambda: now))
    monkeypatch.setattr(flock, "ForeignPool", lambda *_: other)
    home.published = lambda kind: {"r": request_ad()} if kind == REQUEST_AD else {}
    config = config_from_text(f"FLOCK_TO = {other.address}\n{settings}", "SCHEDD")
    core = MagicMock(autoclusters=SimpleNamespace(by_key={}))
    pools = flock.Flock(SimpleNamespace(config=config), core, home, MagicMock())
    pools.follow_list()
    while not other.link.publish.called and now < 100:
        now += 1
        pools.on_tick()
    assert now == seconds

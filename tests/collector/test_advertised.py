import asyncio

import pytest
from live_pool import soon

from classad import ClassAd, ExprTree
from classad.packing import pack
from collector.advertised import Advertised
from collector.registry import Registry
from collector.settings import Settings
from condorfiles.config import config_from_text
from daemoncore.errors import RequestError
from daemoncore.wire.collector_pb2 import SLOT_AD, AdChange, Advertisement

SETTINGS = Settings(False, "here", 0, 900, 1000, 10, 10_000, {})


class Board:
    def __init__(self):
        self.now, self.registry, self.passed_on = 0, Registry(), []
        self.advertised = Advertised(
            SETTINGS, self.registry, self.passed_on.append, lambda: self.now
        )

    def send(self, *ads, invalidate=False):
        packed = [pack(ClassAd(ad)) for ad in ads]
        part = Advertisement(kind=SLOT_AD, ads=packed, invalidate=invalidate)
        asyncio.run(self.advertised.take(part))

    def names(self):
        return [ad.text("Name") for ad in self.registry.by_name(SLOT_AD)]


def test_an_ad_lasts_for_its_lifetime_from_its_last_update():
    board = Board()
    board.send({"Name": "a", "ClassAdLifetime": 10}, {"Name": "b"}, {"Name": "c"})
    board.now = 800
    board.send({"Name": "c"})
    for board.now, left in ((800, ["b", "c"]), (901, ["c"]), (1701, [])):
        asyncio.run(board.advertised.expire())
        assert board.names() == left
    assert [c.key for c in board.passed_on if c.form == AdChange.REMOVAL] == ["a", "b", "c"]


def test_the_config_gives_the_lifetime_of_an_ad_that_has_none():
    board = Board()
    board.advertised.settings = Settings.of(config_from_text("CLASSAD_LIFETIME = 20", "COLLECTOR"))
    board.send({"Name": "a"}, {"Name": "b", "ClassAdLifetime": 30})
    for board.now, left in ((19, ["a", "b"]), (21, ["b"])):
        asyncio.run(board.advertised.expire())
        assert board.names() == left


def test_ads_are_taken_back_by_name_or_by_requirements():
    board = Board()
    board.send(*({"Name": name, "Size": size} for size, name in enumerate("abc")))
    board.send({"Name": "A"}, {"Requirements": ExprTree("TARGET.Size > 1")}, invalidate=True)
    assert board.names() == ["b"]
    with pytest.raises(RequestError, match="say which"):
        board.send({"Size": 1}, invalidate=True)


def test_a_daemon_s_own_ad_wins():
    board = Board()
    board.send({"Name": "a"})
    own = AdChange(
        kind=SLOT_AD, key="a", attributes=pack(ClassAd({"Name": "a"})), source="startd@b"
    )
    board.advertised.give_way(SLOT_AD, board.registry.after(own))
    board.registry.apply(own)
    with pytest.raises(RequestError, match="daemon's own"):
        board.send({"Name": "A"})
    board.send({"Name": "a"}, {"Requirements": True}, invalidate=True)
    assert board.names() == ["a"]


def test_the_command_sends_ads_and_a_policy_stops_daemons_for_good(start_pool):
    pool = start_pool("NEGOTIATOR.DAEMON_SHUTDOWN_FAST = MyCurrentTime > DaemonStartTime + 2")
    pool.write("ads", 'Name = "x"\nMine = 1\n\nName = "y"\nMine = 2\n')
    assert "Sent 2 of 2 ads" in pool.run("condor_advertise -multiple UPDATE_STARTD_AD ads")
    pool.run("condor_advertise UPDATE_AD_GENERIC ads")
    pool.run("condor_advertise INVALIDATE_STARTD_ADS ads")
    shown = pool.run("condor_status -any -constraint Mine -af MyType Name")
    assert sorted(shown.splitlines()) == ["Generic x", "Machine y"]
    pool.write("bad", "Name = 1\n")
    assert "bad: ad 1 has no name" in pool.refuses("condor_advertise UPDATE_STARTD_AD bad")
    soon(lambda: "The negotiator has stopped for good" in pool.log("MasterLog"))

"""What a startd lets another pool's negotiator do, whatever the machine's policy says."""

import pytest
from desk import Desk

from classad import ClassAd
from classad.packing import pack
from daemoncore.wire.collector_pb2 import HandBack, Origin, Word

SUPER, OTHER = Origin(negotiator="super"), Origin(negotiator="other")


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path, "NUM_SLOTS = 1\nRANK = TARGET.Urgency")


@pytest.mark.parametrize(
    ("first", "second", "is_displaced"),
    [(None, SUPER, False), (OTHER, SUPER, False), (SUPER, SUPER, True), (SUPER, None, True)],
)
def test_another_pool_displaces_only_its_own_matches(desk, first, second, is_displaced):
    desk.submit(Urgency="1")
    desk.match("1.0", origin=first)
    desk.submit(Urgency="2")
    desk.match("2.0", origin=second, victims=["slot1@b"])
    [claim] = (each for each in desk.startd.claims.by_id.values() if each.runs)
    assert bool(claim.leaving) == is_displaced


@pytest.mark.parametrize(("origin", "is_heeded"), [(None, False), (SUPER, True)])
def test_another_pool_gets_back_only_its_own_matches(desk, origin, is_heeded):
    desk.submit()
    desk.match("1.0", origin=origin)
    [claim] = desk.startd.claims.by_id.values()
    word = Word(hand_back=HandBack(submitter=claim.slot.ad["RemoteUser"], slots=["slot1@b"]))
    desk.startd.on_word(word, 0, "super")
    assert claim.handing_back == is_heeded


def test_a_guest_is_marked_for_good_and_its_match_adds_only_match_attributes(desk):
    said = ClassAd({"IsGuest": False, "Reclaim": False, "NegotiatorMatchExprName": "super"})
    desk.submit()
    desk.match("1.0", origin=SUPER, attributes=pack(said))
    for _ in range(2):
        [claim] = desk.startd.claims.by_id.values()
        ad = claim.slot.ad
        assert (ad["IsGuest"], ad["NegotiatorMatchExprName"]) == (True, "super")
        assert "Reclaim" not in ad
        assert claim.origin == SUPER
        desk.restart_startd()
    desk.connect()
    desk.exit("1.0")
    assert "IsGuest" not in desk.startd.slots.by_name["slot1@b"].ad


@pytest.mark.parametrize(
    ("origin", "name", "is_taken"),
    [(None, "optics", True), (None, "", True), (SUPER, "super", False), (SUPER, "", False)],
)
def test_the_template_keeps_out_guests_even_of_a_nameless_negotiator(
    tmp_path, origin, name, is_taken
):
    desk = Desk(tmp_path, "GUEST_START = false\nuse FEATURE : SuperPool(optics, super.test)")
    said = pack(ClassAd({"NegotiatorMatchExprNegotiatorName": name})) if name else b""
    desk.submit()
    desk.match("1.0", origin=origin, attributes=said)
    assert bool(desk.begun) == is_taken

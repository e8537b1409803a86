"""What the negotiator does while a snapshot comes: requests first, and then slots."""

from dataclasses import astuple, replace
from itertools import product
from unittest.mock import patch

import pytest
from paper_machines import PaperMachines

from classad import ClassAd, ExprTree, folded
from daemoncore.wire.collector_pb2 import REQUEST_AD
from negotiator.pacing import SETTLE_SECONDS
from negotiator.slots import SlotKey, Slots

OPEN = folded._Rest.__getattr__
PICKY = {"Requirements": 'TARGET.Project =?= "ours"'}


@pytest.fixture
def opened():
    """How many slots have had their other attributes unpacked."""
    with patch.object(folded._Rest, "__getattr__", autospec=True, side_effect=OPEN) as spy:
        yield lambda: spy.call_count


def snapshot(machines):
    pool = PaperMachines("PREEMPTION_REQUIREMENTS = RemoteUserPrio > SubmitterUserPrio")
    pool.queue("r", 3 * machines, Requirements='TARGET.Site == "here"')
    own = {
        "Site": '"here"',
        "Unread": 1,
        "Requirements": "Idle > 5",
        "Idle": 9,
        "Activity": '"Idle"',
    }
    claim = {"JobId": '"1.0"', "JobStart": 1, "AccountingGroup": '"bob"', "Activity": '"Busy"'}
    for n in range(machines):
        pool.slot(f"free{n}", **own)
        pool.box(f"box{n}", 1, **own)
        pool.busy(f"busy{n}", "bob", **own | claim)
    return pool


def test_a_cycle_and_its_reasons_leave_packed_what_nothing_reads(opened):
    pool = snapshot(30)
    assert len(pool.run()) >= 60
    pool.now += 5
    assert pool.matchmaker.explainer.work()
    assert opened() <= 6  # The first of each kind.


def test_a_later_request_finds_what_was_left_packed(opened):
    pool = snapshot(5)
    pool.withdraw(REQUEST_AD, "schedd", "r")
    pool.queue("late", 10, Requirements="TARGET.Unread == 1")
    assert len(pool.run()) == 10
    assert opened() >= 10


def test_an_attribute_that_was_left_packed_can_be_deleted():
    pool = PaperMachines()
    pool.queue("never", Requirements=False)
    pool.slot("s", Unread=1)
    pool.slot("s")
    pool.queue("r", Unread=2, Requirements="TARGET.Unread =?= undefined")
    assert pool.pairs() == [("r", "s")]
    assert not any("Unread" in slot.ad for slot in pool.matchmaker.pool.slots.by_key.values())


def test_schedds_are_told_once_to_regroup_and_to_keep_what_they_group_by():
    pool = PaperMachines()
    pool.request("r", compared="colour")
    assert pool.matchmaker.significant_so_far() is None
    pool.slot("a", **PICKY)
    assert {"project", "colour"} <= pool.matchmaker.significant_so_far()
    pool.slot("b", Requirements="TARGET.Size > 1")
    assert pool.matchmaker.significant_so_far() is None


def test_schedds_that_group_by_enough_hear_nothing_of_half_a_pool():
    pool = PaperMachines()
    pool.request("r", compared="project,size")
    pool.slot("a", **PICKY)
    assert pool.matchmaker.significant_so_far() is None


def test_a_cycle_waits_for_the_rest_of_the_requests_that_were_regrouped_early():
    pool = PaperMachines()
    pool.request("old", compared="")
    pool.slot("a", **PICKY)
    assert pool.matchmaker.significant_so_far()
    pool.withdraw(REQUEST_AD, "schedd", "old")
    pool.request("new", compared="project", Project='"ours"')
    assert pool.pairs() == []
    assert pool.pairs(2 * SETTLE_SECONDS) == [("new", "a")]


def test_a_new_slot_is_read_as_a_changed_one_is():
    choices = {
        "State": ['"Unclaimed"', '"Claimed"', 'strcat("Un", "claimed")'],
        "Activity": ['"Idle"', '"Retiring"'],
        "PartitionableSlot": [None, "true", "false", "1"],
        "Cpus": [None, "0", "2", "1.5", "true"],
        "TotalSlotCpus": [None, "4", "-1"],
        "SlotWeight": [None, "Cpus", "2 * Cpus"],
        "DynamicSlot": [None, "true"],
        "ParentSlot": [None, '"p"'],
    }
    for texts in product(*choices.values()):
        ad = ClassAd({n: ExprTree(text) for n, text in zip(choices, texts, strict=True) if text})
        slots, key = Slots(), SlotKey("startd", "slot")
        new = replace(slots.put(key, ad), ad=None)
        assert astuple(new) == astuple(replace(slots.put(key, ad), ad=None)), ad

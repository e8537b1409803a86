"""A removed job takes along those that its OtherJobRemoveRequirements name."""

import pytest
from desk import Desk

from daemoncore.wire.queue_pb2 import ActRequest


def queued(desk):
    return sorted(desk.schedd.queue.clusters)


@pytest.mark.parametrize("rule", ['"Under == {}"', "Under == {}"], ids=["text", "expression"])
def test_it_goes_down_the_generations_and_spares_others(tmp_path, rule):
    desk = Desk(tmp_path)
    desk.submit(OtherJobRemoveRequirements=rule.format(1))
    desk.submit(Under="1", OtherJobRemoveRequirements=rule.format(2))
    desk.submit(300, Under="2")
    desk.submit(Under="9")
    desk.submit(Under="1")
    desk.job("5.0").cluster.owner = "bob"
    desk.act(ActRequest.REMOVE, "1.0")
    assert queued(desk) == [4, 5]


@pytest.mark.parametrize("rule", ['""', '" "', '"(("'])
def test_a_blank_or_broken_rule_removes_nothing(tmp_path, rule):
    desk = Desk(tmp_path)
    desk.submit(OtherJobRemoveRequirements=rule)
    desk.submit()
    desk.act(ActRequest.REMOVE, "1.0")
    assert queued(desk) == [2]


def test_what_the_job_submits_while_it_stops_goes_when_it_leaves(tmp_path):
    desk = Desk(tmp_path)
    desk.submit(OtherJobRemoveRequirements='"Under == 1"')
    desk.match("1.0")
    desk.act(ActRequest.REMOVE, "1.0")
    desk.submit(Under="1", Requirements="false")
    desk.edit("1.0", Progress="1")
    assert queued(desk) == [1, 2]
    desk.act(ActRequest.REMOVE_BY_FORCE, "1.0")
    assert queued(desk) == []

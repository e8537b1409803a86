"""A block's credentials, from its invite to the day on which they are forgotten."""

import asyncio

import pytest

from daemoncore.errors import DeniedError
from daemoncore.identity.caller import Caller
from daemoncore.identity.invites import Invite
from daemoncore.identity.membership import Membership
from daemoncore.pilots.names import worker_name
from daemoncore.wire.pilot_invites_pb2 import Tags
from master.pilot_invites import PilotInvites, grant_seconds
from master.registry import Registry

DAY = 24 * 3600
TAG = "slurm-0123abcd"
GRIDMANAGER = Caller("gridmanager@here", "gridmanager", frozenset())


class Office:
    def __init__(self, folder):
        self.now, self._folder = 1000.0, folder
        self.registry = Registry(folder / "registry.sqlite", lambda: self.now)
        self.service = PilotInvites(self.registry, "host:1", b"ca", lambda: None, lambda: self.now)
        self.secret = Invite.parse(self.ask("issue").text).secret

    def ask(self, verb, tag=TAG, caller=GRIDMANAGER):
        return asyncio.run(
            getattr(self.service, verb)(caller, Tags(tags=[tag], nodes=1, seconds=60))
        )

    def join(self, name=None, role="execute"):
        keys, name = Membership(self._folder / "none"), name or worker_name("Node_1.x.org", TAG)
        return self.registry.admit(keys.application(name, [role], self.secret), "central")


@pytest.fixture
def office(tmp_path):
    return Office(tmp_path)


def test_an_invite_is_for_a_few_execute_machines_of_its_block(office):
    for wrong in ({"role": "submit"}, {"name": worker_name("node", "slurm-ffffffff")}):
        with pytest.raises(DeniedError):
            office.join(**wrong)
    office.join(), office.join()
    with pytest.raises(DeniedError, match="used up"):
        office.join()


def test_an_invite_runs_out_unless_it_is_extended(office):
    office.now += 61
    with pytest.raises(DeniedError, match="expired"):
        office.join()
    office.ask("extend")
    office.join()


def test_a_dismissed_blocks_machines_are_revoked_and_later_forgotten(office):
    other, _ = office.registry.invite(["execute"], 9 * DAY, 1)
    machine = office.join()
    office.ask("dismiss")
    office.ask("dismiss", tag="")
    assert office.registry.revoked() == [machine.id]
    with pytest.raises(DeniedError):
        office.join()
    office.now += DAY + 1
    office.ask("dismiss", tag="slurm-ffffffff")
    assert office.registry.records() == [other]


def test_only_workers_get_short_grants():
    assert grant_seconds(worker_name("node", TAG), 30 * DAY, DAY) == 2 * DAY
    assert grant_seconds("node.example.org", 30 * DAY, DAY) == 30 * DAY


@pytest.mark.parametrize("verb", ["issue", "extend", "dismiss"])
def test_no_other_daemon_may_ask(office, verb):
    with pytest.raises(DeniedError):
        office.ask(verb, caller=GRIDMANAGER._replace(role="startd"))

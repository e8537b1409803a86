"""A daemon proves its name to another pool, and can take no other's."""

import time

import pytest

from daemoncore.errors import DeniedError
from daemoncore.identity.authority import Authority
from daemoncore.identity.charters import Charter
from daemoncore.identity.membership import Membership
from daemoncore.identity.papers import guest_token, identify_guest, read_guest
from daemoncore.identity.passes import machine_id
from daemoncore.identity.tokens import TokenChecker
from daemoncore.wire.registry_pb2 import Standing


def member(folder, authority, name, identity=None):
    membership = Membership(folder / "unsaved")
    keys, now = membership.application(name, []), time.time()
    identity = identity or machine_id(authority.pem, name)
    charter = Charter("5e71a1", name, identity, ("execute", "submit"), keys.token_public_key)
    grant = authority.grant(charter, keys.certificate_public_key, now, now + 600)
    membership.take(Standing(grant=grant))
    return membership


@pytest.fixture
def ours(tmp_path):
    return Authority(tmp_path / "ours")


@pytest.fixture
def theirs(tmp_path):
    return Authority(tmp_path / "theirs")


@pytest.fixture
def host(tmp_path, ours):
    return member(tmp_path, ours, "submit").daemon_login("schedd")


def identify(login, host, to=None, revoked=()):
    token = guest_token(login, to or host.machine_id)
    return identify_guest(read_guest(token), host, revoked, is_under_way=False)


def test_a_guest_is_known_by_its_name_and_brings_no_rights(tmp_path, theirs, host):
    login = member(tmp_path, theirs, "node").daemon_login("startd")
    caller = identify(login, host)
    assert (caller.name, caller.machine, caller.pool_pem) == (login.name, "node", theirs.pem)
    assert not caller.levels


def test_no_pool_can_charter_a_machine_under_anothers_id(tmp_path, ours, theirs, host):
    impostor = member(tmp_path, theirs, "node", machine_id(ours.pem, "node"))
    with pytest.raises(DeniedError, match="under its own name"):
        identify(impostor.daemon_login("startd"), host)


def test_papers_with_anothers_ca_are_refused(tmp_path, theirs, host):
    third = Authority(tmp_path / "third")
    login = member(tmp_path, theirs, "node", machine_id(third.pem, "node")).daemon_login("startd")
    login.papers.authority_pem = third.pem
    with pytest.raises(DeniedError, match="not signed by its CA"):
        identify(login, host)


def test_what_one_host_is_shown_is_no_good_at_another_or_at_home(tmp_path, theirs, host):
    login = member(tmp_path, theirs, "node").daemon_login("startd")
    with pytest.raises(DeniedError, match="another machine"):
        identify(login, host, to="elsewhere")
    home = member(tmp_path, theirs, "central").daemon_login("schedd")
    with pytest.raises(DeniedError, match="another machine"):
        TokenChecker.of(home)(read_guest(guest_token(login, host.machine_id)).token)


def test_users_revoked_machines_and_the_pools_own_daemons_are_no_guests(
    tmp_path, ours, theirs, host
):
    machine = member(tmp_path, theirs, "node")
    user = machine.user_login("ann", "example.org", is_admin=True)
    user.papers.CopyFrom(theirs.papers)
    for login in (user, member(tmp_path, ours, "node").daemon_login("startd")):
        with pytest.raises(DeniedError, match="only a daemon of another pool"):
            identify(login, host)
    with pytest.raises(DeniedError, match="revoked"):
        identify(machine.daemon_login("startd"), host, revoked=["5e71a1"])


def test_a_personal_pools_name_is_bound_to_its_ca(ours, theirs):
    login, host = theirs.daemon_login("startd"), ours.daemon_login("schedd")
    assert identify(login, host).name == login.name


@pytest.mark.parametrize("token", ["guest ", "guest !!! x", "guest AAAA x", "guest  x y"])
def test_malformed_tokens_are_refused(token, host):
    with pytest.raises(DeniedError):
        identify_guest(read_guest(token), host, is_under_way=False)

"""Invites, charters, passes and renewal, with a fake clock and no daemons."""

import asyncio
import time

import pytest
from cryptography import x509

from daemoncore.errors import DeniedError, PoolError, RequestError
from daemoncore.identity.authority import Authority
from daemoncore.identity.caller import Caller, Level
from daemoncore.identity.invites import Invite, fingerprint
from daemoncore.identity.membership import Membership
from daemoncore.identity.passes import token_for
from daemoncore.identity.token_files import read_token, token_text
from daemoncore.identity.tokens import TokenChecker
from daemoncore.wire.registry_pb2 import FollowRequest, Standing
from master.allies import Allies
from master.diplomacy import Diplomacy
from master.learned import learned_text
from master.registry import KEPT_SECONDS, Registry
from master.registry_service import RegistryService

HOUR, DAY = 3600, 24 * 3600
SOMEBODY = Caller("invite", "invite", frozenset())


class Pool:
    def __init__(self, folder):
        folder.mkdir()
        self.folder, self.now = folder, time.time()
        self.authority = Authority(folder / "credentials.json")
        self.registry = Registry(folder / "registry.sqlite", self.clock)
        allies = Allies(folder / "allies.json", "central", self.authority.pem)
        diplomacy = Diplomacy(allies, "central", self.authority.papers, self.announce)
        self.service = RegistryService(
            self.registry, self.authority, "central", self.announce, diplomacy, self.clock
        )
        self.announce()

    def clock(self):
        return self.now

    def announce(self):
        news = Standing(
            revoked=self.registry.revoked(),
            collectors=self.registry.collectors(),
            uid_domain="pool.test",
        )
        self.service.announce(news, 30 * DAY)

    def invite(self, role="execute", uses=1, pattern=""):
        return self.registry.invite([role], HOUR, uses, pattern)[1]

    def join(self, name, role="execute", secret=None, machine=None):
        machine = machine or Membership(self.folder / f"{name}.json", self.clock)
        request = machine.application(name, [role], secret or self.invite(role))
        machine.take(asyncio.run(self.service.join(SOMEBODY, request)))
        return machine

    def follow(self, machine, collector_address=""):
        request = FollowRequest(
            machine_secret=machine.secret,
            granted_at=machine.standing.grant.granted_at,
            collector_address=collector_address,
        )

        async def first():
            return await anext(self.service.follow(SOMEBODY, request))

        return machine.take(asyncio.run(first()))

    def revoke(self, which):
        self.registry.update(self.registry.find(which)._replace(revoked=True))
        self.announce()

    def checker(self, machine, ahead=0):
        return TokenChecker.of(machine.daemon_login("master"), lambda: self.now + ahead)


@pytest.fixture
def pool(tmp_path):
    return Pool(tmp_path / "pool")


def test_an_invite_is_good_for_its_uses_until_it_expires_or_is_revoked(pool):
    twice, late = pool.invite(uses=2), pool.invite()
    record, revoked = pool.registry.invite(["execute"], DAY, 1)
    pool.join("a", secret=twice)
    pool.join("b", secret=twice)
    pool.revoke(record.id)
    pool.now += HOUR

    cases = {twice: "used up", late: "expired", revoked: "revoked", "a" * 32: "does not know"}
    for secret, why in cases.items():
        with pytest.raises(DeniedError, match=why):
            pool.join("c", secret=secret)


@pytest.mark.parametrize(
    ("name", "role", "why"),
    [
        ("node2", "submit", "is for the role execute, not 'submit'"),
        ("node2", "central", "is for the role execute"),
        ("NODE1", "execute", "kuntur token revoke node1"),
        ("laptop", "execute", r"is for \*n\*, and this machine is laptop"),
        ("Central", "execute", "taken by the central machine"),
        ("node$(X)", "execute", "not a host name"),
        ("localhost.localdomain", "execute", "every machine is called localhost"),
        ("192.0.2.1", "execute", "not a host name"),
    ],
)
def test_a_refused_machine_does_not_spend_the_invite(pool, name, role, why):
    pool.join("node1")
    secret = pool.invite(pattern="*n*")
    with pytest.raises(PoolError, match=why):
        pool.join(name, role, secret)
    assert pool.join("node3", secret=secret).has_joined


def test_a_join_whose_answer_was_lost_can_be_repeated(pool):
    secret = pool.invite()
    machine = pool.join("node", secret=secret)
    machine.standing.Clear()
    assert pool.join("node", secret=secret, machine=machine).has_joined


def test_a_machine_cannot_put_its_record_in_an_invites_place(pool):
    secret, machine = pool.invite(uses=2), Membership(pool.folder / "node.json")
    machine.secret = secret
    with pytest.raises(RequestError, match="not valid"):
        pool.join("node", secret=secret, machine=machine)
    assert pool.registry.check_invite(secret).uses_left == 2


def test_secrets_are_stored_only_as_hashes(pool):
    secret = pool.invite()
    machine = pool.join("node", secret=secret)
    stored = b"".join(file.read_bytes() for file in pool.folder.glob("registry*"))
    assert b"node" in stored
    assert secret.encode() not in stored and machine.secret.encode() not in stored


def test_every_part_of_an_invite_short_of_the_whole_is_refused(pool):
    invite = Invite("[2001:db8::1]:9617", fingerprint(pool.authority.pem), pool.invite())
    assert Invite.parse(invite.text) == invite
    for length in range(len(invite.text)):
        with pytest.raises(RequestError, match="kuntur invite") as refusal:
            Invite.parse(invite.text[:length])
        assert invite.secret[:8] not in str(refusal.value)


def test_a_machine_speaks_only_for_the_daemons_of_its_roles(pool):
    node, check = pool.join("node"), pool.checker(pool.join("desk", "submit"))

    startd = check(node.daemon_login("startd").token)
    assert (startd.role, startd.machine) == ("startd", "node")
    for role in ("schedd", "collector", "negotiator"):
        login = node.daemon_login(role)
        assert not (login.certificate_pem or login.ticket_private_key)
        with pytest.raises(DeniedError, match=f"may not run a {role}"):
            check(login.token)


def test_an_execute_machines_users_can_only_read_elsewhere(pool):
    node, desk = pool.join("node"), pool.join("desk", "submit")
    token = node.user_login("root", "pool.test", is_admin=True).token

    abroad = pool.checker(desk)(token)
    assert (abroad.name, abroad.levels, abroad.is_admin) == ("anonymous@node", {Level.READ}, False)
    assert pool.checker(node)(token).is_admin


def test_a_submit_machine_vouches_for_users_but_not_for_administrators_or_other_domains(pool):
    desk, check = pool.join("desk", "submit"), pool.checker(pool.join("other", "submit"))

    root = check(desk.user_login("root", "pool.test", is_admin=True).token)
    assert (root.name, root.domain, root.machine) == ("root", "pool.test", "desk")
    assert not root.is_admin
    for domain in ("other", ""):
        assert check(desk.user_login("ann", domain, is_admin=False).token).domain == "desk"
    with pytest.raises(DeniedError, match="can't have an @"):
        check(desk.user_login("schedd@1", "pool.test", is_admin=False).token)


def test_a_token_shown_to_one_machine_is_good_at_no_other(pool):
    startd = pool.join("node").daemon_login("startd")
    desk, other = pool.join("desk", "submit"), pool.join("other", "submit")
    identity = desk.daemon_login("schedd").machine_id
    shown = token_for(startd, identity)

    assert pool.checker(desk)(shown).machine == "node"
    with pytest.raises(DeniedError, match="made out to another machine"):
        pool.checker(other)(shown)
    for altered in (shown.replace(f"~{identity}~", "~~"), shown.split("~")[1], ""):
        with pytest.raises(DeniedError, match="no token that this pool has signed"):
            pool.checker(other)(altered)


def test_a_certificate_names_its_role_and_its_own_machine(pool):
    login = pool.join("desk", "submit").daemon_login("schedd")
    extensions = x509.load_pem_x509_certificate(login.certificate_pem).extensions
    names = extensions.get_extension_for_class(x509.SubjectAlternativeName).value
    assert [name.value for name in names] == ["schedd.kuntur", f"{login.machine_id}.schedd.kuntur"]


def test_another_pools_machine_is_a_stranger(pool, tmp_path):
    token = Pool(tmp_path / "other").join("node").daemon_login("startd").token
    with pytest.raises(DeniedError, match="no token that this pool has signed"):
        pool.checker(pool.join("node"))(token)


def test_credentials_are_renewed_daily_and_after_any_absence(pool):
    node, desk = pool.join("node"), pool.join("desk", "submit")
    pool.now += DAY - 1
    assert not pool.follow(node)
    pool.now += 1
    assert pool.follow(node)

    pool.now += 900 * DAY
    pool.registry.forget_old()
    with pytest.raises(DeniedError, match=r"expired\. Check the clock of node"):
        pool.checker(desk)(node.daemon_login("startd").token)
    assert "credentials ran out" in node.user_login("ann", "pool.test", is_admin=False).refusal
    assert pool.follow(node)
    assert pool.checker(desk)(node.daemon_login("startd").token).machine == "node"


@pytest.mark.parametrize("ahead", [-DAY, DAY])
def test_clocks_may_be_a_day_apart(pool, ahead):
    desk = pool.join("desk", "submit")
    check, schedd = pool.checker(pool.join("node"), ahead), desk.daemon_login("schedd")
    certificate = x509.load_pem_x509_certificate(schedd.certificate_pem)

    assert check(desk.user_login("ann", "pool.test", is_admin=False).token).name == "ann"
    assert check(schedd.token).role == "schedd"
    assert certificate.not_valid_before_utc.timestamp() < pool.now + ahead
    assert certificate.not_valid_after_utc.timestamp() > pool.now + ahead


def test_a_revocation_outlasts_what_it_revokes_and_frees_the_name(pool):
    node, desk = pool.join("node"), pool.join("desk", "submit")
    pool.now += 20 * DAY
    pool.follow(node)
    pool.revoke("NODE")
    assert pool.registry.banished() == ["node"]
    with pytest.raises(DeniedError, match="node has been revoked"):
        pool.follow(node)

    successor = pool.join("node")
    pool.now += 29 * DAY
    pool.registry.forget_old()
    pool.announce()
    pool.follow(desk)
    with pytest.raises(DeniedError, match="node has been revoked"):
        pool.checker(desk)(node.daemon_login("startd").token)
    assert pool.checker(desk)(successor.daemon_login("startd").token).machine == "node"
    assert not pool.registry.banished()

    pool.now += KEPT_SECONDS + 2 * DAY
    pool.registry.forget_old()
    assert not pool.registry.revoked()


def test_only_a_machine_with_that_role_becomes_a_collector(pool):
    pool.follow(pool.join("node"), "192.0.2.2:9618")
    pool.follow(pool.join("odd", "collector"), "$(X):9618")
    pool.follow(pool.join("second", "collector"), "192.0.2.3:9618")
    assert pool.registry.collectors() == ["192.0.2.3:9618"]


def test_nothing_that_the_pool_says_can_become_config_syntax():
    for value in ("a\ninclude command : id", "$ENV(HOME)", "a\\", "a |"):
        with pytest.raises(PoolError, match="not a name or an address"):
            learned_text({"UID_DOMAIN": value})


def test_a_token_file_must_be_whole_and_private(pool, tmp_path):
    ann, file = Caller("ann", "user", frozenset({Level.READ})), tmp_path / "token"
    text = token_text(pool.authority.portable_login(ann, "1", pool.now + HOUR))
    file.touch(0o600)
    file.write_text(text + "\n")
    node = pool.join("node")
    assert pool.checker(node)(read_token(str(file)).token) == ann
    with pytest.raises(DeniedError, match=r"expired\. Make another"):
        pool.checker(node, HOUR)(read_token(str(file)).token)

    file.chmod(0o644)
    with pytest.raises(DeniedError, match="chmod 600"):
        read_token(str(file))
    for damaged in (text[:-20], text[:-1], ""):
        file.write_text(damaged)
        with pytest.raises(DeniedError, match="cut short"):
            read_token(str(file))
    with pytest.raises(DeniedError, match="Put that in a file") as refusal:
        read_token(text)
    assert text not in str(refusal.value)


def test_a_damaged_machine_file_is_refused_by_name_and_kept(pool):
    pool.join("node").save()
    file = pool.folder / "node.json"
    assert Membership(file).has_joined and file.stat().st_mode & 0o777 == 0o600
    file.write_text(damaged := file.read_text().replace('"standing": "', '"standing": "////'))
    with pytest.raises(PoolError, match=r"node\.json is damaged"):
        Membership(file)
    assert file.read_text() == damaged


def test_only_an_ephemeral_machine_can_leave_and_is_then_revoked(pool):
    lasting, passing = pool.join("node1"), pool.join("node2.ephemeral")
    with pytest.raises(RequestError, match="not ephemeral"):
        pool.registry.dismiss(lasting.secret)
    assert pool.registry.dismiss(passing.secret).name == "node2.ephemeral"
    assert pool.registry.banished() == ["node2.ephemeral"]


def test_an_ephemeral_machine_is_forgotten_once_its_grant_is_good_nowhere(pool):
    def machines_after(seconds):
        pool.now += seconds
        pool.registry.forget_old()
        return [each.name for each in pool.registry.records() if each.kind == "machine"]

    pool.join("lasting")
    pool.join("killed.ephemeral")
    pool.registry.dismiss(pool.join("left.ephemeral").secret)
    assert machines_after(3 * DAY - 1) == ["killed.ephemeral", "lasting", "left.ephemeral"]
    assert machines_after(2) == machines_after(99 * DAY) == ["lasting"]

from types import SimpleNamespace

import pytest

from condorfiles.check.review import review
from condorfiles.config import config_from_text
from daemoncore.errors import DeniedError
from daemoncore.identity.caller import Caller, Level
from daemoncore.identity.charters import USER_LEVELS, daemon_levels
from daemoncore.identity.hearsay import Hearsay
from daemoncore.identity.policy import Home, Policy
from daemoncore.wire.collector_pb2 import Match, Ticket, Word

HOME = Home("here", "cm.lab.test", "192.0.2.1")
ANN = Caller("ann", "user", USER_LEVELS, "desk.lab.test", "lab.test", address="192.0.2.7")


def daemon(role, machine="node.lab.test", machine_id="there"):
    return Caller(f"{role}@{machine_id}", role, daemon_levels(role), machine, address="192.0.2.8")


def config(text, role="schedd"):
    return config_from_text(f"{text}\nSHARED_POOL = true\nUID_DOMAIN = lab.test\n", role.upper())


def policy(text, role="schedd"):
    return Policy(config(text, role), role, HOME)


def levels(text, caller=ANN, role="schedd"):
    return {level.value for level in policy(text, role).standing(caller).levels}


def test_with_no_lists_a_user_reads_and_writes_and_daemons_work():
    assert levels("") == {"READ", "WRITE"}
    assert levels("", daemon("startd")) == {"READ", "DAEMON"}
    assert levels("", daemon("negotiator")) == {"READ", "DAEMON", "NEGOTIATOR"}


@pytest.mark.parametrize(
    ("entry", "matches"),
    [
        *((text, True) for text in ("*", "*/*", "*@*/*", "ann@lab.test", "ann@LAB.test", "a*@*")),
        *((text, True) for text in ("ann/desk", "*@lab.test/*.lab.test", "DESK.lab.test:9618")),
        *((text, True) for text in ("192.0.2.7", "192.0.*", "192.0.*.*", "192.0.2.0/24")),
        *((text, True) for text in ("ann@*/192.0.2.0/255.255.255.0", "*/192.0.2.*")),
        *((text, False) for text in ("ann", "Ann@lab.test", "ann@lab", "ann@labxtest", "an@*")),
        *((text, False) for text in ("ann@*/node", "*.other.test", "lab.test", "localhost")),
        *((text, False) for text in ("192.0.2.70", "192.0.20.*", "192.0.3.0/24", "[::1]")),
    ],
)
def test_an_entry_names_users_and_hosts(entry, matches):
    assert ("WRITE" in levels(f"ALLOW_WRITE = nobody@else, {entry}")) is matches
    assert ("WRITE" in levels(f"DENY_WRITE = {entry}")) is not matches


@pytest.mark.parametrize("entry", ["2001:db8::/32", "[2001:db8::7]", "ann@*/2001:db8:*"])
def test_an_entry_may_be_ipv6(entry):
    assert "WRITE" in levels(f"ALLOW_WRITE = {entry}", ANN._replace(address="2001:db8::7"))
    assert "WRITE" not in levels(f"ALLOW_WRITE = {entry}", ANN._replace(address="2001:db9::7"))


def test_a_host_named_like_an_address_is_not_that_address():
    impostor = ANN._replace(machine="10.1.2.evil.test")
    assert "WRITE" not in levels("ALLOW_WRITE = 10.1.*", impostor)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ALLOW_READ = bob@*", set()),
        ("ALLOW_READ = bob@*\nALLOW_WRITE = ann@*", {"READ", "WRITE"}),
        ("ALLOW_READ = bob@*\nALLOW_ADMINISTRATOR = ann@*", {"READ", "WRITE", "ADMINISTRATOR"}),
        ("ALLOW_ADMINISTRATOR = *\nDENY_WRITE = ann@*", {"READ"}),
        ("ALLOW_WRITE = *\nDENY_READ = desk", set()),
        ("ALLOW_WRITE = *\nALLOW_WRITE_SCHEDD = bob@*", {"READ"}),
        ("ALLOW_WRITE = *\nSCHEDD.ALLOW_WRITE = bob@*", {"READ"}),
        ("DENY_WRITE_COLLECTOR = *", {"READ", "WRITE"}),
        ("ALLOW_READ = bob@*\nALLOW_DAEMON = *\nALLOW_NEGOTIATOR = *", set()),
    ],
)
def test_levels_bring_lower_ones_and_a_denial_wins(text, expected):
    assert levels(text) == expected


def test_no_list_widens_a_credential():
    reader = ANN._replace(levels=frozenset({Level.READ}))
    text = "ALLOW_ADMINISTRATOR = *\nALLOW_WRITE = *\nQUEUE_SUPER_USERS = ann"
    assert levels(text, reader) == {"READ"}
    assert not policy(text).standing(reader).is_super_user


def test_no_list_locks_out_a_machines_own_daemons_or_its_administrator():
    text = "DENY_READ = *\nALLOW_DAEMON = nobody@else\nALLOW_NEGOTIATOR = elsewhere"
    assert "NEGOTIATOR" in levels(text, daemon("negotiator", HOME.name, HOME.id))
    assert "ADMINISTRATOR" in levels(text, ANN._replace(is_admin=True))
    assert levels(text, daemon("negotiator")) == set()


@pytest.mark.parametrize(
    "text",
    [
        "use SECURITY : Recommended_v9_0",
        "ALLOW_READ = *.other.test\nALLOW_WRITE = *.other.test",
        "ALLOW_DAEMON = condor@$(TRUST_DOMAIN), condor@password",
        "ALLOW_DAEMON = condor_pool@$(UID_DOMAIN)/*.lab.test",
        "CONDOR_HOST = alias.lab.test\nALLOW_NEGOTIATOR = $(CONDOR_HOST), $(IP_ADDRESS)",
        "COLLECTOR_HOST = 198.51.100.1:9618\nALLOW_NEGOTIATOR = condor@*/$(COLLECTOR_HOST)",
    ],
)
def test_stock_settings_let_the_pools_daemons_in(text):
    assert "DAEMON" in levels(text, daemon("startd"))
    assert "NEGOTIATOR" in levels(text, daemon("negotiator"))


def test_a_role_may_have_its_own_list_for_advertising():
    text = "ALLOW_DAEMON = cm\nALLOW_ADVERTISE_STARTD = node\nDENY_ADVERTISE_MASTER = *"
    for role in ("collector", "schedd"):
        assert "DAEMON" in levels(text, daemon("startd"), role)
    assert "DAEMON" not in levels(text, daemon("schedd"), "collector")
    assert "DAEMON" not in levels(text, daemon("startd", "cm"), "collector")
    assert "DAEMON" not in levels(text, daemon("master", "cm"), "collector")


@pytest.mark.parametrize(
    ("text", "role"),
    [
        ("ALLOW_ADVERTISE_MASTER = cm", "master"),
        ("ALLOW_ADVERTISE_SCHEDD = cm", "schedd"),
        ("ALLOW_ADVERTISE_STARTD = cm", "startd"),
        ("DENY_ADVERTISE_MASTER = node", "master"),
        ("DENY_ADVERTISE_SCHEDD = node", "schedd"),
        ("DENY_ADVERTISE_STARTD = node", "startd"),
    ],
)
def test_a_list_for_advertising_shuts_out_only_its_role_and_hosts(text, role):
    roles = ("master", "schedd", "startd")
    assert [r for r in roles if "DAEMON" not in levels(text, daemon(r), "collector")] == [role]
    assert "DAEMON" in levels(text, daemon(role, "cm"), "collector")


def test_the_highest_levels_can_be_denied_alone():
    text = "ALLOW_ADMINISTRATOR = *\nDENY_ADMINISTRATOR = ann@*\nDENY_NEGOTIATOR = node"
    assert levels(text) == {"READ", "WRITE"}
    assert "ADMINISTRATOR" in levels(text, ANN._replace(name="bob"))
    assert levels(text, daemon("negotiator")) == {"READ", "DAEMON"}
    assert "NEGOTIATOR" in levels(text, daemon("negotiator", "cm"))


def test_an_account_is_an_owner_and_a_super_user_only_in_its_domain():
    judge = policy("QUEUE_SUPER_USERS = ann\nALLOW_ADMINISTRATOR = *")
    namesake = judge.standing(ANN._replace(domain="other.test"))
    assert judge.standing(ANN).may_change_jobs_of("bob")
    assert not namesake.may_change_jobs_of("ann") and not namesake.may_change_jobs_of("bob")


def test_a_refusal_names_the_list_and_the_remedy():
    refusal = str(policy("ALLOW_WRITE_SCHEDD = bob@*").refusal(ANN, Level.WRITE))
    assert "ann@lab.test (from desk.lab.test, 192.0.2.7)" in refusal
    assert "schedd on cm.lab.test" in refusal
    assert "add ann@lab.test to ALLOW_WRITE_SCHEDD" in refusal


@pytest.mark.parametrize(
    "entry",
    ["ann@", "a@b@c", "ann@x/", "/host", "192.0.2", "192.0.2.0/33", "10.*.2", "+staff", "a?"],
)
def test_a_malformed_entry_is_an_error_with_its_place(entry):
    [problem] = config(f"\nDENY_WRITE_SCHEDD = *.test, {entry}").check()
    assert f"'{entry}' in DENY_WRITE_SCHEDD" in problem.message and problem.place.line == 2
    assert not config_from_text(f"DENY_WRITE = {entry}", "SCHEDD").check()


@pytest.mark.parametrize(
    ("text", "personal", "shared"),
    [
        ("ALLOW_WRITE = ann@*", "until the pool is shared", None),
        ("HOSTDENY_WRITE = node", "its owner alone", "Write DENY_WRITE"),
        ("SEC_DEFAULT_AUTHENTICATION = never", "its owner alone", "shows a token"),
        ("ALLOW_ADMINISTRATOR = cm", "until the pool is shared", "every user there"),
        ("DENY_READ = ann@", "would refuse it", "has no domain"),
    ],
)
def test_the_check_of_a_config_goes_by_the_kind_of_pool(text, personal, shared):
    for view, words in ((config_from_text(text, "SCHEDD"), personal), (config(text), shared)):
        assert [words in found.message for found in review([view])] == [True] * bool(words)


def test_allow_negotiator_decides_whose_word_and_tickets_count(monkeypatch):
    monkeypatch.setattr(Home, "of", lambda config, login: HOME)
    startd = SimpleNamespace(role="startd", config=config(""), login=None, on_reconfig=[])
    hearsay = Hearsay(startd)
    check = hearsay.checking(lambda ticket: Match.FromString(ticket.match))
    match = Match(id="1", negotiator="negotiator@x", negotiator_machine="x.test", schedd="schedd@y")
    ticket = Ticket(match=match.SerializeToString())
    word = Word(sender="negotiator@x", sender_machine="x.test")
    assert hearsay.heeds(Word(sender="schedd@y", sender_machine="y.test"))
    assert hearsay.heeds(word) and check(ticket).id == "1"

    [reconfigure] = startd.on_reconfig
    reconfigure(config("ALLOW_NEGOTIATOR = z.test"))
    assert not hearsay.heeds(word)
    with pytest.raises(DeniedError, match=r"add negotiator@x\.test to ALLOW_NEGOTIATOR"):
        check(ticket)

    reconfigure(config("ALLOW_NEGOTIATOR = x.test\nDENY_DAEMON = y.test"))
    assert hearsay.heeds(word)
    with pytest.raises(DeniedError, match=r"DENY_DAEMON has .y\.test."):
        check(ticket)

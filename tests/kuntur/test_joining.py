"""`kuntur invite`, `join` and `token`, with a central, an execute and a submit machine."""

import json
import os
import re
import shlex

import pytest
from live_pool import soon
from site_of_machines import BOB, needs_root

import kuntur


@pytest.fixture(scope="module")
def central(module_site):
    return module_site.central(
        "DAEMON_LIST = MASTER COLLECTOR NEGOTIATOR SCHEDD", "UID_DOMAIN = physics.test"
    )


@pytest.fixture(scope="module")
def node(module_site, central):
    """It reads the whole line of its invite from standard input."""
    node = module_site.machine("node")
    node.line = central.admin("kuntur invite")
    settings = node.dir / "test.conf"
    settings.write_text(settings.read_text().replace("UID_DOMAIN = pool.test\n", ""))
    node.write("invite", node.line, mode=0o600)
    node.started = True
    join = f"kuntur join - --listen {node.address} --dir {node.dir} --config {settings} <invite"
    node.admin(f"sh -c {shlex.quote(join)}")
    return node


@pytest.fixture(scope="module")
def desk(module_site, central):
    return module_site.join("desk", "submit", "UID_DOMAIN = physics.test")


@pytest.fixture
def outsider(module_site):
    return module_site.machine("outsider")


def refused_join(machine, invite, options=""):
    settings = f"--config {machine.dir}/test.conf --listen {machine.address}"
    return machine.refuses_admin(f"kuntur join {invite} --dir {machine.dir} {settings} {options}")


def give_token(central, outsider, options=""):
    """Returns the token's id, and what to put before a command to use it."""
    made = central.attempt(f"kuntur token create {options}")
    assert made.returncode == 0, made.stderr
    file = outsider.write(f"token{len(options)}", made.stdout, mode=0o600)
    if outsider.user:
        outsider.admin(f"chown {outsider.user} {file}")
    prefix = f"env CONDOR_CONFIG=ONLY_ENV _CONDOR_TOKEN_FILE={file}"
    return re.search(r"The token (\w+)", made.stderr)[1], prefix


def test_a_job_goes_from_a_joined_submit_machine_to_a_joined_execute_machine(central, node, desk):
    job = desk.submit("echo hello > result")

    assert job.succeeds()["LastRemoteHost"].endswith("@node.pool.test")
    assert desk.read("result") == "hello\n"
    assert central.run(f"condor_history -name desk {job} -af ExitCode") == "0\n"
    assert "@physics.test" in desk.run("condor_userprio -allusers")


def test_a_machine_learns_the_pools_settings_and_none_of_its_keys(central, node):
    learned = node.run("condor_config_val UID_DOMAIN COLLECTOR_HOST DAEMON_LIST").splitlines()
    assert learned == ["physics.test", f"{central.address}:9618", "MASTER STARTD"]

    keys = json.loads((central.dir / "private/credentials.json").read_text())
    secrets = [keys["token_key"], keys["ticket_key"], keys["certificate_key"].splitlines()[2]]
    secrets.append(node.line.split()[2].rpartition("/")[2])
    files = [file for file in node.dir.rglob("*") if file.is_file() and file.name != "invite"]
    seen = [file.read_text(errors="replace") for file in files] + [central.log("MasterLog")]
    seen += [f"{process.cmdline()} {process.environ()}" for process in node.processes()]
    assert not [secret for secret in secrets if secret in "".join(seen)]


def test_an_execute_machines_commands_find_the_pool(central, node):
    assert soon(lambda: node.run("condor_status -af Machine")).startswith("node.pool.test")
    assert "central.pool.test" in node.run("condor_q -name central")
    assert "this machine has no schedd" in node.refuses("condor_q")
    assert "anonymous@node.pool.test" in node.refuses("condor_rm -name central -all")


def test_only_the_central_machine_invites(central, desk):
    assert f"central machine, at {central.address}" in desk.refuses_admin("kuntur invite")
    assert "no role 'boss'" in central.refuses_admin("kuntur invite --role boss")
    assert "such as 90s" in central.refuses_admin("kuntur invite --expires soon")


def test_a_refused_join_says_why_and_leaves_the_folder_and_the_invite_free(
    module_site, central, node, outsider
):
    address, fingerprint, secret = (invite := module_site.invite("execute")).split("/")
    refusals = {
        invite[:-5]: "cut short",
        node.line.split()[2]: "used up",
        f"{address}/{'a' * 52}/{secret}": "not the one that made this invite",
        f"{outsider.address}:9617/{fingerprint}/{secret}": f"can't reach {outsider.address}",
        f"{central.address}:9618/{fingerprint}/{secret}": "not where a pool takes machines",
        f"{invite} --role submit": "is for the role execute",
    }
    for given, why in refusals.items():
        assert why in refused_join(outsider, given)
    outsider.configure("NETWORK_HOSTNAME = node.pool.test")
    assert "the name node.pool.test is taken" in refused_join(outsider, invite)
    assert "already belongs to this pool" in refused_join(node, invite)
    assert "already holds a pool of its own" in refused_join(central, invite)
    assert "belongs to another pool" in refused_join(node, f"{address}/{'a' * 52}/{secret}")

    assert not (outsider.dir / "condor_config").exists()
    assert central.admin("kuntur token list").count("1 use left") == 1


def test_a_token_works_from_a_machine_that_has_not_joined_until_it_is_revoked(
    central, node, desk, outsider
):
    serial, writer = give_token(central, outsider)
    _, reader = give_token(central, outsider, "--scope read")
    job = desk.submit("true", "hold = true")

    pool = f"-pool {central.address}"
    assert "node.pool.test" in outsider.run(f"{reader} condor_status {pool} -af Machine")
    assert "Choose one of the pool's with -name" in outsider.refuses(f"{reader} condor_q")
    assert "WRITE" in outsider.refuses(f"{reader} condor_rm -name desk {job}")
    outsider.run(f"{writer} condor_rm {pool} -name desk {job}")
    file = outsider.describe("remote", "true", "hold = true")
    outsider.run(f"{writer} condor_submit -spool -name desk {file}")
    assert desk.queue()[-1]["User"].endswith("@physics.test")
    assert "can't manage credentials" in outsider.refuses(f"{writer} kuntur token create")

    central.run(f"kuntur token revoke {serial}")
    soon(lambda: "revoked" in outsider.attempt(f"{writer} condor_q -name desk").stderr)
    assert re.search(f"{serial} .* revoked", central.run("kuntur token list"))
    outsider.run(f"{reader} condor_q -name desk")


@needs_root
def test_users_manage_only_their_own_tokens(central, node):
    made = central.attempt_as(BOB, "kuntur token create --output bob.token")
    serial = re.search(r"The token (\w+)", made.stderr)[1]
    assert os.stat(central.work / "bob.token").st_mode & 0o777 == 0o600

    assert serial not in central.run("kuntur token list")
    assert "only their own" in central.refuses(f"kuntur token revoke {serial} node.pool.test")
    assert "only root and" in central.refuses(f"kuntur token create --user {BOB}")
    assert "only root and" in central.refuses("kuntur token create --scope administrator")
    assert "only root and" in central.refuses("kuntur invite")


def test_commands_find_the_system_folder_without_condor_config(central, node):
    assert "node.pool.test" in central.run("env -u CONDOR_CONFIG condor_status -af Machine")


def test_a_mistaken_address_is_not_kept(outsider):
    up = f"kuntur up --dir {outsider.dir} --config {outsider.dir}/test.conf"
    assert "Add --shared" in outsider.refuses_admin(f"{up} --listen {outsider.address}")
    assert "none of this machine's" in outsider.refuses_admin(f"{up} --shared --listen nosuch*")
    assert "SHARED_POOL" not in (outsider.dir / "condor_config").read_text()


def test_a_program_reaches_a_named_schedd_with_a_token(central, desk, outsider, monkeypatch):
    monkeypatch.setenv("CONDOR_CONFIG", "ONLY_ENV")
    _, prefix = give_token(central, outsider, "--scope read")
    monkeypatch.setenv("_CONDOR_TOKEN_FILE", prefix.rpartition("=")[2])
    job = desk.submit("true", "hold = true")

    collector = kuntur.Collector(str(central.address))
    schedd = kuntur.Schedd(soon(lambda: collector.locate(kuntur.DaemonType.Schedd, "desk")))
    assert len(schedd.query(f"ClusterId == {job.cluster}")) == 1
    with pytest.raises(kuntur.DeniedError, match="WRITE"):
        schedd.act(kuntur.JobAction.Remove, str(job))
    desk.run(f"condor_rm {job}")

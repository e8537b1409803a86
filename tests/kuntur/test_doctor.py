"""`kuntur doctor`, with each fault really caused."""

import os
import re
import socket
import subprocess
import sys
from contextlib import contextmanager

import pool_harness
import pytest
from live_pool import frozen, soon
from pool_harness import free_address, until
from site_of_machines import needs_root
from small_disk import small_disk

from daemoncore.folder import PoolFolder
from kuntur.commands.kuntur import main
from kuntur.doctor import settings

DAY = 86400


def faults(text):
    """Each with its remedy, on one line."""
    joined = re.sub(r"\n +->", " ->", text)
    return [" ".join(line.split()) for line in re.findall(r"^(?:ERROR|WARNING).*", joined, re.M)]


def has(text, *parts):
    __tracebackhide__ = True
    assert any(all(part in fault for part in parts) for fault in faults(text)), text


@pytest.fixture(autouse=True, scope="module")
def _sound_settings():
    """No knob without an effect, and no port for which the machines would compete."""
    with pytest.MonkeyPatch.context() as patch:
        settings = (
            pool_harness.BASE_CONFIG.replace("DAGMAN_USE_STRICT = 0", "") + "METRICS_PORT = 0"
        )
        patch.setattr(pool_harness, "BASE_CONFIG", settings)
        yield


@pytest.fixture
def doctor(monkeypatch, capsys):
    def doctor(pool=None, *flags):
        words = ["--dir", str(pool.dir)] if pool else []
        monkeypatch.setattr(sys, "argv", ["kuntur", "doctor", *words, *flags])
        status, (text, errors) = main(), capsys.readouterr()
        assert (status, errors) == (int("\nERROR" in f"\n{text}"), "")
        return text

    return doctor


@pytest.fixture(scope="module")
def pool(start_module_pool):
    pool = start_module_pool()
    (pool.work / "local.conf").chmod(0o644)
    return pool


@contextmanager
def replaced(path, text=None, mode=None):
    before, old_mode = path.read_bytes(), path.stat().st_mode
    try:
        path.write_bytes(before if text is None else text.encode())
        path.chmod(mode or old_mode)
        yield
    finally:
        path.write_bytes(before)
        path.chmod(old_mode)


def test_without_a_pool_it_says_how_to_start_one_and_makes_nothing(doctor, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    [fault] = faults(doctor())
    assert "There is no pool" in fault and "kuntur up" in fault
    assert not os.listdir(tmp_path)


def test_a_config_that_is_missing_or_never_ends_is_the_fault(doctor, tmp_path, monkeypatch):
    monkeypatch.setenv("CONDOR_CONFIG", str(config := tmp_path / "condor_config"))
    has(doctor(), "ERROR config", str(config), "CONDOR_CONFIG")
    os.mkfifo(config)
    pipe = os.open(config, os.O_RDWR)
    try:
        command = ["kuntur", "doctor", "--timeout", "1"]
        done = subprocess.run(command, capture_output=True, text=True)
    finally:
        os.close(pipe)
    has(done.stdout, "ERROR config", "was not read within")
    assert done.returncode == 1


@pytest.mark.parametrize(
    ("line", "warns"),
    [
        ("", True),
        ("UID_DOMAIN = Lab.test", False),
        ("TRUST_UID_DOMAIN = true", False),
        ("DAEMON_LIST = MASTER STARTD", False),
    ],
)
def test_a_submit_machine_outside_the_uid_domain(tmp_path, line, warns):
    (tmp_path / "config").write_text(
        "SHARED_POOL = true\nCOLLECTOR_HOST = 127.0.0.1:1\nNETWORK_HOSTNAME = desk.lab.test\n"
        f"DAEMON_LIST = MASTER SCHEDD\nUID_DOMAIN = b.test\n{line}\n"
    )
    texts = [finding.text for finding in settings.check(tmp_path / "config")]
    assert "has no mistakes" in texts[0]
    assert any("is not in UID_DOMAIN" in text for text in texts) == warns


def test_a_sound_pool_has_no_problems(pool, doctor):
    text = doctor(pool)
    assert not faults(text) and text.endswith("Found no problems.\n")
    for role in ("master", "collector", "negotiator", "schedd", "startd"):
        assert re.search(rf"^ok +daemons +The {role} ", text, re.M)


def test_a_broken_config_does_not_hide_the_daemons(pool, doctor):
    with replaced(pool.work / "local.conf", "this is no setting\n"):
        text = doctor(pool)
    has(text, "ERROR config", "local.conf:1", "condor_check_config")
    assert "The schedd answers" in text


def test_a_setting_that_fails_several_checks_is_one_error(pool, doctor, monkeypatch):
    monkeypatch.setenv("_CONDOR_SHARED_POOL", "maybe")
    [fault] = faults(text := doctor(pool))
    assert fault.startswith("ERROR config") and "It needs a setting that is wrong" in text


def test_a_token_that_is_missing_is_told_in_a_sentence(pool, doctor, monkeypatch, tmp_path):
    monkeypatch.setenv("_CONDOR_TOKEN_FILE", str(tmp_path / "absent"))
    has(doctor(pool), "ERROR credentials Can't read TOKEN_FILE")


def test_edits_that_are_misspelt_unapplied_or_open_to_all(pool, doctor):
    with replaced(pool.work / "local.conf", "NUM_CPUZ = 2\nMEMORY = 999\n", 0o666):
        text = doctor(pool)
    has(text, "WARNING config", "NUM_CPUZ", "Did you mean")
    has(text, "WARNING config", "MEMORY", "condor_reconfig")
    has(text, "WARNING config", "chmod o-w")


def test_a_remedy_is_aimed_at_the_pool_that_was_checked(pool, doctor, monkeypatch):
    root = pool.dir / "condor_config"
    with replaced(pool.work / "local.conf", "MEMORY = 999\n"):
        has(doctor(pool), f"Run: CONDOR_CONFIG={root} condor_reconfig")
        monkeypatch.setenv("CONDOR_CONFIG", str(root))
        has(doctor(pool), "Run: condor_reconfig")


@pytest.mark.parametrize("role", ["master", "collector", "schedd", "startd"])
def test_a_suspended_daemon_is_named_with_its_process(pool, doctor, role):
    with frozen(pid := pool.pid(role)):
        has(doctor(pool, "--timeout", "1"), f"The {role} is suspended", f"kill -CONT {pid}")


def test_keys_that_are_exposed_or_damaged(pool, doctor):
    keys = PoolFolder(pool.dir).credentials
    with replaced(keys, "{}", 0o644):
        text = doctor(pool)
    has(text, "ERROR credentials", f"chmod 600 {keys}")
    has(text, "ERROR credentials", "is damaged. Restore it")


def test_metrics_that_lack_their_port_or_their_address(pool, doctor):
    with socket.create_server(("127.0.0.1", 0)) as other:
        number = other.getsockname()[1]
        pool.reconfig(f"METRICS_PORT = {number}")
        soon(lambda: "The metrics get a free port" in pool.log("MasterLog"))
        until(lambda: doctor(pool), lambda text: f"not at port {number}" in text)
    pool.reconfig("METRICS_INTERFACE = 2001:db8::1")  # No machine has it, so it can't be bound.
    until(lambda: doctor(pool), lambda text: "The metrics are not served" in text)
    pool.reconfig("")


@needs_root
def test_keys_of_another_account(pool, doctor):
    os.chown(keys := PoolFolder(pool.dir).credentials, 1, -1)
    try:
        has(doctor(pool), "ERROR credentials", f"chown 0 {keys}")
    finally:
        os.chown(keys, 0, -1)


def test_a_daemon_that_keeps_failing_is_shown_with_the_cause(pool, doctor):
    pool.run("condor_off -fast -schedd")
    soon(lambda: not pool.pid("schedd"))
    with replaced(pool.dir / "spool/queue.sqlite", "no database" * 1000):
        pool.run("condor_on -schedd")
        soon(lambda: "Restarting in" in pool.log("MasterLog"))
        has(doctor(pool), "The schedd is not", "queue.sqlite", "SchedLog")
        pool.run("condor_off -fast -schedd")
        soon(lambda: not pool.pid("schedd"))


def test_a_daemon_that_is_off(pool, doctor):
    pool.run("condor_off -fast -negotiator -startd")
    soon(lambda: not (pool.pid("negotiator") or pool.pid("startd")))
    text = doctor(pool)
    has(text, "The negotiator is not running", "condor_on -negotiator")
    has(text, "The startd is not running", "condor_on -startd")


@pytest.fixture(scope="module")
def crashed(pool):
    """The tests of the running pool come first."""
    pool.crash()
    return pool


def test_a_crash_is_told_from_a_stop_and_nothing_changes(crashed, doctor):
    def files():
        return {path: path.lstat().st_mtime_ns for path in crashed.dir.rglob("*")}

    before = files()
    has(doctor(crashed), "was killed", f"kuntur up --dir {crashed.dir}")
    assert files() == before
    crashed.stop()
    has(doctor(crashed), "The pool is not running", f"kuntur up --dir {crashed.dir}")


def test_a_port_that_another_program_has(crashed, doctor, monkeypatch):
    monkeypatch.setenv("_CONDOR_COLLECTOR_HOST", address := free_address())
    assert "are free" in doctor(crashed)
    with socket.create_server(("127.0.0.1", int(address.partition(":")[2]))):
        monkeypatch.setenv("_CONDOR_METRICS_PORT", address.partition(":")[2])
        text = doctor(crashed)
    has(text, "ERROR ports", address, "is taken", "COLLECTOR_HOST")
    has(text, "WARNING ports", address, "is taken", "METRICS_PORT")


def test_a_port_beyond_the_last_is_not_taken_for_another(crashed, doctor, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as other:
        monkeypatch.setenv("_CONDOR_REGISTRY_HOST", f"127.0.0.1:{other.getsockname()[1] + 2**16}")
        monkeypatch.setenv("_CONDOR_COLLECTOR_HOST", f"127.0.0.1:{other.getsockname()[1]}")
        has(doctor(crashed), "ERROR ports REGISTRY_HOST is", "up to 65535")


def test_a_folder_that_is_missing_or_closed(crashed, doctor, monkeypatch, tmp_path):
    (closed := tmp_path / "closed").mkdir(0o500)
    monkeypatch.setenv("_CONDOR_SPOOL", str(tmp_path / "unmounted"))
    monkeypatch.setenv("_CONDOR_LOG", str(closed))
    monkeypatch.setenv("_CONDOR_EXECUTE", str(crashed.dir / "test.conf"))
    text = doctor(crashed)
    has(text, "ERROR disk", "EXECUTE", "is not a folder")
    has(text, "ERROR disk", "SPOOL", "Mount its disk")
    has(text, "ERROR disk", "LOG", "chmod u+rwx")


def test_a_disk_that_fills_up(crashed, doctor, monkeypatch, tmp_path):
    with small_disk(tmp_path / "disk", 64) as disk:
        monkeypatch.setenv("_CONDOR_SPOOL", str(disk.path))
        (disk.path / "most").write_bytes(bytes(59 * 2**20))
        has(doctor(crashed), "WARNING disk", "only 5 MiB free")
        monkeypatch.setenv("_CONDOR_RESERVED_DISK", "10")
        has(doctor(crashed), "ERROR disk", "less than RESERVED_DISK")
        subprocess.run(["mount", "-o", "remount,nr_inodes=50", disk.path], check=True)
        has(doctor(crashed), "ERROR disk", "inodes")
        disk.fill()
        has(doctor(crashed), "ERROR disk", "is full", "MAX_HISTORY_LOG")
        subprocess.run(["mount", "-o", "remount,ro", disk.path], check=True)
        has(doctor(crashed), "ERROR disk", "read-only")


def shifted(machine, seconds):
    """A prefix for commands, under which Python's clock is that far ahead."""
    code = f"import time\nreal = time.time\ntime.time = lambda: real() + {seconds}\n"
    folder = machine.write(f"clock{seconds}/sitecustomize.py", code, 0o644).parent
    return ["env", f"PYTHONPATH={folder}"]


def examined(machine, flags="", user=None, prefix=()):
    done = machine.attempt_as(user, f"{' '.join(prefix)} kuntur doctor {flags}")
    assert (done.returncode, done.stderr) == (int("\nERROR" in f"\n{done.stdout}"), "")
    return done.stdout


@pytest.fixture(scope="module")
def central(module_site):
    return module_site.central("DAEMON_LIST = MASTER COLLECTOR NEGOTIATOR SCHEDD")


@pytest.fixture(scope="module")
def node(module_site, central):
    """Its daemons' clock is two hours ahead, and that of later commands is right."""
    node = module_site.machine("node")
    node.prefix = shifted(node, 7200)
    node.start(f"join {module_site.invite('execute,submit')} --listen {node.address}")
    node.prefix = []
    central.wait_slots(1)
    return node


def test_a_wrong_clock_shows_on_both_machines(central, node):
    [fault] = faults(examined(central))
    assert "The clock of node.pool.test is 2 hours ahead" in fault
    assert not faults(examined(node))
    text = examined(node, prefix=shifted(node, -600))
    has(text, "WARNING clocks", "This machine's clock is 10 minutes behind")
    has(examined(node, prefix=shifted(node, DAY)), "ERROR clocks", "credentials are refused")


def test_a_submit_machines_clock_shows_without_slots(central, node):
    node.submit("true", "hold = true")
    node.admin("condor_off -fast -startd")
    central.wait_slots(0)
    has(examined(central), "The clock of node.pool.test is 2 hours ahead")
    node.admin("condor_on -startd")
    central.wait_slots(1)


@needs_root
def test_an_ordinary_account_checks_what_it_can_see(central, node):
    text = examined(node, user=node.user)
    assert not faults(text) and "Only root and the pool's account" in text
    assert "The startd offers 1 slot." in text
    with frozen(central.pid("schedd")):
        text = examined(central, "--timeout 2", central.user)
    has(text, "The schedd does not answer within 2 s", "condor_restart")


def test_tokens_that_run_out_or_lie_open(central):
    central.admin(f"kuntur token create --expires 1d --output {central.work}/token")
    has(examined(central), "WARNING credentials", "runs out at", "kuntur token create")
    using = ["env", f"_CONDOR_TOKEN_FILE={central.work}/token"]
    has(examined(central, prefix=using), "WARNING credentials", "The token in", "runs out")
    later = [*using, *shifted(central, 2 * DAY)]
    has(examined(central, prefix=later), "ERROR credentials", "ran out")
    (central.work / "token").chmod(0o644)
    has(examined(central, prefix=using), "ERROR credentials", "chmod 600")


def test_a_machines_credentials_that_are_not_renewed(node):
    has(examined(node, prefix=shifted(node, 5 * DAY)), "WARNING credentials", "not been renewed")
    has(examined(node, prefix=shifted(node, 31 * DAY)), "ERROR credentials", "ran out")


def test_access_that_is_denied(central):
    central.reconfig("DENY_WRITE = *")
    text = until(lambda: examined(central, user=central.user), lambda text: "denies" in text)
    has(text, "WARNING daemons", "The schedd denies WRITE", "DENY_WRITE")


def test_a_central_machine_that_is_anothers(central, node):
    astray = ["env", f"_CONDOR_REGISTRY_HOST={central.address}:9619"]
    has(examined(node, prefix=astray), "ERROR ports", "can't prove")
    astray = ["env", f"_CONDOR_REGISTRY_HOST={central.address}:port"]
    has(examined(node, prefix=astray), "REGISTRY_HOST")


def test_a_port_that_has_changed_since_the_start(central):
    moved = ["env", "_CONDOR_TRANSFER_PORT=9630"]
    has(examined(central, prefix=moved), "ERROR ports", "TRANSFER_PORT", "condor_restart")


def test_a_machine_whose_slots_are_not_listed(node):
    renamed = ["env", "_CONDOR_NETWORK_HOSTNAME=other.pool.test"]
    has(examined(node, prefix=renamed), "ERROR daemons", "no slot of this machine", "StartLog")


def test_a_revoked_machine(central, node):
    central.admin("kuntur token revoke node.pool.test")
    text = until(lambda: examined(node), lambda text: "revoked" in text)
    has(text, "ERROR daemons", "has been revoked", "kuntur join")


def test_a_central_machine_that_is_silent_or_down(central, node):
    with frozen(central.pid("master")), frozen(central.pid("collector")):
        text = examined(node, "--timeout 2")
    has(text, "ERROR daemons", f"The collector at {central.address}:9618 does not answer")
    has(text, "ERROR ports", "firewalls let TCP port 9617 through")
    central.stop()
    has(examined(node), "ERROR ports", f"{central.address}:9617", "Nothing listens there")
    node.stop()
    has(examined(node), "ERROR ports", f"The collector can't be reached at {central.address}")

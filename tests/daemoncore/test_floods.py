"""A shared pool goes on serving while one address floods it."""

import logging
import re
import socket
import ssl
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import psutil
import pytest
from live_pool import frozen, soon
from pool_harness import RUNNING

from daemoncore.clients.connection import Connection
from daemoncore.crowd import Crowd
from daemoncore.descriptors import raise_limit
from daemoncore.errors import PoolError
from daemoncore.identity.login import log_in
from daemoncore.throttle import Throttle
from daemoncore.wire import versions, warden
from daemoncore.wire.channel import Endpoint, shadow_host
from daemoncore.wire.common_pb2 import Empty
from daemoncore.wire.warden import Guest, unwanted

OPEN_FILES = 2048  # The pool's hard limit, which a flood here exceeds.
FLOOD = 2200
FLOODER = "127.0.0.66"
PORTS = {"collector": 9618, "schedd": 9619, "transfer": 9620}


def test_the_largest_source_makes_room():
    crowd = Crowd(3)
    assert [crowd.add(name[0], name) for name in ("a1", "b1", "b2")] == [None] * 3
    assert crowd.add("c", "c1") == ("b", "b1")

    workers = Crowd(2, keep_oldest=True)
    assert [workers.add("b", name) for name in ("b1", "b2", "b3")] == [None, None, ("b", "b3")]
    assert workers.add("a", "a1") == ("b", "b2")


def test_the_warden_closes_the_silent_the_refused_and_the_greedy():
    guests = {
        ("a", 1): Guest(0),
        ("a", 2): Guest(0, "ann"),
        ("a", 3): Guest(99, "ann", refusals=warden.MOST_REFUSALS + 1),
        ("a", 4): Guest(99),
        **{("b", n): Guest(0, "bob") for n in range(warden.MOST_CONNECTIONS_PER_CALLER + 1)},
        **{("c", n): Guest(99) for n in range(3)},
    }
    assert unwanted(guests, 3, now=100).keys() == {("a", 1), ("a", 3), ("b", 0), ("c", 0)}


def test_a_throttled_log_counts_what_it_leaves_out():
    clock = [0]
    throttle = Throttle(2, lambda: clock[0])
    callers = ["a", "a", "b 100%\nforged line", "c", "d", "a"]
    records = [logging.makeLogRecord({"msg": "No, %s.", "args": (each,)}) for each in callers]
    assert [throttle.filter(each) for each in records[:5]] == [True, False, True, False, False]
    assert records[2].getMessage().startswith("No, b 100% forged line. (1 earlier")
    clock[0] = 60
    assert throttle.filter(records[5]) and "2 earlier entries" in records[5].getMessage()


@pytest.fixture(scope="module")
def central(module_site):
    machine = module_site.machine("central")
    machine.prefix = ["prlimit", f"--nofile=512:{OPEN_FILES}"]
    machine.start(f"up --shared --listen {machine.address}")
    machine.prefix = []
    return machine


@pytest.fixture
def flood(central, monkeypatch):
    """`flood(port)` opens a connection, which lasts until the test ends."""
    monkeypatch.setenv("KUNTUR_OPEN_FILES", "")  # So that what raise_limit() sets is undone.
    if raise_limit() < 2 * FLOOD:
        pytest.skip("this account may not open enough descriptors")
    before = log_lines(central)
    with ExitStack() as held:
        yield lambda port: held.enter_context(
            socket.create_connection((central.address, port), 30, (FLOODER, 0))
        )
    assert log_lines(central) - before < 100


def log_lines(machine):
    return sum(len(path.read_bytes().splitlines()) for path in (machine.dir / "log").iterdir())


def descriptors(machine, role):
    return psutil.Process(machine.pid(role)).num_fds()


def runs_a_job(machine):
    machine.write("in", "words\n")
    (machine.work / "out").unlink(missing_ok=True)
    machine.submit("cp in out", "transfer_input_files = in").succeeds()
    return machine.slots() and machine.read("out") == "words\n"


@pytest.mark.parametrize("port", PORTS)
def test_silent_and_half_open_connections_crowd_out_nobody(central, flood, port):
    role = "schedd" if port == "transfer" else port
    pid = central.pid(role)
    memory = psutil.Process(pid).memory_info().rss
    for number in range(FLOOD):
        with suppress(ConnectionError):
            flood(PORTS[port]).sendall([b"", b"\x16\x03\x01", b"no TLS at all\n"][number % 3])

    soon(lambda: descriptors(central, role) < 300)
    assert runs_a_job(central) and central.pid(role) == pid
    assert psutil.Process(pid).memory_info().rss - memory < 100 * 2**20
    assert FLOODER in central.log("SchedLog" if role == "schedd" else "CollectorLog")


def test_connections_that_shake_hands_and_never_call_are_closed(central, flood):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.load_verify_locations(cadata=login_at(central).authority_pem.decode())
    context.set_alpn_protocols(["h2"])
    preface = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + bytes.fromhex("000000040000000000")
    with ExitStack() as held:
        for _ in range(400):
            tls = context.wrap_socket(flood(PORTS["schedd"]), server_hostname="schedd.kuntur")
            held.enter_context(tls).sendall(preface)
        soon(lambda: descriptors(central, "schedd") < 300)
        assert runs_a_job(central)


def bulk_request(owner, header):
    line = f"CONNECT {shadow_host(owner)}.bulk:443 HTTP/1.0"
    return f"{line}\r\n{versions.HEADER}: {header}\r\n\r\n".encode()


def test_a_large_transfer_is_told_what_to_upgrade(central, flood):
    job = central.submit("wait_for upgrade")
    connection = flood(PORTS["transfer"])
    connection.sendall(bulk_request(job.reaches(RUNNING)["Owner"], "900-901 9.9"))
    assert b"Upgrade Kuntur on the machine of the schedd" in connection.recv(1000)
    central.write("upgrade")
    job.succeeds()


def test_strangers_who_reach_a_shadow_crowd_out_no_starter(central, flood):
    job = central.submit("wait_for go")
    owner = job.reaches(RUNNING)["Owner"]
    for _ in range(600):
        with suppress(ConnectionError):
            connection = flood(PORTS["transfer"])
            connection.sendall(bulk_request(owner, versions.OURS.header))
            connection.recv(100)

    assert descriptors(central, "schedd") < OPEN_FILES / 2
    central.submit("head -c 40000000 /dev/zero > large").succeeds()
    central.write("go")
    job.succeeds()


def login_at(machine):
    return log_in(
        str(machine.dir / "login.sock"), [psutil.Process(machine.pid("master")).uids().effective]
    )


@pytest.mark.usefixtures("flood")
def test_refused_calls_fill_no_log_and_lose_their_connection(central):
    endpoint = Endpoint(f"{central.address}:9619", "schedd", login_at(central).authority_pem)

    def own_ports():
        sockets = psutil.Process().net_connections()
        return {each.laddr.port for each in sockets if each.raddr and each.raddr.port == 9619}

    with closing(Connection(endpoint, lambda: "rubbish")) as connection:
        for number in range(600):
            with pytest.raises(PoolError):
                path = "/kuntur.Queue/NewCluster" if number % 2 else f"/kuntur.Queue/M{number}"
                connection.call(path, Empty(), Empty)
            if number == 0:
                [first] = own_ports()
        soon(lambda: first not in own_ports())
    assert runs_a_job(central)


@pytest.mark.usefixtures("flood")
def test_callers_who_never_read_hold_up_no_login(central):
    with ExitStack() as held:
        for _ in range(FLOOD):
            connection = held.enter_context(socket.socket(socket.AF_UNIX))
            connection.connect(str(central.dir / "login.sock"))
        assert runs_a_job(central) and descriptors(central, "master") < 300


def test_daemons_raise_their_limit_and_jobs_keep_the_one_given(central):
    for universe in ("vanilla", "local"):
        central.submit("ulimit -n", f"universe = {universe}\noutput = {universe}").succeeds()
        assert central.read(universe) == "512\n"
    for role in ("collector", "schedd"):
        limits = Path(f"/proc/{central.pid(role)}/limits").read_text()
        assert re.search(f"open files +{OPEN_FILES} ", limits)


def test_a_stopped_machine_holds_up_nobody(central, module_site):
    machine = module_site.join("frozen", "execute")
    job = central.submit("wait_for thaw", 'requirements = TARGET.Machine == "frozen.pool.test"')
    job.reaches(RUNNING)
    with frozen(*map(machine.pid, ("master", "startd", "starter"))):
        central.submit("true", 'requirements = TARGET.Machine == "central.pool.test"').succeeds()
    central.write("thaw")
    assert job.succeeds()["NumJobStarts"] == 1
    machine.stop()


def test_fixed_ports_are_taken_again_at_once_after_a_kill(central, flood):
    for port in PORTS.values():
        flood(port)
    for role in ("collector", "schedd"):
        central.kill(role)
    soon(lambda: central.attempt("condor_q").returncode == 0)
    assert runs_a_job(central)
    assert "can't listen" not in central.log("MasterLog")


def test_a_start_says_which_port_is_taken(site):
    machine, number = site.machine("central"), PORTS["schedd"]
    with socket.create_server((machine.address, number)):
        machine.started = True
        start = f"kuntur up --shared --listen {machine.address} --dir {machine.dir}"
        result = machine.attempt_as(None, f"{start} --config {machine.dir}/test.conf")
    assert f"can't listen on {machine.address}:{number}: the port is taken" in result.stderr
    assert "SCHEDD_PORT" in result.stderr

"""The commands that the units, the Compose file and the manifests name, as they name them."""

import shlex
import signal
from contextlib import ExitStack

import psutil
import pytest
from deploy_files import DEPLOY, SERVICES, Container, Main, localized, pod, put, service, unit
from live_pool import processes_under, soon
from namespaces import Namespace, Switch, require_namespaces


@pytest.fixture
def cleanup(site):
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def hosts(cleanup):
    """Networks at 192.0.2.1, 192.0.2.2 and so on."""
    require_namespaces()
    cleanup.callback((switch := Switch()).close)

    def make():
        for number in range(1, 10):
            cleanup.callback((host := Namespace()).close)
            switch.plug(host, "eth0", f"192.0.2.{number}/24")
            yield host

    return make()


def waiting_jobs(machine, count):
    """Each fills a machine, and runs until there is a file `go`."""
    script = f"cd {machine.work}; touch began$1; until [ -e go ]; do sleep 0.1; done"
    jobs = machine.submit_many(count, script, "arguments = $(Process)\nrequest_cpus = TARGET.Cpus")
    soon(lambda: all((machine.work / f"began{n}").exists() for n in range(count)))
    return jobs


def configure_role(machine, network, role, more=""):
    machine.prefix = network.prefix
    text = (DEPLOY / f"config/{role}.conf").read_text()
    put(machine, "/etc/kuntur/kuntur.conf", f"{text}NETWORK_HOSTNAME = {machine.name}\n{more}\n")


def members(central):
    rows = map(str.split, central.admin("kuntur token list").splitlines())
    return sorted(row[2] for row in rows if row[1] == "machine")


def test_containers_join_unattended_drain_and_leave(site, hosts, cleanup, tmp_path):
    def start(machine, network, words):
        cleanup.callback((container := Container(machine, network, words, names)).kill)
        return container

    (names := tmp_path / "hosts").write_text("127.0.0.1 localhost\n192.0.2.1 kuntur-central\n")
    [manager], [worker] = pod("StatefulSet")["containers"], pod("Deployment")["containers"]
    central, network = site.machine("kuntur-central-0"), next(hosts)
    main = start(central, network, manager["command"])
    main.says("The pool is running")
    invite = central.admin("kuntur invite --address kuntur-central --uses 9")

    workers = {}
    for words in (worker["command"], SERVICES["worker"]["command"]):
        machine = site.machine("worker")  # Host names need not differ.
        put(machine, words[words.index("--file") + 1], invite)
        workers[machine] = start(machine, next(hosts), words)
    for container in workers.values():
        container.says("has joined the pool at kuntur-central:9617")
    joined = members(central)
    assert len(set(joined)) == 2 and all(name.endswith(".ephemeral") for name in joined)

    for place, spec, role in ((central, manager, "central"), (machine, worker, "worker")):
        probes = [value["exec"]["command"] for key, value in spec.items() if key.endswith("Probe")]
        for probe in {*map(shlex.join, [*probes, SERVICES[role]["healthcheck"]["test"][1:]])}:
            place.admin(probe)

    jobs = waiting_jobs(central, 2)
    for machine, container in workers.items():
        container.signal()
        soon((machine.dir / "private/master.stopping").exists)
    central.write("go")
    for container in workers.values():
        container.ends()
    assert [job.succeeds()["NumJobStarts"] for job in jobs] == [1, 1]
    assert members(central) == []

    again = start(machine, next(hosts), SERVICES["worker"]["command"])
    again.says("has joined")
    [name] = members(central)
    assert name not in joined
    again.kill()
    again = start(machine, next(hosts), SERVICES["worker"]["command"])
    again.says(f"{name} is running")
    main.signal()
    main.ends()
    machine.admin(shlex.join(worker["livenessProbe"]["exec"]["command"]))
    again.signal()
    again.ends()
    assert f"The pool forgets {name}" in again.output


def test_system_units_join_reload_and_come_back_without_an_invite(site, hosts):
    central, node = site.machine("central"), site.machine("node")
    configure_role(central, next(hosts), "central")
    configure_role(node, network := next(hosts), "execute")
    with service(central, "central", central.prefix) as main:
        invite = put(node, "/etc/kuntur/invite", central.admin("kuntur invite"))
        with service(node, "node", node.prefix) as member:
            configure_role(node, network, "execute", "NUM_CPUS = 7")
            node.admin(shlex.join(localized(node, unit("node")["ExecReload"].split())))
            central.wait_slots(1, "TotalCpus == 7")
            member.signal()
            member.ends()
        assert members(central) == ["node"]
        main.signal()
        main.ends()
    invite.unlink()
    with service(node, "node", node.prefix) as member:
        member.signal()
        member.ends()
    assert central.processes() == node.processes() == []


def test_a_submit_machines_unit_and_config_get_its_jobs_run(site, hosts):
    central, desk = site.machine("central"), site.machine("desk")
    for machine, role, more in ((central, "central", "use ROLE : Execute"), (desk, "submit", "")):
        configure_role(machine, next(hosts), role, more)
    with service(central, "central", central.prefix) as main:
        put(desk, "/etc/kuntur/invite", central.admin("kuntur invite --role submit"))
        with service(desk, "node", desk.prefix) as member:
            assert desk.submit("true").succeeds()["LastRemoteHost"].endswith("@central")
            member.signal()
            member.ends()
        main.signal()
        main.ends()


def test_the_user_units_jobs_outlive_a_killed_master(site):
    machine = site.machine("personal")
    machine.user, home = None, machine.dir
    with service(machine, "personal") as main:
        machine.dir = machine.work / "kuntur/pool"
        [job] = waiting_jobs(machine, 1)
        master = psutil.Process(machine.pid("master"))
        assert "NOTIFY_SOCKET" not in master.environ()
        master.kill()
        soon(lambda: main.output.count("The pool is running") == 2)
        machine.write("go")
        assert job.succeeds()["NumJobStarts"] == 1

        with (machine.dir / "condor_config").open("a") as config:
            config.write("NUM_CPUS = 7\n")
        main.signal(signal.SIGHUP)
        machine.wait_slots(1, "PartitionableSlot && TotalCpus == 7")
        assert "already running" in machine.refuses(f"kuntur up --foreground --dir {machine.dir}")
        main.signal()
        main.ends()
    assert processes_under(home) == []


@pytest.mark.parametrize(
    ("command", "why"),
    [
        ("join --ephemeral -", "needs --foreground"),
        ("join --foreground --ephemeral --role submit -", "can only execute"),
        ("join --foreground --file absent", "absent: No such file"),
        ("invite --address a/b", "needs HOST or HOST:PORT"),
        ("invite --address host:70000", "needs HOST or HOST:PORT"),
    ],
)
def test_a_mistaken_flag_is_explained(site, command, why):
    assert why in site.machine("any").refuses_admin(f"kuntur {command}")


def test_a_machine_that_waits_for_its_pool_stops_at_once(site, hosts, cleanup):
    invite = f"127.0.0.1:9617/{'a' * 52}/{'a' * 32}"
    main = Main(
        site.machine("early"), ["kuntur", "join", "--foreground", invite], next(hosts).prefix
    )
    cleanup.callback(main.kill)
    main.says("Trying for 60 s")
    main.signal()
    main.ends()

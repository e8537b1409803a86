"""kuntur borrow, from personal and shared pools."""

import getpass
import os
import re
import shlex
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from lent_pool import lent
from live_pool import processes_under, soon
from mpi_programs import compile_all_reduce, description, expected_ranks, ranks_in
from pool_harness import DEADLINE, is_alive, static_slots, until
from site_of_machines import ANN, needs_root

from kuntur.borrow.running import run_command

VALID = f"VALID_COD_USERS = {getpass.getuser()}"
QUICK = "DOCKER =\nSINGULARITY =\n"


@pytest.fixture(scope="module")
def one_core(start_module_pool):
    return start_module_pool(VALID, "NUM_CPUS = 1")


@pytest.fixture
def pool(one_core):
    with lent(one_core):
        yield one_core
        until(lambda: not one_core.run("condor_status -cod"))


def fill(pool, count):
    """Jobs that end on SIGUSR1, and that have no child in which a suspension could catch them."""
    wait = "import signal as s; s.pthread_sigmask(0, [10]); print(flush=True); s.sigwait([10])"
    script = f"echo $$ > $WORK/pid$1; exec python3 -c '{wait}' > $WORK/ready$1"
    jobs = pool.submit_many(count, script, "arguments = $(Process)")
    soon(lambda: all(pool.read(f"ready{number}") for number in range(count)))
    return jobs, [int(pool.read(f"pid{number}")) for number in range(count)]


def stopped(pids):
    return [psutil.Process(pid).status() == psutil.STATUS_STOPPED for pid in pids]


def test_an_mpi_job_runs_on_machines_whose_long_jobs_wait_and_then_finish(own_network, site):
    central = site.central("DAEMON_LIST = MASTER COLLECTOR NEGOTIATOR SCHEDD")
    program = compile_all_reduce(central.work)
    for name, layout in (("one", "NUM_CPUS = 2"), ("two", static_slots(2))):
        site.join(name, "execute", f"{VALID}, {ANN}", layout)
    jobs, pids = fill(central, 4)
    central.write("own.conf", QUICK)
    mpi = description(program, 2, 2, arguments=f"wait {central.work}/seen")
    central.write("mpi.sub", mpi.replace("jobs.log", "mpi.log"))
    central.script("work.sh", "echo > borrowed; exec kuntur run mpi.sub")

    with ThreadPoolExecutor() as threads:
        borrow = "kuntur borrow --machines 2 --for 5m --config own.conf -- ./work.sh"
        result = threads.submit(central.run, borrow)
        try:
            soon(lambda: result.done() or central.read("borrowed"))
            assert not result.done(), result.result()
            soon(lambda: all(stopped(pids)))
            until(lambda: [ad["JobStatus"] for ad in central.queue()] == [7] * 4)
        finally:
            central.write("seen")  # The ranks can't end before this.
        result.result()
    assert ranks_in(central.read("out.0")) == expected_ranks([0, 0, 1, 1])

    soon(lambda: not any(stopped(pids)))
    for pid in pids:
        os.kill(pid, signal.SIGUSR1)
    for job in jobs:
        assert job.succeeds()["NumJobStarts"] == 1
        assert (len(job.logged(10)), len(job.logged(11))) == (1, 1)  # Suspended, and resumed.


def test_the_command_gets_a_pool_and_its_status_is_passed_on(start_pool):
    pool = start_pool(VALID, static_slots(2))
    _, pids = fill(pool, 2)
    saved = b"\xef\xbb\xbf" + QUICK.replace("\n", "\r\n").encode() + b"# Jos\xe9's"
    (pool.work / "own.conf").write_bytes(saved)
    pool.write("left.sub", "executable = /bin/sleep\narguments = 600\nqueue 3\n")
    states = " ".join(f"/proc/{pid}/status" for pid in pids)
    pool.script(
        "work.sh",
        f"""
        condor_status -af TotalCpus
        kuntur run -- grep -h State {states}
        condor_submit -terse left.sub > /dev/null
        echo $CONDOR_CONFIG > where
        exit 7
        """,
    )
    result = pool.attempt("kuntur borrow --machines 1 --for 5m --config own.conf -- ./work.sh")
    assert result.returncode == 7, result.stderr
    assert "3 unfinished job(s) end with the borrowed pool" in result.stderr
    assert result.stdout == "2\n" + "State:\tT (stopped)\n" * 2
    soon(lambda: not any(stopped(pids)))
    assert not Path(pool.read("where").strip()).parent.exists()


@pytest.mark.parametrize("end", [signal.SIGINT, signal.SIGKILL, "time"])
def test_the_machines_come_back_however_it_ends(pool, end):
    _, pids = fill(pool, 1)
    pool.write("own.conf", QUICK)
    pool.script("work.sh", "echo $$ $CONDOR_CONFIG > started; exec sleep 600")
    limits = "--for 5s" if end == "time" else "--for 5m --lease 10s"
    words = shlex.split(f"kuntur borrow --machines 1 {limits} --config own.conf -- ./work.sh")
    environment = os.environ | {"CONDOR_CONFIG": str(pool.dir / "condor_config")}
    with subprocess.Popen(words, cwd=pool.work, env=environment) as borrower:
        try:
            command, config = soon(lambda: pool.read("started")).split()
            if end != "time":
                assert stopped(pids) == [True]
                borrower.send_signal(end)
            status = borrower.wait(DEADLINE)
        finally:
            borrower.kill()
    assert status == {signal.SIGINT: 130, signal.SIGKILL: -9, "time": 124}[end]
    if end == signal.SIGKILL:
        os.kill(int(command), signal.SIGKILL)
    soon(lambda: stopped(pids) == [False] and not is_alive(command))
    until(lambda: not pool.run("condor_status -cod"))
    soon(lambda: not Path(config).parent.exists() and not processes_under(Path(config).parent))


def test_an_interrupt_as_the_command_starts_ends_it_too(monkeypatch):
    started, popen = [], subprocess.Popen

    def interrupted(words):
        started.append(popen(words))
        signal.raise_signal(signal.SIGINT)
        return started[0]

    monkeypatch.setattr(subprocess, "Popen", interrupted)
    try:
        with pytest.raises(KeyboardInterrupt):
            run_command(["sleep", "600"], SimpleNamespace(held=[]), None, 600)
        assert started[0].poll() == -signal.SIGTERM
    finally:
        started[0].kill()


def test_a_new_collector_is_found_to_give_the_machines_back(pool):
    _, pids = fill(pool, 1)
    pool.write("own.conf", QUICK)
    os.mkfifo(pool.work / "end")
    pool.script("work.sh", "echo > borrowed; cat end")
    borrow = "kuntur borrow --machines 1 --for 5m --lease 10m --config own.conf -- ./work.sh"
    with ThreadPoolExecutor() as threads:
        result = threads.submit(pool.attempt, borrow)
        soon(lambda: result.done() or pool.read("borrowed"))
        assert not result.done(), result.result()
        try:
            pool.kill("collector")
            until(lambda: re.search(r"COD\d", pool.attempt("condor_status -cod").stdout))
        finally:
            (pool.work / "end").write_text("")
    assert "WARNING" not in result.result().stderr
    soon(lambda: stopped(pids) == [False])


def test_too_few_machines_cost_no_job_a_moment(pool):
    [job], _ = fill(pool, 1)
    refusal = pool.refuses("kuntur borrow --machines 2 --for 1m -- true")
    assert "can't borrow 2 machine(s), only 1" in refusal
    assert "no such program" in pool.refuses("kuntur borrow --machines 1 --for 1m -- nonesuch")
    until(lambda: not pool.run("condor_status -cod"))
    assert not job.logged(10)


@needs_root
def test_a_borrower_without_an_account_there_is_served_by_a_slot_account(site):
    central = site.central("DAEMON_LIST = MASTER COLLECTOR")
    site.join("one", "execute", "VALID_COD_USERS = root")
    central.wait_slots(1)
    central.write("own.conf", QUICK)
    job = "executable = /usr/bin/id\narguments = -u\noutput = uid\nshould_transfer_files = YES"
    central.write("id.sub", f"{job}\nqueue\n")
    central.admin("kuntur borrow --machines 1 --for 5m --config own.conf -- kuntur run id.sub")
    assert int(central.read("uid")) >= 1_900_000_000


@needs_root
def test_no_other_account_gets_into_a_pool_like_the_borrowed_one(site):
    central = site.central("OWNER_ONLY_POOL = true", "DAEMON_LIST = MASTER COLLECTOR SCHEDD")
    central.dir.chmod(0o755)
    central.admin("condor_q")
    for command in ("condor_q", "kuntur invite --role execute"):
        assert "serves nobody else" in central.refuses(command)


def test_a_machine_that_cannot_join_is_given_back_and_says_why(pool):
    _, pids = fill(pool, 1)
    borrow = "kuntur borrow --machines 1 --for 1m --config own.conf -- true"
    pool.write("own.conf", "NUM_CPUS = many")
    assert "own.conf:1: " in pool.refuses(borrow)
    pool.write("own.conf", "NUM_SLOTS = 5000")
    refusal = pool.refuses(borrow)
    reason = Path(re.search(r"did not join the new pool: see (\S+) there", refusal)[1])
    assert "5000 slots need more Cpus" in reason.read_text()
    reason.unlink()
    assert "line 1 of the --config file" in refusal
    soon(lambda: stopped(pids) == [False])

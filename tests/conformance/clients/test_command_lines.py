"""The commands and submit files of clients that are not run here, with their ways of parsing."""

import getpass
import re
from textwrap import dedent
from xml.etree import ElementTree

import pytest
from live_pool import soon
from pool_harness import COMPLETED, REMOVED, Job, free_address, until
from proxies import SUBJECT, proxy_text

USER = getpass.getuser()
SCHEDD = "ce@pool.test"


@pytest.fixture(scope="module")
def pool(start_module_pool):
    address = free_address()
    pool = start_module_pool(f"COLLECTOR_HOST = {address}\nSCHEDD_NAME = {SCHEDD}")
    pool.address = address
    return pool


@pytest.fixture(autouse=True)
def _empty_queue(pool):
    yield
    pool.attempt("condor_rm -all")
    pool.attempt("condor_rm -forcex -all")
    until(lambda: not pool.queue())


def submit(pool, description, options="", warning=""):
    """Several clients read both streams as one, so there must be nothing unexpected on either."""
    path = pool.write("client.sub", dedent(description))
    result = pool.attempt(f"condor_submit {options} {path}")
    path.unlink()
    assert result.returncode == 0, result.stderr
    assert [line for line in result.stderr.splitlines() if not (warning and warning in line)] == []
    return result.stdout


def nextflows_states(pool):
    lines = iter(pool.run("condor_q -nobatch").splitlines())
    next(line for line in lines if line.startswith(" ID "))
    rows = (line.split() for line in iter(lambda: next(lines).strip(), ""))
    return {row[0]: row[5] for row in rows}


def test_nextflow(pool, monkeypatch):
    monkeypatch.setenv("NXF_TASK", "align")
    pool.script(".command.run", 'echo "$NXF_TASK" >>.command.begin; wait_for never')
    task = """
        universe = vanilla
        executable = .command.run
        log = .command.log
        getenv = true
        request_cpus = 3
        machine_count = 1
        request_memory = 1.5 GB
        request_disk = 10 MB
        periodic_remove = (RemoteWallClockTime - CumulativeSuspensionTime) > 3600
        queue"""
    assert nextflows_states(pool) == {}
    first, second, third = (re.split("[ -]", submit(pool, task, "--terse"))[0] for _ in range(3))
    pool.run(f"condor_hold {third}")
    soon(lambda: pool.read(".command.begin") == "align\n")
    until(lambda: nextflows_states(pool) == {first: "R", second: "I", third: "H"})
    names = "RequestCpus RequestMemory RequestDisk"
    assert pool.run(f"condor_q {first} -af {names}") == "3 1536 10240\n"
    pool.run(f"condor_rm {first}")
    until(lambda: nextflows_states(pool) == {second: "R", third: "H"})


def test_nextflows_time_limit_ends_a_job_that_is_still_running(pool):
    limit = "periodic_remove = (RemoteWallClockTime - CumulativeSuspensionTime) > 1"
    assert pool.submit("wait_for never", limit).leaves_queue()["JobStatus"] == REMOVED


def test_cromwell(pool):
    folder = pool.mkdir("call/execution")
    script = pool.script("call/execution/script", f"echo said; echo 0 >{folder}/rc")
    reply = submit(
        pool,
        f"""
        Iwd={folder}
        requirements=
        leave_in_queue=true
        request_memory=512.0
        request_disk=256000.0
        error={folder}/stderr
        output={folder}/stdout
        log_xml=true
        request_cpus=1
        executable={script}
        log={folder}/execution.log
        queue
        """,
    )
    cluster = re.search(r"cluster (\d+)", reply)[1]
    assert Job(pool, f"{cluster}.0").reaches(COMPLETED)["RequestMemory"] == 512
    assert [(folder / name).read_text() for name in ("rc", "stdout")] == ["0\n", "said\n"]
    assert f"{cluster}.0" in pool.run(f"condor_q {cluster}")
    log = ElementTree.fromstring(f"<log>{(folder / 'execution.log').read_text()}</log>")
    kinds = [each.text for each in log.findall("c/a[@n='MyType']/s")]
    assert kinds == ["SubmitEvent", "ExecuteEvent", "JobTerminatedEvent"]
    pool.run(f"condor_rm {cluster}")
    pool.run(f"condor_rm -forcex {cluster}")  # As leave_in_queue keeps a removed job too.
    until(lambda: not pool.queue())
    assert pool.run(f"condor_q {cluster} -af JobStatus") == ""
    pool.run(f"condor_q {cluster}")
    pool.refuses(f"condor_rm {cluster}")


def test_galaxy_and_pulsar(pool):
    log = pool.write("galaxy.condor.log")  # Pulsar makes it first.
    inode = log.stat().st_ino

    def start(script):
        description = f"""
            universe = vanilla
            getenv = true
            notification = NEVER
            executable = {pool.script("galaxy.sh", script)}
            output = galaxy.o
            error = galaxy.e
            log = {log}
            queue"""
        return re.search(r"submitted to cluster (\d+)\.", submit(pool, description))[1]

    def codes(cluster):
        text = log.read_text()
        return [code for code in (1, 4, 5, 7, 9) if f"{code:03} ({cluster.zfill(3)}." in text]

    finished = start("echo done")
    soon(lambda: codes(finished) == [1, 5])
    assert pool.read("galaxy.o") == "done\n"
    stopped = start("wait_for never")
    soon(lambda: codes(stopped) == [1])
    pool.run(f"condor_vacate_job {stopped}")
    soon(lambda: codes(stopped) == [1, 4])
    pool.run(f"condor_rm {stopped}")
    soon(lambda: codes(stopped) == [1, 4, 9])
    assert log.stat().st_ino == inode


def test_parsls_empty_values(pool):
    lines = "requirements =\n+projectname =\nRequestMemory = 512.0\nmachine_count = 1"
    reply = submit(pool, f"executable = /bin/true\n{lines}\nleave_in_queue = TRUE\nqueue 1")
    [prefix] = [line.split()[5] for line in reply.splitlines() if line[:1].isdigit()]
    until(lambda: pool.run(f"condor_q {prefix}0 -af:jr JobStatus") == f"{prefix}0 4\n")


def pilots(pool, folder, stamps, lines="universe = vanilla"):
    script = """
        case $DIRAC_PILOT_STAMP in
          fails) exit 1 ;;
          runs|waits) wait_for never ;;
        esac
        touch not_wanted
        [ -z "$X509_USER_PROXY" ] || cat "$X509_USER_PROXY"
        echo "$DIRAC_PILOT_STAMP"
        """
    return dedent(f"""
        executable = {pool.script("pilot.sh", script)}
        initialdir = {pool.mkdir(folder)}
        output = $(Cluster).$(Process).out
        error = $(Cluster).$(Process).err
        log = $(Cluster).$(Process).log
        transfer_output_files = ""
        should_transfer_files = YES
        when_to_transfer_output = ON_EXIT_OR_EVICT
        environment = "DIRAC_PILOT_STAMP=$(stamp) CONDOR_JOBID=$(Cluster).$(Process)"
        request_cpus = 3
        kill_sig=SIGTERM
        on_exit_hold = ExitCode != 0
        on_exit_hold_subcode = 55
        periodic_remove = (JobStatus != 1) && (JobStatus != 2) && \\
            ((time() - EnteredCurrentStatus) > (1 * 24 * 3600))
        """) + f"{lines}\nQueue stamp in {stamps}\n"  # fmt: skip


def test_dirac_as_a_local_batch_system(pool, monkeypatch):
    reply = submit(pool, pilots(pool, "local", "ends,fails,runs,waits"))
    count, cluster = re.search(r"(?m)^(\d+) job.*cluster (\d+)\.", reply).groups()
    ends, fails, runs, waits = (f"{cluster}.{proc}" for proc in range(int(count)))
    options = f"-submitter {USER} -af:j JobStatus HoldReasonCode HoldReasonSubCode HoldReason"

    def queue():
        rows = map(str.split, pool.run(f"condor_q {options}").splitlines())
        return {row[0]: row[1:] for row in rows}

    def counts():
        lines = pool.run(f"condor_q -submitter {USER}").splitlines()
        return [sum(f" {letter} " in line for line in lines) for letter in "IR"]

    until(queue, lambda rows: [row[0] for row in rows.values()] == ["5", "2", "1"])
    assert (list(queue()), queue()[fails][1:3]) == ([fails, runs, waits], ["3", "55"])
    assert pool.read(f"local/{ends}.out") == "ends\n"
    assert pool.read("local/not_wanted") is None
    # As on HTCondor, the history has no -submitter, and the table of batches no letters.
    assert "-submitter" in pool.refuses(f"condor_history {options}")
    assert counts() == [0, 0]
    monkeypatch.setenv("_CONDOR_CONDOR_Q_DASH_BATCH_IS_DEFAULT", "false")
    assert counts() == [1, 1]
    pool.run(f"condor_rm {runs}")
    until(lambda: runs not in queue())


@pytest.fixture(scope="module")
def director(start_module_pool):
    """Where DIRAC runs. It has no machines."""
    return start_module_pool(
        "DAEMON_LIST = MASTER COLLECTOR SCHEDD\nGRIDMANAGER_JOB_PROBE_INTERVAL = 0.3"
    )


@pytest.mark.parametrize("universe", ["grid", "vanilla"])
def test_dirac_at_a_compute_element(pool, director, universe, monkeypatch):
    """With a local schedd it uses the grid universe, and without one it spools."""
    proxy = director.write("x509up", proxy_text(), mode=0o600)
    monkeypatch.setenv("X509_USER_PROXY", str(proxy))
    is_remote = universe == "vanilla"
    remote = f"-pool {pool.address} -remote {SCHEDD}" * is_remote
    there = remote.replace("-remote", "-name")
    lines = f"universe = {universe}\nuse_x509userproxy = true\n"
    lines += f"grid_resource = condor {SCHEDD} {pool.address}"
    description = pilots(director, universe, "ends,runs", lines)
    reply = submit(director, description, f"-terse {remote}", "has no effect" * is_remote)
    ends, runs = (part.strip() for part in reply.split("-"))

    def states():
        queued = director.run(f"condor_q {there} {ends} {runs} -af:j JobStatus").splitlines()
        past = director.run(f"condor_history {there} {ends} {runs} -af ClusterId ProcId JobStatus")
        joined = ("{}.{} {}".format(*line.split()) for line in past.splitlines())
        return dict(map(str.split, [*queued, *joined]))

    until(lambda: states() == {ends: "4", runs: "2"})
    assert pool.run("condor_q -run -af x509userproxysubject") == f"{SUBJECT}\n"
    if is_remote:
        director.run(f"condor_transfer_data {there} {ends}")
    assert director.read(f"{universe}/{ends}.out") == f"{proxy.read_text()}ends\n"
    director.run(f"condor_rm {there} {runs}")
    until(lambda: states().get(runs) == "3")

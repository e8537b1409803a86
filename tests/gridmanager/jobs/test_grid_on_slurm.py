"""Grid jobs on a real Slurm."""

import os
import time

import pytest
from live_pool import soon
from pool_harness import HELD, RUNNING, is_alive, until
from proxies import proxy_text

GRID = "universe = grid\ngrid_resource = batch slurm\n"


@pytest.fixture(scope="module")
def home(module_slurm, start_module_pool, tmp_path_factory):
    """Its sbatch and squeue first obey the script `pool.shims / "NAME.fault"`, if there is one."""
    shims = tmp_path_factory.mktemp("shims")
    for name in ("sbatch", "squeue"):
        real = module_slurm.run("sh", "-c", f"command -v {name}").strip()
        fault = f"{shims}/{name}.fault"
        (shims / name).write_text(
            f'#!/bin/sh\nREAL={real}\n[ -e {fault} ] && . {fault}\nexec {real} "$@"\n'
        )
        (shims / name).chmod(0o755)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SLURM_CONF", str(module_slurm.conf))
        patch.setenv("PATH", f"{shims}:{os.environ['PATH']}")
        pool = start_module_pool(
            "DAEMON_LIST = MASTER COLLECTOR SCHEDD\nGRIDMANAGER_JOB_PROBE_INTERVAL = 0.3",
            "GRIDMANAGER_GAHP_CALL_TIMEOUT = 5",
        )
        pool.shims = shims
        yield pool


def slurm_id(job):
    return until(lambda: job.ad().get("GridJobId")).split()[-1]


def test_jobs_run_in_a_sandbox_or_in_place_and_leave_nothing(home, slurm):
    home.write("data/in.txt", "in\n")
    boxed = home.submit(
        'cat in.txt >made.txt; echo "$1|$COLOUR|$SLURM_CPUS_PER_TASK|$SLURM_MEM_PER_NODE"; exit 3',
        f"""{GRID}transfer_input_files = data/in.txt
        arguments = "'a;b `c` *'"
        environment = "COLOUR='dark red'"
        output = out.txt
        request_cpus = 2
        request_memory = 300
        """,
    )
    in_place = home.submit(
        "pwd >&2; kill -USR1 $$", f"{GRID}should_transfer_files = IF_NEEDED\nerror = err.txt"
    )
    lacking = home.submit("true", f"{GRID}transfer_output_files = absent")
    assert boxed.leaves_queue()["ExitCode"] == 3
    files = [home.read(name) for name in ("out.txt", "made.txt", "in.txt")]
    assert files == ["a;b `c` *|dark red|2|300\n", "in\n", None]
    assert in_place.leaves_queue()["ExitSignal"] == 10
    assert home.lines("err.txt")[0] == str(home.work)
    assert "'absent'" in lacking.reaches(HELD)["HoldReason"]
    soon(lambda: list(home.dir.rglob("*job-*")), lambda left: not left)


def test_the_batch_commands_reach_slurm_and_its_hold_comes_back(home, slurm):
    job = home.submit(
        "true",
        f"""{GRID}batch_queue = closed
        batch_project = sky
        batch_runtime = 600
        batch_extra_submit_args = --comment 'two words'
        """,
    )
    first = slurm_id(job)
    assert slurm.run("squeue", "-hj", first, "-o%P|%a|%l|%k") == "closed|sky|10:00|two words\n"
    until(job.ad, lambda ad: "PartitionDown" in ad["IdleReason"])
    slurm.run("scontrol", "hold", first)
    assert "JobHeld" in job.reaches(HELD)["HoldReason"]
    home.run(f"condor_qedit {job} BatchQueue '\"main\"'")
    home.run(f"condor_release {job}")
    job.succeeds()


def test_a_refusal_and_a_cancellation_there_hold_the_job(home, slurm):
    refused = home.submit("true", f"{GRID}batch_queue = absent")
    job = home.submit("wait_for never", GRID)
    assert "nvalid partition" in refused.reaches(HELD)["HoldReason"]
    job.reaches(RUNNING)
    slurm.run("scancel", slurm_id(job))
    assert "CANCELLED" in job.reaches(HELD)["HoldReason"]


def test_a_hold_or_a_removal_here_ends_the_job_there(home, slurm):
    held, removed = home.submit_many(2, "wait_for never", GRID)
    held.reaches(RUNNING)
    there = slurm_id(removed)
    home.run(f"condor_hold {held}")
    home.run(f"condor_rm {removed}")
    removed.leaves_queue()
    assert there not in slurm.jobs()
    soon(lambda: not slurm.jobs())


@pytest.mark.parametrize(
    ("name", "fault"),
    [
        ("squeue", "echo gibberish; exit 0"),
        ("sbatch", "echo 'the controller is busy' >&2; exit 1"),
        ("sbatch", '$REAL "$@" >/dev/null; exit 1'),
        ("sbatch", 'rm "$0.fault"; kill -9 $(cat "$0.pid"); $REAL "$@"; exit'),
        ("sbatch", '$REAL "$@" >/dev/null; exec sleep 300'),
    ],
    ids=["nonsense", "failure", "no-answer", "crash", "hang"],
)
def test_after_a_bad_command_the_job_runs_once(home, slurm, request, name, fault):
    starts, trap = f"starts.{request.node.callspec.id}", home.shims / f"{name}.fault"
    if "kill" in fault:
        home.submit("true", GRID).succeeds()
        (home.shims / "sbatch.pid").write_text(str(home.pid("gridmanager.jobs")))
    trap.write_text(fault)
    job = home.submit(f"echo ran >>$WORK/{starts}", GRID)
    if "$REAL" not in fault:
        until(job.ad, lambda ad: name in ad["IdleReason"])
        trap.unlink()
    job.succeeds()
    trap.unlink(missing_ok=True)
    soon(lambda: not slurm.jobs())
    assert home.lines(starts) == ["ran"]


def test_a_squeue_that_hangs_is_ended_and_the_job_goes_on(home, slurm):
    job = home.submit("echo ran >>$WORK/starts.poll; wait_for awake", GRID)
    job.reaches(RUNNING)
    (home.shims / "squeue.fault").write_text('echo $$ >>"$0.pids"; exec sleep 300')
    ad = until(job.ad, lambda ad: "GridResourceUnavailableTime" in ad)
    (home.shims / "squeue.fault").unlink()
    assert ad["JobStatus"] == RUNNING and "did not end within 5 s" in ad["GridResourceError"]
    assert not is_alive((home.shims / "squeue.pids").read_text().split()[0])
    home.write("awake")
    job.succeeds()
    assert (home.lines("starts.poll"), len(job.logged(25))) == (["ran"], len(job.logged(26)))


def test_gpus_are_asked_of_slurm(home, slurm):
    (home.shims / "sbatch.fault").write_text('echo "$@" >"$0.words"')
    ad = home.submit("true", f"{GRID}request_gpus = 2").reaches(HELD)  # This one has none.
    (home.shims / "sbatch.fault").unlink()
    assert "--gres=gpu:2" in (home.shims / "sbatch.words").read_text().split()
    assert "gres" in ad["HoldReason"].lower()


def test_a_new_batch_folder_is_for_new_jobs_and_is_private(home, slurm, tmp_path):
    lines = f"{GRID}should_transfer_files = YES\n"
    old = home.submit("wait_for moved", lines)
    old.reaches(RUNNING)
    home.reconfig(f"GRIDMANAGER_BATCH_FOLDER = {tmp_path}/shared")
    try:
        soon(lambda: "Read the configuration again" in home.log("GridjobsLog"))
        home.submit("pwd", f"{lines}output = where").succeeds()
        home.write("moved")
        old.succeeds()
    finally:
        home.reconfig("")
    [own] = (tmp_path / "shared").iterdir()
    assert home.read("where").startswith(f"{own}/") and own.stat().st_mode & 0o777 == 0o700
    soon(lambda: not list(own.rglob("job-*")))


def test_a_job_that_ends_while_the_pool_is_down_counts(home, slurm):
    began = time.time()
    job = home.submit("echo ran >>$WORK/starts; wait_for go; echo done", f"{GRID}output = late")
    job.reaches(RUNNING)
    home.stop()
    home.write("go")
    soon(lambda: not slurm.jobs())
    seconds = time.time() - began
    soon(lambda: time.time() > began + seconds + 2)  # More than the rounding of Slurm's times.
    home.start()
    assert job.succeeds()["RemoteWallClockTime"] <= seconds + 1.5
    assert (home.lines("starts"), home.read("late")) == (["ran"], "done\n")


def test_a_job_finds_a_copy_of_its_proxy(home):
    path = home.write("keys/proxy", proxy_text(), mode=0o600)
    lines = f"{GRID}x509userproxy = keys/proxy\noutput = proxy.out"
    home.submit('[ "$X509_USER_PROXY" -ef proxy ] && cat proxy', lines).succeeds()
    assert home.read("proxy.out") == path.read_text()

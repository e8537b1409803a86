"""Grid jobs from a pool without machines to a second pool."""

import pytest
from live_pool import soon
from pool_harness import COMPLETED, HELD, IDLE, REMOVED, RUNNING, Job, free_address, until

HOME = "DAEMON_LIST = MASTER COLLECTOR SCHEDD\nGRIDMANAGER_JOB_PROBE_INTERVAL = 0.3"


class Pair:
    def __init__(self, start):
        address = free_address()
        self.far = start(f"COLLECTOR_HOST = {address}\nSCHEDD_NAME = far@pool.test")
        self.home = start(HOME)
        self.resource = f"condor far@pool.test {address}"
        self.lines = f"universe = grid\ngrid_resource = {self.resource}\n"

    def submit(self, script, commands=""):
        return self.home.submit(script, self.lines + commands)

    def twin(self, job):
        return Job(self.far, until(lambda: job.ad().get("GridJobId")).split()[-1])


@pytest.fixture(scope="module")
def pair(start_module_pool):
    return Pair(start_module_pool)


def test_files_and_the_exit_code_come_back(pair):
    home = pair.home
    home.write("data/in.txt", "in\n")
    home.write("stdin.txt", "piped\n")
    job = pair.submit(
        'cat in.txt - >made.txt; echo "$1 $COLOUR"; echo oops >&2; exit 3',
        """transfer_input_files = data/in.txt
        arguments = "'two words'"
        environment = COLOUR=red
        input = stdin.txt
        output = out.txt
        error = err.txt
        transfer_output_remaps = "made.txt = results/made.txt"
        +remote_Project = "sky"
        """,
    )
    home.run(f"condor_wait -wait 90 jobs.log {job}")
    files = [home.read(name) for name in ("results/made.txt", "out.txt", "err.txt")]
    assert files == ["in\npiped\n", "two words red\n", "oops\n"]
    assert job.leaves_queue()["ExitCode"] == 3
    assert f"GridJobId: {pair.resource} " in job.logged(27)[0]
    there = pair.twin(job).leaves_queue()
    assert (there["JobStatus"], there["Project"]) == (COMPLETED, "sky")


def test_retries_are_counted_here_and_a_signal_comes_back(pair):
    job = pair.submit(
        "mkdir -p a/b; echo x >a/b/c; echo ran >>$WORK/tries; kill -9 $$",
        "max_retries = 1\ntransfer_output_files = a/b/c\npreserve_relative_paths = true",
    )
    assert job.leaves_queue()["ExitSignal"] == 9
    assert (pair.home.lines("tries"), pair.home.read("a/b/c")) == (["ran"] * 2, "x\n")


def test_a_job_may_run_in_place_or_have_been_spooled_itself(pair):
    home = pair.home
    in_place = pair.submit("echo here >in_place", "should_transfer_files = NO")
    home.write("a.txt", "a\n")
    lines = f"{pair.lines}transfer_input_files = a.txt\noutput = spooled.out"
    home.describe("spooled", "cat a.txt | tee b.txt", lines)
    spooled = Job(home, home.run("condor_submit -spool -terse spooled.sub").split()[0])
    spooled.reaches(COMPLETED)
    home.run(f"condor_transfer_data {spooled}")
    in_place.succeeds()
    files = [home.read(name) for name in ("in_place", "b.txt", "spooled.out")]
    assert files == ["here\n", "a\n", "a\n"]


def test_holds_releases_and_removal_carry_over(pair):
    home, far = pair.home, pair.far
    twin = pair.twin(job := pair.submit("wait_for never"))
    job.reaches(RUNNING)
    assert "RUNNING    condor->far@pool.test" in home.run("condor_q -grid")
    assert "grid job" in home.refuses(f"condor_tail {job}")
    home.run(f"condor_hold -reason lunch {job}")
    assert "lunch" in twin.reaches(HELD)["HoldReason"]
    home.run(f"condor_release {job}")
    job.reaches(RUNNING)
    far.run(f"condor_hold -reason repairs {twin}")
    assert "repairs" in job.reaches(HELD)["HoldReason"]
    home.run(f"condor_release {job}")
    twin.reaches(RUNNING)
    home.run(f"condor_rm {job}")
    job.leaves_queue()
    assert far.ads(f"condor_history {twin}")[0]["JobStatus"] == REMOVED


def test_a_job_says_why_it_waits_there_and_is_held_if_removed_there(pair):
    twin = pair.twin(job := pair.submit("true", "request_memory = 64GB"))
    until(lambda: pair.home.run(f"condor_q -analyze {job}"), lambda text: "65,536 MB" in text)
    pair.far.run(f"condor_rm -reason 'too large' {twin}")
    assert "too large" in job.reaches(HELD)["HoldReason"]


def test_a_missing_input_holds_the_job(pair):
    ad = pair.submit("true", "transfer_input_files = absent").reaches(HELD)
    assert (ad["HoldReasonCode"], "absent" in ad["HoldReason"]) == (13, True)


def test_crashes_run_no_job_twice_and_lose_none(pair):
    home, script = pair.home, "echo $1 >>$WORK/starts; echo $1"
    jobs = home.submit_many(
        20, script, f"{pair.lines}arguments = $(Process)\noutput = o.$(Process)"
    )
    seen = (home.read("jobs.log") or "").count("GridJobId")
    for step, role in enumerate(["gridmanager.jobs", "schedd", "gridmanager.jobs"], start=1):
        soon(lambda: home.read("jobs.log").count("GridJobId"), lambda n: n >= seen + 4 * step)  # noqa: B023
        if home.pid(role):
            home.kill(role)
    home.crash()
    home.start()
    home.run(f"condor_wait -wait 90 jobs.log {jobs[0].cluster}")
    assert sorted(map(int, home.lines("starts"))) == list(range(20))
    assert [home.read(f"o.{n}") for n in range(20)] == [f"{n}\n" for n in range(20)]
    until(pair.far.queue, lambda queue: not queue)


def test_a_pool_that_is_down_is_waited_for(pair):
    pair.far.stop()
    job, unwanted = pair.submit("true"), pair.submit("true")
    until(job.ad, lambda ad: "no pool is running" in ad["IdleReason"])
    pair.home.run(f"condor_rm {unwanted}")
    unwanted.leaves_queue()
    assert job.status() == IDLE
    pair.far.start()
    job.succeeds()
    assert [len(job.logged(code)) for code in (26, 25, 27)] == [1, 1, 1]

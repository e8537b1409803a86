"""condor_submit -spool and condor_transfer_data, and how long SPOOL keeps a job's folder."""

import shutil

import pytest
from live_pool import soon
from pool_harness import COMPLETED, Job


@pytest.fixture
def pool(module_pool):
    return module_pool


def spool(pool, name, script, commands="", queue=""):
    pool.describe(name, script, commands, queue)
    return Job(pool, pool.run(f"condor_submit -terse -spool {name}.sub").split()[0])


def folders(pool):
    return sorted(path.name for path in pool.dir.glob("spool/jobs/*"))


def test_a_spooled_job_needs_none_of_its_files_and_its_outputs_wait(pool):
    pool.write("given/tree/deep/a", "a\n")
    pool.write("given/stdin", "typed\n")
    pool.write("given/large", "x" * 3_000_000)
    job = spool(
        pool,
        "whole",
        "cat - tree/deep/a; echo oops >&2; mkdir -p made/sub; wc -c < large > made/sub/n; touch r",
        """
        transfer_input_files = given/tree, given/large
        input = given/stdin
        output = whole.out
        error = whole.err
        transfer_output_files = made, r
        transfer_output_remaps = "r = renamed/r.$(Process)"
        hold = true
        """,
    )
    shutil.rmtree(pool.work / "given")
    (pool.work / "whole.sh").unlink()
    assert f"no outputs of job {job} yet" in pool.refuses(f"condor_transfer_data {job}")

    stray = pool.dir / "spool/jobs/999.0"
    stray.mkdir()
    pool.kill("schedd")
    soon(lambda: pool.attempt(f"condor_release {job}").returncode == 0)
    assert not stray.exists()
    job.reaches(COMPLETED)
    assert not pool.read("whole.out")

    pool.write("made", "in the way")
    assert "stay with the schedd" in pool.refuses(f"condor_transfer_data {job}")
    (pool.work / "made").unlink()
    pool.run("condor_transfer_data -all")
    assert (pool.read("whole.out"), pool.read("whole.err")) == ("typed\na\n", "oops\n")
    assert (pool.read("made/sub/n"), pool.read("renamed/r.0")) == ("3000000\n", "")
    assert not (pool.work / "large").exists()

    assert folders(pool) == [str(job)]
    pool.run(f"condor_rm {job}")
    soon(lambda: not folders(pool))
    assert "no spooled job" in pool.refuses(f"condor_transfer_data {job}")


@pytest.mark.parametrize(
    ("commands", "says"),
    [
        ("transfer_input_files = in.$(Process)", "in.1"),
        ("max_idle = 1", "max_idle"),
    ],
)
def test_a_submission_that_cannot_be_spooled_leaves_nothing(pool, commands, says):
    pool.write("in.0", "x" * 3_000_000)
    pool.describe("partial", "true", commands, 2)

    assert says in pool.refuses("condor_submit -spool partial.sub")
    assert not pool.queue()
    soon(lambda: not folders(pool))


def test_a_spooled_job_keeps_paths_a_joined_stream_and_its_checkpoints(pool):
    pool.write("data/naïve in", "1\n")
    job = spool(
        pool,
        "paths",
        "[ -e b/c ] || { mkdir b; cp data/* b/c; echo one; exit 85; }; echo two >&2",
        """
        transfer_input_files = data/naïve in
        transfer_output_files = b/c
        preserve_relative_paths = true
        checkpoint_exit_code = 85
        output = both
        error = both
        stream_output = true
        """,
    )
    job.reaches(COMPLETED)

    pool.run(f"condor_transfer_data {job.cluster}")
    assert (pool.read("b/c"), pool.read("both")) == ("1\n", "one\ntwo\n")
    pool.run(f"condor_rm {job}")
    soon(lambda: not folders(pool))


def test_a_checkpoint_is_deleted_when_its_job_leaves_the_queue(pool):
    script = "[ -e state ] || { touch state; exit 85; }; wait_for done"
    job = pool.submit(script, "checkpoint_exit_code = 85")
    soon((pool.dir / f"spool/jobs/{job}/checkpoint").exists)

    pool.write("done")
    job.succeeds()
    soon(lambda: not folders(pool))


def test_a_destination_gets_the_same_names_from_a_spooled_job(pool):
    job = spool(
        pool,
        "far",
        "echo said; touch a; echo near > b",
        f"""
        output = far.out
        error = far.err
        output_destination = file://{pool.work}/far
        transfer_output_remaps = "a = renamed; b = {pool.work}/near"
        """,
    )
    job.reaches(COMPLETED)

    names = sorted(path.name for path in pool.work.glob("far/*"))
    assert names == ["far.err", "far.out", "renamed"]
    assert not pool.read("near")
    pool.run(f"condor_transfer_data {job}")
    assert pool.read("near") == "near\n"
    pool.run(f"condor_rm {job}")
    soon(lambda: not folders(pool))


def test_remote_names_a_schedd_and_spools(pool):
    address = soon(lambda: pool.ads("condor_status -collector"))[0]["MyAddress"]
    name = soon(lambda: pool.ads("condor_status -schedd"))[0]["Name"]
    file = pool.describe("far", "echo far", "output = far.out")
    elsewhere = "env CONDOR_CONFIG=/dev/null"
    ids = pool.run(f"{elsewhere} condor_submit -terse -pool '{address}' -remote {name} {file}")
    assert "no schedd named 'nobody'" in pool.refuses(f"condor_submit -remote nobody {file}")
    assert "two schedds" in pool.refuses(f"condor_submit -name a -remote b {file}")

    job = Job(pool, ids.split()[0])
    job.reaches(COMPLETED)
    assert not pool.read("far.out")
    pool.run(f"{elsewhere} condor_transfer_data -pool '{address}' -name {name} {job}")
    assert pool.read("far.out") == "far\n"
    pool.run(f"condor_rm {job}")
    job.leaves_queue()

"""Pilots against a real Slurm of one node."""

import time

from live_pool import soon
from pilot_pool import NO_MACHINES, add_site, await_no_trace, await_states, blocks, registered
from pool_harness import IDLE, RUNNING, becomes

GRIDMANAGER = "gridmanager.pilots"


def test_a_pool_with_no_machines_grows_runs_200_jobs_and_shrinks(slurm, start_pool):
    pool = start_pool(NO_MACHINES)
    for number in range(200):
        pool.write(f"in.{number}", f"{number}\n")
    files = "transfer_input_files = in.$(Process)\narguments = $(Process)"
    pool.submit_many(200, "echo $(($(cat in.$1) * 2)) > out.$1", files)
    assert pool.pid(GRIDMANAGER) is None

    said = add_site(pool, "slurm --cpus 4 --memory 2G --max-nodes 2 --idle-time 2s")
    assert "keeps its queue" in said
    pool.run("condor_wait -wait 150 jobs.log")
    assert [pool.read(f"out.{n}") for n in range(200)] == [f"{2 * n}\n" for n in range(200)]

    soon(lambda: not slurm.jobs())
    await_states(pool)
    await_no_trace(pool)
    assert len(slurm.jobs("--states=all")) == 2
    assert set(registered(pool)) == {("machine", 1)}

    pool.run("kuntur pilots remove slurm")
    soon(lambda: pool.pid(GRIDMANAGER) is None)


def test_a_queued_block_outlasts_its_invite_and_every_restart(slurm, start_pool):
    pool = start_pool(NO_MACHINES, "PILOT_INVITE_LIFETIME = 4")
    job = pool.submit("wait_for never", "request_cpus = 2")
    add_site(pool, "slurm --queue closed --cpus 2 --max-nodes 3")
    [block] = await_states(pool, "queued")
    expired_at = time.time() + 4

    pool.kill(GRIDMANAGER)
    await_states(pool, "queued")
    pool.run("condor_restart -fast")
    soon(lambda: pool.log("GridmanagerLog").count("is ready") == 3)
    soon(lambda: time.time() > expired_at)
    slurm.run("scontrol", "update", f"JobId={block['ID']}", "Partition=main")
    job.reaches(RUNNING)
    assert slurm.jobs() == [block["ID"]]
    assert [each["BLOCK"] for each in blocks(pool)] == [block["BLOCK"]]

    pool.run(f"kuntur down --dir {pool.dir}")
    assert slurm.jobs() == []
    await_no_trace(pool)
    pool.start()
    assert job.status() == IDLE


def test_down_says_what_it_could_not_cancel_and_needs_no_gridmanager(slurm, start_pool):
    gate = '[ ! -e "$WORK/broken" ] || { echo "no controller" >&2; exit 1; }; exec "$@"'
    pool = start_pool(NO_MACHINES, scripts={"gate": gate})
    add_site(pool, f"slurm --queue closed --nodes 1 --wrapper {pool.work}/gate")
    [block] = await_states(pool, "queued")

    pool.write("broken")
    said = pool.refuses(f"kuntur down --dir {pool.dir} --fast")
    assert f"can't cancel {block['BLOCK']} ({block['ID']})" in said
    assert "no controller" in said
    assert slurm.jobs() == [block["ID"]]

    (pool.work / "broken").unlink()
    assert "Cancelled 1 block(s)" in pool.run(f"kuntur down --dir {pool.dir}")
    assert slurm.jobs() == []
    pool.start()
    await_states(pool)
    assert registered(pool) == []


def test_a_site_that_refuses_is_backed_off_and_its_error_shown(slurm, start_pool):
    pool = start_pool(NO_MACHINES)
    add_site(pool, "slurm --queue nowhere --nodes 1")
    shown = soon(lambda: pool.run("kuntur pilots list"), lambda text: "has failed" in text)
    assert "is tried again in" in shown
    assert "nvalid partition" in shown


def test_jobs_that_the_site_has_signalled_are_not_taken_for_finished(slurm, start_pool):
    pool = start_pool(NO_MACHINES)
    pool.submit_many(8, 'touch "$WORK/began.$$"; exec sleep 600')
    add_site(pool, "slurm --cpus 8 --nodes 1")
    soon(lambda: len(list(pool.work.glob("began.*"))) == 8)
    slurm.clear()
    becomes(lambda: [ad["JobStatus"] for ad in pool.queue()], [IDLE] * 8)
    await_no_trace(pool)

import asyncio
import subprocess
import sys
import time
from contextlib import suppress

import pytest
from live_pool import soon
from site_driver import Driver, lines
from slurm import running_slurm

from gridmanager.batch.adapter import RejectedError, SiteError, State
from gridmanager.batch.kinds import Access, open_adapter

SUBMIT = """
import asyncio, pathlib, sys
from gridmanager.batch.adapter import Task
from gridmanager.batch.kinds import Access, open_adapter
adapter = open_adapter("slurm", Access(pathlib.Path(sys.argv[1]), wrapper=sys.argv[2:]))
asyncio.run(adapter.submit(Task("orphan", ["sh", "-c", "exit 7"])))
"""


@pytest.fixture(scope="module")
def module_slurm():
    with running_slurm(settings="MinJobAge=2") as cluster:
        yield cluster


@pytest.fixture
def site(slurm, tmp_path):
    return Driver("slurm", Access(tmp_path / "back\\slash %j"))


def test_a_task_asks_for_its_resources_and_says_why_it_waits(site, slurm, monkeypatch):
    monkeypatch.setenv("SQUEUE_PARTITION", "main")  # A user's default, which would hide it.
    tag = site.submit("true", queue="closed", cpus=3, memory_mib=700, seconds=61)
    held = site.submit("true", options=["--hold"])
    assert soon(lambda: site.report(tag).reason) == "PartitionDown"
    assert site.report(held).state is State.HELD
    job = slurm.run("scontrol", "show", "job", site.report(tag).id).split()
    assert {"CPUs/Task=3", "MinMemoryNode=700M", "TimeLimit=00:02:00", "Requeue=0"} <= set(job)
    site.call("cancel", [tag, held])
    assert site.end(tag) == site.end(held) == (None, None, "cancelled")


@pytest.mark.parametrize(
    "wish",
    [
        {"queue": "nowhere"},
        {"memory_mib": 1 << 30},
        {"gpus": 1},
        {"options": ["--no-such-option"]},
        {"options": ["--array=1-3"]},
    ],
    ids=str,
)
def test_what_slurm_will_never_take_is_rejected_and_absent(site, wish):
    with pytest.raises(RejectedError):
        site.call("submit", task := site.task("true", **wish))
    assert site.report(task.tag) is None


@pytest.mark.parametrize("purged", [False, True])
def test_ends_are_told_apart(site, slurm, tmp_path, purged):
    began = time.time() - 2  # Slurm counts whole seconds.
    finished = [site.shell("exit 137"), site.shell("kill -KILL $$")]
    script = "trap 'exit 0' TERM; echo >>up; sleep 300 & wait"
    removed, lost = (site.shell(script, folder=tmp_path) for _ in range(2))
    waiting = site.submit("true", queue="closed")
    soon(lambda: len(lines(tmp_path / "up")) == 2)
    slurm.run("scancel", site.report(removed).id, site.report(waiting).id)
    soon(lambda: len(slurm.jobs()) == 1)
    slurm.run("scontrol", "update", "NodeName=node0", "State=DOWN", "Reason=test")
    with suppress(AssertionError):  # It may have come back by itself, which Slurm calls an error.
        slurm.run("scontrol", "update", "NodeName=node0", "State=RESUME")
    soon(lambda: "down" not in slurm.run("sinfo", "--noheader", "--format=%T"))
    if purged:
        soon(lambda: not slurm.jobs("--states=all"))
    assert [site.end(tag) for tag in finished] == [(137, None, ""), (None, 9, "")]
    assert began <= site.report(finished[0]).started_at <= site.report(finished[0]).ends_at
    assert site.end(removed) == (None, None, "cancelled at the site (CANCELLED)")
    assert site.end(waiting)[:2] == site.end(lost)[:2] == (None, None)
    assert "node fail" in site.end(lost)[2]


def test_one_squeue_serves_all_tags(site, tmp_path):
    tags = [site.submit("true", queue="closed") for _ in range(3)]
    counting = ["sh", "-c", f'echo "$0" >>{tmp_path}/calls; exec "$0" "$@"']
    assert len(site.call("poll", tags, wrapper=counting)) == 3
    assert lines(tmp_path / "calls") == ["squeue"]


def test_two_pools_may_use_one_tag(site, tmp_path):
    other = Driver("slurm", Access(tmp_path / "other"))
    site.call("submit", task := site.task("true", queue="closed"))
    assert other.report(task.tag) is None
    other.call("cancel", [task.tag])
    assert site.report(task.tag).state is State.QUEUED


def test_a_task_exists_while_the_sbatch_of_a_dead_caller_runs(site, tmp_path):
    slow = f'cd {tmp_path}; touch begun; until [ -e go ]; do sleep 0.05; done; cd "$OLDPWD"; "$@"'
    words = [sys.executable, "-c", SUBMIT, site.access.folder, "sh", "-c", slow, "slow"]
    try:
        with subprocess.Popen(words) as caller:
            soon((tmp_path / "begun").exists)
            caller.kill()
        for _ in range(2):
            assert site.call("poll", ["orphan"])["orphan"].state is State.QUEUED
            assert not (site.access.folder / "orphan/settling").exists()
    finally:
        (tmp_path / "go").touch()
    assert site.end("orphan") == (7, None, "")


def test_a_task_whose_answer_was_lost_is_found_even_when_purged(site, slurm):
    task = site.task("sh", "-c", "exit 7")
    with pytest.raises(SiteError, match="exited with 1") as caught:
        site.call("submit", task, wrapper=["sh", "-c", '"$@" >/dev/null; exit 1', "lossy"])
    assert not isinstance(caught.value, RejectedError)
    soon(lambda: not slurm.jobs("--states=all"))
    assert site.end(task.tag) == (7, None, "")


def test_a_task_that_never_arrived_is_absent_once_slurm_has_settled(site):
    with pytest.raises(SiteError):
        site.call("submit", task := site.task("true"), wrapper=["false"])
    assert site.report(task.tag).state is State.QUEUED
    (site.access.folder / task.tag / "settling").write_text("0")
    assert site.report(task.tag) is None
    site.call("submit", task)
    assert site.end(task.tag) == (0, None, "")


def test_a_poll_that_began_before_a_submission_leaves_it_alone(site, tmp_path):
    slow = f'cd {tmp_path}; "$@"; touch listed; until [ -e go ]; do sleep 0.05; done'
    poller = open_adapter("slurm", site.access._replace(wrapper=["sh", "-c", slow, "slow"]))
    task = site.task("sh", "-c", "exit 7")

    async def scene():
        poll = asyncio.create_task(poller.poll([task.tag]))
        await asyncio.to_thread(soon, (tmp_path / "listed").exists)
        await open_adapter("slurm", site.access).submit(task)
        (tmp_path / "go").touch()
        await poll

    asyncio.run(scene())
    assert site.end(task.tag) == (7, None, "")


def test_a_site_without_sbatch_rejects_tasks(site, tmp_path):
    with pytest.raises(RejectedError, match="sbatch"):
        site.call("submit", site.task("true"), bin_folder=str(tmp_path))

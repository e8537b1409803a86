import errno
import os
from contextlib import ExitStack

import pytest
from desk import Desk
from live_pool import LivePool, frozen, soon
from pool_harness import Event, Job
from site_of_machines import needs_root
from small_disk import small_disk

from daemoncore import reserve
from daemoncore.database import NoRoomError
from daemoncore.wire.queue_pb2 import ActRequest, Selection

WAITS = 'touch "$W/started$1"; until [ -e "$W/go" ]; do sleep 0.05; done; echo result'


@pytest.fixture
def mount():
    """Asked for before `start_pool`, so that pools stop before their disks go."""
    with ExitStack() as cleanup:
        yield lambda path, **size: cleanup.enter_context(small_disk(path, **size))


def start_waiting(pool, name, flags="", commands=""):
    script = f"W={pool.work}; {WAITS}"
    commands = f"arguments = {name}\noutput = {name}.out\n{commands}"
    description = pool.describe(name, script, commands)
    job = Job(pool, pool.run(f"condor_submit -terse {flags} {description}").split()[0])
    soon((pool.work / f"started{name}").exists)
    return job


def assert_refuses_jobs(pool, *words):
    for flags in ("", "-spool"):
        refusal = pool.refuses(f"condor_submit {flags} {pool.describe('new', 'true')}")
        assert "Nothing was queued" in refusal and any(word in refusal for word in words), refusal


def test_a_full_spool_refuses_only_new_work_and_recovers(tmp_path, mount, start_pool):
    disk = mount(tmp_path / "disk")
    pool = start_pool(f"SPOOL = {disk.path}/spool")
    unwanted = pool.submit_many(500, "true", "hold = true")[0]
    later = pool.submit("true", "hold = true")
    plain, spooled = start_waiting(pool, "plain"), start_waiting(pool, "spooled", "-spool")
    disk.fill()

    assert_refuses_jobs(pool, "is full", "No space left")
    pool.run(f"condor_rm {unwanted.cluster}")
    pool.run(f"condor_release {later}")
    assert "is full" in pool.run(f"condor_q {later} -analyze")
    disk.fill()
    pool.write("go")
    plain.succeeds()
    assert pool.read("plain.out") == "result\n" and later.status() == 1
    assert len(pool.run(f"condor_history {unwanted.cluster} -af ProcId").split()) == 500

    disk.empty()
    later.succeeds()
    assert spooled.reaches(4)["NumJobStarts"] == 1
    pool.run(f"condor_transfer_data {spooled}")
    assert pool.read("spooled.out") == "result\n"
    pool.submit("true").succeeds()


def test_with_the_reserve_gone_results_and_checkpoints_wait(tmp_path, mount, start_pool):
    disk = mount(tmp_path / "disk")
    pool = start_pool(f"SPOOL = {disk.path}/spool")
    plain, spooled = start_waiting(pool, "plain"), start_waiting(pool, "spooled", "-spool")
    saving = pool.submit(
        f"[ -e state ] && exit 0; W={pool.work}; {WAITS} > state; exit 85",
        "checkpoint_exit_code = 85",
    )
    soon((pool.work / "started").exists)
    # A commit that drew on the reserve would empty the queue's log, and later ones would fit there.
    with frozen(pool.pid("schedd")):
        while reserve.draw(disk.path / "spool"):
            pass
        disk.fill()
    pool.write("go")
    soon(lambda: "its disk is full" in pool.log("SchedLog"))
    soon(lambda: pool.log("StarterLog").count("is full"), lambda count: count >= 2)
    assert len(pool.queue()) == 3

    disk.empty()
    for job in (plain, saving, spooled):
        assert job.reaches(4)["NumJobStarts"] == 1
        assert Event.HELD not in job.events() and job.events().count(Event.TERMINATED) == 1


@pytest.mark.parametrize("end", [LivePool.stop, LivePool.crash])
def test_a_pool_starts_on_a_full_disk_and_jobs_can_be_removed(end):
    pool = LivePool()
    with ExitStack() as cleanup:
        cleanup.callback(pool.dir.rmdir)
        pool.work.rmdir()
        disk = cleanup.enter_context(small_disk(pool.dir))
        cleanup.callback(pool.stop)
        pool.work.mkdir()
        pool.configure()
        pool.start()
        unwanted, kept = pool.submit_many(2, "true", "hold = true\nlog =")
        end(pool)
        disk.fill()

        pool.start()
        pool.run(f"condor_rm {unwanted}")
        assert [ad["ProcId"] for ad in pool.queue()] == [1]
        disk.empty()
        pool.run(f"condor_release {kept}")
        kept.succeeds()


def test_a_full_log_disk_stops_nothing(tmp_path, mount, start_pool):
    disk = mount(tmp_path / "disk", mib=1)
    disk.fill()
    start_pool(f"LOG = {disk.path}").submit("true").succeeds()


def test_reserved_disk_is_kept_from_submissions(start_pool):
    pool = start_pool()
    job = pool.submit("true", "hold = true")
    pool.reconfig(f"SCHEDD.RESERVED_DISK = {2**40}")
    soon(lambda: "Read the configuration again" in pool.log("SchedLog"))
    assert_refuses_jobs(pool, f"RESERVED_DISK keeps back {2**40}")
    soon(lambda: not list((pool.dir / "spool").glob("jobs/*")))
    pool.run(f"condor_release {job}")
    job.succeeds()


def test_a_change_that_does_not_fit_is_stored_whole_once_it_does(tmp_path):
    desk = Desk(tmp_path)
    desk.submit(2000)
    (pages,) = desk.store._db.execute("PRAGMA page_count").fetchone()
    desk.store._db.execute(f"PRAGMA max_page_count = {pages}")
    with pytest.raises(NoRoomError, match="its disk is full"):
        desk.act(ActRequest.REMOVE, "1.-1")
    assert list(desk.store.history(Selection(), oldest_first=True)) == []

    desk.store._db.execute("PRAGMA max_page_count = 100000")
    desk.settle()
    desk.restart_schedd()
    assert len(list(desk.store.history(Selection(), oldest_first=True))) == 2000


def test_a_shorter_history_makes_room_on_a_full_disk(tmp_path, mount):
    disk = mount(tmp_path / "disk", mib=80)
    desk = Desk(disk.path)
    for _ in range(50):
        desk.act(ActRequest.REMOVE, desk.submit(Notes=f'"{"x" * 900_000}"')[0])
    desk.restart_schedd()
    assert reserve.refill(disk.path, jobs=0)
    disk.fill()
    assert not reserve.refill(disk.path, jobs=0)

    while desk.store.prune_history(2_000_000):
        pass
    assert reserve.refill(disk.path, jobs=0)


def test_a_quota_counts_as_a_full_disk(tmp_path, monkeypatch):
    def over_quota(*_arguments):
        raise OSError(errno.EDQUOT, os.strerror(errno.EDQUOT))

    assert reserve.refill(tmp_path, jobs=0)
    whole = (tmp_path / "reserve").stat().st_size
    with monkeypatch.context() as patch:
        patch.setattr(os, "posix_fallocate", over_quota)
        assert reserve.draw(tmp_path) and not reserve.refill(tmp_path, jobs=0)
    assert reserve.refill(tmp_path, jobs=4096)
    assert (tmp_path / "reserve").stat().st_size == whole + 4 * 2**20


@needs_root
def test_root_starts_a_shared_pool_on_a_full_disk(site):
    machine = site.machine("central")
    with small_disk(machine.dir) as disk, ExitStack() as cleanup:
        cleanup.callback(machine.stop)
        machine.work.mkdir()
        machine.work.chmod(0o777)
        machine.configure("DAEMON_LIST = MASTER COLLECTOR SCHEDD")
        machine.start(f"up --shared --listen {machine.address}")
        job = machine.submit("true", "log =")
        machine.stop()
        disk.fill()

        machine.start()
        machine.run(f"condor_rm {job}")
        assert "is full" in machine.refuses("condor_submit job1.sub")

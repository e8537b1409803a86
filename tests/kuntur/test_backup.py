import gzip
import io
import json
import os
import pwd
import shutil
import stat
import tarfile

import pytest
import warm
from live_pool import LivePool, soon
from pool_harness import DEADLINE, Event, Job
from site_of_machines import ANN, SERVICE, needs_root
from small_disk import small_disk

from daemoncore.backup_lock import hold_removals
from kuntur.backup.archive import MANIFEST

RESUMES = "[ -e state ] && exec cat state; echo saved > state; exit 85"


def kuntur(*words):
    return warm.run(["kuntur", *map(str, words)], os.getcwd(), dict(os.environ), 2 * DEADLINE)


def refusal(*words):
    done = kuntur(*words)
    assert done.returncode == 1 and "Traceback" not in done.stderr, done.stderr
    return done.stderr


def spool_job(pool, commands=""):
    pool.write("input", "from the spool\n")
    commands += "\ntransfer_input_files = input\noutput = spooled.out\nhold = true"
    description = pool.describe("spooled", "cat input", commands)
    job = Job(pool, pool.run(f"condor_submit -spool -terse {description}").split()[0])
    (pool.work / "input").unlink()
    return job


@pytest.fixture
def restored(request):
    """`restored(file, pool)` starts a pool in another folder, with the first one's work folder."""

    def start(backup, like):
        pool = LivePool()
        request.addfinalizer(lambda: shutil.rmtree(pool.dir))
        request.addfinalizer(pool.stop)
        pool.work.rmdir()
        pool.work, pool.submissions, pool.started = like.work, like.submissions, True
        for words in (("restore", backup), ("up",)):
            done = kuntur(*words, "--dir", pool.dir)
            assert done.returncode == 0, done.stderr
        return pool

    return start


@pytest.fixture(scope="module")
def backup(module_pool, tmp_path_factory):
    module_pool.run(f"kuntur backup {(folder := tmp_path_factory.mktemp('backups'))}")
    [file] = folder.iterdir()
    return file


def test_a_live_pool_comes_back_whole_in_another_folder(start_pool, restored, tmp_path):
    old = start_pool(f"SPOOL = {tmp_path}/spool", "FLAVOUR = mint")
    old.set_factors({"ann": 77})
    (done := old.submit("true")).succeeds()
    spooled = spool_job(old)
    waits = f"[ -e state -a ! -e {old.work}/go ] && touch {old.work}/resumed && sleep 600"
    saving = old.submit(f"{waits}\n{RESUMES}", "checkpoint_exit_code = 85\noutput = saving.out")
    soon((old.work / "resumed").exists)

    old.run(f"kuntur backup {tmp_path}/b.tar.gz")
    old.stop()
    shutil.rmtree(tmp_path / "spool")
    old.write("go")
    new = restored(tmp_path / "b.tar.gz", old)

    assert stat.S_IMODE((tmp_path / "b.tar.gz").stat().st_mode) == 0o600
    keys = "private/credentials.json"
    assert (new.dir / keys).read_bytes() == (old.dir / keys).read_bytes()
    assert stat.S_IMODE((new.dir / keys).stat().st_mode) == 0o600
    assert new.run("condor_config_val FLAVOUR SPOOL").split() == ["mint", f"{new.dir}/spool"]
    assert "77.00" in new.run("condor_userprio -allusers")
    Job(new, done.id).succeeds()
    Job(new, saving.id).succeeds()
    assert new.read("saving.out") == "saved\n"
    new.run(f"condor_release {spooled}")
    Job(new, spooled.id).reaches(4)
    new.run(f"condor_transfer_data {spooled}")
    assert new.read("spooled.out") == "from the spool\n"
    assert new.submit("true").cluster == saving.cluster + 1 and not (tmp_path / "spool").exists()


def test_a_backup_amid_work_has_each_job_once(pool, restored, tmp_path):
    jobs = pool.submit_many(150, "sleep 0.02", "max_idle = 20")
    soon(lambda: Event.TERMINATED in jobs[0].events())
    pool.run(f"kuntur backup {tmp_path}/b.tar.gz")
    pool.stop()

    new = restored(tmp_path / "b.tar.gz", pool)
    soon(new.queue, lambda queue: not queue)
    ended = new.run("condor_history -af ProcId JobStatus").splitlines()
    assert sorted(ended) == sorted(f"{proc} 4" for proc in range(150))


def test_a_jobs_files_stay_while_a_backup_is_being_taken(module_pool):
    job = spool_job(module_pool)
    spool = os.open(module_pool.dir / "spool", os.O_RDONLY)
    held, files = hold_removals(spool), module_pool.dir / f"spool/jobs/{job}"
    module_pool.run(f"condor_rm {job}")
    job.leaves_queue()
    spool_job(module_pool)
    assert (files / "inputs/input").exists()
    os.close(held)
    os.close(spool)
    soon(lambda: not files.exists())


def test_a_stopped_pool_is_copied_unchanged_unless_it_is_damaged(pool, tmp_path):
    pool.submit("true", "hold = true")
    pool.stop()
    before = (queue := pool.dir / "spool/queue.sqlite").read_bytes()
    assert kuntur("backup", "--dir", pool.dir, tmp_path / "good").returncode == 0
    assert queue.read_bytes() == before

    queue.write_bytes(before[:12288] + bytes(8192) + before[20480:])
    assert f"{queue} is damaged" in refusal("backup", "--dir", pool.dir, tmp_path / "bad")
    queue.unlink()
    assert f"{queue} is missing" in refusal("backup", "--dir", pool.dir, tmp_path / "bad")
    assert os.listdir(tmp_path) == ["good"]


def test_a_backup_that_does_not_fit_leaves_nothing(module_pool, tmp_path):
    with small_disk(tmp_path, 1) as disk:
        disk.fill()
        complaint = module_pool.refuses(f"kuntur backup {tmp_path}/b")
        assert "No backup was made" in complaint and str(tmp_path) in complaint
        assert os.listdir(tmp_path) == ["filler"]


def test_nothing_is_ever_replaced(module_pool, backup, tmp_path):
    assert "exists" in module_pool.refuses(f"kuntur backup {backup}")
    assert "not empty" in refusal("restore", backup, "--dir", module_pool.dir)
    assert "no pool" in refusal("backup", "--dir", tmp_path, tmp_path / "b")


def packed(*members, version=1):
    manifest = json.dumps({"format": version, "taken_at": 0, "moved": []}).encode()
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w:gz") as tar:
        for name, data in ((MANIFEST, manifest), *members):
            member = tarfile.TarInfo(name)
            if isinstance(data, str):
                member.type, member.linkname, data = tarfile.SYMTYPE, data, b""
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("spoil", "complaint"),
    [
        (lambda data: data[:-4], "damaged"),
        (lambda data: data[:-6] + bytes([data[-6] ^ 1]) + data[-5:], "damaged"),
        (lambda data: data[: len(data) // 2], "damaged"),
        (lambda _: gzip.compress(b"notes"), "not from 'kuntur backup'"),
        (lambda _: packed(version=2), "newer Kuntur"),
        (lambda _: packed(("../outside", b"x")), "damaged"),
        (lambda _: packed(("link", "../.."), ("link/outside", b"x")), "damaged"),
    ],
)
def test_a_bad_backup_restores_nothing(backup, tmp_path, spoil, complaint):
    (tmp_path / "bad").write_bytes(spoil(backup.read_bytes()))
    assert complaint in refusal("restore", tmp_path / "bad", "--dir", tmp_path / "pool")
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["bad", "pool"]


@needs_root
def test_root_backs_up_a_shared_pool_and_follows_nobodys_link(site, tmp_path):
    machine, secret = site.central(), tmp_path / "secret"
    secret.write_text("root's own")
    job = spool_job(machine)
    machine.admin("kuntur token create --user carol")
    mine = machine.dir / f"spool/accounts/{ANN}/jobs/{job}"
    for owner, link, target in [
        (ANN, mine / "outputs/peek", secret),
        (ANN, machine.work / "backups", tmp_path),
        (SERVICE, machine.dir / "private/peek", tmp_path),
    ]:
        assert machine.attempt_as(owner, f"ln -s {target} {link}").returncode == 0
    assert "another account's" in machine.refuses("kuntur backup b")
    assert "does not follow" in machine.attempt_as(None, "kuntur backup backups/b").stderr
    machine.admin(f"kuntur backup {tmp_path}/b")
    assert b"root's own" not in gzip.decompress((tmp_path / "b").read_bytes())
    machine.stop()

    copy = site.machine("central")
    shutil.rmtree(copy.dir)
    copy.work, copy.started = machine.work, True
    copy.admin(f"kuntur restore {tmp_path}/b --dir {copy.dir}")
    shutil.rmtree(mine)
    mine = copy.dir / mine.relative_to(machine.dir)
    assert (mine / "inputs/input").stat().st_uid == pwd.getpwnam(ANN).pw_uid
    (mine / "outputs/peek").unlink()
    copy.admin(f"kuntur up --dir {copy.dir}")
    assert "carol" in copy.admin("kuntur token list")
    copy.run(f"condor_release {job}")
    Job(copy, job.id).reaches(4)
    copy.run(f"condor_transfer_data {job}")
    assert copy.read("spooled.out") == "from the spool\n"

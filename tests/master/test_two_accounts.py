"""A shared pool that root has started, and two users who must be safe from each other."""

import os
import pwd
import re
import shutil
import signal
import stat
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest
from live_pool import soon
from pool_harness import COMPLETED, HELD, RUNNING, Job, is_alive
from site_of_machines import ANN, BOB, SERVICE, needs_root

from launcher.enclosures import sites_of
from starter.records import Record

pytestmark = [needs_root, pytest.mark.cold]

UIDS = {name: pwd.getpwnam(name).pw_uid for name in (ANN, BOB, SERVICE)}


@pytest.fixture(scope="module")
def pool(module_site):
    """With Bob's file, which Ann may not read, and his folder, in which she may not write."""
    pool = module_site.central()
    for path, mode in ((pool.mkdir("bobs"), 0o755), (pool.write("bobs/diary", "mine\n"), 0o600)):
        os.chown(path, UIDS[BOB], -1)
        path.chmod(mode)
    return pool


@contextmanager
def acting(pool, user):
    """Commands run as Ann otherwise."""
    pool.user = user
    try:
        yield
    finally:
        pool.user = ANN


def submit(pool, user, script, commands=""):
    """Its log and its output are named for the user."""
    with acting(pool, user):
        return pool.submit(script, f"log = {user}.log\noutput = out.$(Cluster)\n{commands}")


def output(job):
    job.succeeds()
    return job.pool.read(f"out.{job.cluster}")


def started(pool, user, name, commands=""):
    """A job that runs until the file NAME exists, with its process."""
    job = submit(pool, user, f"echo $$ > $WORK/{name}.pid; wait_for {name}; echo done", commands)
    return job, psutil.Process(int(soon(lambda: pool.read(f"{name}.pid"))))


def launchers(pool):
    found = []
    for process in pool.processes():
        with suppress(psutil.Error):
            if "".join(process.cmdline()[3:4]).endswith("launcher/root.py"):
                found.append(process)
    return found


def test_jobs_run_as_their_owners_and_only_the_launcher_keeps_root(pool):
    universes = [(user, kind) for user in (ANN, BOB) for kind in ("vanilla", "local")]
    jobs = [submit(pool, user, "id -un; id -G", f"universe = {kind}") for user, kind in universes]
    for (user, _), job in zip(universes, jobs, strict=True):
        name, *groups = output(job).split()
        assert name == user
        assert set(map(int, groups)) == set(os.getgrouplist(user, pwd.getpwnam(user).pw_gid))
        for file in (f"out.{job.cluster}", f"{user}.log"):
            assert (pool.work / file).stat().st_uid == UIDS[user]
    assert "executing on host: <central.pool.test:0>" in pool.read(f"{ANN}.log")

    assert len(launchers(pool)) == 2
    for process in set(pool.processes()) - set(launchers(pool)):
        with suppress(psutil.NoSuchProcess, psutil.ZombieProcess):
            assert 0 not in (*process.uids(), *process.gids()), process.cmdline()
    for role in ("master", "collector", "negotiator", "schedd", "startd"):
        assert set(psutil.Process(pool.pid(role)).uids()) == {UIDS[SERVICE]}


@pytest.mark.parametrize("user", [None, SERVICE])
def test_root_and_the_service_account_can_have_no_jobs(pool, user):
    description = pool.describe("forbidden", "touch $WORK/ran")
    refused = pool.attempt_as(user, f"condor_submit {description}")
    assert refused.returncode == 1
    assert "Submit as an ordinary user" in refused.stderr


def test_a_slots_number_can_look_but_gets_neither_jobs_nor_a_token(pool):
    number = "setpriv --reuid=1900000123 --regid=1900000123 --clear-groups"
    description = pool.describe("numbered", "true", "log = numbered.log")
    pool.admin(f"{number} condor_status")
    assert "no account uid1900000123" in pool.refuses_admin(f"{number} condor_submit {description}")
    assert "is no account of" in pool.refuses_admin(f"{number} kuntur token create")


def test_a_submit_file_reaches_no_file_that_its_author_cannot(pool):
    """The links are turned after condor_submit's own checks, so that the shadow is what refuses."""
    for name in ("from", "keys", "to"):
        pool.write(f"{name}/diary")
    jobs = [
        submit(pool, ANN, "cat diary", "transfer_input_files = from/diary\nhold = true"),
        submit(pool, ANN, "cat diary", "transfer_input_files = keys/diary\nhold = true"),
        submit(pool, ANN, "echo hers > r", 'transfer_output_remaps = "r=to/diary"\nhold = true'),
    ]
    for name, target in (
        ("from", pool.work / "bobs/diary"),
        ("keys", pool.dir / "private/credentials.json"),
    ):
        (pool.work / name / "diary").unlink()
        (pool.work / name / "diary").symlink_to(target)
    (pool.work / "to").rename(pool.work / "was-to")
    (pool.work / "to").symlink_to("bobs")
    pool.run(f"condor_release {' '.join(map(str, jobs))}")
    for job in jobs:
        assert "Permission denied" in job.reaches(HELD)["HoldReason"]
    assert pool.read("bobs/diary") == "mine\n"
    assert output(submit(pool, BOB, "cat diary", "transfer_input_files = bobs/diary")) == "mine\n"
    pool.run(f"condor_rm {' '.join(map(str, jobs))}")


def test_a_user_can_neither_change_nor_see_into_anothers_job(pool):
    job, process = started(pool, BOB, "bobs-job")
    job.reaches(RUNNING)
    for command in (
        f"condor_rm {job}",
        f"condor_hold {job}",
        f"condor_qedit {job} Args 1",
        f"condor_tail {job}",
        f"condor_ssh_to_job {job} true",
        "condor_off -daemon startd",
    ):
        refused = pool.attempt(command)
        assert refused.returncode, command
        assert BOB in refused.stderr + refused.stdout or "ADMINISTRATOR" in refused.stderr, command
    with acting(pool, BOB):
        assert pool.run(f"condor_ssh_to_job {job} id -un") == f"{BOB}\n"
        assert "Owner" in pool.refuses(f"condor_qedit {job} Owner '\"{ANN}\"'")

    # All that Ann's job can read or write in the pool's folder, apart from the test's own files.
    search = f"find {pool.dir} -path $WORK -prune -o ! -type d ! -user {ANN} -{{}} -print"
    script = f"{search.format('readable')}; echo; {search.format('writable')}; echo"
    guesses = ["spool/queue.sqlite", "spool/accounts.sqlite", "log/ShadowLog", process.cwd()]
    script += "".join(f"; test -r {pool.dir / name} && echo {name}" for name in guesses)
    readable, writable, guessed = output(submit(pool, ANN, f"{script}; true")).split("\n\n")
    public = {"condor_config", "settings.copy", "settings.pool", "test.conf", "master.pid"}
    assert {Path(path).name for path in readable.split()} <= public | {
        "login.sock",
        ".cgroups",
        "metrics.json",
    }
    assert (writable, guessed) == (str(pool.dir / "login.sock"), "")
    assert (pool.dir / "spool/queue.sqlite").exists()
    pool.write("bobs-job")
    assert output(job) == "done\n"


def test_the_owner_is_whoever_submits(pool):
    description = pool.describe(
        "posing", "true", f'+Owner = "{BOB}"\nhold = true\nlog = posing.log'
    )
    pool.attempt(f"condor_submit {description}")
    assert pool.ads("condor_q -allusers", f'Owner == "{BOB}"') == []
    assert ANN in pool.run("condor_ping WRITE")


def test_secrets_show_in_no_ad_log_command_line_or_environment(pool):
    job, _ = started(pool, ANN, "watched")
    job.reaches(RUNNING)
    shown = [pool.run("condor_q -long"), pool.run("condor_status -any -long")]
    shown += [log.read_text() for log in (pool.dir / "log").iterdir()]
    for process in pool.processes():
        with suppress(psutil.Error):
            shown += [*process.cmdline(), *process.environ().values()]
    record = next(pool.dir.glob(f"accounts/{ANN}/private/starters/{ANN}/runs/*"))
    file_key = Record.read(str(record)).begin.run.file_key
    keys = re.findall(r"[\w+/]{40,}", (pool.dir / "private/credentials.json").read_text())
    assert file_key
    assert keys
    assert [secret for secret in (file_key, *keys) if secret in "\n".join(shown)] == []
    pool.write("watched")
    job.succeeds()


def test_other_jobs_run_under_a_number_of_their_users_own(pool):
    users = (ANN, BOB, ANN)
    jobs = [submit(pool, user, "id -u", "run_as_owner = false") for user in users]
    first, other, again = (int(output(job)) for job in jobs)
    assert first == again != other
    assert min(first, other) >= 1_900_000_000
    assert (pool.work / f"out.{jobs[0].cluster}").stat().st_uid == UIDS[ANN]


def test_a_container_runs_as_its_owner_and_needs_an_account_with_a_name(pool):
    apptainer, busybox = shutil.which("apptainer"), shutil.which("busybox")
    if not (apptainer and busybox):
        pytest.skip("apptainer or busybox is not installed")
    if pool.attempt("unshare --user --map-root-user true").returncode:
        pytest.skip("this machine gives users no namespaces")
    for name in ("bin", "dev", "etc", "proc", "sys", "tmp", "var/tmp"):
        pool.mkdir(f"image/{name}")
    for name in ("sh", "id"):
        shutil.copy(busybox, pool.work / "image/bin" / name)
    pool.write("local.conf", f"SINGULARITY = {apptainer}\nCONTAINER_PROBE_DELAY = 0\n")
    pool.admin("condor_reconfig")
    image = f"container_image = {pool.work}/image\ntransfer_container = false\n"
    image += "transfer_executable = true\n"
    nameless = submit(pool, ANN, "id -u", f"{image}run_as_owner = false")
    assert int(output(submit(pool, BOB, "id -u", image))) == UIDS[BOB]
    assert "SLOT<N>_USER" in nameless.reaches(HELD)["HoldReason"]
    pool.run(f"condor_rm {nameless}")


def test_spooled_files_and_checkpoints_are_their_owners_and_are_cleaned_up(pool):
    pool.write("given", "in\n")
    script = "test -e state || { touch state; exit 85; }; cat given > result"
    commands = "transfer_input_files = given\ncheckpoint_exit_code = 85\nlog = spooled.log"
    description = pool.describe("spooled", script, commands)
    job = Job(pool, pool.run(f"condor_submit -terse -spool {description}").split()[0])
    job.reaches(COMPLETED)
    folder = pool.dir / f"spool/accounts/{ANN}/jobs/{job}"
    assert {path.stat().st_uid for path in folder.rglob("*")} == {UIDS[ANN]}
    assert stat.S_IMODE(folder.parents[1].stat().st_mode) == 0o700
    assert f"belongs to {ANN}" in pool.attempt_as(BOB, f"condor_transfer_data {job}").stderr

    link = folder / "outputs/loot"
    pool.run(f"ln -s {pool.dir}/private/credentials.json {link}")
    assert "Permission denied" in pool.refuses(f"condor_transfer_data {job}")
    assert pool.read("loot") is None
    link.unlink()
    pool.run(f"condor_transfer_data {job}")
    assert pool.read("result") == "in\n"
    pool.attempt(f"condor_rm {job}")
    soon(lambda: not folder.exists())


def test_a_job_is_held_to_a_cgroup_that_it_cannot_change(pool):
    if not pool.slots()[0]["LimitsEnforcedBy"].startswith("cgroup"):
        pytest.skip("this machine gives the pool no cgroup")
    job, process = started(pool, ANN, "limited", "request_memory = 128")
    names = {
        line.rpartition("/")[2] for line in Path(f"/proc/{process.pid}/cgroup").read_text().split()
    }
    [site, *_] = sites_of(str(pool.dir), ANN)
    [cgroup] = [path for path in Path(site.base).iterdir() if path.name in names]
    hers = pool.run(f"find {site.base} -writable -user {ANN} -o -writable ! -type l").split()
    assert {Path(path).name for path in hers} <= {"tasks", "cgroup.procs", "cgroup.event_control"}
    pool.write("limited")
    job.succeeds()
    soon(lambda: not cgroup.exists())

    greedy = submit(pool, ANN, "head -c 400M /dev/zero | tail -n 1", "request_memory = 128")
    assert "memory limit of 128 MB" in greedy.reaches(HELD)["HoldReason"]
    pool.run(f"condor_rm {greedy}")


def test_a_record_that_a_user_has_changed_gives_no_claim(pool):
    job, process = started(pool, ANN, "forger")
    job.reaches(RUNNING)
    runs = pool.dir / f"accounts/{ANN}/private/starters/{ANN}/runs"
    [real] = soon(lambda: list(runs.iterdir()), lambda records: len(records) == 1)
    begin = Record.read(str(real)).begin
    begin.run.id, begin.claim = "forged", b"no claim"
    Record(str(runs / "forged"), begin, str(pool.work / "nothing")).create()
    os.chown(runs / "forged", UIDS[ANN], -1)
    pool.kill("startd")
    soon(lambda: not (runs / "forged").exists())
    assert "has a run that is not ours" in (pool.dir / "log/StartLog").read_text()
    assert is_alive(process.pid)
    pool.write("forger")
    assert job.succeeds()["NumJobStarts"] == 1


def test_either_launcher_may_be_killed(pool):
    for number in range(2):
        victim = sorted(
            soon(lambda: launchers(pool), lambda two: len(two) == 2), key=lambda each: each.pid
        )[-number]
        victim.kill()
        soon(
            lambda: launchers(pool), lambda now, victim=victim: len(now) == 2 and victim not in now
        )
    for role in ("shadow", "starter"):
        for process in pool.processes():
            with suppress(psutil.Error):
                if process.cmdline()[1:4] == ["-P", "-m", role]:
                    process.kill()
    assert output(submit(pool, BOB, "id -un")) == f"{BOB}\n"


def test_jobs_outlive_a_restart_and_a_crash(pool):
    jobs = [started(pool, ANN, "outlive")[0], started(pool, BOB, "local", "universe = local")[0]]
    schedd = pool.pid("schedd")
    with (pool.dir / "test.conf").open("a") as settings:
        settings.write('Colour = "red"\nSTARTD_ATTRS = Colour\n')
    pool.admin("condor_restart")
    soon(lambda: pool.pid("schedd") not in (None, schedd))
    soon(lambda: "red" in pool.attempt("condor_status -af Colour").stdout)

    both = launchers(pool)
    for number in (signal.SIGSTOP, signal.SIGKILL):
        for process in both:
            process.send_signal(number)
    soon(lambda: not pool.pid("master"))
    assert "Start the pool again, as root" in (pool.dir / "log/MasterLog").read_text()
    pool.start()
    pool.write("outlive")
    pool.write("local")
    assert [job.succeeds()["NumJobStarts"] for job in jobs] == [1, 1]


@pytest.mark.parametrize("crashed", [False, True])
def test_down_leaves_nothing(pool, crashed):
    job, process = started(pool, BOB, f"never{crashed}", "request_memory = 128")
    assert "another account's" in pool.refuses(f"kuntur down --dir {pool.dir}")
    if crashed:
        pool.kill("master")
    pool.stop()
    assert not is_alive(process.pid)
    assert pool.processes() == []
    assert not any(os.path.exists(site.base) for site in sites_of(str(pool.dir), BOB))
    pool.start()
    pool.admin(f"condor_rm {job}")


def test_another_machine_knows_the_owner_by_the_domain_and_fetched_work_has_none(module_site, pool):
    """Without TRUST_UID_DOMAIN. The large input takes the bulk line."""
    hook = pool.script(
        "fetch",
        f"""
        mkdir $WORK/fetched || exit 0
        echo 'Cmd = "/usr/bin/id"'; echo 'Arguments = "-u"'; echo 'Out = "{pool.work}/fetched.out"'
        """,
    )
    settings = f"STARTD_JOB_HOOK_KEYWORD = T\nT_HOOK_FETCH_WORK = {hook}\nTRUST_UID_DOMAIN = false"
    worker = module_site.join("worker", "execute", settings)
    os.truncate(pool.write("large"), 33 * 2**20)
    commands = 'requirements = Machine == "worker.pool.test"\ntransfer_input_files = large'
    assert output(submit(pool, ANN, "id -un; cp large larger", commands)) == f"{ANN}\n"
    assert (pool.work / "larger").stat().st_size == 33 * 2**20
    assert int(soon(lambda: pool.read("fetched.out"))) >= 1_900_000_000
    worker.stop()

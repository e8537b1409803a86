"""condor_off and condor_restart, in each of their manners."""

import shutil
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from live_pool import ROOT, soon
from pool_harness import Event

ROLES = ("collector", "negotiator", "schedd", "startd")
JOB = """
echo start >> $WORK/{0}.notes
trap 'echo signal >> $WORK/{0}.notes; exit 1' TERM
wait_for {0}.go
echo end >> $WORK/{0}.notes
"""
NOTES = {
    "-graceful": ["start", "signal", "start", "end"],
    "-fast": ["start", "start", "end"],
    "-peaceful": ["start", "end"],
    "": ["start", "end"],
}


class Worker:
    """A running job that notes what happens to it."""

    def __init__(self, pool, commands=""):
        self.pool, self.name = pool, f"worker{pool.submissions}"
        self.job = pool.submit(JOB.format(self.name), f"output = {self.name}.out\n{commands}")
        soon(lambda: self.notes() and self.job.logged(Event.EXECUTE))

    def notes(self):
        return self.pool.lines(f"{self.name}.notes")

    def finish(self):
        self.pool.write(f"{self.name}.go")
        soon(lambda: self.job.logged(Event.TERMINATED))
        assert self.job.events().count(Event.TERMINATED) == 1
        return self.notes()


@pytest.fixture
def pool(module_pool):
    soon(lambda: all(map(module_pool.pid, ROLES)))
    return module_pool


def await_successors(pool, before):
    for role, pid in before.items():
        soon(lambda role=role, pid=pid: pool.pid(role) not in (pid, None))


def await_closing(pool):
    soon(lambda: "stopping" in pool.run("condor_status -af OfflineReason"))


@pytest.mark.parametrize("whom", ["-startd", ""])
@pytest.mark.parametrize("manner", ["-graceful", "-fast"])
def test_off_evicts_jobs_and_the_schedd_hears_of_it(pool, manner, whom):
    worker, schedd = Worker(pool), pool.pid("schedd")
    pool.run(f"condor_off {manner} {whom}")
    gone = ["startd"] if whom else ["startd", "schedd", "negotiator", "shadow"]
    soon(lambda: not any(map(pool.pid, [*gone, "starter"])))
    soon(lambda: worker.job.logged(Event.EVICTED))
    assert pool.pid("collector")
    assert pool.pid("schedd") == (schedd if whom else None)
    pool.run("condor_on")
    assert worker.finish() == NOTES[manner]


def test_a_peaceful_off_outlasts_the_deaths_of_those_that_wait(pool):
    worker = Worker(pool)
    pool.run("condor_off -peaceful")
    await_closing(pool)
    pool.kill("startd")
    pool.kill("schedd")
    assert worker.finish() == NOTES["-peaceful"]
    soon(lambda: not any(map(pool.pid, ["startd", "schedd", "negotiator", "starter", "shadow"])))
    pool.run("condor_on")


def test_a_hastier_order_overtakes_a_peaceful_one(pool):
    worker, before = Worker(pool), {"schedd": pool.pid("schedd")}
    pool.run("condor_restart -peaceful")
    pool.run("condor_restart -graceful")
    await_successors(pool, before)
    assert worker.finish() == NOTES["-graceful"]


@pytest.mark.parametrize(
    ("manner", "whom"),
    [
        ("-graceful", "-startd"),
        ("-fast", "-startd"),
        ("", "-startd"),
        ("-graceful", ""),
        ("-fast", ""),
    ],
)
def test_a_restart_treats_jobs_as_its_manner_says(pool, manner, whom):
    worker = Worker(pool)
    before = {role: pool.pid(role) for role in (["startd"] if whom else ROLES)}
    pool.run(f"condor_restart {manner} {whom}")
    await_successors(pool, before)
    assert worker.finish() == NOTES[manner]


def test_jobs_go_on_while_the_other_daemons_are_stopped_and_restarted(pool):
    worker = Worker(pool)
    for manner in ("-graceful", "-fast", "-peaceful"):
        roles = ["collector", "negotiator", *["schedd"] * (manner != "-peaceful")]
        whom = " ".join(f"-{role}" for role in roles)
        before = {role: soon(lambda role=role: pool.pid(role)) for role in roles}
        pool.run(f"condor_restart {manner} {whom}")
        await_successors(pool, before)
        pool.run(f"condor_off {manner} {whom}")
        soon(lambda roles=roles: not any(map(pool.pid, roles)))
        pool.run("condor_on")
    assert worker.finish() == NOTES[""]


@pytest.mark.parametrize("role", ["schedd", "startd"])
def test_a_peaceful_restart_waits_for_the_job_and_starts_no_other(pool, role):
    worker, before = Worker(pool, "request_cpus = 4"), {role: pool.pid(role)}
    pool.run(f"condor_restart -peaceful -{role}")
    following = pool.submit(f"kill -0 {before[role]} 2>/dev/null || echo new", "output = seen")
    assert pool.pid(role) == before[role]
    assert worker.finish() == NOTES["-peaceful"]
    soon(lambda: following.logged(Event.TERMINATED))
    assert pool.read("seen") == "new\n"


@pytest.mark.parametrize("manner", ["-graceful", "-fast", "-peaceful"])
def test_off_master_leaves_no_process(pool, manner):
    worker = Worker(pool)
    pool.run(f"condor_off {manner} -master")
    if manner == "-peaceful":
        await_closing(pool)
        pool.kill("schedd")  # It is still needed, so it comes back.
        worker.finish()
    soon(pool.processes, lambda left: not left)
    pool.start()
    assert worker.finish() == NOTES[manner]


def install(folder, version):
    """A copy of the product, in which each process names itself for the version that it loaded."""
    mark = f"\nopen('/proc/self/comm', 'w').write('{version}')\n"
    for name in ("master", *ROLES, "shadow", "starter", "launcher"):
        shutil.copytree(ROOT / name, folder / name, dirs_exist_ok=True)
        with (folder / name / "__init__.py").open("a") as file:
            file.write(mark)


def versions(pool):
    """Each kind of process, with its version. A keeper is a fork of the launcher."""
    found = set()
    for process in pool.processes():
        with suppress(psutil.Error, FileNotFoundError):
            words, name = process.cmdline(), Path(f"/proc/{process.pid}/comm").read_text().strip()
            if words[1:3] == ["-P", "-m"]:
                found.add((words[3], name))
            elif any("/launcher/" in word for word in words):
                found.add(("keeper" if process.parent().cmdline() == words else "launcher", name))
    return found


def test_a_peaceful_restart_picks_up_a_new_version_between_jobs(start_pool, tmp_path, monkeypatch):
    kinds = ("master", "master.nursery", *ROLES, "shadow", "starter", "launcher", "keeper")
    install(tmp_path, "old")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    pool = start_pool()
    first = Worker(pool, "request_cpus = 4")
    second = pool.submit("echo start >> $WORK/second; wait_for second.go", "output = out")
    soon(lambda: versions(pool) == {(kind, "old") for kind in kinds})

    install(tmp_path, "new")
    pool.run("condor_restart -peaceful")
    await_closing(pool)
    assert first.finish() == NOTES["-peaceful"]
    soon(lambda: pool.lines("second"))
    soon(lambda: versions(pool), lambda found: found == {(kind, "new") for kind in kinds})
    pool.write("second.go")
    second.succeeds()
    assert pool.lines("second") == ["start"]
    for job in (first.job, second):
        assert job.events() == [Event.SUBMIT, Event.EXECUTE, Event.TERMINATED]

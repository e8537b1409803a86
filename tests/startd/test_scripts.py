import asyncio
import shutil

import pytest
from live_pool import ROOT, soon
from pool_harness import DEADLINE, is_alive

from classad import ClassAd
from condorfiles.config import config_from_text
from condorfiles.errors import FileError
from startd.cron import Cron
from startd.cron_jobs import cron_jobs
from startd.scripts import Complaints, ScriptError, run_script


def jobs_of(tmp_path, body, **settings):
    """Each setting is a whole knob, of the cron job x."""
    (tmp_path / "script").write_text(f"#!/bin/sh\n{body}\n")
    (tmp_path / "script").chmod(0o755)
    usual = {"STARTD_CRON_x_EXECUTABLE": tmp_path / "script", "STARTD_CRON_x_PERIOD": "1h"}
    lines = "".join(f"{name} = {value}\n" for name, value in (usual | settings).items())
    return cron_jobs(config_from_text(f"STARTD_CRON_JOBLIST = x\n{lines}", "STARTD"))


def readings_of(jobs, count=1):
    async def main():
        published = asyncio.Queue()
        cron = Cron(asyncio.create_task, published.put_nowait)
        cron.configure(jobs)
        async with asyncio.timeout(DEADLINE):
            while len(readings := await published.get()) < count:
                pass
            await cron.stop()
            while await published.get():  # A job that is gone takes its attributes along.
                pass
        return readings

    return asyncio.run(main())


@pytest.mark.parametrize(
    ("end", "seconds", "complaint"),
    [
        ("wait", 1, "ran for over 1 s"),
        ("yes", 60, "printed over"),
        ("echo oops >&2; exit 3", 60, "status 3: 'oops'"),
    ],
)
def test_a_bad_script_is_reported_and_leaves_no_process(tmp_path, end, seconds, complaint):
    command = ["/bin/sh", "-c", f"sleep 600 & echo $! > pid; {end}"]
    with pytest.raises(ScriptError, match=complaint):
        asyncio.run(run_script(command, seconds, folder=str(tmp_path), given="unread" * 10**5))
    soon(lambda: not is_alive((tmp_path / "pid").read_text().strip()))


def test_output_that_is_taken_as_it_comes_can_be_a_flood_too():
    with pytest.raises(ScriptError, match="printed over"):
        asyncio.run(run_script(["yes"], DEADLINE, take=bytearray.clear))


def test_repeated_trouble_is_logged_once(caplog):
    complaints = Complaints()
    for number in range(100):
        complaints.add("script", number)
    assert caplog.messages == ["script 0"]


def test_cron_passes_its_settings_and_skips_rubbish(tmp_path, caplog):
    body = 'echo "Said = \\"$1/$WHO/$PWD\\""; echo "what?"; printf "Last = 1"'
    jobs = jobs_of(
        tmp_path,
        body,
        STARTD_CRON_x_ARGS="\"'a b' c\"",
        STARTD_CRON_x_ENV="WHO=me",
        STARTD_CRON_x_CWD="/",
        STARTD_CRON_x_PREFIX="My",
        STARTD_CRON_x_SLOTS=2,
    )
    [reading] = readings_of(jobs)
    assert reading.attributes == {"MySaid": "a b/me//", "MyLast": 1}
    assert [reading.is_for(ClassAd({"SlotID": number})) for number in (1, 2)] == [False, True]
    assert "printed what is no attribute: 'what?'" in caplog.text


def test_a_dash_publishes_an_ad_while_the_script_goes_on(tmp_path):
    body = (
        r'printf "A = 1\nB = 1\n- one\nA = 2\n- one\nSlotName = \"slot2\"\nC = 3\n-\n"; sleep 600'
    )
    first, second = readings_of(jobs_of(tmp_path, body, STARTD_CRON_x_MODE="WaitForExit"), 2)
    assert (first.attributes, second.attributes) == ({"A": 2}, {"C": 3})
    assert [second.is_for(ClassAd({"Name": f"slot{n}@b"})) for n in (1, 2)] == [False, True]


@pytest.mark.parametrize(
    "flaw",
    [
        {"STARTD_CRON_x_PERIOD": "soon"},
        {"STARTD_CRON_x_MODE": "Often"},
        {"STARTD_CRON_x_EXECUTABLE": ""},
    ],
)
def test_a_flawed_cron_job_is_refused(tmp_path, flaw):
    with pytest.raises(FileError, match=next(iter(flaw))):
        jobs_of(tmp_path, "", **flaw)


async def once(condition):
    async with asyncio.timeout(DEADLINE):
        while not condition():
            await asyncio.sleep(0.02)


@pytest.mark.parametrize(
    ("settings", "seconds"),
    [
        ({"STARTD_CRON_x_TIMEOUT": 0.2}, "0.2"),
        ({"STARTD_CRON_x_KILL": True, "STARTD_CRON_x_PERIOD": "1s"}, "1"),
    ],
)
def test_a_cron_job_is_killed_when_its_time_is_up(tmp_path, caplog, settings, seconds):
    async def main():
        cron = Cron(asyncio.create_task, list)
        cron.configure(jobs_of(tmp_path, "exec sleep 600", **settings))
        await once(lambda: caplog.text)
        await cron.stop()

    asyncio.run(main())
    assert f"ran for over {seconds} s" in caplog.text


@pytest.mark.parametrize(("rerun", "runs"), [(False, 1), (True, 2)])
def test_a_one_shot_runs_again_at_a_reconfig_only_on_request(tmp_path, rerun, runs):
    settings = {"STARTD_CRON_x_MODE": "OneShot", "STARTD_CRON_x_RECONFIG_RERUN": rerun}
    jobs, tasks = jobs_of(tmp_path, f"echo >> '{tmp_path}/runs'", **settings), []

    def spawn(work):
        tasks.append(asyncio.create_task(work))
        return tasks[-1]

    async def main():
        cron = Cron(spawn, list)
        for _ in range(2):
            cron.configure(jobs, rerun=True)
            await asyncio.wait_for(asyncio.gather(*tasks), DEADLINE)

    asyncio.run(main())
    assert (tmp_path / "runs").read_text() == "\n" * runs


def test_the_sqlite_example_outlives_its_startd_and_hung_scripts_do_not(start_pool, tmp_path):
    folder = shutil.copytree(ROOT / "examples/fetch-from-sqlite", tmp_path / "my tasks")
    pool = start_pool(
        (folder / "hooks.conf").read_text(),
        f"TASKS_DIR = {folder}\nuse FEATURE : StartdCronContinuous(x, $(WORK)/hang)",
        scripts={"hang": "sleep 600 & echo $! >> $WORK/hung; wait"},
    )
    tasks = f"'{folder}/tasks.py'"
    pool.run(f"{tasks} add 'echo $$ >> pid; until [ -e go ]; do sleep 0.1; done; exit 3' 'echo hi'")

    def states():
        return [line.split("\t")[1:3] for line in pool.run(f"{tasks} show").splitlines()]

    soon(lambda: states() == [["running", "None"], ["done", "0"]])
    assert (folder / "task2.out").read_text() == "hi\n"
    [hung] = soon(lambda: pool.lines("hung"))
    pool.kill("startd")
    (folder / "go").touch()
    soon(lambda: states()[0] == ["done", "3"])
    assert len((folder / "pid").read_text().split()) == 1
    soon(lambda: not is_alive(hung))

"""kuntur.Pool, and the pytest fixture on top of it."""

import asyncio
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from live_pool import ROOT, processes_under, soon

import kuntur

LIGHT = {"DOCKER": "", "SINGULARITY": ""}
HELD = kuntur.Submit(executable="/bin/true", hold="true")
OWNER = """
import os, signal, sys, kuntur
signal.signal(signal.SIGINT, signal.default_int_handler)
with kuntur.Pool(DOCKER="", SINGULARITY="") as pool:
    if not os.fork():
        sys.exit()  # A child that leaves the block must not take the pool along.
    os.wait()
    if not os.fork():
        os.read(0, 1)  # Nor may one that stays keep it alive.
        os._exit(0)
    kuntur.Schedd().submit(kuntur.Submit(executable="/bin/sleep", arguments=600, log="log"))
    next(e for e in kuntur.JobEventLog("log") if e.type == kuntur.JobEventType.EXECUTE)
    print(pool.folder, flush=True)
    os.read(0, 1)
"""


def test_pools_nest_inside_an_event_loop_and_an_error_removes_them(monkeypatch):
    monkeypatch.setenv("_CONDOR_LOCAL_DIR", "/nonexistent")
    monkeypatch.setenv("CONDOR_CONFIG", "/nonexistent/condor_config")
    monkeypatch.setenv("PATH", "/usr/bin:/bin")
    before, folders = dict(os.environ), []

    async def work():
        with kuntur.Pool(LIGHT, NUM_CPUS=5) as outer:
            (schedd := kuntur.Schedd()).submit(HELD)
            with kuntur.Pool("NUM_CPUS = 6", **LIGHT) as inner:
                folders.extend([outer.folder, inner.folder])
                assert (kuntur.Schedd().query(), int(kuntur.param["NUM_CPUS"])) == ([], 6)
                assert len(await asyncio.to_thread(schedd.query)) == 1
            assert subprocess.check_output(["condor_q", "-af", "ProcId"]) == b"0\n"
            assert soon(lambda: kuntur.Collector().query(kuntur.AdType.Startd))[0]["Cpus"] == 5
            raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        asyncio.run(work())
    assert dict(os.environ) == before
    assert [(each.exists(), processes_under(each)) for each in folders] == [(False, [])] * 2


def test_each_thread_keeps_to_its_own_pool_whatever_param_said_before():
    kuntur.param["SCHEDD_NAME"] = kuntur.param["COLOUR"] = "elsewhere"
    together = threading.Barrier(2, timeout=120)

    def work(jobs):
        with kuntur.Pool(LIGHT):
            together.wait()
            assert "COLOUR" not in kuntur.param
            kuntur.param["COLOUR"] = f"shade {jobs}"
            kuntur.Schedd().submit(HELD, jobs)
            together.wait()
            return len(kuntur.Schedd().query()), kuntur.param["COLOUR"]

    with ThreadPoolExecutor(2) as threads:
        assert list(threads.map(work, [1, 2])) == [(1, "shade 1"), (2, "shade 2")]
    assert kuntur.param["COLOUR"] == "elsewhere"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_the_pool_goes_with_its_program(tmp_path, number):
    pipes = dict.fromkeys(["stdin", "stdout"], subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", OWNER], cwd=tmp_path, text=True, **pipes) as owner:
        folder = Path(owner.stdout.readline().strip())
        assert (folder / "condor_config").exists()
        owner.send_signal(number)
        owner.wait()
        soon(lambda: not folder.exists())
    soon(lambda: not processes_under(folder))


def test_a_program_that_is_killed_as_its_pool_starts_leaves_nothing(tmp_path):
    script = (
        "import os, kuntur, master.launch as launch;"
        "launch.start = lambda *_, **__: os.kill(os.getpid(), 9); kuntur.Pool().__enter__()"
    )
    done = subprocess.run([sys.executable, "-c", script], env=os.environ | {"TMPDIR": tmp_path})
    assert done.returncode == -signal.SIGKILL
    soon(lambda: not (list(tmp_path.iterdir()) or processes_under(tmp_path)))


def test_bad_settings_leave_nothing_behind(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    before = dict(os.environ)
    with pytest.raises(kuntur.RequestError, match="settings:2"), kuntur.Pool("A = 1\njunk"):
        pass
    assert (list(tmp_path.iterdir()), dict(os.environ)) == ([], before)
    with pytest.raises(kuntur.RequestError, match="one line"):
        kuntur.Pool(A="1\nB = 2")
    with pytest.raises(TypeError, match="a config file's text"):
        kuntur.Pool(tmp_path)


def test_the_sweep_example():
    command = [sys.executable, ROOT / "examples/python/sweep.py"]
    assert subprocess.check_output(command, text=True) == "[4, 9, 16]\n"


def test_another_project_gets_the_fixture(tmp_path):
    project = shutil.copytree(ROOT / "examples/pytest", tmp_path / "project")
    done = subprocess.run(
        [sys.executable, "-m", "pytest"], cwd=project, capture_output=True, text=True
    )
    assert done.returncode == 0 and "1 passed" in done.stdout, done.stdout + done.stderr


def test_the_plugin_loads_nothing_until_it_is_used():
    script = (
        "import pytest, sys; known = set(sys.modules); import kuntur.api.pytest_plugin;"
        "print(*sorted(set(sys.modules) - known))"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert loaded.split() == ["kuntur", "kuntur.api", "kuntur.api.pytest_plugin"]

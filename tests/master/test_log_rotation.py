import asyncio
import logging
import subprocess
import sys
import time

import pytest
from live_pool import soon
from small_disk import small_disk

from condorfiles.config import config_from_text
from daemoncore.logs import _Appender
from master.log_rotation import BoundedLog, _logs_in

WRITER = """
import logging, sys
from condorfiles.config import config_from_text
from daemoncore.logs import start_logging
start_logging(config_from_text(f"LOG = {sys.argv[1]}", "SHADOW"), "shadow")
for number in range(3000):
    logging.info("%s-%d", sys.argv[2], number)
"""


def bounded(folder, settings):
    return BoundedLog(folder / "ShadowLog", config_from_text(settings, "SHADOW"), "SHADOW")


def files(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


@pytest.mark.parametrize(
    ("count", "kept"),
    [(0, {}), (1, {"ShadowLog.old": "d"}), (2, {"ShadowLog.1": "d", "ShadowLog.2": "c"})],
)
def test_so_many_old_logs_are_kept_and_an_open_log_stays_the_present_one(tmp_path, count, kept):
    log = bounded(tmp_path, f"MAX_NUM_SHADOW_LOG = {count}")
    with (tmp_path / "ShadowLog").open("ab", buffering=0) as standard_error:
        for text in (b"a", b"b", b"c", b"d"):
            standard_error.write(text)
            asyncio.run(log.rotate())
        standard_error.write(b"e")
    assert files(tmp_path) == {"ShadowLog": "e", **kept}


@pytest.mark.parametrize(
    ("settings", "now", "tomorrow"),
    [
        ("", False, False),
        ("MAX_DEFAULT_LOG = 1000", True, True),
        ("SHADOW.MAX_DEFAULT_LOG = 1 Kb", True, True),
        ("MAX_DEFAULT_LOG = 1000\nMAX_SHADOW_LOG = 2 * 1024", False, False),
        ("MAX_SHADOW_LOG = 0", False, False),
        ("MAX_SHADOW_LOG = 12 hours", False, True),
    ],
)
def test_the_bound_is_a_size_or_an_age(tmp_path, settings, now, tomorrow):
    (tmp_path / "ShadowLog").write_bytes(bytes(2000))
    log = bounded(tmp_path, settings)
    assert (log.is_due(time.time()), log.is_due(time.time() + 86400)) == (now, tomorrow)


@pytest.mark.parametrize(
    ("size", "count", "name"),
    [
        ("MAX_MASTER_LOG", "MAX_NUM_MASTER_LOG", "MasterLog"),
        ("MAX_COLLECTOR_LOG", "MAX_NUM_COLLECTOR_LOG", "CollectorLog"),
        ("MAX_NEGOTIATOR_LOG", "MAX_NUM_NEGOTIATOR_LOG", "NegotiatorLog"),
        ("MAX_SCHEDD_LOG", "MAX_NUM_SCHEDD_LOG", "SchedLog"),
        ("MAX_SHADOW_LOG", "MAX_NUM_SHADOW_LOG", "ShadowLog"),
        ("MAX_STARTD_LOG", "MAX_NUM_STARTD_LOG", "StartLog"),
        ("MAX_STARTER_LOG", "MAX_NUM_STARTER_LOG", "StarterLog"),
        ("MAX_DEDICATED_LOG", "MAX_NUM_DEDICATED_LOG", "DedicatedLog"),
        ("MAX_GRIDMANAGER_LOG", "MAX_NUM_GRIDMANAGER_LOG", "GridmanagerLog"),
        ("MAX_GRIDJOBS_LOG", "MAX_NUM_GRIDJOBS_LOG", "GridjobsLog"),
    ],
)
def test_each_daemons_log_has_bounds_of_its_own(tmp_path, monkeypatch, size, count, name):
    (config := tmp_path / "config").write_text(f"{size} = 1\n{count} = 2\n")
    monkeypatch.setenv("CONDOR_CONFIG", str(config))
    (folder := tmp_path / "log").mkdir()
    for text in ("first", "second", "third"):
        (folder / name).write_text(text)
        [log] = [log for log in _logs_in(folder) if log.is_due(time.time())]
        asyncio.run(log.rotate())
    assert files(folder) == {name: "", f"{name}.1": "third", f"{name}.2": "second"}


def test_a_bound_that_is_neither_is_refused():
    [problem] = config_from_text("MAX_SCHEDD_LOG = 3 miles", "SCHEDD").check()
    assert "MAX_SCHEDD_LOG = 3 miles' is no size or age" in str(problem)


def test_processes_that_share_a_log_lose_no_line_to_its_rotation(tmp_path, monkeypatch):
    monkeypatch.setattr("daemoncore.logs._PATIENCE_SECONDS", 60)  # However busy the machine is.
    program = f"import daemoncore.logs; daemoncore.logs._PATIENCE_SECONDS = 60\n{WRITER}"
    log = bounded(tmp_path, "MAX_SHADOW_LOG = 4000\nMAX_NUM_SHADOW_LOG = 1000")
    writers = [subprocess.Popen([sys.executable, "-c", program, tmp_path, name]) for name in "ab"]
    while any(writer.poll() is None for writer in writers) | log.is_due(0):
        if log.is_due(0):
            asyncio.run(log.rotate())
        time.sleep(0.001)
    lines = [line.split()[-1] for text in files(tmp_path).values() for line in text.splitlines()]
    assert sorted(lines) == sorted(f"{name}-{number}" for name in "ab" for number in range(3000))


def test_lines_that_a_full_disk_refuses_are_counted_and_the_log_is_still_emptied(tmp_path, capfd):
    with small_disk(tmp_path, 1) as disk:
        (path := tmp_path / "ShadowLog").write_bytes(b"x" * 8192)
        disk.fill()
        handler = _Appender(path)
        for text in ("one", "two"):
            handler.emit(logging.makeLogRecord({"msg": text}))
        asyncio.run(bounded(tmp_path, "").rotate())
        handler.emit(logging.makeLogRecord({"msg": "three"}))
        assert path.read_text() == "\n(2 lines could not be written.)\nthree\n"
    assert capfd.readouterr().err == ""


def test_a_pool_bounds_its_logs_and_its_history_after_a_reconfig(pool):
    jobs = pool.submit_many(3, "true", "hold = true")
    pool.run(f"condor_rm {jobs[0].cluster}")
    pool.reconfig("MAX_SCHEDD_LOG = 10\nMAX_HISTORY_LOG = 1")
    soon((pool.dir / "log/SchedLog.old").exists)
    soon(lambda: pool.run("condor_history -af ProcId").split(), lambda procs: procs == ["2"])
    assert not (pool.dir / "log/MasterLog.old").exists()

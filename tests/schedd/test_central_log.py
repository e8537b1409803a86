"""EVENT_LOG, and job attributes in logs."""

import asyncio
import os
from pathlib import Path

import pytest
from desk import Desk
from pool_harness import HELD, RUNNING, Event, parse_events

from condorfiles.config import config_from_text
from daemoncore.wire.common_pb2 import Hold
from daemoncore.wire.queue_pb2 import ActRequest
from daemoncore.wire.shadows_pb2 import Delivery
from schedd.central_log import CentralLogWriter
from schedd.settings import CentralLog, Settings


@pytest.fixture
def desk(tmp_path):
    desk = Desk(tmp_path)
    desk.configure_schedd("EVENT_LOG = /pool/events")
    return desk


def kinds(text):
    return [kind for kind, _, _ in parse_events(text)]


def event(number):
    return b"001 (001.%03d.000) 2027-01-01 00:00:00 Job executing on host: <a>\n...\n" % number


def write(path, numbers, repeated=(), **settings):
    async def main():
        written = asyncio.Queue()
        writer = CentralLogWriter(lambda: CentralLog(**settings), written.put_nowait, lambda: True)
        for n in numbers:
            writer.add(Delivery(id=n, log=bytes(path), events=event(n), repeated=n in repeated))
        task = asyncio.create_task(writer.run())
        assert [await written.get() for _ in numbers] == list(numbers)
        task.cancel()

    asyncio.run(asyncio.wait_for(main(), 20))


def test_a_job_without_a_log_is_logged_and_needs_no_shadow(desk):
    [job] = desk.submit(UserLog='""')
    desk.match(job)
    desk.exit(job)
    assert kinds(desk.central_log) == [Event.SUBMIT, Event.EXECUTE, Event.TERMINATED]
    assert desk.job(job) is None and not desk.to_shadow


def test_a_status_shows_only_once_its_event_is_written(desk):
    [job] = desk.submit(UserLog='""')
    desk.schedd.verbs.remove(desk.job(job), "enough", desk.now)
    desk.store.commit(desk.schedd.effects.changes)
    assert desk.job(job)
    desk.restart_schedd()
    assert desk.job(job) is None and kinds(desk.central_log) == [Event.SUBMIT, Event.ABORTED]


@pytest.mark.parametrize("restart", [False, True])
def test_a_job_whose_outputs_are_lost_has_not_terminated(desk, restart):
    [job] = desk.submit(ShouldTransferFiles='"YES"')
    desk.match(job)
    desk.shadow_answers = False
    desk.exit(job, outputs=b"staged")
    if restart:
        desk.restart_schedd()
    desk.shadow_answers = True
    assert desk.status(job) == RUNNING

    desk.deliver(desk.to_shadow[-1].deliver, outputs_failed=Hold(code=12, reason="disk full"))
    desk.settle()
    desk.restart_schedd()
    assert desk.status(job) == HELD
    assert kinds(desk.central_log) == [Event.SUBMIT, Event.EXECUTE, Event.HELD]


def test_each_log_gets_the_attributes_that_are_asked_for_it(desk):
    desk.configure_schedd("EVENT_LOG = /e\nEVENT_LOG_JOB_AD_INFORMATION_ATTRS = Owner")
    [job] = desk.submit(JobAdInformationAttrs='"Twice, Absent"', Twice="RequestCpus * 2")
    desk.act(ActRequest.HOLD, job)
    expected = [Event.SUBMIT, Event.AD_INFORMATION, Event.HELD, Event.AD_INFORMATION]
    assert kinds(desk.log) == kinds(desk.central_log) == expected
    assert 'TriggerEventTypeName = "ULOG_JOB_HELD"' in desk.log
    assert "Twice = 2\n" in desk.log and "Absent" not in desk.log and "Owner" not in desk.log
    assert 'Owner = "ann"' in desk.central_log and "Twice" not in desk.central_log


@pytest.mark.parametrize(("rotations", "kept"), [(1, ["e.old", "e"]), (2, ["e.2", "e.1", "e"])])
def test_the_log_is_rotated_between_events(tmp_path, rotations, kept):
    write(tmp_path / "e", range(10), most_bytes=2.5 * len(event(0)), rotations=rotations)
    assert {path.name for path in tmp_path.iterdir()} == set(kept)
    text = b"".join((tmp_path / name).read_bytes() for name in kept)
    assert text == b"".join(map(event, range(10 - 2 * len(kept), 10)))


def test_a_write_that_a_crash_cut_short_is_finished_before_a_rotation(tmp_path):
    (tmp_path / "e").write_bytes(event(0) + event(1) + event(2)[:30])
    write(tmp_path / "e", range(1, 4), repeated={1, 2}, most_bytes=3 * len(event(0)))
    assert (tmp_path / "e.old").read_bytes() == event(0) + event(1) + event(2)
    assert (tmp_path / "e").read_bytes() == event(3)


def test_a_log_that_cannot_be_written_is_reported_once_and_stops_no_job(tmp_path, caplog):
    write(tmp_path / "absent" / "e", range(3), most_bytes=1)
    assert caplog.text.count("Can't write EVENT_LOG") == 1


def write_with(folder, settings):
    config = config_from_text(f"EVENT_LOG = {folder}/e\n{settings}", "SCHEDD")
    own = Settings.of(config).central_log._asdict()
    write(Path(os.fsdecode(own.pop("path"))), range(10), **own)


@pytest.mark.parametrize(
    ("settings", "kept"),
    [
        ("", {"e"}),
        ("EVENT_LOG_MAX_SIZE = 200", {"e", "e.old"}),
        ("MAX_EVENT_LOG = 200", {"e", "e.old"}),
        ("MAX_EVENT_LOG = 200\nEVENT_LOG_MAX_SIZE = 0", {"e"}),
        ("EVENT_LOG_MAX_SIZE = 200\nEVENT_LOG_MAX_ROTATIONS = 2", {"e", "e.1", "e.2"}),
        ("EVENT_LOG_MAX_SIZE = 200\nEVENT_LOG_MAX_ROTATIONS = 0", {"e"}),
    ],
)
def test_the_config_says_when_the_log_is_rotated(tmp_path, settings, kept):
    write_with(tmp_path, settings)
    assert {path.name for path in tmp_path.iterdir()} == kept


@pytest.mark.parametrize(("settings", "syncs"), [("", False), ("EVENT_LOG_FSYNC = true", True)])
def test_the_log_is_synced_only_on_request(tmp_path, monkeypatch, settings, syncs):
    monkeypatch.setattr(os, "fdatasync", (synced := []).append)
    write_with(tmp_path, settings)
    assert bool(synced) == syncs

"""Each event reaches its log once, whole and in order."""

import asyncio
import os

import pytest

from condorfiles.config import config_from_text
from condorfiles.events.appending import missing_from
from condorfiles.events.xml_log import as_xml
from daemoncore.daemon import Daemon
from daemoncore.wire.lifeline_pb2 import Login
from daemoncore.wire.shadows_pb2 import Delivery
from shadow.deliveries import Deliveries


def event(code, proc):
    return f"{code:03} (001.{proc:03}.000) 2025-01-01 00:00:00 Words.\n\tMore ...\n...\n".encode()


@pytest.mark.parametrize("form", [bytes, as_xml])
def test_a_write_that_broke_off_at_any_byte_is_completed(form):
    earlier = form(event(0, 0) + event(0, 1))
    pending = form(event(1, 0) + event(1, 1) + event(5, 0) + event(12, 1))
    for cut in range(len(pending) + 1):
        assert missing_from(earlier + pending[:cut], pending) == pending[cut:]


@pytest.mark.parametrize("form", [bytes, as_xml])
def test_other_jobs_events_do_not_hide_what_was_written(form):
    logged, pending = form(event(1, 0) + event(1, 7)), form(event(1, 0) + event(5, 0))
    assert missing_from(logged, pending) == form(event(5, 0))


def test_an_event_that_equals_an_older_one_is_still_written():
    assert missing_from(event(12, 0) + event(13, 0), event(12, 0)) == event(12, 0)


def test_a_strangers_unfinished_event_is_closed_first():
    assert missing_from(b"008 (9.0.0) half", event(1, 0)) == b"\n...\n" + event(1, 0)


def test_events_are_in_the_log_in_order_when_they_are_answered(side):
    log = side.work / "log"
    events = [event(code, proc) for code in (0, 1, 5) for proc in range(50)]
    numbers = [side.post(log=bytes(log), events=each) for each in events]
    side.shadow.hear("delivered", id=numbers[-1])
    assert log.read_bytes() == b"".join(events)


def test_repeated_deliveries_are_written_once(side):
    log = side.work / "log"
    events = [event(0, 0), event(1, 0), event(5, 0)]
    log.write_bytes(events[0] + events[1][:20])
    side.post(log=bytes(log), events=events[0] + events[1], repeated=True)
    side.deliver(log=bytes(log), events=events[2])
    assert log.read_bytes() == b"".join(events)


def test_a_workflows_log_stays_plain_when_the_jobs_own_is_xml(side):
    own, workflows, events = side.work / "own", side.work / "nodes", event(0, 0) + event(1, 0)
    own.write_bytes(as_xml(events)[:300])
    logs = {"log": bytes(own), "workflow_log": bytes(workflows), "log_is_xml": True}
    side.deliver(events=events, repeated=True, **logs)
    assert (own.read_bytes(), workflows.read_bytes()) == (as_xml(events), events)


def test_a_log_that_can_never_be_written_is_reported(side):
    assert "gone/log" in side.deliver(log=bytes(side.work / "gone/log"), events=b"x").log_failed
    assert not side.deliver(log=os.devnull.encode(), events=b"x").log_failed


def test_a_log_without_room_is_tried_again_and_holds_up_no_other(side):
    pipe, events = side.work / "pipe", event(1, 0) * 2000  # More than a pipe holds.
    os.mkfifo(pipe)
    with open(pipe, "r+b", buffering=0) as reader:
        stuck = side.post(log=bytes(pipe), events=events)
        side.deliver(log=bytes(side.work / "log"), events=event(0, 1))
        assert len(side.shadow.heard("delivered")) == 1

        received = b""
        while len(received) < len(events):
            received += reader.read(len(events))
        assert not side.shadow.hear("delivered", id=stuck).log_failed
    assert received == events


@pytest.mark.parametrize(
    ("settings", "syncs"),
    [
        ("", 1),
        ("ENABLE_USERLOG_FSYNC = false", 0),
        ("CONDOR_FSYNC = false", 0),
        ("CONDOR_FSYNC = false\nENABLE_USERLOG_FSYNC = true", 1),
    ],
)
def test_a_log_is_synced_unless_the_config_says_no(tmp_path, monkeypatch, settings, syncs):
    async def deliver():
        daemon = Daemon("shadow", config_from_text(settings, "SHADOW"), Login())
        answers, delivery = (
            asyncio.Queue(),
            Delivery(log=bytes(tmp_path / "log"), events=event(0, 0)),
        )
        Deliveries(daemon, answers.put_nowait).add(delivery)
        await asyncio.wait_for(answers.get(), 30)

    monkeypatch.setattr(os, "fdatasync", (synced := []).append)
    asyncio.run(deliver())
    assert ((tmp_path / "log").read_bytes(), len(synced)) == (event(0, 0), syncs)

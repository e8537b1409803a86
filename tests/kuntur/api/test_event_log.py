import pickle
import threading

import pytest

from condorfiles.events import Event, format_event
from kuntur import HTCondorException, JobEventLog, JobEventType

TIME = 1_700_000_000


def held(proc):
    fields = {"HoldReason": "lunch", "HoldReasonCode": 1, "HoldReasonSubCode": 0}
    return format_event(Event(JobEventType.JOB_HELD, 7, proc, TIME, fields))


@pytest.fixture
def path(tmp_path):
    (path := tmp_path / "jobs.log").write_text(held(0) + held(1) + held(2))
    return path


def append(path, text):
    with path.open("a") as file:
        file.write(text)


def procs(log):
    return [event.proc for event in log.events(stop_after=0)]


def test_an_event_is_a_mapping(path):
    event = next(JobEventLog(str(path)))
    assert (event.type, event.cluster, event.proc) == (JobEventType.JOB_HELD, 7, 0)
    assert event.timestamp == TIME
    assert (event["holdreason"], event.get("ReturnValue", 9)) == ("lunch", 9)
    assert dict(event).items() >= {"MyType": "JobHeldEvent", "EventTypeNumber": 12}.items()
    assert f"{event}...\n" == held(0)


def test_it_resumes_and_waits_for_whole_events(path):
    log = JobEventLog(path)
    assert next(log).proc == 0
    append(path, held(3)[:-3])
    assert procs(log) == [1, 2]
    assert procs(log) == []
    append(path, held(3)[-3:])
    assert procs(log) == [3]


def test_a_pickled_copy_goes_on_from_the_same_event(path):
    log = JobEventLog(path).events(0)
    next(log)
    assert [event.proc for event in pickle.loads(pickle.dumps(log))] == [1, 2]
    assert procs(log) == [1, 2]


def test_a_waiting_loop_gets_new_events_and_ends_when_the_log_is_closed(path):
    seen, got_it = [], threading.Event()

    def follow():
        for event in log:
            seen.append(event.proc)
            if event.proc == 3:
                got_it.set()

    with JobEventLog(path) as log:
        (thread := threading.Thread(target=follow)).start()
        append(path, held(3))
        assert got_it.wait(60)
    thread.join()
    assert seen == [0, 1, 2, 3]


def test_a_log_that_cannot_be_read_says_why(tmp_path):
    with pytest.raises(HTCondorException, match="No such file"):
        JobEventLog(tmp_path / "none")
    with pytest.raises(HTCondorException, match="directory"):
        procs(JobEventLog(tmp_path))

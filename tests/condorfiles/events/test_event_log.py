import pickle
import time
from pathlib import Path

import pytest

from condorfiles.events import Event, EventKind, EventReader, format_event, usage_text
from condorfiles.events.xml_log import as_xml

REAL = Path(__file__).with_name("htcondor-23.9.6")
REAL_LOG = REAL / "resources.txt"
NOON = time.mktime((2026, 3, 4, 12, 0, 0, 0, 0, -1))
RUN = {
    "RunRemoteUsage": usage_text(90061.5, 2),
    "SentBytes": 5,
    "Cpus": 1,
    "RequestCpus": 1,
    "CpusUsage": 0.25,
    "Disk": 12345678901,
    "DiskUsage": 1234567890,
    "RequestGPUs": 2,
    "AssignedGPUs": "a,b",
}
STARTD = {"StartdName": "slot1@node", "StartdAddr": "<127.0.0.1:1>"}
SAMPLES = [
    ("SUBMIT", {"SubmitHost": "<127.0.0.1:1>", "LogNotes": "DAG Node: A", "UserNotes": "mine"}),
    ("SUBMIT", {"UserNotes": "mine"}),
    ("EXECUTE", {"ExecuteHost": "<h>", "SlotName": "s", "ExecuteProps": {"Dir": 'a "b" \\c'}}),
    ("EXECUTABLE_ERROR", {"ExecuteErrorType": 1}),
    ("JOB_EVICTED", RUN | {"Reason": "drained", "Checkpointed": True}),
    ("JOB_EVICTED", RUN | {"Reason": "retry", "TerminatedAndRequeued": True, "ReturnValue": 2}),
    ("JOB_TERMINATED", RUN | {"TerminatedNormally": True, "ReturnValue": 7, "TotalSentBytes": 9}),
    ("JOB_TERMINATED", {"TerminatedNormally": False, "TerminatedBySignal": 9, "CoreFile": "/a b"}),
    ("IMAGE_SIZE", {"Size": 4, "MemoryUsage": 1, "ResidentSetSize": 2}),
    ("SHADOW_EXCEPTION", {"Message": "lost", "ReceivedBytes": 3}),
    ("GENERIC", {"Info": " ..."}),
    ("JOB_ABORTED", {"Reason": "..."}),
    ("JOB_SUSPENDED", {"NumberOfPIDs": 3}),
    ("JOB_UNSUSPENDED", {}),
    ("JOB_HELD", {"HoldReason": "Code 1 Subcode 2", "HoldReasonCode": 3, "HoldReasonSubCode": -4}),
    ("JOB_RELEASED", {"Reason": "año"}),
    ("POST_SCRIPT_TERMINATED", {"ReturnValue": 1, "DAGNodeName": "A"}),
    ("REMOTE_ERROR", {"Daemon": "starter", "ExecuteHost": "node", "ErrorMsg": "no space"}),
    ("JOB_DISCONNECTED", STARTD | {"DisconnectReason": "closed"}),
    ("JOB_RECONNECTED", STARTD | {"StarterAddr": "<127.0.0.1:2>"}),
    ("JOB_RECONNECT_FAILED", {"StartdName": "slot1@node", "Reason": "lease expired"}),
    ("JOB_AD_INFORMATION", {"Count": 1, "Name": "x = y"}),
    ("ATTRIBUTE_UPDATE", {"Attribute": "Step", "PriorValue": '"a to b"', "Value": '"b to c"'}),
    ("FILE_TRANSFER", {"Type": 2, "QueueingDelay": 3, "Host": "<127.0.0.1:1>"}),
]


def text_of(kind, fields=None, proc=0):
    return format_event(Event(EventKind[kind], 12, proc, NOON, fields or {}))


@pytest.fixture
def log(tmp_path):
    return tmp_path / "job.log"


@pytest.mark.parametrize(("kind", "fields"), SAMPLES)
def test_what_is_written_is_read_back(log, kind, fields):
    log.write_text(text_of(kind, fields) + text_of(kind), encoding="utf-8")
    full, bare = EventReader(log).read()
    assert full[:4] == bare[:4] == (EventKind[kind], 12, 0, NOON)
    assert {name: full.fields.get(name) for name in fields} == fields


def test_real_events_are_written_again_byte_for_byte():
    for event, text in EventReader(REAL_LOG).read_with_text():
        # Kuntur writes neither the remark on who ended the job nor the rows of times.
        rows = [row for row in text.partition("\n\n")[0].split("\n") if " (s) " not in row]
        assert format_event(event) == "\n".join([*rows, "...", ""])


def test_a_real_log_gives_htcondors_fields():
    events = EventReader(REAL_LOG).read()
    [end] = [event for event in events if event.kind is EventKind.JOB_TERMINATED]
    wanted = {"ReturnValue": 3, "RequestMemory": 32, "GPUs": 0, "AssignedWidgets": "w1,w2"}
    assert len(events) == REAL_LOG.read_text().count("\n...\n")
    assert {name: end.fields[name] for name in wanted} == wanted
    assert "RequestGPUs" not in end.fields


@pytest.mark.parametrize(("kind", "fields"), SAMPLES)
def test_no_field_can_forge_an_event(log, kind, fields):
    forged = "x\r\n...\n" + text_of("JOB_TERMINATED", proc=99) + "\x1b[2J\u2028\udce9"
    text = text_of(kind, {n: forged if isinstance(v, str) else v for n, v in fields.items()})
    log.write_text(text, encoding="utf-8")
    assert [(event.kind.name, event.proc) for event in EventReader(log).read()] == [(kind, 0)]
    assert text.splitlines().count("...") == 1
    assert "\x1b" not in text


def test_a_growing_log_gives_each_event_once_and_only_when_whole(log):
    reader, events = EventReader(log), []
    assert reader.read() == []
    data = REAL_LOG.read_bytes()
    with log.open("wb", buffering=0) as file:
        for start in range(0, len(data), 3):
            file.write(data[start : start + 3])
            events += reader.read()
            reader = pickle.loads(pickle.dumps(reader))
    assert [event[:4] for event in events] == [e[:4] for e in EventReader(REAL_LOG).read()]


def test_a_log_longer_than_one_read_loses_nothing(log):
    log.write_text("".join(text_of("GENERIC", {"Info": "x" * 999}, proc) for proc in range(2500)))
    assert [event.proc for event in EventReader(log).read()] == list(range(2500))


def test_a_log_that_starts_anew_is_read_from_its_start(log):
    log.write_text(text_of("SUBMIT"))
    reader = EventReader(log)
    reader.read()
    log.write_text(text_of("SUBMIT", proc=1) + text_of("SUBMIT", proc=2))
    assert [event.proc for event in reader.read()] == [1, 2]


def test_a_torn_event_does_not_hide_the_next(log):
    log.write_text(text_of("JOB_HELD").removesuffix("...\n") + text_of("JOB_ABORTED"))
    assert [event.kind for event in EventReader(log).read()] == [EventKind.JOB_ABORTED]


def test_an_unknown_kind_keeps_its_number(log):
    log.write_text("077 (001.002.000) 2026-03-04 12:00:00 News\n\tmore\n...\n")
    [event] = EventReader(log).read()
    assert (event.kind, event.kind.name, event.proc) == (77, "UNKNOWN", 2)


def test_other_time_stamps_and_line_ends_are_understood(log):
    stamps = ["1970-01-02T00:00:00.500Z", time.strftime("%m/%d 00:00:00")]
    log.write_bytes("".join(f"008 (001.000.000) {s} x\r\n...\r\n" for s in stamps).encode())
    utc, yearless = EventReader(log).read()
    assert (utc.time, utc.fields) == (86400.5, {"Info": "x"})
    assert abs(time.time() - yearless.time) < 2 * 86400


@pytest.mark.parametrize("name", ["jobs.txt", "dag-nodes.txt", "jobs.xml", "jobs.json"])
def test_a_real_log_may_be_cut_at_any_byte(log, name):
    data, reader, events = (REAL / name).read_bytes(), EventReader(log), []
    with log.open("wb", buffering=0) as file:
        for end in (*range(3000), *range(3000, len(data), 29), len(data)):
            file.write(data[file.tell() : end])
            events += reader.read()
    assert len(events) == sum(map(data.count, (b"\n...\n", b"\n</c>\n", b"\n}\n")))
    assert repr(events) == repr(EventReader(REAL / name).read())


def test_real_logs_of_a_dag_name_its_nodes():
    events = {event.kind: event.fields for event in EventReader(REAL / "dag-nodes.txt").read()}
    assert events[EventKind.PRESKIP] == {"SkipEventLogNotes": "DAG Node: B", "Subproc": 1}
    script = {"ReturnValue": 0, "TerminatedNormally": True, "DAGNodeName": "A"}
    assert events[EventKind.POST_SCRIPT_TERMINATED] == script


@pytest.mark.parametrize(("kind", "fields"), SAMPLES)
def test_xml_has_the_fields_and_the_text_of_a_plain_event(log, kind, fields):
    plain = text_of(kind, fields).encode()
    log.write_bytes(plain + as_xml(plain))
    first, second = EventReader(log).read_with_text()
    assert first[0] == second[0]
    assert first[1].splitlines()[0] == second[1].splitlines()[0]


def test_damaged_ads_are_passed_over(log):
    whole = as_xml(text_of("JOB_ABORTED").encode()).decode()
    damaged = [
        '<?xml version="1.0"?>\n<classads>\n',
        whole[:60] + "\n",
        whole.replace("<i>9<", "<i>nine<"),
        whole.replace("<i>9</i>", "<s>9</s>"),
        "<c>\n" + "<l>" * 5000 + "\n</c>\n",
        '{\n  "Cluster": \n}\n',
        "{\n}\n",
    ]
    log.write_text("".join(each + whole for each in damaged))
    assert [event.kind for event in EventReader(log).read()] == [EventKind.JOB_ABORTED] * 7


def test_a_brace_in_a_plain_event_does_not_end_it(log):
    log.write_text(text_of("JOB_ABORTED", {"Reason": "x"}).replace("...", "}\n..."))
    assert [event.fields for event in EventReader(log).read()] == [{"Reason": "x"}]

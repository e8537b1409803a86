"""HTCondor's own reader and ours give the same events, whoever wrote the log."""

import time
from pathlib import Path

import pytest
from third_parties import assert_read_alike

from condorfiles.events import Event, EventKind, format_event, usage_text
from condorfiles.events.writing import _LAYOUTS
from condorfiles.events.xml_log import as_xml

REAL = Path(__file__).with_name("htcondor-23.9.6")
NOON = time.mktime((2026, 3, 4, 12, 0, 0, 0, 0, -1))
TEXT = object()  # Stands for each of the odd texts.
ODD = [
    *("", " ", "  a b ", "\xa0a\xa0", "a\tb", "a\r\nb", "a\n...\nb", "...", "... x", "x\n</c>\n"),
    *("añ€😀", "\udce9", "\ufffe\0\x1b", "x" * 9000, "é" * 9000, "x" + "é" * 9000),
    *("a\\", "\\101", '"q', "%s%n", "<&amp;>]]>", "a: b, c", "[a=1]", "[b] c", "DAG Node: A"),
    *("Reason unspecified", "Reason: x", "Code 1 Subcode 2", "(1) x"),
    "1  -  Run Bytes Sent By Job",
]
RUN = {
    "RunRemoteUsage": usage_text(90061.5, 2),
    "SentBytes": 2**40,
    "TotalReceivedBytes": 3.0,
    "Cpus": 1,
    "RequestCpus": 1,
    "CpusUsage": 0.25,
    "Disk": 12345678901,
    "RequestDisk": 1,
    "DiskUsage": 1234567890,
    "GPUs": 2,
    "RequestGPUs": 2,
    "AssignedGPUs": "a,b",
}
KILLED = {"TerminatedNormally": False, "TerminatedBySignal": 9}
STARTD = {"StartdName": TEXT, "StartdAddr": TEXT}
WHERE = {"ExecuteHost": TEXT, "SlotName": TEXT}
SAMPLES = [
    ("SUBMIT", {"SubmitHost": TEXT, "LogNotes": TEXT, "UserNotes": "mine"}),
    ("SUBMIT", {"SubmitHost": "<h>", "LogNotes": "DAG Node: A", "UserNotes": TEXT}),
    ("SUBMIT", {"UserNotes": TEXT}),
    ("EXECUTE", WHERE | {"CondorScratchDir": TEXT}),
    ("EXECUTABLE_ERROR", {"ExecuteErrorType": 1}),
    ("JOB_EVICTED", RUN | {"Reason": TEXT, "Checkpointed": True}),
    ("JOB_EVICTED", RUN | {"Reason": TEXT, "TerminatedAndRequeued": True, "ReturnValue": 2}),
    ("JOB_EVICTED", RUN | KILLED | {"Reason": TEXT, "TerminatedAndRequeued": True}),
    ("JOB_TERMINATED", RUN | {"ReturnValue": 7}),
    ("JOB_TERMINATED", RUN | KILLED | {"CoreFile": TEXT}),
    ("IMAGE_SIZE", {"Size": 4, "MemoryUsage": 1, "ResidentSetSize": 2, "ProportionalSetSize": 3}),
    ("SHADOW_EXCEPTION", {"Message": TEXT, "ReceivedBytes": 3}),
    ("GENERIC", {"Info": TEXT}),
    ("JOB_ABORTED", {"Reason": TEXT}),
    ("JOB_SUSPENDED", {"NumberOfPIDs": 3}),
    ("JOB_UNSUSPENDED", {}),
    ("JOB_HELD", {"HoldReason": TEXT, "HoldReasonCode": 3, "HoldReasonSubCode": -4}),
    ("JOB_RELEASED", {"Reason": TEXT}),
    ("NODE_EXECUTE", WHERE | {"Node": 1}),
    ("NODE_TERMINATED", RUN | {"Node": 1, "ReturnValue": 1}),
    ("NODE_TERMINATED", RUN | KILLED | {"Node": 1}),
    ("POST_SCRIPT_TERMINATED", {"ReturnValue": 1, "DAGNodeName": TEXT}),
    ("POST_SCRIPT_TERMINATED", KILLED),
    ("REMOTE_ERROR", {"Daemon": TEXT, "ExecuteHost": TEXT, "ErrorMsg": TEXT}),
    ("REMOTE_ERROR", {"CriticalError": False, "HoldReasonCode": 13, "ErrorMsg": "full"}),
    ("JOB_DISCONNECTED", STARTD | {"DisconnectReason": TEXT}),
    ("JOB_RECONNECTED", STARTD | {"StarterAddr": TEXT}),
    ("JOB_RECONNECT_FAILED", {"StartdName": TEXT, "Reason": TEXT}),
    ("GRID_RESOURCE_UP", {"GridResource": TEXT}),
    ("GRID_RESOURCE_DOWN", {"GridResource": TEXT}),
    ("GRID_SUBMIT", {"GridResource": TEXT, "GridJobId": TEXT}),
    ("JOB_AD_INFORMATION", {"Count": 1, "Share": 0.1, "Done": True, "Name": TEXT, "Proc": 0}),
    ("ATTRIBUTE_UPDATE", {"Attribute": "Step", "PriorValue": "1", "Value": '"two"'}),
    ("ATTRIBUTE_UPDATE", {"Attribute": "Step", "Value": TEXT}),
    ("PRESKIP", {"SkipEventLogNotes": TEXT}),
    ("CLUSTER_SUBMIT", {"SubmitHost": TEXT}),
    ("CLUSTER_REMOVE", {"NextProcId": 3, "NextRow": 2}),
    ("FILE_TRANSFER", {"Type": 2, "QueueingDelay": 3, "Host": TEXT}),
    *(("FILE_TRANSFER", {"Type": stage}) for stage in range(1, 7)),
]


def sample_events():
    for name, fields in SAMPLES:
        kind, proc = EventKind[name], -1 if name.startswith("CLUSTER") else 0
        yield Event(kind, 12, proc, NOON, {})
        for text in ODD if TEXT in fields.values() else ODD[:1]:
            filled = {name: text if each is TEXT else each for name, each in fields.items()}
            yield Event(kind, 2**31 - 1, proc, NOON, filled)


def test_there_is_a_sample_of_each_kind_that_can_be_written():
    assert {event.kind for event in sample_events()} == set(_LAYOUTS)


@pytest.mark.parametrize("convert", [bytes, as_xml], ids=["plain", "xml"])
def test_each_event_that_we_write_is_read_alike(tmp_path, convert):
    events, log = list(sample_events()), tmp_path / "job.log"
    log.write_bytes(convert("".join(map(format_event, events)).encode()))
    assert [event[:4] for event in assert_read_alike(log)] == [event[:4] for event in events]


def test_htcondors_plain_logs_are_read_alike():
    kinds = {event.kind for event in assert_read_alike(*REAL.glob("*.txt"))}
    assert kinds >= {0, 1, 4, 5, 6, 7, 8, 9, 12, 14, 15, 16, 21, 22, 23, 24, 27, 28, 33, 34, 35, 36}


def test_htcondors_xml_and_json_logs_are_read_alike():
    """Its reader drops a few attributes that these files hold."""
    dropped = {"ToE", "GPUs", "TimeExecuteUsage", "TimeSlotBusyUsage"}
    assert len(assert_read_alike(REAL / "jobs.xml", REAL / "jobs.json", may_add=dropped)) > 190

"""The fields in a plain event's lines. What is not understood is passed over."""

import re
from typing import Any

from condorfiles.events.ads import field_value, without_heading
from condorfiles.events.event import LABELS, TRANSFER_STAGES, Event, EventKind
from condorfiles.events.stamps import STAMP, seconds_of
from condorfiles.events.usage import TABLE_TITLE, read_number, read_table

_NUMBER = "-?[0-9]{1,19}"
_HEADER = rf"([0-9]{{3}}) \(({_NUMBER})\.({_NUMBER})\.({_NUMBER})\) {STAMP} ?"
_BLANKS = " \t"
_INTEGER_FIELDS = frozenset(
    {
        "ExecuteErrorType",
        "HoldCode",
        "HoldReasonCode",
        "HoldReasonSubCode",
        "NextProcId",
        "NextRow",
        "Node",
        "NumberOfPIDs",
        "PauseCode",
        "QueueingDelay",
        "ReasonCode",
        "ReasonSubCode",
        "ReturnValue",
        "Size",
        "TerminatedBySignal",
    }
)
_STAGE_OF_TITLE = {title: stage for stage, title in TRANSFER_STAGES.items()}
_FIELD_OF_LABEL = {label: name for name, label in LABELS.items()}

_NOTES = r"\A.*?host: (?P<SubmitHost>.*)(?:\n +(?P<LogNotes>.*)(?:\n +(?P<UserNotes>.*))?)?"
_REASON = r"\A.*\n\s(?P<Reason>.*)"
_CODES = rf"^\tCode (?P<HoldReasonCode>{_NUMBER}) Subcode (?P<HoldReasonSubCode>{_NUMBER})\Z"
_SLOT_NAME = r'^\tSlotName: "*(?P<SlotName>.*?)"*$'
_GRID_RESOURCE = r"^ +GridResource: (?P<GridResource>.*)"
_ENDING = (
    rf"^\t\(1\) Normal termination \(return value (?P<ReturnValue>{_NUMBER})\)",
    rf"^\t\(0\) Abnormal termination \(signal (?P<TerminatedBySignal>{_NUMBER})\)",
    r"^\t\(1\) Corefile in: (?P<CoreFile>.*)",
)

# Each pattern is looked for in the whole event, and its named groups are fields.
_PATTERNS: dict[EventKind, tuple[str, ...]] = {
    EventKind.SUBMIT: (_NOTES,),
    EventKind.CLUSTER_SUBMIT: (_NOTES,),
    EventKind.EXECUTE: (r"\A.*?host: (?P<ExecuteHost>.*)", _SLOT_NAME),
    EventKind.EXECUTABLE_ERROR: (rf"\A\((?P<ExecuteErrorType>{_NUMBER})\)",),
    EventKind.JOB_EVICTED: (
        rf"\A.*Code (?P<ReasonCode>{_NUMBER}) Subcode (?P<ReasonSubCode>{_NUMBER})",
    ),
    EventKind.JOB_TERMINATED: _ENDING,
    EventKind.IMAGE_SIZE: (rf"\A.*: (?P<Size>{_NUMBER})",),
    EventKind.SHADOW_EXCEPTION: (r"\A.*\n\s(?P<Message>.*)",),
    EventKind.JOB_ABORTED: (_REASON,),
    EventKind.JOB_SUSPENDED: (rf"suspended: (?P<NumberOfPIDs>{_NUMBER})",),
    EventKind.JOB_HELD: (r"\A.*\n\s(?!Reason unspecified$)(?P<HoldReason>.*)", _CODES),
    EventKind.JOB_RELEASED: (_REASON,),
    EventKind.NODE_EXECUTE: (
        rf"\ANode (?P<Node>{_NUMBER}) .*?host: (?P<ExecuteHost>.*)",
        _SLOT_NAME,
    ),
    EventKind.NODE_TERMINATED: (rf"\ANode (?P<Node>{_NUMBER})", *_ENDING),
    EventKind.POST_SCRIPT_TERMINATED: (*_ENDING, r"^ +DAG Node: (?P<DAGNodeName>.*)"),
    EventKind.REMOTE_ERROR: (
        r"\A\w+ from (?P<Daemon>\S+) on (?P<ExecuteHost>.*):",
        _CODES,
    ),
    EventKind.JOB_DISCONNECTED: (
        r"\A.*\n +(?P<DisconnectReason>.*)\n.* reconnect to (?P<StartdName>\S+) (?P<StartdAddr>.*)",
    ),
    EventKind.JOB_RECONNECTED: (
        r"\AJob reconnected to (?P<StartdName>.*)",
        r"^ +startd address: (?P<StartdAddr>.*)",
        r"^ +starter address: (?P<StarterAddr>.*)",
    ),
    EventKind.JOB_RECONNECT_FAILED: (_REASON, r"reconnect to (?P<StartdName>\S+), .*\Z"),
    EventKind.GRID_RESOURCE_UP: (_GRID_RESOURCE,),
    EventKind.GRID_RESOURCE_DOWN: (_GRID_RESOURCE,),
    EventKind.GRID_SUBMIT: (_GRID_RESOURCE, r"^ +GridJobId: (?P<GridJobId>.*)"),
    EventKind.ATTRIBUTE_UPDATE: (
        r"\A\w+ job attribute (?P<Attribute>\S+) "
        r'(?:from (?P<PriorValue>"(?:[^"\\]|\\.)*"|.*?) )?to (?P<Value>.*)',
    ),
    EventKind.PRESKIP: (r"\A.*\n\s(?P<SkipEventLogNotes>.*)",),
    EventKind.CLUSTER_REMOVE: (
        rf"Materialized (?P<NextProcId>{_NUMBER}) jobs from (?P<NextRow>{_NUMBER}) items.*"
        r"(?:\n\t(?P<Notes>.*))?",
    ),
    EventKind.FACTORY_PAUSED: (
        _REASON,
        rf"^\tPauseCode (?P<PauseCode>{_NUMBER})",
        rf"^\tHoldCode (?P<HoldCode>{_NUMBER})",
    ),
    EventKind.FACTORY_RESUMED: (_REASON,),
    EventKind.DATAFLOW_JOB_SKIPPED: (_REASON,),
    EventKind.FILE_TRANSFER: (
        rf"^\tSeconds spent in queue: (?P<QueueingDelay>{_NUMBER})",
        r"^\tTransferring to host: (?P<Host>.*)",
    ),
}

# HTCondor's reader gives these where the text has no such field.
_DEFAULTS: dict[EventKind, dict[str, Any]] = {
    EventKind.JOB_EVICTED: {"TerminatedNormally": False},
    EventKind.IMAGE_SIZE: {"ResidentSetSize": 0},
    EventKind.SHADOW_EXCEPTION: {"Message": ""},
    EventKind.NODE_TERMINATED: {"ReturnValue": -1, "TerminatedBySignal": -1},
    EventKind.JOB_DISCONNECTED: {"EventDescription": "Job disconnected, attempting to reconnect"},
    EventKind.JOB_RECONNECTED: {"EventDescription": "Job reconnected"},
    EventKind.JOB_RECONNECT_FAILED: {
        "EventDescription": "Job reconnect impossible: rescheduling job"
    },
}
_COMPLETIONS = {"Complete": 1, "Paused": 2}


def read_event(text: str) -> tuple[Event, str] | None:
    """`text` goes up to a closing line. Gives the event with its own part of that."""
    # A writer that died in mid-event left lines with no end. The last start is the event.
    starts = list(re.finditer(f"(?m)^{_HEADER}", text))
    if not (found := starts[-1] if starts else re.search(_HEADER, text)):
        return None
    kind = EventKind(int(found[1]))
    fields = read_fields(kind, text[found.end() :].split("\n"))
    if (subproc := int(found[4])) > 0:
        fields["Subproc"] = subproc
    event = Event(kind, int(found[2]), int(found[3]), seconds_of(found), fields)
    return event, text[found.start() :]


def read_fields(kind: EventKind, lines: list[str]) -> dict[str, Any]:
    """`lines` start after the time stamp."""
    fields = _matched(_PATTERNS.get(kind, ()), lines)
    return _DEFAULTS.get(kind, {}) | fields | _particulars(kind, lines, fields)


def _matched(patterns: tuple[str, ...], lines: list[str]) -> dict[str, Any]:
    body = "\n".join(lines)
    fields: dict[str, Any] = {}
    for pattern in patterns:
        found = re.search(pattern, body, re.MULTILINE)
        for name, text in (found.groupdict("") if found else {}).items():
            if text := text.strip(_BLANKS):
                fields[name] = int(text) if name in _INTEGER_FIELDS else text
    if "ReturnValue" in fields or "TerminatedBySignal" in fields:
        fields["TerminatedNormally"] = "ReturnValue" in fields
    return fields


def _particulars(kind: EventKind, lines: list[str], known: dict[str, Any]) -> dict[str, Any]:
    match kind:
        case EventKind.SUBMIT:
            return _if_any("StructuredNotes", _structured_notes(lines[1:], known))
        case EventKind.EXECUTE | EventKind.NODE_EXECUTE:
            return _if_any("ExecuteProps", _attributes(lines[1:]))
        case EventKind.JOB_EVICTED:
            return _eviction(lines[1:])
        case EventKind.JOB_TERMINATED | EventKind.NODE_TERMINATED | EventKind.IMAGE_SIZE:
            return _labelled(lines) | read_table(lines)
        case EventKind.SHADOW_EXCEPTION:
            return _labelled(lines[2:])
        case EventKind.GENERIC:
            return _if_any("Info", lines[0])
        case EventKind.JOB_AD_INFORMATION:
            return without_heading(_attributes(lines[1:]))
        case EventKind.REMOTE_ERROR:
            message = lines[1:-1] if "HoldReasonCode" in known else lines[1:]
            text = "\n".join(line.removeprefix("\t") for line in message)
            severity = {} if lines[0].startswith("Error") else {"CriticalError": 0}
            return _if_any("ErrorMsg", text) | severity
        case EventKind.CLUSTER_REMOVE:
            word, _, code = "".join(lines[1:2]).rpartition("\t")[2].partition(" ")
            return {"Completion": read_number(code) if code else _COMPLETIONS.get(word, 0)}
        case EventKind.FILE_TRANSFER:
            return {"Type": _STAGE_OF_TITLE.get(lines[0], 0)}
    return {}


def _if_any(name: str, value: object) -> dict[str, Any]:
    return {name: value} if value else {}


def _structured_notes(lines: list[str], known: dict[str, Any]) -> dict[str, Any]:
    for line in lines:
        if line.startswith("    [") and isinstance(ad := field_value(line), dict):
            return ad
    before, _, node = known.get("LogNotes", "").partition("DAG Node: ")
    return {} if before else _if_any("DAGNodeName", node)


def _eviction(lines: list[str]) -> dict[str, Any]:
    """It goes by the order of the lines, since a reason may look like any of them."""
    how, measures, rest = "".join(lines[:1]), lines[1:5], lines[5:]
    fields = {"Checkpointed": "(1)" in how, "TerminatedAndRequeued": "requeued" in how}
    ending = {}
    if fields["TerminatedAndRequeued"]:
        length = 1 if _matched(_ENDING, rest[:1]).get("TerminatedNormally") else 2
        ending, rest = _matched(_ENDING, rest[:length]), rest[length:]
    line = "".join(rest[:1]).strip(_BLANKS)
    reason = "" if line.startswith(TABLE_TITLE) else line.removeprefix("Reason: ")
    return fields | _labelled(measures) | ending | _if_any("Reason", reason) | read_table(rest)


def _labelled(lines: list[str]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for line in lines:
        text, _, label = line.strip().replace("By Node", "By Job").partition("  -  ")
        if name := _FIELD_OF_LABEL.get(label):
            value = read_number(text)
            fields[name] = float(value) if "Bytes" in name and type(value) is int else value
    return fields


def _attributes(lines: list[str]) -> dict[str, Any]:
    attributes: dict[str, Any] = {}
    for line in lines:
        name, equals, text = line.strip().partition(" = ")
        if equals and name.isidentifier():
            attributes[name] = field_value(text, old=True)
    return attributes

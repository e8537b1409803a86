"""The fields in an event's lines. What is not understood is passed over."""

import re
from typing import Any

from condorfiles.events.event import LABELS, TRANSFER_STAGES, EventKind
from condorfiles.events.usage import TABLE_TITLE, read_number, read_table

_NUMBER = "-?[0-9]{1,19}"
_INTEGER_FIELDS = frozenset(
    {
        "ExecuteErrorType",
        "HoldReasonCode",
        "HoldReasonSubCode",
        "Node",
        "NumberOfPIDs",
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
    EventKind.EXECUTE: (r"\A.*?host: (?P<ExecuteHost>.*)", r"^\tSlotName: (?P<SlotName>.*)"),
    EventKind.EXECUTABLE_ERROR: (rf"\A\((?P<ExecuteErrorType>{_NUMBER})\)",),
    EventKind.JOB_EVICTED: (
        rf"\A.*Code (?P<ReasonCode>{_NUMBER}) Subcode (?P<ReasonSubCode>{_NUMBER})",
        *_ENDING,
        rf"(?:By Job|termination .*|[Cc]ore ?file.*)\n"
        rf"\t(?!\([01]\) |[0-9]+  -  |{TABLE_TITLE})(?:Reason: )?(?P<Reason>.*)",
    ),
    EventKind.JOB_TERMINATED: _ENDING,
    EventKind.IMAGE_SIZE: (rf"\A.*: (?P<Size>{_NUMBER})",),
    EventKind.SHADOW_EXCEPTION: (r"\A.*\n\s(?P<Message>.*)",),
    EventKind.GENERIC: (r"\A(?P<Info>.*)",),
    EventKind.JOB_ABORTED: (_REASON,),
    EventKind.JOB_SUSPENDED: (rf"suspended: (?P<NumberOfPIDs>{_NUMBER})",),
    EventKind.JOB_HELD: (r"\A.*\n\s(?!Reason unspecified$)(?P<HoldReason>.*)", _CODES),
    EventKind.JOB_RELEASED: (_REASON,),
    EventKind.NODE_EXECUTE: (rf"\ANode (?P<Node>{_NUMBER}) .*?host: (?P<ExecuteHost>.*)",),
    EventKind.NODE_TERMINATED: (rf"\ANode (?P<Node>{_NUMBER})", *_ENDING),
    EventKind.POST_SCRIPT_TERMINATED: (*_ENDING, r"^ +DAG Node: (?P<DAGNodeName>.*)"),
    EventKind.REMOTE_ERROR: (
        r"\A\w+ from (?P<Daemon>\S+) on (?P<ExecuteHost>.*):(?:\n\t(?P<ErrorMsg>.*))?",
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
    EventKind.FILE_TRANSFER: (
        rf"^\tSeconds spent in queue: (?P<QueueingDelay>{_NUMBER})",
        r"^\tTransferring to host: (?P<Host>.*)",
    ),
}

_WITH_MEASURES = (
    EventKind.JOB_EVICTED,
    EventKind.JOB_TERMINATED,
    EventKind.NODE_TERMINATED,
    EventKind.IMAGE_SIZE,
    EventKind.SHADOW_EXCEPTION,
)


def read_fields(kind: EventKind, lines: list[str]) -> dict[str, Any]:
    """`lines` start after the time stamp."""
    body = "\n".join(lines)
    fields: dict[str, Any] = {}
    for pattern in _PATTERNS.get(kind, ()):
        found = re.search(pattern, body, re.MULTILINE)
        for name, text in (found.groupdict("") if found else {}).items():
            if text := text.strip():
                fields[name] = int(text) if name in _INTEGER_FIELDS else text
    if "ReturnValue" in fields or "TerminatedBySignal" in fields:
        fields["TerminatedNormally"] = "ReturnValue" in fields
    if kind in _WITH_MEASURES:
        fields |= _labelled(lines) | read_table(lines)
    return fields | _particulars(kind, lines)


def _labelled(lines: list[str]) -> dict[str, Any]:
    pairs = (line.strip().replace("By Node", "By Job").partition("  -  ") for line in lines)
    return {
        _FIELD_OF_LABEL[label]: read_number(value)
        for value, _, label in pairs
        if label in _FIELD_OF_LABEL
    }


def _particulars(kind: EventKind, lines: list[str]) -> dict[str, Any]:
    match kind:
        case EventKind.EXECUTE:
            properties = _attributes(lines[1:])
            return {"ExecuteProps": properties} if properties else {}
        case EventKind.JOB_AD_INFORMATION:
            return _attributes(lines[1:])
        case EventKind.JOB_EVICTED:
            how = "".join(lines[1:2])
            return {"Checkpointed": "(1)" in how, "TerminatedAndRequeued": "requeued" in how}
        case EventKind.REMOTE_ERROR:
            return {"CriticalError": lines[0].startswith("Error")}
        case EventKind.FILE_TRANSFER:
            return {"Type": _STAGE_OF_TITLE.get(lines[0], 0)}
    return {}


def _attributes(lines: list[str]) -> dict[str, Any]:
    attributes: dict[str, Any] = {}
    for line in lines:
        name, equals, text = line.strip().partition(" = ")
        if equals and name.isidentifier():
            attributes[name] = _value(text)
    return attributes


def _value(text: str) -> Any:
    from classad import ClassAdException
    from classad.stored import parse_value

    try:
        return parse_value(text, old=True)
    except ClassAdException:
        return text

"""Events as text. A field that is left out gets a neutral value."""

import math
import re
import time
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

from condorfiles.events.event import LABELS, TRANSFER_STAGES, Event, EventKind
from condorfiles.events.usage import table_lines, usage_text

Fields = Mapping[str, Any]

_MAX_LINE_CHARACTERS = 8191
_NO_USAGE = usage_text(0, 0)
_RUN_USAGE = ("RunRemoteUsage", "RunLocalUsage")
_RUN_BYTES = ("SentBytes", "ReceivedBytes")
_OF_NODES = (EventKind.NODE_EXECUTE, EventKind.NODE_TERMINATED)

# Line breaks of every kind, and what a terminal would obey.
_CONTROL = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028\u2029]")


def format_event(event: Event) -> str:
    """Each line of an event is made safe here, so that no field can end it or start another."""
    kind, cluster, proc, seconds, fields = event
    if kind not in _LAYOUTS:
        raise ValueError(f"events of the kind {kind!r} can't be written")
    lines = _LAYOUTS[kind](fields)
    whole = "".join(lines)
    is_safe = len(whole) <= _MAX_LINE_CHARACTERS and whole.replace("\t", " ").isprintable()
    body = "\n".join(lines if is_safe else map(_one_line, lines))
    before, after = _header(kind, cluster, int(seconds))
    if kind in _OF_NODES:
        after = f".{_integer(fields, 'Node'):03}{after.removeprefix('.000')}"
    return f"{before}{proc:03}{after}{body}\n...\n"


@lru_cache(maxsize=64)
def _header(kind: int, cluster: int, seconds: int) -> tuple[str, str]:
    """What stands before and after the job's number: a cluster's events come in bursts."""
    stamp = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(seconds))
    return f"{kind:03} ({cluster:03}.", f".000) {stamp} "


def _one_line(text: str) -> str:
    if not text.isprintable():
        # Most readers take the log as UTF-8, and would stop at a file name that isn't.
        text = _CONTROL.sub(" ", text).encode("utf-8", "backslashreplace").decode()
    return text[:_MAX_LINE_CHARACTERS]


def _integer(fields: Fields, name: str) -> int:
    value = fields.get(name)
    return int(value) if isinstance(value, int | float) and math.isfinite(value) else 0


def _optional(prefix: str, fields: Fields, name: str) -> list[str]:
    return [f"{prefix}{fields[name]}"] if fields.get(name) else []


def _word(fields: Fields, name: str, neutral: str = "unknown") -> str:
    return "_".join(str(fields.get(name, "")).split()) or neutral


def _times(fields: Fields, *names: str) -> list[str]:
    return [f"\t\t{fields.get(name) or _NO_USAGE}  -  {LABELS[name]}" for name in names]


def _counts(fields: Fields, *names: str) -> list[str]:
    return [f"\t{_integer(fields, name)}  -  {LABELS[name]}" for name in names]


def _attributes(indent: str, fields: Fields, *skipped: str) -> list[str]:
    names = [name for name in fields if name not in skipped and name.isidentifier()]
    if not names:
        return []
    from classad.stored import unparse

    lines = (f"{indent}{name} = {unparse(fields[name], old=True)}" for name in names)
    # An expression that was cut short would not parse.
    return [line for line in lines if len(line) <= _MAX_LINE_CHARACTERS]


def _submit(fields: Fields, what: str = "Job") -> list[str]:
    lines = [f"{what} submitted from host: {fields.get('SubmitHost', '')}"]
    # The notes are told apart only by their order.
    if fields.get("LogNotes") or fields.get("UserNotes"):
        lines += [f"    {fields.get('LogNotes') or ''}", *_optional("    ", fields, "UserNotes")]
    return lines


def _execute(fields: Fields) -> list[str]:
    return [
        f"Job executing on host: {fields.get('ExecuteHost', '')}",
        *_optional("\tSlotName: ", fields, "SlotName"),
        *_attributes("\t", fields.get("ExecuteProps", {})),
        *_attributes("\t", fields, "ExecuteHost", "SlotName", "ExecuteProps"),
    ]


def _executable_error(fields: Fields) -> list[str]:
    if _integer(fields, "ExecuteErrorType") == 1:
        return ["(1) Job not properly linked for Condor."]
    return ["(0) Job file not executable."]


def _ending(fields: Fields) -> list[str]:
    if fields.get("TerminatedNormally", "TerminatedBySignal" not in fields):
        return [f"\t(1) Normal termination (return value {_integer(fields, 'ReturnValue')})"]
    return [
        f"\t(0) Abnormal termination (signal {_integer(fields, 'TerminatedBySignal')})",
        *(_optional("\t(1) Corefile in: ", fields, "CoreFile") or ["\t(0) No core file"]),
    ]


def _evicted(fields: Fields) -> list[str]:
    ending = []
    if fields.get("TerminatedAndRequeued"):
        how, ending = "(0) Job terminated and was requeued", _ending(fields)
    else:
        how = "(1) Job was checkpointed." if fields.get("Checkpointed") else "(0) CPU times"
    return [
        "Job was evicted.",
        f"\t{how}",
        *_times(fields, *_RUN_USAGE),
        *_counts(fields, *_RUN_BYTES),
        *ending,
        *_optional("\t" if ending else "\tReason: ", fields, "Reason"),
        *table_lines(fields),
    ]


def _terminated(fields: Fields) -> list[str]:
    return [
        "Job terminated.",
        *_ending(fields),
        *_times(fields, *_RUN_USAGE, "TotalRemoteUsage", "TotalLocalUsage"),
        *_counts(fields, *_RUN_BYTES, "TotalSentBytes", "TotalReceivedBytes"),
        *table_lines(fields),
    ]


def _node_execute(fields: Fields) -> list[str]:
    return [
        f"Node {_integer(fields, 'Node')} executing on host: {fields.get('ExecuteHost', '')}",
        *_optional("\tSlotName: ", fields, "SlotName"),
    ]


def _node_terminated(fields: Fields) -> list[str]:
    _, *lines = _terminated(fields)
    of_node = (line.replace(" By Job", " By Node") for line in lines)
    return [f"Node {_integer(fields, 'Node')} terminated.", *of_node]


def _image_size(fields: Fields) -> list[str]:
    sizes = ("MemoryUsage", "ResidentSetSize", "ProportionalSetSize")
    return [
        f"Image size of job updated: {_integer(fields, 'Size')}",
        *_counts(fields, *(name for name in sizes if name in fields)),
    ]


def _shadow_exception(fields: Fields) -> list[str]:
    message = fields.get("Message") or fields.get("Reason", "")
    return ["Shadow exception!", f"\t{message}", *_counts(fields, *_RUN_BYTES)]


def _generic(fields: Fields) -> list[str]:
    info = str(fields.get("Info", ""))
    # HTCondor's reader takes dots for the closing line even here, after the time stamp.
    return [f" {info}" if info.startswith("...") else info]


def _suspended(fields: Fields) -> list[str]:
    count = _integer(fields, "NumberOfPIDs")
    return ["Job was suspended.", f"\tNumber of processes actually suspended: {count}"]


def _codes(fields: Fields) -> str:
    code, subcode = _integer(fields, "HoldReasonCode"), _integer(fields, "HoldReasonSubCode")
    return f"\tCode {code} Subcode {subcode}"


def _held(fields: Fields) -> list[str]:
    return [
        "Job was held.",
        f"\t{fields.get('HoldReason') or 'Reason unspecified'}",
        _codes(fields),
    ]


def _post_script(fields: Fields) -> list[str]:
    node = _optional("    DAG Node: ", fields, "DAGNodeName")
    return ["POST Script terminated.", _ending(fields)[0], *node]


def _remote_error(fields: Fields) -> list[str]:
    severity = "Error" if fields.get("CriticalError", True) else "Warning"
    return [
        f"{severity} from {_word(fields, 'Daemon')} on {_word(fields, 'ExecuteHost')}:",
        *_optional("\t", fields, "ErrorMsg"),
        *([_codes(fields)] if fields.get("HoldReasonCode") else []),
    ]


def _disconnected(fields: Fields) -> list[str]:
    reason = fields.get("DisconnectReason") or fields.get("Reason") or "Reason unspecified"
    return [
        "Job disconnected, attempting to reconnect",
        f"    {reason}",
        f"    Trying to reconnect to {_word(fields, 'StartdName')} {_word(fields, 'StartdAddr')}",
    ]


def _reconnected(fields: Fields) -> list[str]:
    address = _word(fields, "StartdAddr")
    return [
        f"Job reconnected to {_word(fields, 'StartdName')}",
        f"    startd address: {address}",
        f"    starter address: {_word(fields, 'StarterAddr', address)}",
    ]


def _reconnect_failed(fields: Fields) -> list[str]:
    return [
        "Job reconnection failed",
        f"    {fields.get('Reason') or 'Reason unspecified'}",
        f"    Can not reconnect to {_word(fields, 'StartdName')}, rescheduling job",
    ]


def _ad_information(fields: Fields) -> list[str]:
    # HTCondor's reader refuses this event if its ad is empty.
    attributes = _attributes("", fields) or ['MyType = "JobAdInformationEvent"']
    return ["Job ad information event triggered.", *attributes]


def _attribute_update(fields: Fields) -> list[str]:
    name, value = _word(fields, "Attribute"), fields.get("Value", "undefined")
    if "PriorValue" in fields:
        return [f"Changing job attribute {name} from {fields['PriorValue']} to {value}"]
    return [f"Setting job attribute {name} to {value}"]


def _file_transfer(fields: Fields) -> list[str]:
    delay = f"\tSeconds spent in queue: {_integer(fields, 'QueueingDelay')}"
    return [
        TRANSFER_STAGES.get(_integer(fields, "Type"), TRANSFER_STAGES[1]),
        *([delay] if "QueueingDelay" in fields else []),
        *_optional("\tTransferring to host: ", fields, "Host"),
    ]


def _cluster_remove(fields: Fields) -> list[str]:
    jobs, items = _integer(fields, "NextProcId"), _integer(fields, "NextRow")
    return ["Cluster removed", f"\tMaterialized {jobs} jobs from {items} items.\tComplete"]


def _of_grid(title: str, *names: str) -> Callable[[Fields], list[str]]:
    return lambda fields: [
        title,
        *(f"    {name}: {fields.get(name) or 'UNKNOWN'}" for name in names),
    ]


def _with_reason(title: str) -> Callable[[Fields], list[str]]:
    return lambda fields: [title, *_optional("\t", fields, "Reason")]


_LAYOUTS: dict[EventKind, Callable[[Fields], list[str]]] = {
    EventKind.SUBMIT: _submit,
    EventKind.EXECUTE: _execute,
    EventKind.EXECUTABLE_ERROR: _executable_error,
    EventKind.JOB_EVICTED: _evicted,
    EventKind.JOB_TERMINATED: _terminated,
    EventKind.IMAGE_SIZE: _image_size,
    EventKind.SHADOW_EXCEPTION: _shadow_exception,
    EventKind.GENERIC: _generic,
    EventKind.JOB_ABORTED: _with_reason("Job was aborted."),
    EventKind.JOB_SUSPENDED: _suspended,
    EventKind.JOB_UNSUSPENDED: lambda fields: ["Job was unsuspended."],
    EventKind.JOB_HELD: _held,
    EventKind.JOB_RELEASED: _with_reason("Job was released."),
    EventKind.NODE_EXECUTE: _node_execute,
    EventKind.NODE_TERMINATED: _node_terminated,
    EventKind.POST_SCRIPT_TERMINATED: _post_script,
    EventKind.REMOTE_ERROR: _remote_error,
    EventKind.JOB_DISCONNECTED: _disconnected,
    EventKind.JOB_RECONNECTED: _reconnected,
    EventKind.JOB_RECONNECT_FAILED: _reconnect_failed,
    EventKind.GRID_RESOURCE_UP: _of_grid("Grid Resource Back Up", "GridResource"),
    EventKind.GRID_RESOURCE_DOWN: _of_grid("Detected Down Grid Resource", "GridResource"),
    EventKind.GRID_SUBMIT: _of_grid("Job submitted to grid resource", "GridResource", "GridJobId"),
    EventKind.JOB_AD_INFORMATION: _ad_information,
    EventKind.ATTRIBUTE_UPDATE: _attribute_update,
    EventKind.CLUSTER_SUBMIT: lambda fields: _submit(fields, "Cluster"),
    EventKind.CLUSTER_REMOVE: _cluster_remove,
    EventKind.FILE_TRANSFER: _file_transfer,
}

"""Events as text. A field that is left out gets a neutral value."""

import math
import time
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

from condorfiles.events.event import LABELS, TRANSFER_STAGES, Event, EventKind
from condorfiles.events.texts import FIRST_LINE_BYTES, LINE_BYTES, one_line, text, word
from condorfiles.events.usage import table_lines, usage_text

Fields = Mapping[str, Any]

_NO_USAGE = usage_text(0, 0)
_RUN_USAGE = ("RunRemoteUsage", "RunLocalUsage")
_RUN_BYTES = ("SentBytes", "ReceivedBytes")
_OF_NODES = (EventKind.NODE_EXECUTE, EventKind.NODE_TERMINATED)


def format_event(event: Event) -> str:
    """Each line of an event is made safe here, so that no field can end it or start another."""
    kind, cluster, proc, seconds, fields = event
    if kind not in _LAYOUTS:
        raise ValueError(f"events of the kind {kind!r} can't be written")
    lines = _LAYOUTS[kind](fields)
    whole = "".join(lines)
    is_safe = len(whole) <= LINE_BYTES // 4 and whole.replace("\t", " ").isprintable()
    body = "\n".join(lines if is_safe else map(one_line, lines))
    before, after = _header(kind, cluster, int(seconds))
    if kind in _OF_NODES:
        after = f".{_integer(fields, 'Node'):03}{after.removeprefix('.000')}"
    return f"{before}{proc:03}{after}{body}\n...\n"


def plain_text(event: Event) -> str:
    """Without the closing line. Of a kind that Kuntur never writes, only the name is given."""
    if event.kind in _LAYOUTS:
        return format_event(event).removesuffix("\n...\n")
    before, after = _header(event.kind, event.cluster, int(event.time))
    return f"{before}{event.proc:03}{after}{event.kind.name}"


@lru_cache(maxsize=64)
def _header(kind: int, cluster: int, seconds: int) -> tuple[str, str]:
    """What stands before and after the job's number: a cluster's events come in bursts."""
    stamp = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(seconds))
    return f"{kind:03} ({cluster:03}.", f".000) {stamp} "


def _integer(fields: Fields, name: str) -> int:
    value = fields.get(name)
    return int(value) if isinstance(value, int | float) and math.isfinite(value) else 0


def _optional(prefix: str, fields: Fields, name: str) -> list[str]:
    return [f"{prefix}{value}"] if (value := text(fields, name)) else []


def _host(fields: Fields, name: str) -> str:
    # HTCondor's reader would take leading dots for the closing line.
    return text(fields, name, FIRST_LINE_BYTES).lstrip(". ")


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
    return [line for line in lines if len(line.encode(errors="backslashreplace")) <= LINE_BYTES]


def _submit(fields: Fields) -> list[str]:
    lines = [f"Job submitted from host: {_host(fields, 'SubmitHost')}"]
    notes, more = text(fields, "LogNotes"), text(fields, "UserNotes")
    # HTCondor's reader would put these in place of the first note.
    if more.startswith(("[", "DAG Node:")):
        more = f"\N{NO-BREAK SPACE}{more}"
    # The notes are told apart only by their order.
    if notes or more:
        lines.append(f"    {notes}")
    return [*lines, f"    {more}"] if more else lines


def _execute(fields: Fields, what: str = "Job") -> list[str]:
    properties = fields.get("ExecuteProps")
    return [
        f"{what} executing on host: {_host(fields, 'ExecuteHost')}",
        *_optional("\tSlotName: ", fields, "SlotName"),
        *_attributes("\t", properties if isinstance(properties, Mapping) else {}),
        *_attributes("\t", fields, "ExecuteHost", "SlotName", "ExecuteProps", "Node", "Subproc"),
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
    message = text(fields, "Message") or text(fields, "Reason")
    return ["Shadow exception!", f"\t{message}", *_counts(fields, *_RUN_BYTES)]


def _generic(fields: Fields) -> list[str]:
    info = one_line(str(fields.get("Info", "")), FIRST_LINE_BYTES)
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
        f"\t{text(fields, 'HoldReason') or 'Reason unspecified'}",
        _codes(fields),
    ]


def _post_script(fields: Fields) -> list[str]:
    node = _optional("    DAG Node: ", fields, "DAGNodeName")
    return ["POST Script terminated.", _ending(fields)[0], *node]


def _remote_error(fields: Fields) -> list[str]:
    severity = "Error" if fields.get("CriticalError", True) else "Warning"
    return [
        f"{severity} from {word(fields, 'Daemon')} on {word(fields, 'ExecuteHost')}:",
        *_optional("\t", fields, "ErrorMsg"),
        *([_codes(fields)] if fields.get("HoldReasonCode") else []),
    ]


def _disconnected(fields: Fields) -> list[str]:
    reason = text(fields, "DisconnectReason") or text(fields, "Reason") or "Reason unspecified"
    return [
        "Job disconnected, attempting to reconnect",
        f"    {reason}",
        f"    Trying to reconnect to {word(fields, 'StartdName')} {word(fields, 'StartdAddr')}",
    ]


def _reconnected(fields: Fields) -> list[str]:
    address = word(fields, "StartdAddr")
    return [
        f"Job reconnected to {word(fields, 'StartdName')}",
        f"    startd address: {address}",
        f"    starter address: {word(fields, 'StarterAddr', address)}",
    ]


def _reconnect_failed(fields: Fields) -> list[str]:
    return [
        "Job reconnection failed",
        f"    {text(fields, 'Reason') or 'Reason unspecified'}",
        f"    Can not reconnect to {word(fields, 'StartdName')}, rescheduling job",
    ]


def _ad_information(fields: Fields) -> list[str]:
    # HTCondor's reader refuses this event if its ad is empty.
    attributes = _attributes("", fields) or ['MyType = "JobAdInformationEvent"']
    return ["Job ad information event triggered.", *attributes]


def _attribute_update(fields: Fields) -> list[str]:
    name, value = word(fields, "Attribute"), fields.get("Value", "undefined")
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
        *(f"    {name}: {text(fields, name) or 'UNKNOWN'}" for name in names),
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
    EventKind.NODE_EXECUTE: lambda fields: _execute(fields, f"Node {_integer(fields, 'Node')}"),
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
    EventKind.PRESKIP: lambda fields: [
        "PRE script return value is PRE_SKIP value",
        f"    {text(fields, 'SkipEventLogNotes') or 'No notes'}",
    ],
    EventKind.CLUSTER_SUBMIT: lambda fields: [
        f"Cluster submitted from host: {_host(fields, 'SubmitHost')}"
    ],
    EventKind.CLUSTER_REMOVE: _cluster_remove,
    EventKind.FILE_TRANSFER: _file_transfer,
}

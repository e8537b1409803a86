"""Other people's clients and HTCondor's log reader, in the environment that .ci/run makes."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from condorfiles.events import EventKind, EventReader
from condorfiles.events.ads import HEADING, as_ad

CLIENTS = Path(os.environ.get("KUNTUR_CI_TOOLS", "/opt/kuntur-ci") + "-clients")


def clients_python(needed):
    if not (CLIENTS / "requirements.txt").exists():
        pytest.skip(f"{needed} is not installed in {CLIENTS}")
    return CLIENTS / "bin/python"


def read_by_htcondor(*logs):
    """For each log, its events as [number, cluster, proc, time, fields], and then any error."""
    script = Path(__file__).with_name("htcondor_reader.py")
    output = subprocess.check_output([clients_python("htcondor"), script, *logs], text=True)
    return list(map(json.loads, output.splitlines()))


def assert_read_alike(*logs, may_add=frozenset()):
    """Our reader gives the events of HTCondor's, with its fields and types. Returns ours."""
    all_ours = []
    for log, theirs in zip(logs, read_by_htcondor(*logs), strict=True):
        ours = EventReader(log).read()
        assert [[*event[:3], int(event.time)] for event in ours] == [each[:4] for each in theirs]
        for event, (*_, fields) in zip(ours, theirs, strict=True):
            own = {name: value for name, value in as_ad(event).items() if name in fields}
            own |= {n: v for n, v in event.fields.items() if not _is_lost(event, n, may_add)}
            fields["EventTime"] = fields["EventTime"][:19]
            if event.kind is EventKind.ATTRIBUTE_UPDATE and _is_garbled(event, fields):
                own, fields = ({name: each[name] for name in HEADING} for each in (own, fields))
            assert _typed(own) == _typed(fields)
        all_ours += ours
    return all_ours


def _is_lost(event, name, may_add):
    """HTCondor's reader drops the table of an eviction, and an attribute's earlier value."""
    if event.kind is EventKind.JOB_EVICTED:
        resource = name.removeprefix("Request").removeprefix("Assigned").removesuffix("Usage")
        if resource in {"Cpus", "Disk", "Memory", "GPUs", "Widgets", "TimeExecute", "TimeSlotBusy"}:
            return True
    return name == "PriorValue" or name in may_add


def _is_garbled(event, theirs):
    """In a plain log, it takes only a change between two values without blanks."""
    values = [event.fields.get(name, " ") for name in ("PriorValue", "Value")]
    return theirs.get("Value") != event.fields.get("Value") and " " in "".join(values)


def _typed(fields):
    as_text = json.dumps(fields, default=lambda value: {"expression": str(value)})
    return {name: json.dumps(value, sort_keys=True) for name, value in json.loads(as_text).items()}

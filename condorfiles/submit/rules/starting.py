"""The attributes that a job has before any of its commands is read."""

import re
from typing import Any

from condorfiles.submit.context import Context, SubmitError
from condorfiles.submit.values import BadValue, expression
from condorfiles.version import CONDOR_PLATFORM, CONDOR_VERSION

_COUNTERS = (
    "CommittedSlotTime",
    "CommittedSuspensionTime",
    "CommittedTime",
    "CumulativeSlotTime",
    "CumulativeSuspensionTime",
    "CurrentHosts",
    "ExitStatus",
    "LastSuspensionTime",
    "NumCkpts",
    "NumJobCompletions",
    "NumJobStarts",
    "NumRestarts",
    "NumSystemHolds",
    "TotalSuspensions",
)
_CLOCKS = (
    "CumulativeRemoteSysCpu",
    "CumulativeRemoteUserCpu",
    "RemoteSysCpu",
    "RemoteUserCpu",
    "RemoteWallClockTime",
)


def starting_attributes(context: Context, file_name: str, now: float) -> dict[str, Any]:
    return {
        "MyType": "Job",
        "TargetType": "Machine",
        "Owner": context.owner,
        "QDate": int(now),
        "EnteredCurrentStatus": int(now),
        "CondorVersion": CONDOR_VERSION,
        "CondorPlatform": CONDOR_PLATFORM,
        **({"JobSubmitMethod": context.submit_method} if context.submit_method >= 0 else {}),
        **({"JobSubmitFile": file_name} if file_name else {}),
        "ExitBySignal": False,
        **dict.fromkeys(_COUNTERS, 0),
        **dict.fromkeys(_CLOCKS, 0.0),
        **_site_attributes(context),
    }


def knob_expression(context: Context, knob: str) -> Any:
    """None if the knob is empty."""
    text = context.config.text(knob)
    try:
        return expression(text) if text else None
    except BadValue as problem:
        raise SubmitError(f"{knob} = {text}: {problem}", context.config.place(knob)) from None


def _site_attributes(context: Context) -> dict[str, Any]:
    words = context.config.words("SUBMIT_ATTRS")
    names = (re.sub(r"(?i)^(\+|my\.)", "", word) for word in words)
    return {name: value for name in names if (value := knob_expression(context, name)) is not None}

"""Lists such as JOB_TRANSFORM_NAMES, whose members have a knob each."""

import re
from collections.abc import Iterator

from condorfiles.check.findings import Finding, Severity
from condorfiles.check.spelling import meant
from condorfiles.config import Config
from condorfiles.errors import FileError
from condorfiles.knobs.job_policy import NAME_LISTS

_OF_A_GROUP = re.compile(
    r"(?:NEGOTIATOR\.)?GROUP_(?:QUOTA_DYNAMIC|QUOTA|PRIO_FACTOR|ACCEPT_SURPLUS|AUTOREGROUP)_(.+)",
    re.IGNORECASE,
)
_OF_NO_GROUP = ("MAX_ALLOCATION_ROUNDS", "ROUND_ROBIN_RATE")  # HTCondor's, after GROUP_QUOTA_.


def missing_members(config: Config) -> Iterator[Finding]:
    for knob in NAME_LISTS if config.subsystem == "SCHEDD" else ():
        for name in config.words(knob):
            member = knob.removesuffix("NAMES") + name
            if not ((macro := config.raw(member)) and macro.text):
                message = f"{knob} lists {name}, which does nothing: {member} is not set."
                yield Finding(Severity.WARNING, config.place(knob), message)


def unlisted_groups(config: Config, used: set[str]) -> Iterator[Finding]:
    """`used` are the macros that others expand, which may be a site's own."""
    if config.subsystem != "NEGOTIATOR":
        return
    try:
        groups = {group.upper(): group for group in config.words("GROUP_NAMES")}
    except FileError:  # The check of the values reports it.
        return
    for name in config.names_set():
        found = _OF_A_GROUP.fullmatch(name)
        if not found or found[1].upper() in (*groups, *_OF_NO_GROUP) or name.upper() in used:
            continue
        if (macro := config.raw(name)) and macro.text:
            near = meant(found[1].upper(), groups)
            hint = f" Did you mean {groups[near]}?" if near else ""
            message = f"{name} has no effect: GROUP_NAMES does not list {found[1]}.{hint}"
            yield Finding(Severity.WARNING, macro.place, message)

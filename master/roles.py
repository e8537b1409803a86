"""Which daemons a machine runs, and whether their settings will do."""

import os
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from condorfiles.config import Config, load_config
from condorfiles.config.access_lists import read_list
from condorfiles.errors import FileError, Place
from condorfiles.user_maps import load_user_maps
from daemoncore.collector_list import machine_addresses
from daemoncore.folder import PoolFolder
from daemoncore.network import listed_collectors

# In the order in which they stop: the schedd must hear of evictions, through the collector's help.
STOP_STAGES = (("startd", "gridmanager"), ("schedd",), ("negotiator", "collector"))
ROLES = ("collector", "negotiator", "schedd", "startd")  # Those that DAEMON_LIST chooses from.
GRIDMANAGER = "gridmanager"  # It runs while there are pilot sites or blocks.
ALL_ROLES = (*ROLES, GRIDMANAGER)

_SUBSYSTEMS = (
    "MASTER",
    *map(str.upper, ALL_ROLES),
    "DEDICATED",
    "GRIDJOBS",
    "SHADOW",
    "STARTER",
    "SUBMIT",
    "TOOL",
)

MachineCheck = Callable[[Config], None]


class Remark(NamedTuple):
    place: Place | None
    message: str


def listed_roles(config: Config) -> list[str]:
    listed = {word.lower() for word in config.words("DAEMON_LIST")}
    return [role for role in ROLES if role in listed]


def wanted_roles(config: Config) -> list[str]:
    if not config.flag("SHARED_POOL") or config.text("REGISTRY_HOST"):
        return listed_roles(config)
    has_pilots = config.text("PILOT_SITES") or os.path.exists(PoolFolder.of(config).pilots_mark)
    return [*listed_roles(config), *([GRIDMANAGER] if has_pilots else [])]


def load_views(root: Path | None, stand_ins: Mapping[str, str]) -> dict[str, Config]:
    """Conditions and prefixes can make the same files say something else to each subsystem."""
    return {name: load_config(name, root=root, stand_ins=stand_ins) for name in _SUBSYSTEMS}


def checked_views(root: Path | None, check_machine: MachineCheck) -> dict[str, Config]:
    """Raises FileError for what would stop a daemon."""
    views = load_views(root, {})
    for view in views.values():
        for place, message in refusals(view, needs_collector=view.subsystem == "MASTER"):
            raise FileError(message, place)
        if problems := view.check():
            raise problems[0]
        load_user_maps(view, view.subsystem)
        listed_collectors(view)
        listed_collectors(view, "FLOCK_TO")
    machine_addresses(views["COLLECTOR"])
    if views["MASTER"].text("PILOT_SITES"):
        from daemoncore.pilots.sites import read_sites

        read_sites(views["GRIDMANAGER"])
    read_list(views["COLLECTOR"], "FLOCK_FROM")
    if "startd" in listed_roles(views["MASTER"]):
        check_machine(views["STARTD"])
    return views


def ask_startd(config: Config) -> None:
    """Only the startd knows how a machine is divided, and its code stays out of the master."""
    done = subprocess.run(
        [sys.executable, "-P", "-m", "startd.check"],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        env=os.environ | {"CONDOR_CONFIG": str(config.root)},
        check=False,
    )
    if done.returncode:
        raise FileError(os.fsdecode(done.stderr).strip() or "the slots could not be checked.")


def refusals(config: Config, *, needs_collector: bool) -> Iterator[Remark]:
    has_joined = config.flag("SHARED_POOL") and config.words("COLLECTOR_HOST")
    if needs_collector and not has_joined and "collector" not in listed_roles(config):
        yield Remark(
            config.place("DAEMON_LIST"),
            "DAEMON_LIST has no COLLECTOR. To work for a pool on another machine, run 'kuntur "
            "invite' there, and here the 'kuntur join' line that it prints. For a pool of this "
            "machine's own, add 'use ROLE : Personal'.",
        )
    for source in config.sources:
        if not (source.endswith("|") or Path(source).is_absolute()):
            yield Remark(
                None,
                f"the settings read '{source}' by a relative path, but daemons and commands run "
                f"in other folders. Write {Path(source).absolute()} in its place.",
            )


def remarks(config: Config) -> Iterator[Remark]:
    for word in config.words("DAEMON_LIST"):
        if word.lower() not in (*ROLES, "master"):
            message = f"Kuntur has no daemon {word}, so it is not started."
            yield Remark(config.place("DAEMON_LIST"), message)
    if len(config.words("COLLECTOR_HOST")) > 1 and not config.flag("SHARED_POOL"):
        message = (
            "a personal pool has one collector. Only its startd reports to the others, if they "
            "are your other personal pools'. See 'kuntur up --shared'."
        )
        yield Remark(config.place("COLLECTOR_HOST"), message)

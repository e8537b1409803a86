"""Finds where cgroups are delegated, and makes and removes those of keepers.

Only cgroups that are made here are ever limited or removed.
"""

import errno
import os
import signal
import time
from contextlib import suppress
from typing import NamedTuple

from launcher.frames import read_file, write_file

OWN = "."  # As BASE_CGROUP: the cgroup that the pool was started in.
NOTE_SUFFIX = ".cgroups"  # A keeper's list of its cgroups, for whoever tidies up after it.
LEAST_CGROUP_MIB = 32  # A lower limit could kill the keeper, so it is watched.

_GIFT_SECONDS = 5.0
_PREFIX = "kuntur-job-"
_DAEMONS = "kuntur-daemons"
_PATIENCE_SECONDS = 2.0


class Site(NamedTuple):
    """A place for cgroups in one hierarchy. Version 1 may have a hierarchy for each controller."""

    version: int
    controllers: tuple[str, ...]
    base: str
    home: str  # Where the daemons are, and a keeper returns to.


def find_sites(base_cgroup: str, system: str = "") -> list[Site]:
    """Nothing unless memory can be limited, and then that site comes first."""
    if not base_cgroup or ".." in base_cgroup.split("/"):
        return []
    sites = []
    for row in _text(f"{system}/proc/self/cgroup").splitlines():
        _, listed, own = row.split(":", 2)
        mount = f"{system}/sys/fs/cgroup/{listed}"
        home = os.path.normpath(f"{mount}/{own}")
        started_in = home.removesuffix(f"/{_DAEMONS}")
        base = started_in if base_cgroup == OWN else os.path.normpath(f"{mount}/{base_cgroup}")
        offered = listed.split(",") if listed else _offered_below(base)
        controllers = tuple(name for name in ("memory", "cpu") if name in offered)
        needed = [base, f"{home}/cgroup.procs"]
        if not listed:  # Version 2 asks this of whoever moves a process.
            needed.append(f"{os.path.commonpath([base, home])}/cgroup.procs")
        if controllers and all(os.access(path, os.W_OK) for path in needed):
            sites.append(Site(1 if listed else 2, controllers, base, home))
    sites.sort(key=lambda site: "memory" not in site.controllers)
    return sites if sites and "memory" in sites[0].controllers else []


def clear_own_cgroup(system: str = "") -> None:
    """Steps into a cgroup below, if this process has one of version 2 to itself.

    That one can then hand its controllers down to the cgroups of jobs.
    """
    for row in _text(f"{system}/proc/self/cgroup").splitlines():
        home = f"{system}/sys/fs/cgroup/{row.removeprefix('0::')}"
        if row.startswith("0::") and _text(f"{home}/cgroup.procs").split() == [str(os.getpid())]:
            with suppress(OSError):  # It is not delegated.
                os.makedirs(f"{home}/{_DAEMONS}", 0o755, exist_ok=True)
                _move_into(f"{home}/{_DAEMONS}", 2)


class Cgroup:
    """A job's cgroup in each hierarchy. The calling process enters it, so that its child does."""

    def __init__(self, place: str, sites: list[Site], name: str = "") -> None:
        self._sites = sites
        name = name or _PREFIX + os.path.basename(place)
        self._folders = [f"{site.base}/{name}" for site in sites]
        self._note = place + NOTE_SUFFIX
        self._limit_bytes = 0
        self.is_entered = False

    def create(self, memory_mib: int, cpus: int) -> None:
        self._write_note()
        self.make(memory_mib, cpus)

    def await_given(self, memory_mib: int) -> None:
        """For one that root makes, and that this process can't leave or remove."""
        self._write_note()
        self._limit_bytes, deadline = memory_mib << 20, time.monotonic() + _GIFT_SECONDS
        door = f"{self._folders[0]}/cgroup.procs"
        while not os.access(door, os.W_OK) and time.monotonic() < deadline:
            time.sleep(0.002)

    def make(self, memory_mib: int, cpus: int) -> None:
        """With 0 MiB, memory is not limited."""
        self._limit_bytes = memory_mib << 20
        for site, folder in zip(self._sites, self._folders, strict=True):
            if site.version == 2:
                control = f"{site.base}/cgroup.subtree_control"
                if missing := [n for n in site.controllers if n not in _text(control).split()]:
                    _set(control, " ".join(f"+{name}" for name in missing))
            os.mkdir(folder)
            if memory_mib and "memory" in site.controllers:
                self._limit_memory(site.version, folder)
            if "cpu" in site.controllers and site.version == 2:
                _set(f"{folder}/cpu.weight", min(100 * cpus, 10_000))
            elif "cpu" in site.controllers:
                _set(f"{folder}/cpu.shares", min(1024 * cpus, 262_144))

    def enter(self) -> None:
        self.is_entered = True
        for site, folder in zip(self._sites, self._folders, strict=True):
            _move_into(folder, site.version)

    def leave(self) -> None:
        if self.is_entered:
            self.is_entered = False
            for site in self._sites:
                with suppress(OSError):
                    _move_into(site.home, site.version)

    def remove(self) -> None:
        self.leave()
        for folder in self._folders:
            remove_tree(folder)

    def charged_bytes(self) -> int:
        """With the cache of files, which the kernel gives up before it kills."""
        return self._number("current" if self._sites[0].version == 2 else "usage_in_bytes")

    def peak_bytes(self) -> int:
        """Since it was made. 0 if the kernel does not say."""
        return self._number("peak" if self._sites[0].version == 2 else "max_usage_in_bytes")

    def ran_out(self) -> bool:
        """Whether a process was killed for this limit, and not for the machine's own shortage."""
        if not self._limit_bytes:
            return False
        if self._sites[0].version == 2:
            events = self._counts("events")
            return bool(events.get("oom_kill") and events.get("oom"))
        return bool(self._counts("oom_control").get("oom_kill")) and (
            self.peak_bytes() >= 0.9 * self._limit_bytes
        )

    def _write_note(self) -> None:
        write_file(self._note, os.fsencode("\0".join(self._folders)), os.O_CREAT | os.O_TRUNC)

    def _limit_memory(self, version: int, folder: str) -> None:
        memory, swap = (
            ("max", "swap.max") if version == 2 else ("limit_in_bytes", "memsw.limit_in_bytes")
        )
        _set(f"{folder}/memory.{memory}", self._limit_bytes)
        with suppress(FileNotFoundError):  # Not every kernel accounts for swap.
            _set(f"{folder}/memory.{swap}", 0 if version == 2 else self._limit_bytes)

    def _number(self, name: str) -> int:
        return int(_text(f"{self._folders[0]}/memory.{name}") or 0)

    def _counts(self, name: str) -> dict[str, int]:
        words = _text(f"{self._folders[0]}/memory.{name}").split()
        return dict(zip(words[::2], map(int, words[1::2]), strict=False))


def enter_noted(place: str) -> None:
    """Moves the calling process into the cgroups of a keeper's job, if it has any."""
    for folder in filter(None, _text(place + NOTE_SUFFIX).split("\0")):
        with suppress(OSError):
            _set(f"{folder}/cgroup.procs", 0)


def remove_noted(place: str) -> None:
    """Removes the cgroups of a keeper that has gone, and kills what is still in them."""
    for folder in _text(place + NOTE_SUFFIX).split("\0"):
        if os.path.basename(folder) == _PREFIX + os.path.basename(place):
            remove_tree(folder)


def remove_tree(top: str) -> None:
    """A job may have made cgroups of its own below."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while True:
        try:
            os.rmdir(top)
            return
        except OSError as error:
            if error.errno != errno.EBUSY or time.monotonic() > deadline:
                return
        for folder, _, _ in os.walk(top, topdown=False):
            for pid in map(int, _text(f"{folder}/cgroup.procs").split()):
                if pid not in (0, os.getpid()):  # 0 stands for one in another namespace.
                    with suppress(OSError):
                        os.kill(pid, signal.SIGKILL)
            with suppress(OSError):
                os.rmdir(folder)
        time.sleep(0.002)


def _offered_below(base: str) -> list[str]:
    """In version 2, a cgroup that has processes can't begin to hand controllers down."""
    name = "subtree_control" if _text(f"{base}/cgroup.procs") else "controllers"
    return _text(f"{base}/cgroup.{name}").split()


def _move_into(folder: str, version: int) -> None:
    # A keeper has one thread, and moving just that spares it a machine-wide lock.
    _set(f"{folder}/{'cgroup.procs' if version == 2 else 'tasks'}", 0)


def _set(path: str, value: int | str) -> None:
    write_file(path, str(value).encode(), 0)


def _text(path: str) -> str:
    try:
        return os.fsdecode(read_file(path))
    except OSError:
        return ""

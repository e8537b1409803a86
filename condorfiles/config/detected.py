"""Facts about this machine and this process. Each is found only when a macro asks for it."""

import os
import pwd
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

# What HTCondor calls them, where that is not the ID in os-release with a capital.
_DISTRIBUTIONS = {
    "almalinux": "AlmaLinux",
    "amzn": "AmazonLinux",
    "centos": "CentOS",
    "opensuse-leap": "openSUSE",
    "rhel": "RedHat",
    "sles": "SLES",
}
_ARCHITECTURES = {"x86_64": "X86_64", "i386": "INTEL", "i686": "INTEL"}


def _read(path: Path | str) -> str:
    try:
        with open(path, encoding="utf-8", errors="surrogateescape") as file:
            return file.read()
    except OSError:
        return ""


def forget() -> None:
    """For a process whose forks may come much later."""
    full_hostname.cache_clear()
    _os_release.cache_clear()


@cache
def full_hostname() -> str:
    """From the kernel and /etc/hosts alone: a slow name server must not delay every command."""
    name = os.uname().nodename
    if "." in name:
        return name
    rows = (row.partition("#")[0].split() for row in _read("/etc/hosts").splitlines())
    return next((row[1] for row in rows if name in row[2:] and row[1].startswith(f"{name}.")), name)


def _cgroup_folders(controller: str, system: Path) -> Iterator[Path]:
    """This process's cgroup and those above it, since each can set a limit."""
    for row in _read(system / "proc/self/cgroup").splitlines():
        _, controllers, path = row.split(":", 2)
        if not controllers or controller in controllers.split(","):
            mount = system / "sys/fs/cgroup" / (controller if controllers else "")
            group = Path(path.lstrip("/"))
            yield from (mount / folder for folder in (group, *group.parents))


def usable_cpus(system: Path = Path("/")) -> int:
    limits = [len(os.sched_getaffinity(0))]
    for folder in _cgroup_folders("cpu", system):
        words = _read(folder / "cpu.max").split() or [
            _read(folder / name).strip() for name in ("cpu.cfs_quota_us", "cpu.cfs_period_us")
        ]
        if len(words) == 2 and all(word.isdigit() for word in words):
            limits.append(max(1, int(words[0]) // int(words[1])))
    return min(limits)


def usable_memory_mib(system: Path = Path("/")) -> int:
    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    for folder in _cgroup_folders("memory", system):
        texts = (_read(folder / name).strip() for name in ("memory.max", "memory.limit_in_bytes"))
        limits += [int(text) for text in texts if text.isdigit()]
    return min(limits) >> 20


def _physical_cpus() -> int:
    cores = {
        _read(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list") or cpu
        for cpu in os.sched_getaffinity(0)
    }
    return min(len(cores), usable_cpus())


@cache
def _os_release() -> dict[str, str]:
    rows = (_read("/etc/os-release") or _read("/usr/lib/os-release")).splitlines()
    return {name: value.strip("\"'") for name, _, value in (row.partition("=") for row in rows)}


def _os_name() -> str:
    identifier = _os_release().get("ID", "")
    return _DISTRIBUTIONS.get(identifier, identifier.capitalize() or "LINUX")


def _os_version() -> tuple[int, int]:
    numbers = [*re.findall("[0-9]+", _os_release().get("VERSION_ID", "")), "0", "0"]
    return int(numbers[0]), int(numbers[1])


def _username() -> str:
    try:
        return pwd.getpwuid(os.getuid()).pw_name
    except KeyError:  # Containers often run under a number that has no account.
        return str(os.getuid())


def ip_address(network_interface: str, *, only_v4: bool) -> str:
    """The address that the setting chooses, or the best one if it names none of this machine's."""
    from condorfiles.config.interfaces import choose, interfaces

    known = [each for each in interfaces() if each.address.version == 4 or not only_v4]
    for words in (network_interface.replace(",", " ").split(), ["*"]):
        with suppress(LookupError):
            return choose(words, known)
    return "127.0.0.1"


def _commands_folder() -> str:
    import sysconfig

    schemes = sysconfig.get_default_scheme(), sysconfig.get_preferred_scheme("user")
    folders = [sysconfig.get_path("scripts", scheme) for scheme in schemes]
    return next((each for each in folders if os.path.exists(f"{each}/condor_chirp")), folders[0])


DETECTORS: dict[str, Callable[[], str]] = {
    "ARCH": lambda: _ARCHITECTURES.get(os.uname().machine, os.uname().machine),
    "DETECTED_CORES": lambda: str(usable_cpus()),
    "DETECTED_CPUS": lambda: str(usable_cpus()),
    "DETECTED_CPUS_LIMIT": lambda: str(usable_cpus()),
    "DETECTED_MEMORY": lambda: str(usable_memory_mib()),
    "DETECTED_PHYSICAL_CPUS": lambda: str(_physical_cpus()),
    "LIBEXEC": _commands_folder,
    "OPSYS": lambda: "LINUX",
    "OPSYSANDVER": lambda: f"{_os_name()}{_os_version()[0]}",
    "OPSYSLEGACY": lambda: "LINUX",
    "OPSYSLONGNAME": lambda: _os_release().get("PRETTY_NAME", "Linux"),
    "OPSYSMAJORVER": lambda: str(_os_version()[0]),
    "OPSYSNAME": _os_name,
    "OPSYSSHORTNAME": _os_name,
    "OPSYSVER": lambda: str(100 * _os_version()[0] + _os_version()[1]),
    "PID": lambda: str(os.getpid()),
    "PPID": lambda: str(os.getppid()),
    "REAL_GID": lambda: str(os.getgid()),
    "REAL_UID": lambda: str(os.getuid()),
    "UNAME_ARCH": lambda: os.uname().machine,
    "UNAME_OPSYS": lambda: os.uname().sysname,
    "USERNAME": _username,
    "UTSNAME_MACHINE": lambda: os.uname().machine,
    "UTSNAME_NODENAME": lambda: os.uname().nodename,
    "UTSNAME_RELEASE": lambda: os.uname().release,
    "UTSNAME_SYSNAME": lambda: os.uname().sysname,
    "UTSNAME_VERSION": lambda: os.uname().version,
}

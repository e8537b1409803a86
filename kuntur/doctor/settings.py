"""Whether the config makes sense, is safe from others, and is the one that the pool runs with."""

import os
import shlex
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from condorfiles.check import Severity
from condorfiles.config import Config, load_config
from condorfiles.config.accepted import load_accepted
from condorfiles.errors import FileError
from daemoncore import locks
from daemoncore.folder import PoolFolder
from kuntur.config_report import examine
from kuntur.doctor.case import Case, Finding, aimed, error, ok, warning
from master.roles import listed_roles
from master.settings import Settings

_SUBSYSTEMS = ("MASTER", "TOOL")


def open_case(root: Path | None, patience_seconds: float) -> Case | None:
    """A broken config gives way to the one that the pool last accepted, if that can be read."""
    with suppress(FileError):
        master, tool = (load_config(name, root=root) for name in _SUBSYSTEMS)
        return Case(master, tool, patience_seconds)
    if root:
        with suppress(FileError):
            accepted = PoolFolder(root.parent).accepted_settings
            master, tool = (load_accepted(accepted, name) for name in _SUBSYSTEMS)
            return Case(master, tool, patience_seconds)
    return None


def check(root: Path | None) -> Iterator[Finding]:
    if root and not root.exists():
        yield error(f"There is no file {root}.", "Make CONDOR_CONFIG name a config, or unset it.")
        return
    faults = [each for each in examine(root) if each.severity is not Severity.NOTE]
    again = f"condor_check_config {shlex.quote(str(root))}" if root else "condor_check_config"
    for fault in faults:
        report = error if fault.severity is Severity.ERROR else warning
        yield report(str(fault), f"Mend it, and check with: {again}" * (fault is faults[-1]))
    if not faults:
        yield ok(f"{root} has no mistakes." if root else "The built-in settings are in use.")
    if root and not any(fault.severity is Severity.ERROR for fault in faults):
        stand_ins = Settings(PoolFolder(root.parent)).stand_ins()
        config = load_config("MASTER", root=root, stand_ins=stand_ins)
        yield from _open_files(config)
        yield from _unapplied(config)
        yield from _outside_domain(config)


def _open_files(config: Config) -> Iterator[Finding]:
    for source in config.sources:
        if os.path.isfile(source) and os.stat(source).st_mode & stat.S_IWOTH:
            yield warning(
                f"Every account can change {source}, and so run programs as the pool's.",
                f"Run: chmod o-w {shlex.quote(source)}",
            )


def _outside_domain(config: Config) -> Iterator[Finding]:
    if not config.flag("SHARED_POOL") or config.flag("TRUST_UID_DOMAIN"):
        return
    host, domain = config.text("FULL_HOSTNAME"), config.text("UID_DOMAIN")
    if "schedd" in listed_roles(config) and not f".{host}".lower().endswith(f".{domain}".lower()):
        yield warning(
            f"This machine's name, {host}, is not in UID_DOMAIN, {domain}. On other machines its "
            "jobs run under accounts of their slots, and not as their owners.",
            "If all machines have the same accounts, set TRUST_UID_DOMAIN = true on each.",
        )


def _unapplied(config: Config) -> Iterator[Finding]:
    folder = PoolFolder.of(config)
    try:
        if not locks.holder(folder.lock("master")):
            return
        accepted = load_accepted(folder.accepted_settings, "MASTER")
    except (FileError, PermissionError):  # Only the pool's account and root can tell.
        return
    old, new = ({name: macro.text for name, macro in c.from_files} for c in (accepted, config))
    if changed := sorted({name.upper() for name, _ in old.items() ^ new.items()}):
        yield warning(
            f"The pool has not taken in the edits to {', '.join(changed)}.",
            f"Run: {aimed(config, 'condor_reconfig')}",
        )

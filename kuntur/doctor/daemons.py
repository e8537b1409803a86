"""Whether this machine's daemons run and answer, and whether the pool's collectors do."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

import psutil

from daemoncore import locks
from daemoncore.clients.connection import Connection, make_query
from daemoncore.clients.logins import find_login
from daemoncore.clients.ping import ping
from daemoncore.clients.session import Session
from daemoncore.errors import DeniedError, NoPoolError, PoolError, UnreachableError
from daemoncore.wire.collector_pb2 import AdKind
from daemoncore.wire.lifeline_pb2 import Login
from kuntur.cli.expressions import string_literal
from kuntur.doctor.case import Case, Finding, Verdict, aimed, error, ok, sentence, skipped, warning
from master.roles import listed_roles

_LOG_TAIL_BYTES = 2**14
_DEATH = "Restarting in "


def check(case: Case) -> Iterator[Finding]:
    try:
        case.login, session = case.ask(partial(_log_in, case))
    except NoPoolError:
        case.is_stopped = True
        yield _stopped(case)
        return
    except (TimeoutError, UnreachableError):
        yield _silent(case, "master")
        return
    except DeniedError as refusal:
        is_told_later = bool(case.token_file)
        yield skipped("The token is no good.") if is_told_later else error(sentence(refusal))
        return
    roles = [] if case.token_file else ["master", *listed_roles(case.config)]
    for role in roles:
        if role in ("collector", "startd"):
            continue
        if case.login.addresses.get(role):
            yield _pinged(case, session.reach(role)[0])
        else:
            yield _absent(case, role)
    yield from _collectors(case, session, "collector" in roles)
    if "startd" in roles:
        yield _startd(case)


def _log_in(case: Case) -> tuple[Login, Session]:
    """A command gives a master about a second, which a busy machine may not keep to."""
    give_up_at = time.monotonic() + case.patience_seconds
    while True:
        try:
            return find_login(case.tool_config, None), Session(case.tool_config)
        except UnreachableError as failure:
            if isinstance(failure, NoPoolError) or time.monotonic() > give_up_at:
                raise


def _collectors(case: Case, session: Session, is_listed: bool) -> Iterator[Finding]:
    if is_listed and not (case.login and case.login.addresses.get("collector")):
        yield _absent(case, "collector")
        return
    for connection in session.collectors():
        yield (finding := _pinged(case, connection))
        if finding.verdict is Verdict.OK:
            case.session = session


def _pinged(case: Case, connection: Connection) -> Finding:
    role, address = connection.endpoint.role, connection.endpoint.address
    try:
        standing = case.ask(partial(ping, connection))
    except (TimeoutError, UnreachableError):
        if case.login and case.login.addresses.get(role) == address and not case.token_file:
            return _silent(case, role)
        return error(
            f"The {role} at {address} does not answer.",
            "Run 'kuntur doctor' on its machine. If all is well there, check the firewalls.",
        )
    except PoolError as refusal:
        return error(f"The {role} at {address} refuses: {refusal}")
    needed = {"schedd": ("READ", "WRITE"), "collector": ("READ",)}.get(role, ())
    for decision in standing.decisions:
        is_limited_on_purpose = case.token_file and decision.level == "WRITE"
        if decision.level in needed and not (decision.allowed or is_limited_on_purpose):
            return warning(
                f"The {role} denies {decision.level} to {standing.identity}: {decision.reason}.",
                f"If that is not meant, change ALLOW_{decision.level} or DENY_{decision.level}.",
            )
    return ok(f"The {role} answers at {address}.")


def _startd(case: Case) -> Finding:
    """It has no port, so its process and its ads have to tell."""
    with suppress(PermissionError):
        if not locks.holder(case.folder.lock("startd")):
            return _absent(case, "startd")
    if _suspended_pid(case, "startd"):
        return _silent(case, "startd")
    if not (session := case.session):
        return skipped("Without a collector, the startd's slots can't be seen.")
    here = f"Machine == {string_literal(case.config.text('FULL_HOSTNAME'))}"
    query = make_query(here, columns=["Name"])
    try:
        slots = case.ask(lambda: list(session.collector().rows(AdKind.SLOT_AD, query)))
    except TimeoutError:
        return skipped("The collector did not list the startd's slots in time.")
    if not slots:
        return error(
            "The collector has no slot of this machine, so no job runs here.",
            f"See {case.log('startd')}. If the startd is off, run: "
            + aimed(case.config, "condor_on -startd"),
        )
    return ok(f"The startd offers {len(slots)} slot{'s' * (len(slots) > 1)}.")


def _stopped(case: Case) -> Finding:
    if not os.path.exists(case.folder.private):
        return error(
            f"There is no pool in {case.folder.path}.",
            "Start one with 'kuntur up', or name another with --dir or CONDOR_CONFIG.",
        )
    who = "Start it" if os.access(case.folder.private, os.X_OK) else "Its administrator starts it"
    start = f"{who} with: {case.kuntur('up')}"
    if os.path.exists(case.folder.master_pid):
        cause = f"The pool's master was killed, or has crashed. See {case.log('master')}."
        return error(cause, start)
    return error("The pool is not running on this machine.", start)


def _absent(case: Case, role: str) -> Finding:
    if case.login and role in case.login.addresses:
        return error(
            f"The {role} is not ready yet.{_last_death(case, role)}",
            f"Try again in a moment. If it stays so, see {case.log(role)}.",
        )
    return error(
        f"The {role} is not running.{_last_death(case, role)}",
        f"If it keeps failing, see {case.log(role)}. Start it with: "
        + aimed(case.config, f"condor_on -{role}"),
    )


def _silent(case: Case, role: str) -> Finding:
    if pid := _suspended_pid(case, role):
        return error(f"The {role} is suspended.", f"Resume it with: kill -CONT {pid}")
    if role == "master":
        restart = f"run '{case.kuntur('down')}' and '{case.kuntur('up')}'."
    else:
        restart = f"run: {aimed(case.config, f'condor_restart -fast -{role}')}"
    return error(
        f"The {role} does not answer within {case.patience_seconds:g} s.",
        f"See {case.log(role)}. If the machine is only busy, give a longer --timeout. Otherwise "
        + restart,
    )


def _suspended_pid(case: Case, role: str) -> int | None:
    with suppress(PermissionError, psutil.Error):
        pid = locks.holder(case.folder.lock(role))
        halted = (psutil.STATUS_STOPPED, psutil.STATUS_TRACING_STOP)
        if pid and psutil.Process(pid).status() in halted:
            return pid
    return None


def _last_death(case: Case, role: str) -> str:
    # The service account can write this folder, and root may be the one that reads.
    flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
    with suppress(OSError), open(os.open(case.log("master"), flags), "rb") as log:
        log.seek(max(0, os.fstat(log.fileno()).st_size - _LOG_TAIL_BYTES))
        for line in reversed(log.read().decode(errors="replace").splitlines()):
            if _DEATH in line and f"the {role} " in line:
                return f" Its last failure in MasterLog: {line}"
    return ""

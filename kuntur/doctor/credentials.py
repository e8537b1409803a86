"""Whether keys are whole and private, and whether credentials are about to run out."""

import os
import shlex
import stat
import time
from collections.abc import Iterator
from pathlib import Path

from daemoncore.clients.session import Session
from daemoncore.errors import PoolError
from daemoncore.identity.authority import Authority
from daemoncore.identity.membership import Membership, membership_file
from daemoncore.identity.token_files import read_token
from daemoncore.identity.tokens import stated_expiry
from kuntur.cli.credentials import moment
from kuntur.doctor.case import Case, Finding, error, ok, sentence, skipped, warning

_SOON_SECONDS = 7 * 86400
_OVERDUE_PART = 1 / 10  # Of a grant's life. It is renewed after a thirtieth.
_RENEWAL = "They renew once the master reaches the central machine: see ports, and MasterLog."


def check(case: Case) -> Iterator[Finding]:
    if case.token_file:
        yield _token(case.token_file)
        return
    if not os.path.exists(case.folder.private):
        return
    machine_file = membership_file(case.folder)
    yield from _if_open(case.folder.private, 0o700)
    if not os.access(case.folder.private, os.X_OK):
        yield skipped("Only root and the pool's account can check its keys.")
    elif files := [path for path in (case.folder.credentials, machine_file) if path.exists()]:
        faults = [fault for path in files for fault in _key_file(case, path)]
        yield from faults or [ok("The keys are whole, and private.")]
        if case.config.text("REGISTRY_HOST") and not faults:
            yield from _grant(Membership(machine_file))
    is_central = case.config.flag("SHARED_POOL") and not case.config.text("REGISTRY_HOST")
    if is_central and case.session:
        yield from _issued(case, case.session)


def _token(path: str) -> Finding:
    try:
        ends_at = stated_expiry(read_token(path).token)
    except PoolError as failure:
        return error(sentence(failure))
    remedy = "Get another with 'kuntur token create' on the central machine."
    if ends_at <= time.time():
        return error(f"The token in {path} ran out at {moment(ends_at)}.", remedy)
    if ends_at < time.time() + _SOON_SECONDS:
        return warning(f"The token in {path} runs out at {moment(ends_at)}.", remedy)
    return ok(f"The token in {path} lasts until {moment(ends_at)}.")


def _if_open(path: Path, mode: int) -> Iterator[Finding]:
    if (found := stat.S_IMODE(path.stat().st_mode)) & 0o077:
        yield error(
            f"{path} has mode {found:o}, which lets other accounts at the pool's keys.",
            f"Run: chmod {mode:o} {shlex.quote(str(path))}",
        )


def _key_file(case: Case, path: Path) -> Iterator[Finding]:
    yield from _if_open(path, 0o600)
    if path.stat().st_uid != (owner := case.folder.private.stat().st_uid):
        yield error(
            f"{path} does not belong to the pool's account, which must read it.",
            f"Run: chown {owner} {shlex.quote(str(path))}",
        )
        return
    try:
        (Authority if path == case.folder.credentials else Membership)(path)
    except PoolError as damage:
        yield error(sentence(damage))


def _grant(membership: Membership) -> Iterator[Finding]:
    grant, now = membership.standing.grant, time.time()
    until = moment(grant.expires_at)
    if not membership.has_joined:
        yield error("This machine has not finished joining.", "Run 'kuntur join' again.")
    elif grant.expires_at <= now:
        yield error(f"This machine's credentials ran out at {until}.", _RENEWAL)
    elif now - grant.granted_at > (grant.expires_at - grant.granted_at) * _OVERDUE_PART:
        since = moment(grant.granted_at)
        text = (
            f"This machine's credentials have not been renewed since {since}, and end at {until}."
        )
        yield warning(text, _RENEWAL)
    else:
        yield ok(f"This machine's credentials last until {until}, and renew themselves.")


def _issued(case: Case, session: Session) -> Iterator[Finding]:
    """A user sees only their own tokens."""
    for each in case.ask(lambda: session.credentials().credentials()):
        is_soon = each.expires_at < time.time() + _SOON_SECONDS
        if each.kind == "token" and each.state == "valid" and is_soon:
            yield warning(
                f"The token {each.id} of {each.name} runs out at {moment(each.expires_at)}.",
                "If it is still needed, replace it with 'kuntur token create'.",
            )
        elif each.state == "away":
            yield warning(
                f"The credentials of {each.name} ran out at {moment(each.expires_at)}.",
                f"Run 'kuntur doctor' there. If it is gone for good: kuntur token revoke {each.id}",
            )

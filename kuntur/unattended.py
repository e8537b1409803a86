"""Joins a pool with nobody at hand: one command line serves the first start and all later ones."""

import time
from collections.abc import Callable
from pathlib import Path

from condorfiles.config import load_config
from daemoncore.clients.registry import RegistryClient
from daemoncore.errors import DeniedError, PoolError, UnreachableError
from daemoncore.folder import PoolFolder
from daemoncore.identity.ephemeral import is_ephemeral
from daemoncore.identity.invites import Invite, fingerprint
from daemoncore.identity.membership import Membership, membership_file
from kuntur.joining import AlreadyJoinedError
from kuntur.local_pool import Warn, bring_up

PATIENCE_SECONDS = 60  # Machines that are switched on together may be up before the central one.
_RETRY_SECONDS = 2


def join_or_resume(
    folder: PoolFolder,
    join: Callable[[], object],
    listen: str | None,
    settings_file: Path | None,
    warn: Warn,
) -> None:
    """A lasting member needs neither invite nor central machine, and stays out once revoked."""
    name = Membership(membership_file(folder)).standing.grant.name
    if not name or is_ephemeral(name):
        try:
            _patiently(join, warn)
        except AlreadyJoinedError:
            pass
        else:
            return
    bring_up(folder, settings_file, warn, listen=listen)
    print(f"{name} is running in {folder.path}.")


def leave(folder: PoolFolder, warn: Warn) -> None:
    """Has the pool revoke an ephemeral machine that has stopped."""
    membership = Membership(membership_file(folder))
    grant = membership.standing.grant
    if not is_ephemeral(grant.name):
        return
    address = load_config("MASTER", root=folder.config).text("REGISTRY_HOST")
    try:
        pool = RegistryClient(Invite(address, fingerprint(grant.authority_pem), ""))
        pool.leave(membership.secret)
    except DeniedError:  # It is out already.
        pass
    except PoolError as error:
        why = str(error).partition(". ")[0]
        warn(f"{why}. The pool forgets {grant.name} once its credentials have run out.")
    else:
        print(f"{grant.name} has left the pool.")


def _patiently(join: Callable[[], object], warn: Warn) -> None:
    give_up_at, has_warned = time.monotonic() + PATIENCE_SECONDS, False
    while True:
        try:
            join()
        except UnreachableError as error:
            if time.monotonic() >= give_up_at:
                raise
            if not has_warned:
                has_warned = True
                warn(f"{error} Trying for {PATIENCE_SECONDS} s.")
            time.sleep(_RETRY_SECONDS)
        else:
            return

"""Joins a folder to a shared pool. A join that fails spends no invite, and can be repeated."""

import os
import socket
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from shlex import quote

from condorfiles.config import load_config
from condorfiles.errors import FileError
from daemoncore.clients.registry import RegistryClient
from daemoncore.collector_list import LEARNED
from daemoncore.errors import PoolError, UnreachableError
from daemoncore.folder import PoolFolder
from daemoncore.identity.ephemeral import ephemeral_name
from daemoncore.identity.invites import Invite, fingerprint
from daemoncore.identity.membership import Membership, membership_file
from daemoncore.network import listed_collectors, listening_host, split_address
from daemoncore.wire.registry_pb2 import Grant
from kuntur.local_pool import Warn, check_arguments, start_in, turn
from master import launch
from master.service_account import service_account
from master.settings import Settings
from startd.check import check_machine

_PATIENCE_SECONDS = 3


class AlreadyJoinedError(PoolError):
    """The folder is a member of the invite's pool, and has not been revoked."""


def join(
    folder: PoolFolder,
    invite: Invite,
    roles: Sequence[str],
    listen: str | None,
    settings_file: Path | None,
    warn: Warn,
    tied_to: ExitStack | None = None,
    *,
    ephemeral: bool = False,
) -> Grant:
    """With `tied_to`, daemons and folder go when that closes, or when this process dies."""
    check_arguments(folder, settings_file)
    _check_free(folder, invite)
    registry = RegistryClient(invite)
    folder.path.mkdir(parents=True, exist_ok=True)
    with turn(folder):
        _check_free(folder, invite)  # Another command may have had its turn.
        membership = Membership(membership_file(folder))
        if membership.has_joined:
            _check_revoked(folder, membership, registry)
            membership.replace_keys()
            membership.standing.Clear()
        if launch.running_master(folder):
            place = quote(str(folder.path))
            raise PoolError(f"its daemons still run. Stop them first: kuntur down --dir {place}")
        with _undoing(folder):
            name = _prepare(folder, invite, roles, listen, settings_file, ephemeral)
            membership.save()  # If the answer is lost, the same secret gets it again.
            membership.take(registry.join(membership.application(name, roles, invite.secret)))
        membership.save()
        try:
            started = start_in(folder, settings_file, warn, temporary=tied_to is not None)
        except PoolError as error:
            raise PoolError(
                f"{error}\nThe machine has joined, and needs no new invite. Once that is mended, "
                f"run: kuntur up --dir {quote(str(folder.path))}"
            ) from None
        if tied_to is None:
            started.let_go()
        else:
            tied_to.enter_context(started.tie)
    _try_collectors(folder, warn)
    return membership.standing.grant


def _try_collectors(folder: PoolFolder, warn: Warn) -> None:
    """They have another port than the registry, so a firewall may treat them otherwise."""
    for address in listed_collectors(load_config("MASTER", root=folder.config)):
        host, port = split_address(address)
        try:
            socket.create_connection((host, int(port)), _PATIENCE_SECONDS).close()
        except OSError as error:
            warn(
                f"can't reach the collector at {address}: {error.strerror or error}. Check that "
                "it runs, and that its firewall lets that port in. The daemons keep trying."
            )


def _check_free(folder: PoolFolder, invite: Invite) -> None:
    elsewhere = "To join with this machine as well, choose another --dir."
    if folder.credentials.exists():
        raise PoolError(f"{folder.path} already holds a pool of its own. {elsewhere}")
    grant = Membership(membership_file(folder)).standing.grant
    if grant.name and fingerprint(grant.authority_pem) != invite.fingerprint:
        raise PoolError(
            f"{folder.path} already belongs to another pool. {elsewhere} To move it to this "
            f"pool, stop it and delete {membership_file(folder)}."
        )


def _check_revoked(folder: PoolFolder, membership: Membership, registry: RegistryClient) -> None:
    name, place = membership.standing.grant.name, quote(str(folder.path))
    if registry.knows(membership.secret):
        raise AlreadyJoinedError(
            f"{folder.path} already belongs to this pool, as {name}. Start it with 'kuntur up "
            f"--dir {place}'. To change its roles, first run 'kuntur token revoke {name}' on the "
            "central machine."
        )


def _prepare(
    folder: PoolFolder,
    invite: Invite,
    roles: Sequence[str],
    listen: str | None,
    settings_file: Path | None,
    ephemeral: bool,
) -> str:
    """Checks all that can be checked before the invite is spent. Returns the machine's name."""
    settings = Settings(folder)
    settings.write_root()
    settings.share(listen, invite.address)
    daemons = "MASTER STARTD" if "execute" in roles else "MASTER"
    named = {"NETWORK_HOSTNAME": ephemeral_name(os.uname().nodename)} if ephemeral else {}
    settings.learn({"DAEMON_LIST": daemons, "COLLECTOR_HOST": invite.address, **named})
    settings.adopt(settings_file, check_machine)
    config = load_config("MASTER", root=folder.config)
    if ephemeral and config.text("NETWORK_HOSTNAME") != named["NETWORK_HOSTNAME"]:
        raise FileError(
            "an ephemeral machine makes up its own name. Remove NETWORK_HOSTNAME.",
            config.place("NETWORK_HOSTNAME"),
        )
    listening_host(config)
    if os.geteuid() == 0 and not config.flag("OWNER_ONLY_POOL"):
        service_account(config)
    return config.text("FULL_HOSTNAME")


@contextmanager
def _undoing(folder: PoolFolder) -> Iterator[None]:
    """Removes what a refused join has made, so that the folder is free for anything."""
    files = [folder.config, folder.path / LEARNED, membership_file(folder)]
    new = [file for file in [*files, *Settings(folder).copies] if not file.exists()]
    try:
        yield
    except UnreachableError:
        raise  # It may have got in.
    except Exception:
        for file in new:
            with suppress(OSError):
                file.unlink()
        raise

"""`kuntur join`: makes this machine part of a shared pool."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path

from daemoncore.folder import PoolFolder
from daemoncore.identity.charters import checked_roles
from daemoncore.identity.invites import Invite
from kuntur.cli.credentials import invite_from
from kuntur.cli.entry import warn
from kuntur.cli.flags import CommandLine, Flag, Usage
from kuntur.cli.pool_folder import (
    CONFIG,
    DIR,
    FOREGROUND,
    LISTEN,
    chosen_folder,
    explain_how_to_reach,
)
from kuntur.foreground import stay_in_foreground
from kuntur.joining import join
from kuntur.unattended import join_or_resume, leave

USAGE = Usage(
    "kuntur join",
    "INVITE|-|--file FILE [--role ROLE] [--listen ADDRESS] [--dir DIR] [--config FILE]\n"
    "       [--foreground [--ephemeral]]",
    "Joins the pool that made the invite, and starts this machine's daemons. From then on,\n"
    "'kuntur up' and 'kuntur down' start and stop them. Other accounts can see a command line:\n"
    "give - to read the invite from standard input, or use --file. With --foreground, a machine\n"
    "that has joined already is just started.",
    [
        Flag("r|ole", "execute, submit or collector. By default, the invite's", ("ROLE",)),
        Flag("f|ile", "Read the invite, or the whole line that holds it, here", ("FILE",)),
        LISTEN,
        DIR,
        CONFIG,
        FOREGROUND,
        Flag("e|phemeral", "Execute under a made-up name, and leave the pool on stopping"),
    ],
    "ssh central kuntur invite --role submit | kuntur join -",
    dashes="--",
)


def run(arguments: list[str]) -> int:
    line = USAGE.parse(arguments)
    roles = checked_roles(line.values("role"))
    if line.has("ephemeral"):
        if not line.has("foreground"):
            raise USAGE.error("--ephemeral needs --foreground, which sees to the leaving.")
        if set(roles) - {"execute"}:
            raise USAGE.error("an ephemeral machine can only execute. Leave out --role.")
        roles = checked_roles(["execute"])
    folder, file = chosen_folder(line, shared=True), line.value("config")
    settings_file = None if file is None else Path(file)
    invite = cache(lambda: invite_from(line, USAGE, "kuntur invite"))
    join_now = partial(_join, folder, invite, roles, settings_file, line)
    if not line.has("foreground"):
        join_now()
        return 0
    start = partial(join_or_resume, folder, join_now, line.value("listen"), settings_file, warn)
    status = stay_in_foreground(folder, start)
    if not status:  # Otherwise it comes back under its name, and accounts for its jobs.
        leave(folder, warn)
    return status


def _join(
    folder: PoolFolder,
    read_invite: Callable[[], Invite],
    roles: Sequence[str],
    settings_file: Path | None,
    line: CommandLine,
) -> None:
    invite, listen, ephemeral = read_invite(), line.value("listen"), line.has("ephemeral")
    grant = join(folder, invite, roles, listen, settings_file, warn, ephemeral=ephemeral)
    print(
        f"{grant.name} has joined the pool at {invite.address} as {' and '.join(grant.roles)}, "
        f"and is running in {folder.path}."
    )
    if "submit" in grant.roles:
        explain_how_to_reach(folder)

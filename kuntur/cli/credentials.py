"""What the commands for invites, tokens and trust share."""

import shlex
import sys
import time
from collections.abc import Sequence

from condorfiles.config import load_config
from daemoncore.clients.credentials import CredentialsClient
from daemoncore.clients.session import Session
from daemoncore.identity.invites import Invite
from kuntur.cli.entry import CommandError
from kuntur.cli.flags import CommandLine, Flag, Usage
from kuntur.cli.pool_folder import chosen_folder
from kuntur.cli.settings import command_config
from kuntur.cli.tables import printable

_LONGEST_INVITE = 4096

DIR = Flag("d|ir", "The pool's folder. By default, the pool that other commands use", ("DIR",))


def open_credentials(line: CommandLine) -> CredentialsClient:
    if not line.has("dir"):
        return Session(command_config()).credentials()
    folder = chosen_folder(line)
    if not folder.config.exists():
        raise CommandError(f"there is no pool in {folder.path}.")
    return Session(load_config(root=folder.config)).credentials()


def moment(at: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(at))


def invite_from(line: CommandLine, usage: Usage, maker: str) -> Invite:
    """From the command line, standard input or --file, where the whole printed line will do."""
    if len(line.words) + len(line.values("file")) != 1:
        raise usage.error(f"give one invite, from '{maker}' on the pool's central machine.")
    if path := line.value("file"):
        with open(path, "rb") as file:
            data = file.readline(_LONGEST_INVITE)
    elif line.words == ["-"]:
        data = sys.stdin.buffer.readline(_LONGEST_INVITE)
    else:
        return Invite.parse("".join(line.words))
    try:
        words = shlex.split(data.decode())
    except ValueError:
        words = []
    command = ("kuntur", "join", "trust", "accept")
    return Invite.parse(next((word for word in words if word not in command), ""))


def print_table(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print(printable("  ".join(map(str.ljust, row, widths)).rstrip()))

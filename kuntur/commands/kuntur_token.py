"""`kuntur token`: makes tokens, and lists and revokes them along with invites and machines."""

import os
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

from kuntur.cli.credentials import DIR, moment, open_credentials, print_table
from kuntur.cli.durations import seconds_of
from kuntur.cli.entry import CommandError
from kuntur.cli.flags import CommandLine, Flag, Usage
from kuntur.cli.verbs import Verb, Verbs

CREATE = Usage(
    "kuntur token create",
    "[--user NAME] [--scope LEVEL] [--expires TIME] [--output FILE]",
    "Makes a token, with which commands use this pool from any machine: set _CONDOR_TOKEN_FILE\n"
    "to the file that holds it. The pool keeps no copy.",
    [
        Flag("u|ser", "Whose it is, if not yours. For root and the pool's account", ("NAME",)),
        Flag("s|cope", "READ, WRITE (the default) or ADMINISTRATOR", ("LEVEL",)),
        Flag("e|xpires", "How long it is good, as in 12h. By default, 30d", ("TIME",)),
        Flag("o|utput", "Write it to this new file, which only you can read", ("FILE",)),
        DIR,
    ],
    "kuntur token create --scope READ --expires 90d --output dashboard.token",
    dashes="--",
)
LIST = Usage(
    "kuntur token list",
    "",
    "Shows your tokens. Root and the pool's account see all tokens, invites and machines.",
    [DIR],
    "kuntur token list",
    dashes="--",
)
REVOKE = Usage(
    "kuntur token revoke",
    "ID|HOST...",
    "Revokes tokens, invites or machines for good. Every daemon knows within seconds.",
    [DIR],
    "kuntur token revoke node7.example.org",
    dashes="--",
)


def run(arguments: list[str]) -> int:
    return USAGE.run(arguments)


def _create(line: CommandLine) -> None:
    seconds, path = seconds_of(line, "expires", "30d"), line.value("output")
    credentials, levels = open_credentials(line), line.values("scope") or ["WRITE"]
    with _output(path) as file:
        issued = credentials.create_token(line.value("user") or "", levels, seconds)
        print(issued.text, file=file)
    token = issued.credential
    place = shlex.quote(os.path.abspath(path)) if path else "FILE"
    print(
        f"The token {token.id} gives {token.name} {', '.join(token.rights)} access until "
        f"{moment(token.expires_at)}. To use it: export _CONDOR_TOKEN_FILE={place}",
        file=sys.stderr,
    )


@contextmanager
def _output(path: str | None) -> Iterator[TextIO]:
    """Opened first, so that no token is made that can't be kept."""
    if path is None:
        yield sys.stdout
        return
    try:
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    except FileExistsError:
        raise CommandError(f"{path} exists. Remove it, or choose another --output.") from None
    try:
        with open(descriptor, "w") as file:
            yield file
    except BaseException:
        os.unlink(path)
        raise


def _list(line: CommandLine) -> None:
    rows = [("ID", "KIND", "NAME", "MAY", "EXPIRES", "STATE")]
    for each in open_credentials(line).credentials():
        expires = "never" if each.kind == "machine" else moment(each.expires_at)
        rows.append((each.id, each.kind, each.name, ",".join(each.rights), expires, each.state))
    print_table(rows)


def _revoke(line: CommandLine) -> None:
    if not line.words:
        raise REVOKE.error("say what to revoke, by its id or a machine's name.")
    credentials = open_credentials(line)
    for which in line.words:
        gone = credentials.revoke(which)
        print(f"Revoked the {gone.kind} {gone.id} ({gone.name}).")
        if gone.kind == "invite":
            print("Machines that have joined with it stay in the pool.")


USAGE = Verbs(
    "kuntur token",
    {
        "create": Verb("Make a token for a user or a program", CREATE, _create),
        "list": Verb("Show tokens, invites and machines", LIST, _list),
        "revoke": Verb("End one of them", REVOKE, _revoke, most_words=None),
    },
    "kuntur token create --output my.token",
    "Run these on a shared pool's central machine.",
)

"""`kuntur join`: makes this machine part of a shared pool."""

from pathlib import Path

from daemoncore.identity.charters import checked_roles
from kuntur.cli.credentials import invite_from
from kuntur.cli.entry import warn
from kuntur.cli.flags import Flag, Usage
from kuntur.cli.pool_folder import CONFIG, DIR, LISTEN, chosen_folder, explain_how_to_reach
from kuntur.joining import join

USAGE = Usage(
    "kuntur join",
    "INVITE|-|--file FILE [--role ROLE] [--listen ADDRESS] [--dir DIR] [--config FILE]",
    "Joins the pool that made the invite, and starts this machine's daemons. From then on,\n"
    "'kuntur up' and 'kuntur down' start and stop them. Other accounts can see a command line:\n"
    "give - to read the invite from standard input, or use --file.",
    [
        Flag("r|ole", "execute, submit or collector. By default, the invite's", ("ROLE",)),
        Flag("f|ile", "Read the invite, or the whole line that holds it, here", ("FILE",)),
        LISTEN,
        DIR,
        CONFIG,
    ],
    "ssh central kuntur invite --role submit | kuntur join -",
    dashes="--",
)


def run(arguments: list[str]) -> int:
    line = USAGE.parse(arguments)
    invite, roles = invite_from(line, USAGE, "kuntur invite"), checked_roles(line.values("role"))
    folder, file = chosen_folder(line, shared=True), line.value("config")
    settings_file = None if file is None else Path(file)
    grant = join(folder, invite, roles, line.value("listen"), settings_file, warn)
    print(
        f"{grant.name} has joined the pool at {invite.address} as {' and '.join(grant.roles)}, "
        f"and is running in {folder.path}."
    )
    if "submit" in grant.roles:
        explain_how_to_reach(folder)
    return 0

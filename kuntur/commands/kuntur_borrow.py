"""`kuntur borrow`: runs a command on a pool of machines whose own jobs wait meanwhile."""

import shutil
import sys
from contextlib import ExitStack

from condorfiles.config import config_from_text
from condorfiles.errors import FileError
from condorfiles.text import read_text
from daemoncore.clients.session import Session
from kuntur.borrow.claims import Claims
from kuntur.borrow.joining import bring_in
from kuntur.borrow.own_pool import address_for, own_pool
from kuntur.borrow.running import run_command
from kuntur.cli.durations import seconds_of
from kuntur.cli.entry import CommandError
from kuntur.cli.expressions import all_of, constraints
from kuntur.cli.flags import CommandLine, Flag, Usage
from kuntur.cli.interrupts import heed_interrupts
from kuntur.cli.settings import command_config
from kuntur.cli.tables import printable

_LEAST_LEASE_SECONDS = 2

USAGE = Usage(
    "kuntur borrow",
    "--machines N --for TIME [OPTIONS] -- COMMAND [ARGUMENT...]",
    "Makes a pool of your own out of machines of the running pool, whose jobs are suspended\n"
    "meanwhile. COMMAND runs here, with CONDOR_CONFIG set to that pool, and must wait for its\n"
    "jobs. The exit status is COMMAND's, or 124 if the time ran out.\n"
    "You must be in the machines' VALID_COD_USERS.",
    [
        Flag("m|achines", "How many machines", ("N",)),
        Flag("f|or", "The longest that COMMAND may take, as in 90s, 15m or 2h", ("TIME",)),
        Flag("cp|us", "Cores on each machine. By default, all", ("N",)),
        Flag("cons|traint", "Only machines with a slot for which this is true", ("EXPR",)),
        Flag("conf|ig", "Settings for all machines of the new pool", ("FILE",)),
        Flag("li|sten", "The address at which the machines reach this one", ("ADDRESS",)),
        Flag(
            "le|ase", "If this is killed, give them back after so long. By default, 1m", ("TIME",)
        ),
    ],
    "kuntur borrow --machines 4 --for 10m -- kuntur run mpi.sub",
    dashes="--",
)


def run(arguments: list[str]) -> int:
    split = arguments.index("--") if "--" in arguments else len(arguments)
    line, words = USAGE.parse(arguments[:split]), arguments[split + 1 :]
    count, cpus = line.integer("machines", least=1), line.integer("cpus", least=1)
    if line.words or not words:
        raise USAGE.error("give -- and then the command to run.")
    if count is None or not line.has("for"):
        raise USAGE.error("say how many machines and for how long, as in --machines 2 --for 10m.")
    if shutil.which(words[0]) is None:
        raise CommandError(f"can't run '{printable(words[0])}': there is no such program.")
    seconds, lease_seconds = seconds_of(line, "for", ""), seconds_of(line, "lease", "1m")
    if lease_seconds < _LEAST_LEASE_SECONDS:
        raise CommandError(f"--lease must be at least {_LEAST_LEASE_SECONDS}s, to be renewed.")
    own_settings, lending = _own_settings(line), command_config()
    claims = Claims(lambda: Session(lending).collector(), lease_seconds)
    listen = line.value("listen") or address_for(lending)

    heed_interrupts()
    with ExitStack() as stack:
        stack.enter_context(claims.kept())
        claims.take(count, cpus, all_of(constraints(line)))
        config = stack.enter_context(own_pool(lending, listen, own_settings))
        stack.callback(claims.release)  # Before the pool stops, which others need not wait for.
        bring_in(claims, own := Session(config), own_settings)
        names = ", ".join(claim.machine for claim in claims.held)
        print(printable(f"Borrowed {names}."), file=sys.stderr, flush=True)
        return run_command(words, claims, own, seconds)


def _own_settings(line: CommandLine) -> str:
    """As text, since the other machines can't read the file."""
    if (path := line.value("config")) is None:
        return ""
    text = read_text(path)
    try:
        if errors := config_from_text(text, "TOOL").check():
            raise errors[0]
    except FileError as error:
        raise CommandError(str(error).replace("<text>", path, 1)) from None
    return f"{text}\n"

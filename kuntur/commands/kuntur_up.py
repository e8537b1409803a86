"""`kuntur up`: starts a pool, or this machine's part of one."""

from functools import partial
from pathlib import Path

from daemoncore.folder import PoolFolder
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
from kuntur.local_pool import bring_up

USAGE = Usage(
    "kuntur up",
    "[--dir DIR] [--config FILE] [--shared [--listen ADDRESS]] [--foreground]",
    "Starts a pool on this machine, and returns once it takes jobs. A pool that was stopped, or\n"
    "that crashed, goes on with its queue and its settings. So does a machine that has joined one.",
    [
        DIR,
        CONFIG,
        Flag("s|hared", "Serve all accounts, and let other machines join"),
        LISTEN,
        FOREGROUND,
    ],
    "kuntur up --dir ~/pools/test --config two-cores.conf",
    dashes="--",
)


def run(arguments: list[str]) -> int:
    line = USAGE.parse(arguments)
    if line.words:
        raise USAGE.error(f"unexpected '{line.words[0]}'.")
    folder = chosen_folder(line, shared=line.has("shared"))
    if line.has("foreground"):
        from kuntur.foreground import stay_in_foreground

        return stay_in_foreground(folder, partial(_start, folder, line))
    _start(folder, line)
    return 0


def _start(folder: PoolFolder, line: CommandLine) -> None:
    shared, file = line.has("shared"), line.value("config")
    settings_file = None if file is None else Path(file)
    address = bring_up(folder, settings_file, warn, shared=shared, listen=line.value("listen"))
    if address is None:
        print(f"A pool is already running in {folder.path}.")
    elif address:
        print(f"The pool is running in {folder.path}, with its collector at {address}.")
    else:
        print(f"This machine's part of the pool is running in {folder.path}.")
    if shared and address:
        print("To add a machine, run 'kuntur invite'.")
    explain_how_to_reach(folder)

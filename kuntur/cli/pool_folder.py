"""The flags of the commands that start and stop a pool's folder."""

import os
import shlex
from pathlib import Path

from condorfiles.config import default_pool_folder
from condorfiles.config.loading import root_file, system_pool_folder
from daemoncore.folder import PoolFolder
from kuntur.cli.entry import CommandError
from kuntur.cli.flags import CommandLine, Flag

DIR = Flag(
    "d|ir",
    "The pool's folder. By default, kuntur/pool in your state folder,\n"
    "or /var/lib/kuntur for root's shared pool",
    ("DIR",),
)
CONFIG = Flag("c|onfig", "Settings in HTCondor's syntax, over the defaults", ("FILE",))
LISTEN = Flag(
    "l|isten", "The address or interface by which others reach this machine", ("ADDRESS",)
)
FOREGROUND = Flag(
    "fo|reground", "Stay until the pool has stopped, as a service manager or a container wants"
)


def chosen_folder(line: CommandLine, *, shared: bool = False) -> PoolFolder:
    given = line.value("dir")
    if given == "":
        raise CommandError("--dir is empty. Give it a folder.")
    path = os.path.expanduser(given) if given else str(default_folder(shared=shared))
    if path.startswith("~"):
        raise CommandError(f"--dir {given}: there is no such user. Give the folder's full path.")
    folder = Path(os.path.realpath(path))
    if any(step.is_symlink() for step in (folder, *folder.parents)):
        raise CommandError(f"{path} leads into a loop of symbolic links. Give --dir a folder.")
    return PoolFolder(folder)


def explain_how_to_reach(folder: PoolFolder) -> None:
    variable = os.environ.get("CONDOR_CONFIG")
    if variable and Path(variable).resolve() == folder.config:
        return
    found = root_file({**os.environ, "CONDOR_CONFIG": ""})
    if not (found and found.resolve() == folder.config):
        advice = f"export CONDOR_CONFIG={shlex.quote(str(folder.config))}"
        print(f"To use it from this shell: {advice}")
    elif variable:
        print("To use it from this shell: unset CONDOR_CONFIG")


def default_folder(*, shared: bool = False) -> Path:
    system = system_pool_folder()
    is_system = os.geteuid() == 0 and (shared or PoolFolder(system).config.exists())
    return system if is_system else default_pool_folder()

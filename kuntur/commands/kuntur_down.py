"""`kuntur down`: stops a personal pool."""

import os
import shlex
import sys
from pathlib import Path

from daemoncore.folder import PoolFolder
from kuntur.cli.flags import Flag, Usage
from kuntur.cli.pool_folder import DIR, chosen_folder
from master import launch

USAGE = Usage(
    "kuntur down",
    "[--dir DIR] [--fast]",
    "Stops a pool, and returns once all its processes are gone. Running jobs are asked to leave,\n"
    "stay in the queue, and start again with the pool.",
    [DIR, Flag("f|ast", "Kill running jobs at once")],
    "kuntur down --fast",
    dashes="--",
)


def run(arguments: list[str]) -> int:
    line = USAGE.parse(arguments)
    if line.words:
        raise USAGE.error(f"unexpected '{line.words[0]}'.")
    folder, fast = chosen_folder(line), line.has("fast")

    def explain_delay() -> None:
        if not fast:
            hurry = _down(folder) if line.has("dir") else "kuntur down"
            print(f"Waiting for jobs to leave. To kill them: {hurry} --fast", file=sys.stderr)

    if folder.private.is_dir() and launch.stop(folder, fast=fast, on_delay=explain_delay):
        print(f"The pool in {folder.path} has stopped.")
    else:
        print(f"No pool is running in {folder.path}.")
    all_cancelled = _cancel_leftover_blocks(folder)
    if not line.has("dir") and (other := _running_pool_of_this_shell()):
        print(f"The pool that CONDOR_CONFIG names is still running. To stop it: {_down(other)}")
    return 0 if all_cancelled else 1


def _cancel_leftover_blocks(folder: PoolFolder) -> bool:
    """The gridmanager may have been dead, out of time, or unable to reach a site."""
    if not os.path.exists(folder.pilots_mark) or launch.running_master(folder):
        return True
    from kuntur.pilot.leftovers import cancel_leftovers

    return cancel_leftovers(folder)


def _down(folder: PoolFolder) -> str:
    return f"kuntur down --dir {shlex.quote(str(folder.path))}"


def _running_pool_of_this_shell() -> PoolFolder | None:
    if not (variable := os.environ.get("CONDOR_CONFIG")):
        return None
    folder = PoolFolder(Path(os.path.realpath(variable)).parent)
    is_ours = os.access(folder.lock("master"), os.R_OK)
    return folder if is_ours and launch.running_master(folder) else None

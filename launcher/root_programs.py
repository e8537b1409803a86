"""What a child of the root launcher does: it gives up root, and becomes one of a few programs."""

import fcntl
import os
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from launcher import enclosures
from launcher.accounts import LOCAL_STARTER_PREFIX, RefusedError, find_account
from launcher.leftovers import end_leftovers, keeper_pid
from launcher.premises import FOLDER_VARIABLE, Premises, furnish

# By the word in a request. A porter moves spooled files, and a sweeper is no program of its own.
MODULES = {
    "shadow": "shadow",
    "starter": "starter",
    "porter": "shadow.porter",
    "gridjobs": "gridmanager.jobs",
}
SWEEPER = "sweeper"
ENCLOSE, RELEASE = "enclose", "release"  # These start nothing, and make or remove cgroups.

_SETTINGS_VARIABLE = "KUNTUR_ACCEPTED_SETTINGS"
_PATIENCE_SECONDS = 3.0


def run(premises: Premises, request: bytes, descriptors: list[int]) -> NoReturn:
    """The request is a word and an account's name. See `daemoncore.launched` for the rest."""
    program, _, name = request.decode(errors="replace").partition(" ")
    if program in (ENCLOSE, RELEASE):
        _arrange_cgroups(premises, program, *name.split(" "))
        os._exit(0)
    if program not in (*MODULES, SWEEPER):
        raise RefusedError(f"the launcher starts no program {program!r}")
    local = LOCAL_STARTER_PREFIX if program == "starter" else ""
    account = find_account(name.removeprefix(local), premises.service_uid)
    folder = furnish(premises.pool, account)
    environment = {
        **os.environ,
        **dict.fromkeys(("USER", "LOGNAME"), account.name),
        "HOME": account.home or folder,
        "XDG_CACHE_HOME": f"{folder}/cache",
        "PYTHONNOUSERSITE": "1",
        FOLDER_VARIABLE: folder,
    }
    if program == "starter":
        environment["_CONDOR_EXECUTE"] = furnish(premises.execute, account)
        if name == account.name:
            with suppress(OSError):  # Its keepers say so, and watch their jobs.
                enclosures.admit_starter(premises.pool, account)
    elif program != SWEEPER:
        environment["_CONDOR_SPOOL"] = furnish(premises.spool, account)
    os.setsid()
    account.become()

    line, output, settings, *switch = descriptors
    _arm(switch)
    for number, descriptor in enumerate((line, output, output)):
        os.dup2(descriptor, number)
    os.chdir(folder)
    os.makedirs("private", 0o700, exist_ok=True)
    if program == SWEEPER:
        sweep(folder)
        os._exit(0)
    os.set_inheritable(settings, True)
    environment[_SETTINGS_VARIABLE] = f"/proc/self/fd/{settings}"
    os.execve(sys.executable, [sys.executable, "-P", "-m", MODULES[program], name], environment)


def sweep(own_folder: str) -> None:
    """As the account itself, so that whatever it has put in its folders can mislead only itself."""
    folder = Path(own_folder)
    deadline = time.monotonic() + _PATIENCE_SECONDS
    for lock in folder.glob("private/*.lock"):
        while (pid := keeper_pid(str(lock.with_suffix("")))) and time.monotonic() < deadline:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
            time.sleep(0.01)
    end_leftovers(folder / "private/starters")


def _arrange_cgroups(
    premises: Premises, verb: str, name: str, run_id: str = "", *amounts: str
) -> None:
    account = find_account(name, premises.service_uid)
    if verb == RELEASE:
        enclosures.release(premises.pool, account.name, run_id)
    else:
        memory_mib, cpus = map(int, amounts)
        enclosures.enclose(premises.pool, account, run_id, memory_mib, cpus)


def _arm(switch: list[int]) -> None:
    """A byte in this pipe, or its closing, has the kernel kill us.

    So the daemon that holds it needs no launcher to do that, and can't hit any other process.
    """
    for end in switch:
        fcntl.fcntl(end, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(end, fcntl.F_SETSIG, signal.SIGKILL)
        fcntl.fcntl(end, fcntl.F_SETFL, os.O_ASYNC | os.O_NONBLOCK)
        os.close(end)

"""condor_master: starts this machine's daemons, from the config that the commands read."""

import os
from pathlib import Path

from condorfiles.config import load_config
from daemoncore.folder import PoolFolder
from kuntur.cli.entry import CommandError, command, warn
from kuntur.cli.flags import Flag, Usage
from kuntur.cli.pool_folder import default_folder
from kuntur.config_report import examine, short_form
from master import launch
from master.settings import Settings, take_settings
from startd.check import check_machine

USAGE = Usage(
    "condor_master",
    "[OPTIONS]",
    "Starts the daemons in DAEMON_LIST, with the config that CONDOR_CONFIG names or else that\n"
    "of your default pool. 'condor_off -master' stops them.",
    [
        Flag("f|oreground", "Stay in the foreground, as a service manager wants"),
        Flag("b|ackground", "Detach, and return once the pool takes jobs (the default)"),
        Flag("c|onfig", "Read this config, in place of CONDOR_CONFIG", ("FILE",)),
        Flag("pi|dfile", "Also write the master's process id to this file", ("FILE",)),
        Flag("t|erminal", "logging to the terminal", supported=False),
        Flag("r|unfor", "stopping after some minutes", supported=False),
        Flag("lo|cal-name", "a master with a local name", supported=False),
    ],
    "CONDOR_CONFIG=/srv/pool/condor_config condor_master -f",
)


@command
def main(arguments: list[str]) -> int:
    line = USAGE.parse(arguments)
    if line.words:
        raise USAGE.error(f"unexpected '{line.words[0]}'.")
    root = _root_config(line.value("config") or os.environ.get("CONDOR_CONFIG"))
    config = load_config("MASTER", root=root)
    folder = PoolFolder.of(config)
    if pid := launch.running_master(folder):
        raise CommandError(f"a pool is already running in {folder.path} (pid {pid}).")
    if root == folder.config and Settings(folder).is_shared:
        from kuntur.shared_pool import adopt_shared

        adopt_shared(folder, None, check_machine)
    else:
        take_settings(config, check_machine)
    for warning in short_form(examine(root), root):
        warn(warning)
    pid_file = line.value("pidfile")
    if pid_file:
        Path(pid_file).write_text(f"{os.getpid()}\n")  # Fail now, if it can't be written.
    if line.has("foreground"):
        launch.become_master(load_config("MASTER", root=root), root)
    started = launch.start(load_config("MASTER", root=root), root)
    if pid_file:
        Path(pid_file).write_text(f"{started.process.pid}\n")
    started.let_go()
    return 0


def _root_config(named: str | None) -> Path:
    if named:
        return Path(named).resolve()
    folder = PoolFolder(default_folder().resolve())
    folder.path.mkdir(parents=True, exist_ok=True)
    Settings(folder).write_root()
    return folder.config

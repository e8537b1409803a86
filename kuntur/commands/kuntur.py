"""`kuntur`: hands over to one of its subcommands."""

from importlib import import_module

from condorfiles.version import VERSION
from kuntur.cli.entry import CommandError, command
from kuntur.cli.flags import HELP_WORDS

SUBCOMMANDS = {
    "up": "Start a pool: a personal one, or with --shared one for many users and machines",
    "down": "Stop it",
    "invite": "Print the line with which another machine joins a shared pool",
    "join": "Make this machine part of a shared pool",
    "token": "Create, list and revoke a shared pool's credentials",
    "trust": "Let two shared pools send each other jobs or lend machines, or end that",
    "run": "Run a submit file, a DAG or a command, and wait for the result",
    "dashboard": "Serve a read-only web page about the pool",
    "bindings": "Print the shell lines that make programs which import htcondor2 use Kuntur",
    "metrics": "Print this machine's Prometheus metrics, or where they are served",
    "backup": "Copy a pool's state into one file",
    "restore": "Make a pool's folder from that file",
    "probe": "Show a running job's processes, usage and files",
    "mpirun": "As a parallel job's executable: start an MPI program across its nodes",
    "borrow": "Run a command on a pool of machines whose jobs are suspended meanwhile",
    "pilots": "Add, list and remove sites that supply workers: Slurm, other pools, ssh hosts",
    "doctor": "Check this machine's part of a pool, and say what to do about each fault",
    "sql": "Query the queue and the history with SQL",
    "report": "Sum up usage and efficiency by user and by group",
    "completion": "Print the script with which bash, zsh or fish completes these commands",
}
# What people try who come from other batch systems.
_ELSEWHERE = {
    "start": "kuntur up",
    "stop": "kuntur down",
    "cancel": "condor_rm",
    "kill": "condor_rm",
    "jobs": "condor_q",
    "queue": "condor_q",
    "watch": "condor_watch_q",
    "logs": "condor_tail",
}
_HELP = """\
Usage: kuntur COMMAND [OPTIONS]

{}

'kuntur COMMAND --help' says more. HTCondor's commands work on a running pool:
  jobs     condor_submit, condor_submit_dag, condor_q, condor_history, condor_wait
           condor_rm, condor_hold, condor_release, condor_qedit, condor_prio
           condor_vacate_job, condor_suspend, condor_continue, condor_transfer_data
           condor_tail, condor_ssh_to_job, condor_now, condor_watch_q
  in a job condor_chirp
  pool     condor_status, condor_config_val, condor_check_config, condor_version
           condor_userprio, condor_ping
  daemons  condor_master, condor_on, condor_off, condor_restart, condor_reconfig
           condor_reschedule
  machines condor_drain, condor_vacate, condor_cod
  ads      classad_eval, condor_advertise

Example: kuntur run -- uname -a"""


@command
def main(arguments: list[str]) -> int:
    name, *rest = arguments or ["--help"]
    if name == "help" and rest:
        name, *rest = *rest, "--help"
    if name in HELP_WORDS:
        rows = (f"  {name:10} {summary}" for name, summary in SUBCOMMANDS.items())
        print(_HELP.format("\n".join(rows)))
        return 0
    if name in ("-version", "--version", "version"):
        print(f"kuntur {VERSION}")
        return 0
    if name not in SUBCOMMANDS:
        raise CommandError(f"unknown command '{name}'. {_instead_of(name)}")
    status: int = import_module(f"kuntur.commands.kuntur_{name}").run(rest)
    return status


def _instead_of(name: str) -> str:
    from difflib import get_close_matches

    programs = [word for word in _HELP.replace(",", " ").split() if word.startswith("condor_")]
    meanings = {each.removeprefix("condor_"): each for each in programs} | _ELSEWHERE
    meanings |= {each: each for each in SUBCOMMANDS}
    near = get_close_matches(name.removeprefix("condor_"), meanings)
    return f"Did you mean '{meanings[near[0]]}'?" if near else "'kuntur --help' lists them."

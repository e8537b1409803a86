"""Checks a DAG, and writes the description of the job that manages it."""

import gc
import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from classad import quote
from condorfiles.arguments import join_arguments, join_environment
from condorfiles.config import Config
from condorfiles.errors import FileError, Place
from condorfiles.macros import escape_continuations, escape_dollars
from daemoncore import locks
from daemoncore.clients.connection import make_query
from daemoncore.clients.schedd import ScheddClient
from daemoncore.wire.jobs import JobStatus
from daemoncore.wire.queue_pb2 import JobQuery
from dagman import rescue
from dagman.checks import Missing, check_for_cycles, missing_files
from dagman.graph import Dag, DagError
from dagman.journal import read_journal
from dagman.options import Options, to_arguments
from dagman.paths import Paths, replace_text
from dagman.reading import read_dag
from dagman.settings import Settings
from dagman.whole_dag import variables_of

Warn = Callable[[str], None]

FILE_ATTRIBUTE = "DAGManFile"
TROUBLE_ATTRIBUTE = "DAGManTrouble"
# A manager that can't go on dies of this, and is held. After any other signal it starts again.
HOLD_SIGNAL = signal.SIGUSR2.value
_VARIABLES = (
    "CONDOR_CONFIG,_CONDOR_*,PATH,PYTHONPATH,PERL*,PEGASUS_*,TZ,HOME,USER,LANG,LC_ALL,"
    "BEARER_TOKEN,BEARER_TOKEN_FILE,XDG_RUNTIME_DIR,XDG_STATE_HOME,XDG_CACHE_HOME,KUNTUR_*"
)
_MOST_WARNINGS = 20


class Plan(NamedTuple):
    dag: Dag
    folder: str
    options: Options
    settings: Settings

    @property
    def paths(self) -> Paths:
        return Paths.of(self.dag.files, self.folder)

    @property
    def story(self) -> str:
        path, folder = self.paths.story, self.options.outfile_dir
        return os.path.join(self.folder, folder, os.path.basename(path)) if folder else path

    def rescue_file(self) -> str | None:
        """The one that a new run goes on from."""
        if number := self.options.rescue_from:
            return self.paths.rescue(number)
        known = rescue.numbers(self.paths) if self.settings.auto_rescue else []
        return self.paths.rescue(known[-1]) if known else None


def load(files: Sequence[str], folder: str, options: Options, config: Config, warn: Warn) -> Plan:
    was_collecting = gc.isenabled()
    gc.disable()  # It would take a third of the time, and find nothing.
    try:
        dag = read_dag(files, folder, warn, own_folders=options.use_dag_dir)
        check_for_cycles(dag)
    finally:
        if was_collecting:
            gc.enable()
    if not dag.nodes:  # A generated one may well have nothing to do.
        warn(f"{files[0]}: it has no node. Declare one with: JOB NAME FILE")
    own_file = os.path.normpath(os.path.join(folder, options.config_file))
    if options.config_file and dag.config_file not in ("", own_file):
        raise DagError(f"-config names {own_file}, and the DAG names {dag.config_file}. Drop one.")
    own_file = own_file if options.config_file else dag.config_file
    return Plan(dag, folder, options, Settings.of(config, own_file, options, warn))


def check(plan: Plan, config: Config, warn: Warn) -> None:
    """Also its sub-DAGs, as far as they exist yet. It changes no file."""
    doubts = dict[str, Missing]()
    for missing in _missing(plan, config, warn, (os.path.realpath(plan.paths.dag),)):
        if not (missing.may_be_made or plan.settings.allows_missing_files):
            remedy = "If an earlier node makes it, submit with -allow_missing_files."
            raise DagError(f"{missing.message} {remedy}", missing.place)
        doubts.setdefault(missing.message, missing)
    for missing in islice(doubts.values(), _MOST_WARNINGS):
        warn(f"{missing.place}: {missing.message} The node fails unless it is made in time.")


def check_not_queued(plan: Plan, schedd: ScheddClient) -> None:
    """A manager that is held, or has yet to start, holds no lock."""
    same = f"{FILE_ATTRIBUTE} =?= {quote(plan.paths.dag)} && JobStatus != {JobStatus.COMPLETED}"
    for cluster, status in schedd.rows(
        JobQuery(query=make_query(same, ["ClusterId", "JobStatus"]))
    ):
        advice = f"Wait for it, or end it with: condor_rm {cluster}"
        if status == JobStatus.REMOVED:
            advice = "It has been removed: try again once it has left the queue."
        raise DagError(f"job {cluster}.0 is running it. {advice}", Place(plan.dag.files[0]))


def prepare(plan: Plan, config: Config) -> str:
    """Makes room for a run. Writes the manager job's description, and returns it."""
    text = _description(plan, config)
    if not os.path.isdir(os.path.dirname(plan.story)):
        raise DagError(f"there is no folder {plan.options.outfile_dir} for -outfile_dir.")
    _clear_the_way(plan)
    replace_text(plan.paths.description, text)
    return text


def _clear_the_way(plan: Plan) -> None:
    paths, options = plan.paths, plan.options
    if os.path.exists(paths.journal) and locks.holder(Path(paths.journal)):
        raise DagError(
            "it is running already. Wait for it, or remove it.", Place(plan.dag.files[0])
        )
    goes_on = not options.force and read_journal(paths.journal).was_cut_off
    is_meant = goes_on or options.force or options.update_submit or plan.rescue_file()
    if os.path.exists(paths.description) and not is_meant:
        raise DagError(
            f"{os.path.basename(paths.description)} exists, so this DAG has been submitted before. "
            "To run all of it again, add -force."
        )
    stale = [paths.halt]
    stale += [] if goes_on else [paths.journal]
    stale += [paths.manager_log] if options.force else []
    for path in stale:
        with suppress(FileNotFoundError):
            os.unlink(path)
    if options.force or options.rescue_from:
        rescue.retire(paths, above=options.rescue_from or 0)


def _description(plan: Plan, config: Config) -> str:
    paths, options, dag = plan.paths, plan.options, plan.dag
    name, story = os.path.basename(paths.dag), plan.story
    variables = {"CONDOR_CONFIG": str(config.root)} if config.root else {}
    variables |= dag.set_variables
    for text in options.insert_env:
        variables |= variables_of(text)
    variables["_CONDOR_DAGMAN_LOG"] = story
    wanted = [_VARIABLES, plan.settings.more_variables, *dag.wanted_variables, *options.include_env]
    wants_all = options.import_env or plan.settings.more_variables.lower() == "true"
    arguments = ["-P", "-m", "dagman", *to_arguments(options, dag.files)]
    why = f"{TROUBLE_ATTRIBUTE} ?: {quote(f'{story} says why.')}"
    held = f'strcat("DAGMan can\'t go on: ", {why}, " Mend that, and release this job.")'
    commands = {
        "universe": "scheduler",
        "executable": _literal(sys.executable),
        "arguments": _quoted(join_arguments(arguments)),
        "initialdir": _literal(plan.folder),
        "output": _literal(f"{paths.dag}.lib.out"),
        "error": _literal(f"{paths.dag}.lib.err"),
        "log": _literal(paths.manager_log),
        "getenv": "true" if wants_all else _literal(",".join(filter(None, wanted))),
        "environment": _quoted(join_environment(variables)),
        "description": _literal(f"DAG {name}"),
        "batch_name": _literal(options.batch_name) or f"{_literal(name)}+$(ClusterId)",
        "batch_id": "$(ClusterId).$(ProcId)",
        "priority": str(options.priority),
        "on_exit_remove": "!ExitBySignal",
        "on_exit_hold": f"ExitBySignal && ExitSignal == {HOLD_SIGNAL}",
        "on_exit_hold_reason": _literal(held),
        "My.OtherJobRemoveRequirements": '"DAGManJobId =?= $(ClusterId)"',
        f"My.{FILE_ATTRIBUTE}": _literal(quote(paths.dag)),
        "My.DAG_NodesTotal": str(len(dag.nodes)),
    }
    lines = [f"{command} = {value}" for command, value in commands.items()]
    return "\n".join(
        [*lines, *(f"My.{each}" for each in dag.job_attributes), *options.append, "queue\n"]
    )


def manager_text(files: Sequence[str], options: Options, config: Config, warn: Warn) -> str:
    """For DAG files in the working folder. It makes room for the run, so submit the text next."""
    plan = load(files, os.getcwd(), options, config, warn)
    check(plan, config, warn)
    return prepare(plan, config)


def _missing(plan: Plan, config: Config, warn: Warn, outer: tuple[str, ...]) -> Iterator[Missing]:
    if (plan.options.rescue_from or not plan.options.force) and (done := plan.rescue_file()):
        rescue.apply(done, plan.dag, warn)
    yield from missing_files(plan.dag)
    seen = set()
    for node in plan.dag.nodes.values():
        if not node.is_subdag or node.is_done or node.is_noop:
            continue
        path = os.path.realpath(os.path.join(node.folder, node.file))
        is_prepared = bool(node.inward or node.scripts)
        if path in outer:
            raise DagError(f"{node.file} would run itself without end.", node.place)
        if path in seen or not os.path.exists(path):
            continue
        seen.add(path)
        try:
            inner = load([node.file], node.folder, plan.options.for_subdag(), config, warn)
            for missing in _missing(inner, config, warn, (*outer, path)):
                yield missing._replace(may_be_made=missing.may_be_made or is_prepared)
        except FileError as error:
            if not (is_prepared or plan.settings.allows_missing_files):
                raise
            warn(f"{error} Node {node.name} fails unless that is mended before its turn.")


def _literal(text: str) -> str:
    if "\n" in text or "\r" in text:
        raise DagError(f"{text!r} has a line break, which a submit description can't hold.")
    return escape_continuations(escape_dollars(text))


def _quoted(text: str) -> str:
    return '"' + _literal(text).replace('"', '""') + '"'

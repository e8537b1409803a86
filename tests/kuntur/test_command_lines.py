"""What the query and control commands make of a command line, before they need a pool."""

import importlib
import shlex
import subprocess
import sys

import pytest

from daemoncore.wire.queue_pb2 import Tally
from kuntur.cli.job_actions import chosen_targets, exit_status, outcome
from kuntur.commands import condor_hold, condor_qedit, condor_rm

COMMANDS = [
    f"condor_{name}"
    for name in (
        *("q", "status", "history", "rm", "hold", "release", "qedit", "prio"),
        *("on", "off", "restart", "reconfig", "reschedule"),
    )
]


def module(program):
    return importlib.import_module(f"kuntur.commands.{program}")


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    """Runs a command where there is no pool, and returns its status, output and errors."""
    monkeypatch.delenv("CONDOR_CONFIG", raising=False)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))

    def run(text):
        monkeypatch.setattr(sys, "argv", shlex.split(text))
        return module(sys.argv[0]).main(), *capsys.readouterr()

    return run


def targets(text):
    return chosen_targets(condor_rm.USAGE, condor_rm.USAGE.parse(shlex.split(text)))


def edit(text):
    selection, assignments = condor_qedit.read_edit(condor_qedit.USAGE.parse(shlex.split(text)))
    ids = [(job.cluster, job.proc) for job in selection.jobs]
    return ids, selection.constraint, [(each.name, each.expression) for each in assignments]


@pytest.mark.parametrize("program", COMMANDS)
def test_the_example_in_the_help_lacks_only_a_pool(run, program):
    status, text, _ = run(f"{program} -help")
    assert status == 0
    no_pool = "ERROR: no pool is running. Start one with 'kuntur up'.\n"
    assert run(text.partition("Example: ")[2]) == (1, "", no_pool)
    assert run(f"{program} -version")[1].startswith("$CondorVersion: ")


@pytest.mark.parametrize("program", COMMANDS)
def test_no_flag_hides_another(program):
    flags = module(program).USAGE.flags
    for flag in flags:
        assert next(each for each in flags if each.answers_to(flag.full_name)) is flag


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        (
            "condor_q -l -nob -tot -ho -r -g -al -w",
            "long nobatch totals hold running global allusers wide",
        ),
        ("condor_q -c x -f x y -n x -p x -s x", "constraint format name pool submitter"),
        (
            "condor_status -t -m -n -sched -sub -av",
            "totals masters negotiators schedds submitters available",
        ),
        ("condor_status -con x -col -com -startd", "constraint collectors compact slots"),
        ("condor_history -m 1 -f x y -forw -l --json", "match format forwards long json"),
        ("condor_rm -a -f -c x -r x", "all forcex constraint reason"),
        ("condor_prio -p -2 -pool x -n x -a", "p pool name all"),
        ("condor_off -subsystem x -neg -n x -peace -p x", "daemon negotiator name peaceful pool"),
    ],
)
def test_htcondors_abbreviations_work(text, meant):
    program, *arguments = text.split()
    assert [use.name for use in module(program).USAGE.parse(arguments).uses] == meant.split()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("condor_q -nobach", "Did you mean -nobatch?"),
        ("kuntur status", "Did you mean 'condor_status'?"),
        ("kuntur stop", "Did you mean 'kuntur down'?"),
        ("kuntur docter", "Did you mean 'doctor'?"),
        ("kuntur xyzzy", "kuntur --help"),
        ("condor_q -xml", "does not support -xml"),
        ("condor_q 3.x", "neither a job id"),
        ("condor_q -limit many", "whole number"),
        ("condor_q -wide:x", "takes a width"),
        ("condor_q -totals -json", "can't go with"),
        ("condor_status -schedd -avail", "choose one"),
        ("condor_history -submitter ana", "unknown option -submitter"),
        ("condor_history -completedsince noon", "whole number"),
        ("condor_rm", "name the jobs"),
        ("condor_rm ''", "neither a job id"),
        ("condor_rm -constraint ' '", "empty"),
        ("condor_rm -all 3", "-all can't go with '3'"),
        ("condor_rm 99999999999999999999999", "neither a job id"),
        ("condor_hold -subcode 2147483648 1", "must be less than"),
        ("condor_qedit A=1", "name the jobs first"),
        ("condor_qedit -jobids '' A 1", "at least one id"),
        ("condor_qedit 1", "say what to set"),
        ("condor_qedit 1 A", "A needs a value"),
        ("condor_qedit 1 'a b' 2", "name of an attribute"),
        ("condor_prio 1.0", "give one priority"),
        ("condor_prio +1 -p 2 1.0", "give one priority"),
        ("condor_prio +1", "name the jobs"),
        ("condor_off -fast -peaceful", "can't go together"),
        ("condor_off -all vm", "can't go with the name"),
    ],
)
def test_a_mistake_gets_one_line_and_status_1(run, text, message):
    status, output, errors = run(text)
    assert (status, output, errors.count("\n")) == (1, "", 1)
    assert message in errors


def test_the_commands_import_no_heavy_library():
    imports = "; ".join(f"import kuntur.commands.{program}" for program in COMMANDS)
    heavy = ["lark", "rich", "grpc", "asyncio"]
    check = f"import sys; {imports}; print(sorted({{*{heavy}}} & sys.modules.keys()))"
    assert subprocess.check_output([sys.executable, "-c", check], text=True) == "[]\n"


def test_a_constraint_narrows_every_argument():
    chosen = targets("1.2 3 ana -constraint A -constraint B")
    assert [target.selection.constraint for target in chosen] == ["(A) && (B)"] * 3


@pytest.mark.parametrize(
    ("argument", "tally", "expected"),
    [
        ("4.0", Tally(done=1), "Job 4.0 held"),
        ("4.0", Tally(already=1), "Job 4.0 already held"),
        ("4.0", Tally(), "Job 4.0 not found"),
        ("4.0", Tally(denied=1), "Permission denied to hold job 4.0"),
        ("4", Tally(done=2), "All jobs in cluster 4 have been held"),
        ("4", Tally(), "Couldn't find/hold all jobs in cluster 4"),
        ("4", Tally(already=2), "Couldn't find/hold all jobs in cluster 4: 2 already held"),
        ("ana", Tally(done=2), 'All jobs of user "ana" have been held'),
        ("-c X", Tally(done=2), "All jobs matching constraint (X) have been held"),
        ("-all", Tally(done=2), "All jobs have been held"),
    ],
)
def test_outcomes_are_told_in_htcondors_words(argument, tally, expected):
    assert outcome(condor_hold.HOLD, *targets(argument), tally) == expected


@pytest.mark.parametrize(
    ("arguments", "done", "status"),
    [("1.0 2.0", (1, 0), 0), ("1.0 2.0", (0, 0), 1), ("1 2", (1, 0), 1), ("1 2.0", (1, 0), 1)],
)
def test_single_jobs_fail_only_together(arguments, done, status):
    assert exit_status(targets(arguments), [Tally(done=count) for count in done]) == status


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1 2.3 A -1 B=2", ([(1, -1), (2, 3)], "", [("A", "-1"), ("B", "2")])),
        ("ana A 'x == 1'", ([], 'Owner =?= "ana"', [("A", "x == 1")])),
        ("-c X A 1", ([], "X", [("A", "1")])),
        ("-jobids 1,2 -owner bo A 1", ([(1, -1), (2, -1)], 'Owner =?= "bo"', [("A", "1")])),
    ],
)
def test_qedit_reads_restrictions_and_then_edits(text, expected):
    assert edit(text) == expected

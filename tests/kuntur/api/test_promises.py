"""The exported names: their signatures and numbers are those of htcondor2 25.14, and are typed."""

import inspect
import subprocess
import sys
from functools import reduce

import pytest
from live_pool import ROOT

import kuntur

# Where it has [] as a default, we have (). `...` is a private marker in both.
SIGNATURES = {
    "Collector": "pool=None, security=None",
    "Collector.locate": "daemon_type, name=None",
    "Collector.locateAll": "daemon_type",
    "Collector.query": "ad_type=10, constraint=None, projection=None, statistics=None",
    "JobEventLog": "filename",
    "JobEventLog.close": "",
    "JobEventLog.events": "stop_after=None",
    "Schedd": "location=None",
    "Schedd.act": "action, job_spec, reason=None",
    "Schedd.edit": "job_spec, attr, value, flags=0",
    "Schedd.history": "constraint=None, projection=(), match=-1, since=None",
    "Schedd.query": "constraint=True, projection=(), callback=None, limit=-1, opts=0",
    "Schedd.reschedule": "",
    "Schedd.retrieve": "job_spec",
    "Schedd.spool": "result",
    "Schedd.submit": "description, count=0, spool=False, itemdata=..., queue=None",
    "Submit": "input=None, queue=None, kwargs",
    "Submit.expand": "attr",
    "Submit.from_dag": "filename, options={}",
    "Submit.getQArgs": "",
    "Submit.getSubmitMethod": "",
    "Submit.issue_credentials": "",
    "Submit.itemdata": "qargs=None",
    "Submit.setQArgs": "args",
    "Submit.setSubmitMethod": "method_value=-1, allow_reserved_values=False",
}
NUMBERS = {
    "AdTypes": "Startd=0 Schedd=1 Master=2 Submitter=6 Collector=7 Any=10 Negotiator=13 Slot=24",
    "DaemonTypes": "Any=1 Master=2 Schedd=3 Startd=4 Collector=5 Negotiator=6",
    "FileTransferEventType": "IN_QUEUED=1 IN_FINISHED=3 OUT_FINISHED=6",
    "JobAction": "Hold=1 Release=2 Remove=3 RemoveX=4 Vacate=5 VacateFast=6 Suspend=8 Continue=9",
    "JobEventType": "SUBMIT=0 JOB_TERMINATED=5 JOB_HELD=12 CLUSTER_REMOVE=36 FILE_TRANSFER=40",
    "JobStatus": "IDLE=1 RUNNING=2 REMOVED=3 COMPLETED=4 HELD=5 TRANSFERRING_OUTPUT=6 SUSPENDED=7",
    "QueryOpts": "Default=0 DefaultMyJobsOnly=4 SummaryOnly=8",
    "TransactionFlags": "Default=0 NonDurable=1 SetDirty=4 ShouldLog=8",
}
PROGRAM = """
import classad
import kuntur

ads: list[classad.ClassAd] = kuntur.Schedd().query("true", ["ProcId"])
sizes: list[int] = kuntur.Schedd().query(callback=lambda ad: len(ad))
wrong: str = kuntur.Schedd().submit(kuntur.Submit({"a": 1}), itemdata=[{"b": 2}]).cluster()
kuntur.Shedd()
kuntur.Schedd().xquery()
"""


def written(parameter):
    if parameter.default is parameter.empty:
        return parameter.name
    is_plain = isinstance(parameter.default, int | str | tuple | dict | None)
    return f"{parameter.name}={parameter.default if is_plain else '...'}"


@pytest.mark.parametrize("name", SIGNATURES)
def test_signatures(name):
    parameters = inspect.signature(reduce(getattr, name.split("."), kuntur)).parameters.values()
    assert (
        ", ".join(written(each) for each in parameters if each.name != "self") == SIGNATURES[name]
    )


@pytest.mark.parametrize("name", NUMBERS)
def test_numbers(name):
    members = getattr(kuntur, name).__members__
    assert {f"{key}={int(each)}" for key, each in members.items()} >= set(NUMBERS[name].split())


def test_every_export_is_there_and_documented():
    manual = (ROOT / "docs/python-api.md").read_text()
    assert [name for name in kuntur.__all__ if name not in manual] == []
    errors = [getattr(kuntur, name) for name in kuntur.__all__ if name.endswith("Error")]
    assert errors and all(issubclass(error, kuntur.HTCondorException) for error in errors)
    assert all(getattr(kuntur, name) is not None for name in kuntur.__all__)


def test_what_is_lacking_says_so_and_is_not_claimed():
    for owner, name in (
        (kuntur, "Credd"),
        (kuntur.Submit(), "jobs"),
        (kuntur.Collector(), "advertise"),
    ):
        assert not hasattr(owner, name)
        with pytest.raises(kuntur.UnsupportedError, match=f"does not support .*{name}"):
            getattr(owner, name)


def test_importing_the_package_loads_nothing_else():
    script = "import sys; known = set(sys.modules); import kuntur; print(*set(sys.modules) - known)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "kuntur\n"


def test_mypy_checks_a_users_program(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    example = ROOT / "examples/python/sweep.py"
    command = [sys.executable, "-m", "mypy", "--strict", "program.py", example]
    found = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    places = [line.partition(": error")[0] for line in found.splitlines() if ": error" in line]
    assert places == ["program.py:7", "program.py:8", "program.py:9"], found

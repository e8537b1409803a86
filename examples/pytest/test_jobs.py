"""Another project's tests of its HTCondor code. They need only Kuntur and pytest."""

import subprocess

import htcondor2
import pytest


@pytest.fixture
def kuntur_settings():
    return {"NUM_CPUS": 3}


def test_a_job_reports_its_exit_code(kuntur_pool, tmp_path):
    log = str(tmp_path / "job.log")
    htcondor2.Schedd().submit(htcondor2.Submit({"executable": "/bin/false", "log": log}))
    events = htcondor2.JobEventLog(log).events(stop_after=120)
    end = next(each for each in events if each.type == htcondor2.JobEventType.JOB_TERMINATED)
    assert end["ReturnValue"] == 1
    assert subprocess.check_output(["condor_config_val", "NUM_CPUS"], text=True) == "3\n"

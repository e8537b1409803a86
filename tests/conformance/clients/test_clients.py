"""Third-party clients drive a pool. Each script checks its own result, and stays on loopback."""

import os
import subprocess
from pathlib import Path

import pytest
from third_parties import clients_python

SCRIPTS = {
    "dask-jobqueue": "dask_jobqueue_sum.py",
    "htchirp": "htchirp_attrs.py",
    "htcondor": "eventlog_reader.py",
    "parsl": "parsl_apps.py",
    "PyCondor": "pycondor_dag.py",
}


@pytest.fixture(scope="module")
def eight_cores(start_module_pool):
    return start_module_pool("NUM_CPUS = 8")


@pytest.mark.parametrize("client", SCRIPTS)
def test_a_client_gets_the_right_result(request, client):
    python = clients_python(client)
    pool = request.getfixturevalue("eight_cores")  # Not started for tests that skip.
    result = subprocess.run(
        [pool.driver, "run", pool.dir, python, Path(__file__).with_name(SCRIPTS[client])],
        cwd=pool.work,
        env=os.environ | {"PATH": f"{python.parent}{os.pathsep}{os.environ['PATH']}"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert (result.returncode, result.stdout.splitlines()[-1:]) == (0, ["PASS"]), result.stderr

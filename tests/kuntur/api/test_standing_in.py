"""Programs that import htcondor2 and classad2."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from live_pool import ROOT
from pool_harness import Job

OPT_IN = 'eval "$(kuntur bindings)"'
PYTHON = shlex.quote(sys.executable)
SNAKEMAKE = Path(os.environ.get("KUNTUR_CI_TOOLS", "/opt/kuntur-ci") + "-snakemake") / "bin"


def shell(script):
    done = subprocess.run(["sh", "-ec", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def python(code, program=PYTHON):
    return f"{program} -c {shlex.quote(code)}"


@pytest.fixture
def other_bindings(tmp_path, monkeypatch):
    (folder := tmp_path / "it's here").mkdir()
    for name in ("htcondor2", "classad2", "mine"):
        (folder / f"{name}.py").write_text("def version(): return 'theirs'")
    monkeypatch.setenv("PYTHONPATH", str(folder))


@pytest.fixture
def snakemake_bin():
    """Its environment has the real bindings, and no Kuntur."""
    if not (SNAKEMAKE / "snakemake").exists():
        pytest.skip(f"snakemake is not in {SNAKEMAKE}; .ci/run installs it")
    return SNAKEMAKE


def test_without_the_line_nothing_has_those_names():
    find = "[u.find_spec(name) for name in ('htcondor2', 'classad2', 'htcondor')]"
    code = f"import importlib.util as u; from kuntur import *; print({find})"
    assert shell(python(code)) == "[None, None, None]\n"


@pytest.mark.parametrize(
    ("line", "first"), [(OPT_IN, ""), (":", "import kuntur; kuntur.stand_in()")]
)
def test_the_line_reaches_child_processes_and_keeps_the_rest(other_bindings, line, first):
    show = "import htcondor2 as h, classad2 as c, mine as m\n"
    show += "print(h.version(), c.version(), m.version())"
    child = f"import subprocess, sys; subprocess.run([sys.executable, '-c', {show!r}])"
    lines = shell(f"{line}; {python(chr(10).join([first, show, child]))}").splitlines()
    assert ["Kuntur" in each and each.endswith("23.9.6 theirs") for each in lines] == [True, True]


def test_it_is_too_late_once_the_others_are_loaded(other_bindings):
    code = "import htcondor2, kuntur; kuntur.stand_in()"
    assert "Call kuntur.stand_in() first" in shell(f"! {python(code)} 2>&1")


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("from htcondor2 import Credd; Credd()", "does not support htcondor2.Credd"),
        ("import htcondor2; htcondor2.DrainType.Fast", "does not support htcondor2.DrainType"),
        ("import htcondor2.dags", "No module named 'htcondor2.dags'"),
        ("import htcondor", "not for the older htcondor"),
    ],
)
def test_what_is_lacking_says_so(code, message):
    assert message in shell(f"{OPT_IN}; ! {python(code)} 2>&1")


def test_the_unchanged_example(pool):
    output = shell(f"{OPT_IN}; {PYTHON} {shlex.quote(str(ROOT))}/examples/python/unchanged.py")
    assert output == "0 draft\n1 final\n2 removed\n"


def test_the_real_bindings_give_way_only_to_the_line(snakemake_bin):
    show = python("import htcondor2; print(htcondor2.version())", snakemake_bin / "python")
    before, after = shell(f"{show}; {OPT_IN}; {show}").splitlines()
    assert "Kuntur" not in before and "Kuntur" in after


@pytest.mark.parametrize("command", ["condor_version", python("import kuntur; kuntur.Submit")])
def test_a_classad_package_of_htcondors_is_named_as_the_trouble(tmp_path, command):
    (tmp_path / "classad").mkdir()
    (tmp_path / "classad/__init__.py").write_text("class ClassAd: pass")
    assert "environment of its own" in shell(f"cd {tmp_path}; ! PYTHONPATH=. {command} 2>&1")


def test_a_dag_runs_from_an_environment_without_kuntur(pool, snakemake_bin):
    pool.write("one.dag", f"JOB a {pool.describe('node', 'true')}")
    code = "import htcondor2 as h; print(h.Schedd().submit(h.Submit.from_dag('one.dag')).cluster())"
    cluster = shell(f"{OPT_IN}; {python(code, snakemake_bin / 'python')}").strip()
    Job(pool, f"{cluster}.0").succeeds()


def test_a_snakemake_workflow(pool, snakemake_bin):
    shutil.copytree(ROOT / "examples/snakemake", pool.work, dirs_exist_ok=True)
    shell(f"{OPT_IN}; XDG_CACHE_HOME=$PWD/cache {snakemake_bin}/snakemake")
    assert pool.read("total.txt") == "25\n"
    assert pool.read(".snakemake/htcondor/snakemake-rules.log").count("return value 0") == 4

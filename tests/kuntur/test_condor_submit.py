import os
import subprocess
import sys
from pathlib import Path

import pytest

SIMPLE = "executable = job.sh\narguments = $(Process)\nrequest_memory = 1GB\nlog = log\nqueue 2\n"


@pytest.fixture
def submit(tmp_path, tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    (tmp_path / "job.sh").write_text("#!/bin/sh\n")
    (tmp_path / "job.sh").chmod(0o755)
    (tmp_path / "job.sub").write_text(SIMPLE)

    def run(*arguments, stdin="", **variables):
        return subprocess.run(
            [Path(sys.executable).with_name("condor_submit"), *arguments],
            input=stdin,
            cwd=tmp_path,
            env={"PATH": os.defpath, "HOME": str(home), **variables},
            capture_output=True,
            text=True,
        )

    return run


def test_a_dry_run_reports_as_htcondor_does_and_leaves_only_its_ads(submit, tmp_path):
    done = submit("-dry-run", "ads", "job.sub")
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout == "Dry-Run job(s)..\n2 job(s) dry-run to cluster 1.\n"
    assert (tmp_path / "ads").read_text().endswith('\n\nProcId=1\nArgs="1"\n\n')
    assert sorted(os.listdir(tmp_path)) == ["ads", "job.sh", "job.sub"]


@pytest.mark.parametrize("flag", ["-terse", "--terse", "-t"])
def test_terse_prints_the_range_of_ids(submit, flag):
    assert submit("-dr:cluster=7", "ads", flag, "job.sub").stdout == "7.0 - 7.1\n"


@pytest.mark.parametrize("arguments", [["-v", "job.sub"], ["-"]])
def test_verbose_prints_whole_ads(submit, arguments):
    output = submit("-dry-run", "ads", *arguments, stdin=SIMPLE).stdout
    assert "** Proc 1.1:\n" in output
    assert output.count("RequestMemory = 1024\n") == 2


def test_a_simple_dry_run_imports_neither_the_parser_nor_grpc(submit):
    done = submit("-dry-run", "ads", "job.sub", PYTHONPROFILEIMPORTTIME="1")
    modules = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0
    assert "condorfiles.submit" in modules
    assert modules.isdisjoint({"lark", "grpc", "asyncio"})


def test_the_command_line_alone_can_describe_a_job(submit):
    done = submit("-dry-run", "-", "executable=job.sh", "-a", "+Tag = 1", "-queue", "3")
    assert "\nTag=1\n" in done.stdout
    assert done.stdout.endswith("3 job(s) dry-run to cluster 1.\n")


def test_an_appended_line_can_be_the_queue_statement(submit):
    done = submit("-dry-run", "ads", "-terse", "-append", "queue 3", "-", stdin="executable=job.sh")
    assert done.stdout == "1.0 - 1.2\n"


def test_a_file_with_an_equals_sign_in_its_name_is_a_file(submit, tmp_path):
    (tmp_path / "rate=0.1.sub").write_text(SIMPLE)
    assert submit("-dry-run", "ads", "-terse", "rate=0.1.sub").stdout == "1.0 - 1.1\n"


def test_a_job_set_is_named_as_missing(submit):
    done = submit("-dry-run", "ads", "job.sub", "-a", "jobset = a")
    assert "does not act on 'jobset'" in done.stderr


def test_warnings_go_to_standard_error_and_can_be_switched_off(submit):
    arguments = ["-dry-run", "ads", "-terse", "job.sub", "-a", "priorty = 1"]
    done = submit(*arguments)
    assert (done.returncode, done.stdout) == (0, "1.0 - 1.1\n")
    assert done.stderr == "WARNING: -append: unknown command 'priorty'. Did you mean 'priority'?\n"
    assert submit("-unused", *arguments).stderr == ""


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["job.sub"], "kuntur up"),
        (["absent.sub"], "absent.sub"),
        (["job.sub", "job.sub"], "one description at a time"),
        (["-debug", "job.sub"], "does not support -debug"),
        (["-dry-run", "job.sub"], "-dry-run - job.sub"),
        (["-dry-run", "./job.sub", "job.sub"], "overwrite"),
        (["-dry-run:fast", "ads", "job.sub"], ":cluster=NUMBER"),
        (["-dry-run", "absent/ads", "job.sub"], "absent/ads"),
        (["-dry-run", "ads", "job.sub", "-a", "priority = 1/(1-$(Process))"], "1/(1-1)"),
        (["-dry-run", "ads", "-single-cluster", "-"], "second cluster"),
    ],
)
def test_a_rejection_is_one_line_and_changes_nothing(submit, tmp_path, arguments, says):
    done = submit(*arguments, stdin=f"{SIMPLE}executable = ./job.sh\nqueue")
    assert (done.returncode, done.stdout) == (1, "")
    [message] = done.stderr.splitlines()
    assert message.startswith("ERROR: ") and says in message
    assert sorted(os.listdir(tmp_path)) == ["job.sh", "job.sub"]
    assert (tmp_path / "job.sub").read_text() == SIMPLE


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "latin-1"])
def test_standard_input_is_read_as_a_saved_file_is(tmp_path, encoding):
    text = "executable = /bin/true\r\n# año\r\nqueue x from (\r\n a \r\n\r\n b\r\n)"
    done = subprocess.run(
        [Path(sys.executable).with_name("condor_submit"), "-terse", "-dry-run", "ads", "-"],
        input=text.encode(encoding),
        cwd=tmp_path,
        env={"HOME": str(tmp_path)},
        capture_output=True,
    )
    assert (done.stdout, done.stderr) == (b"1.0 - 1.1\n", b"")

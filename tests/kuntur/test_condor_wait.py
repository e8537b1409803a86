import subprocess
import sys
from pathlib import Path

import pytest

from condorfiles.events import Event, EventKind, format_event

PROGRAM = Path(sys.executable).with_name("condor_wait")


def append(log, kind, cluster, proc, **fields):
    with log.open("a") as file:
        file.write(format_event(Event(EventKind[kind], cluster, proc, 86400, fields)))


@pytest.fixture
def log(tmp_path):
    """Job 1.0 has completed, 1.1 is held, and 2.0 was removed."""
    path = tmp_path / "job.log"
    for job in (1, 0), (1, 1), (2, 0):
        append(path, "SUBMIT", *job)
    append(path, "EXECUTE", 1, 0, ExecuteHost="<127.0.0.1:1>")
    append(path, "JOB_TERMINATED", 1, 0, ReturnValue=3)
    append(path, "JOB_HELD", 1, 1)
    append(path, "JOB_ABORTED", 2, 0)
    return path


def run(log, arguments):
    words = [log if word == "LOG" else word for word in arguments.split()]
    done = subprocess.run([PROGRAM, *words], capture_output=True, text=True, timeout=60)
    return done.returncode, done.stdout, done.stderr


@pytest.mark.parametrize(
    ("arguments", "status", "output"),
    [
        ("LOG 2", 0, "All jobs done.\n"),
        ("-wait 0 LOG", 1, "Time expired.\n"),
        ("-wait 1 LOG 1", 1, "Time expired.\n"),
        ("-num 2 LOG", 0, "Specifed number of jobs (2) done.\n"),
        ("-num 3 -wait 0 LOG", 1, "Time expired.\n"),
        ("-all -status LOG 1.1", 0, "1.1.0 submitted\n"),
        (
            "-status LOG 1.0.0",
            0,
            "1.0.0 submitted\n1.0.0 executing on host <127.0.0.1:1>\n1.0.0 completed\n"
            "All jobs done.\n",
        ),
    ],
)
def test_messages_and_exit_status(log, arguments, status, output):
    held = "WARNING: waiting for job 1.1, which is held: no reason is given\n"
    assert run(log, arguments) == (status, output, held if "-wait 1" in arguments else "")


def test_it_follows_a_growing_log(log):
    command = [PROGRAM, "-status", "-wait", "60", log, "1.1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as waiter:
        assert waiter.stdout.readline() == "1.1.0 submitted\n"
        append(log, "JOB_ABORTED", 1, 1)
        assert waiter.stdout.read() == "1.1.0 aborted\nAll jobs done.\n"
    assert waiter.returncode == 0


def test_echo_transcribes_the_log(log):
    assert run(log, "-allevents -echo LOG")[1] == log.read_text()
    assert run(log, "-echo:UTC LOG 2")[1].startswith("000 (002.000.000) 1970-01-02 00:00:00Z Job")


def test_a_job_that_is_not_in_the_log_counts_as_done_with_a_warning(log):
    assert run(log, "LOG 7") == (0, "All jobs done.\n", f"WARNING: {log} has no such job.\n")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "name one event log"),
        ("/absent.log", "Couldn't open /absent.log"),
        ("/", "Is a directory"),
        ("LOG x", "Couldn't understand job number: x"),
        ("-num 0 LOG", "at least 1"),
        ("-num 1 -all LOG", "-num can't be used with -allevents"),
        ("-echo:XML LOG", "does not support -echo:XML"),
    ],
)
def test_bad_input_gets_one_line(log, arguments, message):
    status, output, errors = run(log, arguments)
    assert (status, output, errors.count("\n")) == (1, "", 1)
    assert message in errors


def test_it_says_once_that_it_waits_for_a_held_job(log):
    append(log, "JOB_HELD", 3, 0, HoldReason="for a while")
    append(log, "JOB_RELEASED", 3, 0)
    append(log, "JOB_HELD", 1, 1, HoldReason="no input")
    assert run(log, "-wait 1 LOG")[2] == "WARNING: waiting for job 1.1, which is held: no input\n"

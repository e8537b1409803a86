"""condor_tail, condor_ssh_to_job, condor_submit -interactive and kuntur probe, on a live pool."""

import fcntl
import os
import random
import re
import select
import signal
import subprocess
import sys
import termios
from contextlib import contextmanager

import psutil
import pytest
from live_pool import soon
from pool_harness import DEADLINE, RUNNING

GATED = "while [ ! -e done ]; do sleep 0.05; done"


@contextmanager
def started(pool, *words, **options):
    environment = {**os.environ, "CONDOR_CONFIG": str(pool.dir / "condor_config")}
    options = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE) | options
    with subprocess.Popen(map(str, words), cwd=pool.work, env=environment, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def call(pool, *words, data=b""):
    with started(pool, *words) as process:
        output, errors = process.communicate(data, DEADLINE)
        return process.returncode, output, errors


def is_running(pool, *words):
    for process in pool.processes():
        try:
            if process.cmdline() == list(words):
                return True
        except psutil.Error:
            continue
    return False


@pytest.fixture(scope="module")
def job(module_pool):
    script = """
        seq 1000; echo trouble >&2; mkdir deep; printf 'in here' > 'deep/a é'; mkfifo pipe
        ln -s /etc/passwd link; touch ready; sleep 6001
    """
    commands = "output = out\nerror = err\nenvironment = COLOUR=red\nrequest_memory = 64"
    job = module_pool.submit(script, commands)
    wait = "until [ -e ready ]; do sleep 0.05; done"
    assert call(module_pool, "condor_ssh_to_job", "-auto-retry", job, wait)[0] == 0
    return job


def test_tail_shows_the_end_of_streams_and_files(job):
    numbers = "".join(f"{number}\n" for number in range(1, 1001)).encode()
    assert call(job.pool, "condor_tail", job) == (0, numbers[-1024:], b"")
    words = ("-maxbytes", 5, "-stderr", job.cluster, "deep/a é")
    assert call(job.pool, "condor_tail", *words) == (0, b"1000\nuble\n here", b"")


@pytest.mark.parametrize(
    ("name", "message"),
    [("../x", "outside"), ("link", "outside"), ("pipe", "not a plain file"), ("no", "no file no")],
)
def test_tail_shows_only_plain_files_of_the_job(job, name, message):
    assert message in job.pool.refuses(f"condor_tail -no-stdout {job} {name}")


def test_following_a_job_in_place_shows_all_up_to_its_end(module_pool):
    script = f"echo first; {GATED}; seq 300000"
    job = module_pool.submit(script, "should_transfer_files = NO\noutput = followed")
    with started(module_pool, "condor_tail", "-f", "-auto-retry", job) as tail:
        assert tail.stdout.readline() == b"first\n"
        module_pool.write("done")
        assert tail.stdout.read().split() == [b"%d" % n for n in range(1, 300001)]
        assert tail.wait(DEADLINE) == 0


def test_a_command_has_the_jobs_folder_and_environment_and_its_own_streams(job):
    data = random.Random(1).randbytes(3 * 2**20)
    command = "cat; echo $COLOUR $(ls -d deep) >&2; exit 7"
    assert call(job.pool, "condor_ssh_to_job", job, command, data=data) == (7, data, b"red deep\n")


def test_a_command_is_in_the_cgroups_of_its_job(job):
    soon(lambda: is_running(job.pool, "sleep", "6001"))
    pid = re.search(r"^ *(\d+) .*sleep 6001$", job.pool.run(f"kuntur probe {job}"), re.M)[1]
    command = f"cmp /proc/self/cgroup /proc/{pid}/cgroup"
    assert call(job.pool, "condor_ssh_to_job", job, command) == (0, b"", b"")


def test_a_job_of_the_local_universe_can_be_visited(module_pool):
    job = module_pool.submit("sleep 600", "universe = local\nenvironment = COLOUR=blue")
    assert call(module_pool, "condor_ssh_to_job", "-a", job, "echo $COLOUR")[:2] == (0, b"blue\n")
    module_pool.run(f"condor_rm {job}")


def test_a_command_takes_what_it_started_with_it(job):
    command = "setsid sleep 6002 & kill -TERM $$"
    assert call(job.pool, "condor_ssh_to_job", job, command)[0] == 128 + signal.SIGTERM
    assert not is_running(job.pool, "sleep", "6002")


def test_a_visitor_who_does_not_read_stalls_only_its_command_and_takes_it_along(job):
    with started(job.pool, "condor_ssh_to_job", job, "yes", "flood") as visitor:
        assert visitor.stdout.readline() == b"flood\n"
        assert call(job.pool, "condor_ssh_to_job", job, "echo", "-n", "hi") == (0, b"hi", b"")
        assert is_running(job.pool, "yes", "flood")
    soon(lambda: not is_running(job.pool, "yes", "flood"))


def test_a_shell_ends_with_its_job(module_pool):
    job = module_pool.submit(GATED)
    command = "touch done; sleep 6003"
    status, _, errors = call(module_pool, "condor_ssh_to_job", "-auto-retry", job, command)
    assert status == 1 and b"program has ended" in errors
    assert not is_running(module_pool, "sleep", "6003")


def test_a_shell_that_dies_just_before_its_job_is_told_why(module_pool):
    job = module_pool.submit("until [ -s shell ] && ! kill -0 $(cat shell); do sleep 0.2; done")
    last_words = "echo $$ > shell; kill -9 $$"
    status, _, errors = call(module_pool, "condor_ssh_to_job", "-auto-retry", job, last_words)
    assert (status, b"the job's program has ended" in errors) == (1, True)


def test_a_terminal_follows_the_window_passes_ctrl_c_and_is_restored(job):
    master, terminal = os.openpty()
    termios.tcsetwinsize(master, (31, 101))
    modes, seen = termios.tcgetattr(terminal), bytearray()

    def shows(text, typed=b""):
        os.write(master, typed)
        while select.select([master], [], [], 0.05)[0]:
            seen.extend(os.read(master, 4096))
        return text in seen or print(seen[-200:])  # For the report of a failure.

    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    words = ("condor_ssh_to_job", "-shells", "/absent,/bin/sh", job)
    with started(job.pool, *words, **streams) as visitor:
        soon(lambda: shows(b"31 101", b"stty size\n"))
        fcntl.ioctl(master, termios.TIOCSWINSZ, bytes([40, 0, 120, 0, 0, 0, 0, 0]))
        visitor.send_signal(signal.SIGWINCH)
        soon(lambda: shows(b"40 120", b"stty size\n"))
        os.write(master, b"sleep 6004\n")
        soon(lambda: is_running(job.pool, "sleep", "6004"))
        os.write(master, b"\x03")
        soon(lambda: not is_running(job.pool, "sleep", "6004"))
        os.write(master, b"exit 3\n")
        assert visitor.wait(DEADLINE) == 3
    assert termios.tcgetattr(terminal) == modes
    os.close(master)
    os.close(terminal)


def test_probe_shows_processes_usage_and_files(job):
    soon(lambda: is_running(job.pool, "sleep", "6001"))
    report = job.pool.run(f"kuntur probe {job}")
    assert re.search(r"^Memory +[\d.]+ [KM]B +64.0 MB +128.0 MB$", report, re.M)
    assert re.search(r"B {2,4}sleep 6001$", report, re.M)
    assert re.search(r"^ +7 B .* deep/a é$", report, re.M)


def test_probe_counts_shared_memory_once(module_pool):
    program = "import os, time; a = b'x' * 50_000_000; os.fork(); os.fork(); time.sleep(600)"
    job = module_pool.submit(f'{sys.executable} -c "{program}"')
    soon(lambda: job.status() == RUNNING)
    report = soon(
        lambda: module_pool.run(f"kuntur probe {job}"), lambda text: text.count("os.fork()") >= 8
    )
    assert 45 < float(re.search(r"^Memory +([\d.]+) MB", report, re.M)[1]) < 100
    module_pool.run(f"condor_rm {job}")


def test_a_job_that_is_not_running_is_explained(module_pool):
    held, idle = (module_pool.submit("true", line) for line in ("hold=true", "requirements=false"))
    assert f"job {held} is not running: it is held" in module_pool.refuses(f"condor_tail {held}")
    assert "it is idle" in module_pool.refuses(f"condor_ssh_to_job {idle} true")
    assert "job 999.0 is not in the queue" in module_pool.refuses("kuntur probe 999")


def test_an_interactive_job_has_its_inputs_and_returns_its_outputs(module_pool):
    module_pool.write("given", "text")
    file = module_pool.describe("talk", "exit 9", "transfer_input_files = given", queue="3")
    typed = b"cp given made; exit 4\n"
    status, output, _ = call(module_pool, "condor_submit", "-i", file, data=typed)
    assert status == 4
    cluster = re.search(rb"^1 job\(s\) submitted to cluster (\d+)", output, re.M)[1].decode()
    (ad,) = soon(lambda: module_pool.ads(f"condor_history {cluster}"))
    assert (ad["ExitCode"], ad["InteractiveJob"], module_pool.read("made")) == (0, True, "text")


def test_an_interactive_job_that_is_given_up_leaves_the_queue(module_pool):
    with started(module_pool, "condor_submit", "-i", "requirements=false") as submit:
        soon(submit.stderr.readline, lambda line: line.startswith(b"Waiting"))
        submit.terminate()
        submit.wait(DEADLINE)
    soon(lambda: not module_pool.queue("InteractiveJob"))


def test_a_machine_can_forbid_shells(job):
    job.pool.reconfig("ENABLE_SSH_TO_JOB = false")
    soon(lambda: b"ENABLE_SSH_TO_JOB" in call(job.pool, "condor_ssh_to_job", job, "true")[2])
    assert job.pool.run(f"condor_tail -maxbytes 5 {job}") == "1000\n"
    job.pool.reconfig("ENABLE_SSH_TO_JOB = true")
    soon(lambda: call(job.pool, "condor_ssh_to_job", job, "true")[0] == 0)


@pytest.mark.parametrize("role", ["starter", "schedd"])
def test_a_daemons_death_ends_the_visit_and_not_the_job(job, role):
    with started(job.pool, "condor_ssh_to_job", job, "sleep", "6005") as visitor:
        soon(lambda: is_running(job.pool, "sleep", "6005"))
        job.pool.kill(role)
        assert visitor.wait(DEADLINE) == 1
    soon(lambda: not is_running(job.pool, "sleep", "6005"))
    soon(lambda: call(job.pool, "condor_ssh_to_job", job, "ls ready")[1] == b"ready\n")

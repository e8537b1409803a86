import os
import pty
import re
import shutil
import signal
import subprocess
from contextlib import suppress

import pytest
from lent_pool import lent
from live_pool import ROOT, processes_under, soon
from pool_harness import HELD, REMOVED


@pytest.fixture
def here(tmp_path, monkeypatch):
    """A working folder. Temporary pools are made in its `tmp`, and must leave nothing there."""
    (tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    monkeypatch.chdir(tmp_path)
    yield tmp_path
    assert processes_under(tmp_path / "tmp") == []
    assert list((tmp_path / "tmp").iterdir()) == []


@pytest.fixture
def pool(module_pool):
    with lent(module_pool):
        yield module_pool


def run(*arguments):
    return subprocess.run(["kuntur", "run", *arguments], capture_output=True, text=True)


def start_in(pool, *arguments, **options):
    env = os.environ | {"CONDOR_CONFIG": f"{pool.dir}/condor_config", "TERM": "xterm"}
    return subprocess.Popen(["kuntur", "run", *arguments], env=env, cwd=pool.work, **options)


def test_the_demo_finds_the_known_rates_of_the_outbreak(here):
    shutil.copytree(ROOT / "examples/sweep", here / "sweep")
    demo = subprocess.run(["sh", "sweep/demo.sh"], capture_output=True, text=True)

    assert demo.returncode == 0 and demo.stderr == ""
    assert "40 jobs: 40 succeeded" in demo.stdout
    found = re.search(r"Best of 40 fits: infection rate (\S+) .* recovery rate (\S+)", demo.stdout)
    # The least-squares optimum of the model, to within the sweep's steps.
    assert float(found[1]) == pytest.approx(1.669, abs=0.0125)
    assert float(found[2]) == pytest.approx(0.443, abs=0.003)


def test_a_command_gets_its_words_folder_and_environment_and_returns_its_status(here, monkeypatch):
    monkeypatch.setenv("GREETING", "hola señor")
    words = ["$(Process)", "$$(Name)", "two words", "it's", '"', "", "a\nb", "--help"]
    script = 'printf "[%s]" "$GREETING" "$PWD" "$@"; echo oops >&2; exit 3'
    done = run("--", "sh", "-c", script, "sh", *words)

    assert done.stdout == "".join(f"[{word}]" for word in ["hola señor", here, *words])
    assert done.returncode == 3
    assert done.stderr.startswith("oops\n1 job: 0 succeeded, 1 failed, 0 held.")


def test_the_summary_says_why_each_job_did_not_succeed(here):
    (here / "job.sh").write_text('#!/bin/sh\necho "bad luck $1" >&2\nexit $1\n')
    (here / "job.sh").chmod(0o755)
    (here / "mixed.sub").write_text(
        "executable = job.sh\narguments = $(Process)\nerror = err.$(Process)\nqueue 2\n"
        "should_transfer_files = YES\ntransfer_output_files = never-made\nqueue\n"
        "request_cpus = 9999\nqueue\n"
    )
    done = run("mixed.sub")

    assert done.returncode == 1
    assert "4 jobs: 1 succeeded, 1 failed, 1 held, 1 can't run." in done.stdout
    assert "1.1 failed: exit code 1\n    err.1 ends with: bad luck 1" in done.stdout
    assert re.search(r"1\.2 held: .*never-made", done.stdout)
    assert "1.3 can't run: it asks for 9,999 cores" in done.stdout


@pytest.mark.parametrize(
    "arguments", [[], ["absent.sub"], ["--", "no-such-program"], ["--frob", "x.sub"]], ids=str
)
def test_bad_input_gets_one_message(here, arguments):
    done = run(*arguments)
    assert done.returncode == 1 and re.fullmatch(r"ERROR: .*\n", done.stderr)


def test_a_temporary_pool_removes_itself_when_the_command_is_killed(here):
    (here / "slow.sub").write_text("executable = /bin/sleep\narguments = 600\nlog = log\nqueue\n")
    with subprocess.Popen(["kuntur", "run", "slow.sub"]) as process:
        soon(lambda: (here / "log").exists() and "executing" in (here / "log").read_text())
        process.kill()
    soon(lambda: not list((here / "tmp").iterdir()) and not processes_under(here / "tmp"))


def test_ctrl_c_removes_its_own_jobs_and_a_terminal_shows_progress(pool):
    bystander = pool.submit("true", "hold = true")
    pool.describe("slow", "[ $1 = 0 ] || wait_for never", "arguments = $(Process)", queue=3)
    terminal, line = pty.openpty()
    os.set_blocking(terminal, False)
    screen = bytearray()

    def shown():
        with suppress(BlockingIOError):
            screen.extend(os.read(terminal, 65536))
        return screen

    with start_in(pool, "slow.sub", stdout=line, stderr=line) as process:
        try:
            soon(shown, lambda text: b"1/3" in text and b"2 running" in text)
        finally:
            process.send_signal(signal.SIGINT)
            soon(lambda: shown() is not None and process.poll() is not None)
    os.close(line)
    os.close(terminal)

    assert process.returncode == 130
    assert pool.run("condor_q -af:j JobStatus") == f"{bystander} {HELD}\n"
    removed = f"JobStatus == {REMOVED} && ClusterId >= {bystander.cluster}"
    assert len(pool.ads("condor_history", removed)) == 2


def test_it_waits_through_a_restart_of_the_schedd_and_leaves_held_jobs_queued(pool):
    pool.describe("two", "touch $WORK/on; wait_for go", "queue\nhold = true")
    with start_in(pool, "two.sub", stdout=subprocess.PIPE, text=True) as process:
        soon((pool.work / "on").exists)
        [cluster] = set(pool.run("condor_q -af ClusterId").split())
        pool.kill("schedd")
        pool.write("go")
        said = process.communicate()[0]

    assert process.returncode == 1 and "1 succeeded, 0 failed, 1 held" in said
    assert pool.run("condor_q -af:j JobStatus") == f"{cluster}.1 {HELD}\n"


@pytest.mark.parametrize(
    ("arguments", "text", "hint"),
    [
        (["uname", "-a"], "", "kuntur run -- uname -a"),
        (["file"], "#!/bin/sh\necho hi\n", "kuntur run -- ./file"),
        (["file"], "#!/bin/sh\nX=1\n", "kuntur run -- ./file"),
        (["file"], "#!/bin/sh\nexecutable /bin/true\nqueue\n", "'=' is missing"),
        (["file"], "JOB a a.sub\n", "condor_submit_dag"),
    ],
)
def test_what_is_no_submit_file_is_named_for_what_it_is(pool, arguments, text, hint):
    pool.write("file", text)
    with start_in(pool, *arguments, stderr=subprocess.PIPE, text=True) as process:
        assert hint in process.communicate()[1]
    assert process.returncode == 1


def test_a_failure_without_an_error_file_says_how_to_get_one(pool):
    pool.write("mute.sub", "executable = /bin/false\nqueue\n")
    with start_in(pool, "mute.sub", stdout=subprocess.PIPE, text=True) as process:
        assert "exit code 1\n    Its error output was not kept" in process.communicate()[0]


def test_a_bad_request_names_its_flag(pool):
    arguments = ("--memory", "2 gigs", "--", "true")
    with start_in(pool, *arguments, stderr=subprocess.PIPE, text=True) as process:
        assert process.communicate()[1].startswith("ERROR: --memory: ")

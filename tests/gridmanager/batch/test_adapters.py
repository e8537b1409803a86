"""What every adapter promises, against the real thing."""

import os
import sys

import pytest
from live_pool import soon
from pool_harness import is_alive
from site_driver import Driver, lines
from slurm import running_slurm

from gridmanager.batch.adapter import RejectedError, SiteError, State
from gridmanager.batch.kinds import Access

AWKWARD = "a b'\"$(x) `y` %j\\n;#,*"
NOT_UTF8 = os.fsdecode(b"\xff\n\x81")


@pytest.fixture(scope="module", params=["local", "slurm", "ssh", "condor"])
def reach(request):
    """The kind, and a wrapper for its commands. Slurm's network is left before the next kind."""
    if request.param == "slurm":
        with running_slurm(nodes=2) as slurm:
            yield "slurm", slurm.wrapper
    elif request.param == "condor":
        config = request.getfixturevalue("module_pool").dir / "condor_config"
        yield "condor", ["env", f"CONDOR_CONFIG={config}"]
    else:
        yield request.param, ()


@pytest.fixture
def site(reach, request, tmp_path):
    kind, wrapper = reach
    access = Access(tmp_path / "own 'folder' $x %j,", wrapper=wrapper)
    if kind == "ssh":
        sshd = request.getfixturevalue("sshd")
        access = access._replace(hosts=sshd.hosts * 2, ssh_options=sshd.options)
    yield (driver := Driver(kind, access))
    driver.clear()


def test_an_end_is_reported_until_it_is_forgotten(site):
    scripts = ["echo said; echo wailed >&2", "exit 137", "kill -KILL $$", "kill -INT $$"]
    tags = [site.shell(script) for script in scripts]
    ends = [(0, None, ""), (137, None, ""), (None, 9, ""), (None, 2, "")]
    assert [site.end(tag) for tag in tags] == ends
    site.call("cancel", [tags[0], "unknown"])
    assert site.end(tags[0]) == ends[0]
    assert site.call("last_words", tags[0]).split() == ["said", "wailed"]
    assert site.call("poll", [*tags, "unknown"]).keys() == set(tags)
    site.call("forget", [*tags, "unknown"])
    assert not list(site.access.folder.rglob("task-*"))
    assert site.call("last_words", tags[0]) == ""
    soon(lambda: not site.call("poll", tags))


def test_words_paths_and_environment_arrive_as_they_are(site, tmp_path):
    (folder := tmp_path / (AWKWARD + NOT_UTF8)).mkdir()
    (folder / "-in").write_text("fed")
    (program := folder / "a=b").write_text(
        f"#!{sys.executable}\nimport os, sys\nprint('wailed', file=sys.stderr)\n"
        "print(ascii([sys.argv[1:], os.getcwd(), input(), os.getenv('A'), os.getenv('b-c')]))"
    )
    program.chmod(0o755)
    words = [AWKWARD, NOT_UTF8, "", "-n"]
    tag = site.submit(
        str(program), *words, environment={"A": AWKWARD + NOT_UTF8, "b-c": "d"}, folder=folder,
        stdin=folder / "-in", stdout=folder / "%j.out", stderr=folder / AWKWARD,
    )  # fmt: skip
    assert site.end(tag) == (0, None, "")
    expected = [words, str(folder), "fed", AWKWARD + NOT_UTF8, "d"]
    assert (folder / "%j.out").read_text() == ascii(expected) + "\n"
    assert (folder / AWKWARD).read_text() == "wailed\n"


def test_each_node_reads_the_secret_and_a_cancel_asks_it_to_end(site, tmp_path):
    secret = f"hush-{os.urandom(8).hex()}"
    script = (
        "trap 'echo $$ >>asked; exit' TERM; cat >>read; sleep 300 & echo $! >>pids; "
        "while :; do wait; done"
    )
    tag = site.shell(script, nodes=2, secret=secret + "\n", folder=tmp_path, seconds=600)
    pids = soon(lambda: lines(tmp_path / "pids"), lambda found: len(found) == 2)
    report = site.reaches(tag, State.RUNNING)
    assert report.id and report.ends_at - report.started_at == pytest.approx(600, abs=2)
    assert lines(tmp_path / "read") == [secret, secret]
    assert not [line for line in command_lines() if secret.encode() in line]
    for path in site.access.folder.rglob("*"):
        if path.is_file() and secret.encode() in path.read_bytes():
            assert path.stat().st_mode & 0o077 == 0

    site.call("forget", [tag])  # Not while it runs.
    site.call("cancel", [tag])
    assert site.end(tag) == (None, None, "cancelled")
    soon(lambda: len(set(lines(tmp_path / "asked"))) == 2 and not any(map(is_alive, pids)))
    assert not list(site.access.folder.rglob("secret"))


def test_several_nodes_end_as_one_with_the_failure_of_any(site, tmp_path):
    tag = site.shell("mkdir first 2>/dev/null || exit 3", nodes=2, folder=tmp_path)
    assert site.end(tag) == (3, None, "")


def test_a_command_that_cannot_start_says_why(site, tmp_path):
    tags = [site.submit("/no/such/program"), site.submit("true", folder=tmp_path / "nowhere")]
    for tag, word in zip(tags, ["/no/such/program", "nowhere"], strict=True):
        code, number, reason = site.end(tag)
        if site.kind == "condor":  # There the shell's status is all that the pool knows.
            assert code and word in site.call("last_words", tag)
            continue
        assert (code, number) == (None, None)
        assert reason.startswith("could not start") and word in reason


def test_a_tag_is_submitted_once_and_a_bad_task_never(site):
    site.call("submit", task := site.task("true"))
    with pytest.raises(SiteError, match="submitted before"):
        site.call("submit", task)
    for bad in (site.task(), site.task("a\0b"), site.task("true", nodes=0)):
        with pytest.raises(RejectedError):
            site.call("submit", bad)
        assert site.report(bad.tag) is None


def test_a_cancel_that_failed_is_repeated_and_lets_the_command_take_its_time(site, tmp_path):
    script = "trap 'sleep 1; echo >>done; exit' TERM; echo >>up; while :; do sleep 9 & wait; done"
    tag = site.shell(script, nodes=2, folder=tmp_path)
    soon(lambda: len(lines(tmp_path / "up")) == 2)
    for method in ("poll", "cancel"):
        with pytest.raises(SiteError, match="out of order"):
            site.call(method, [tag], wrapper=["sh", "-c", "echo out of order >&2; exit 1"])
    # The wish to cancel is kept, and polls carry it out.
    assert site.end(tag) == (None, None, "cancelled")
    assert len(lines(tmp_path / "done")) >= 2


def test_silence_or_nonsense_is_an_error_and_not_an_absence(site):
    tag = site.shell("sleep 300")
    for script in ("true", "echo Welcome", "echo '{}'"):
        with pytest.raises(SiteError, match="unexpected"):
            site.call("poll", [tag], wrapper=["sh", "-c", script])
    assert site.report(tag).state is not State.ENDED


def command_lines():
    for pid in filter(str.isdecimal, os.listdir("/proc")):
        try:
            with open(f"/proc/{pid}/cmdline", "rb") as file:
                yield file.read()
        except OSError:
            continue

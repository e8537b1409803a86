"""Daemons are forks, of the master or of its nursery. Without that, they run their command."""

import asyncio
import mmap
import os
import re
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from live_pool import soon

from daemoncore.accounts import LAUNCHER_VARIABLE
from daemoncore.nursery import Nursling
from master.nursery import Nursery
from master.roles import ROLES

FORKED_WITHOUT_EXEC = 0x40
NURSERY = "master.nursery"

pytestmark = pytest.mark.cold


def is_fork(pid):
    flags = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[6]
    return bool(int(flags) & FORKED_WITHOUT_EXEC)


def descriptors(pid):
    found = {}
    for path in Path(f"/proc/{pid}/fd").iterdir():
        with suppress(FileNotFoundError):
            found[int(path.name)] = os.readlink(path)
    return found


def looks(pid):
    process, status = psutil.Process(pid), Path(f"/proc/{pid}/status").read_text()
    return (
        [word for word in process.cmdline() if word],
        (os.getsid(pid), process.cwd(), process.environ()),
        [descriptors(pid)[number] for number in (0, 1, 2)],
        re.findall(r"(?m)^(?:Umask|SigIgn|SigBlk):.*", status),
    )


def replace_negotiator(pool, times):
    pool.kill("negotiator")
    soon(lambda: pool.log("NegotiatorLog").count("is ready") == times + 1)
    assert pool.log("MasterLog").count("the negotiator was killed (SIGKILL)") == times
    return psutil.Process(pool.pid("negotiator"))


def test_a_fork_looks_like_its_successor_and_holds_nothing_of_the_masters(pool):
    pids = {role: pool.pid(role) for role in ("master", *ROLES)}
    held = [set(descriptors(pid).values()) for pid in pids.values()]
    private = [name for names in held for name in names if re.search(r"^socket:|\.lock$", name)]
    [nurserys_line] = {name for name in private if private.count(name) > 1}
    holders = [role for role, names in zip(pids, held, strict=True) if nurserys_line in names]
    assert sorted(holders) == ["master", "schedd", "startd"]
    assert [role for role, pid in pids.items() if is_fork(pid)] == list(ROLES)

    before = looks(pids["negotiator"])
    assert psutil.Process(pids["negotiator"]).ppid() == pids["master"]

    successor = replace_negotiator(pool, 1)
    assert is_fork(successor.pid) and successor.ppid() == pool.pid(NURSERY)
    assert looks(successor.pid) == before

    pool.kill(NURSERY)
    successor = replace_negotiator(pool, 2)
    assert not is_fork(successor.pid) and successor.ppid() == pids["master"]
    assert looks(successor.pid) == before


def test_helpers_are_forks_whose_ends_are_told_and_a_stopped_nursery_holds_nobody_up(pool):
    pool.submit("true").succeeds()
    assert is_fork(pool.pid("shadow")) and is_fork(pool.pid("starter"))
    os.kill(replace_negotiator(pool, 1).pid, signal.SIGBUS)
    soon(lambda: "the negotiator was killed (Bus error)" in pool.log("MasterLog"))

    os.kill(pool.pid(NURSERY), signal.SIGSTOP)
    pool.kill("starter")
    pool.submit("true").succeeds()
    assert not is_fork(pool.pid("starter"))

    pool.kill("master")
    pool.stop()
    assert pool.processes() == []


def test_a_daemon_that_starts_after_an_upgrade_has_only_new_code(start_pool, tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text("")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    pool = start_pool()
    (tmp_path / "sitecustomize.py").write_text("open('/proc/self/comm', 'w').write('new')")
    assert replace_negotiator(pool, 1).name() == "new"


def test_a_fork_keeps_the_launchers_line_and_tries_no_descriptor_that_is_not_open(tmp_path):
    (tmp_path / "schedd.py").write_text(
        "import os\n"
        "print([n for n in range(3, 300) if os.path.exists(f'/proc/self/fd/{n}')], flush=True)\n"
    )
    program = """
import os, pathlib
from master.forks import Fork
for number in (100, 150, 200):
    os.dup2(2, number)
del os.closerange  # Where it is a loop, it takes as long as the range is.
Fork("schedd", pathlib.Path("log"))
os.wait()
"""
    environment = os.environ | {LAUNCHER_VARIABLE: "150"}
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, env=environment, check=True)
    assert (tmp_path / "log").read_text() == "[150]\n"


@pytest.mark.parametrize("replaced", ["zone", "library.so"])
def test_a_new_time_zone_or_system_library_outdates_the_nursery(tmp_path, monkeypatch, replaced):
    (tmp_path / "zone").write_text("old")
    monkeypatch.setenv("TZ", f":{tmp_path}/zone")
    (tmp_path / "library.so").write_text("old")
    with (
        (tmp_path / "library.so").open() as file,
        mmap.mmap(file.fileno(), 0, mmap.MAP_PRIVATE, mmap.PROT_READ | mmap.PROT_EXEC),
    ):
        nursery = Nursery()
    assert not nursery._is_outdated()
    (tmp_path / replaced).write_text("newer")
    assert nursery._is_outdated()


@pytest.fixture
def bystander():
    """It has the id of a daemon that has ended."""
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as process:
        yield process


def test_a_nursling_whose_end_has_been_told_is_not_killed(bystander):
    news, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with news, theirs:
        theirs.send(b"-15")
        nursling = Nursling(bystander.pid, news, theirs)
        nursling.kill()
        assert asyncio.run(nursling.reap()) == -15
    bystander.stdin.close()
    assert bystander.wait() == 0


def test_a_fork_that_the_kernel_has_reaped_is_not_killed(bystander):
    program = f"""
from master.forks import Fork
fork = Fork.__new__(Fork)
fork._status, fork._pid = None, {bystander.pid}  # No child, as where SIGCHLD is ignored.
fork.kill()
"""
    subprocess.run([sys.executable, "-c", program], check=True)
    bystander.stdin.close()
    assert bystander.wait() == 0

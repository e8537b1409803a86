"""Local processes, and the hosts of an ssh site."""

import os
import shutil
import signal
import subprocess

import pytest
from live_pool import soon
from pool_harness import is_alive
from site_driver import Driver, lines

from daemoncore.errors import RequestError
from gridmanager.batch import hosts
from gridmanager.batch.adapter import RejectedError, SiteError, State
from gridmanager.batch.kinds import Access, open_adapter

# An orphan in a session of its own, one without the environment, and a child with neither.
TREE = """
(setsid sleep 300 & echo $! >>pids)
(env -i sleep 300 & echo $! >>pids)
setsid env -i sh -c 'trap "" TERM; echo $$ >>pids; exec sleep 300' &
echo $$ >>pids; wait
"""


@pytest.fixture
def local(tmp_path, monkeypatch):
    monkeypatch.setattr(hosts, "GRACE_SECONDS", 1)
    yield (driver := Driver("local", Access(tmp_path / "site")))
    driver.clear()


@pytest.fixture
def remote(sshd, tmp_path):
    access = Access(tmp_path / "site", hosts=sshd.hosts[:2], ssh_options=sshd.options)
    yield (driver := Driver("ssh", access))
    sshd.cut()
    driver.clear()


def grow_tree(site, folder):
    tag = site.shell(TREE, folder=folder, seconds=300)
    return tag, soon(lambda: lines(folder / "pids"), lambda pids: len(pids) == 4)


def keeper_link(site):
    (node,) = site.access.folder.glob("_nodes/*")
    link = node / "keeper"
    return link, int(os.readlink(link).split("/")[1].split(":")[0])


def test_a_cancel_ends_the_whole_tree(local, tmp_path):
    tag, pids = grow_tree(local, tmp_path)
    local.call("cancel", [tag])
    assert local.end(tag) == (None, None, "cancelled")
    assert not any(map(is_alive, pids))


def test_what_a_command_leaves_behind_is_ended(local, tmp_path):
    tag = local.shell("sleep 300 & echo $! >pids; exit 4", folder=tmp_path)
    assert local.end(tag) == (4, None, "")
    assert not is_alive(lines(tmp_path / "pids")[0])


def test_the_time_limit_needs_no_caller(local):
    tag = local.submit("sleep", "300", seconds=1)
    _, keeper = keeper_link(local)
    soon(lambda: not is_alive(keeper))
    assert local.end(tag) == (None, None, "it reached its time limit")


def test_a_dead_keepers_tree_is_ended_and_the_heir_of_its_id_is_not(local, tmp_path):
    tag, pids = grow_tree(local, tmp_path)
    link, keeper = keeper_link(local)
    soon(link.with_name("timer").is_symlink)
    os.kill(keeper, signal.SIGKILL)
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as heir:
        reused = os.readlink(link).replace(f"/{keeper}:", f"/{heir.pid}:")
        link.unlink()
        link.symlink_to(reused)
        local.call("cancel", [tag])
        assert local.end(tag)[:2] == (None, None)
        assert heir.poll() is None
    assert not any(map(is_alive, pids))


def test_a_task_whose_files_were_removed_has_ended_and_is_not_absent(local, tmp_path):
    tag, pids = grow_tree(local, tmp_path)
    shutil.rmtree(local.access.folder / "_nodes")
    assert "removed" in local.end(tag)[2]
    assert not any(map(is_alive, pids))


def test_a_start_that_comes_after_a_poll_said_absent_does_nothing(local, tmp_path):
    task = local.task("touch", str(tmp_path / "ran"), secret="hush")
    with pytest.raises(SiteError):
        local.call("submit", task, wrapper=["sh", "-c", f"cat >{tmp_path}/late"])
    assert local.report(task.tag) is None
    subprocess.run(["sh", tmp_path / "late"], check=True, capture_output=True)
    soon(lambda: not list(local.access.folder.rglob("secret")))
    assert not (tmp_path / "ran").exists()


def test_a_start_whose_answer_was_lost_is_found(local):
    task = local.task("sh", "-c", "exit 7")
    with pytest.raises(SiteError):
        local.call("submit", task, wrapper=["sh", "-c", '"$@" >/dev/null', "lossy"])
    assert local.end(task.tag) == (7, None, "")


def test_each_host_holds_one_node(remote):
    with pytest.raises(RejectedError, match="hosts for 2"):
        remote.submit("true", nodes=3)
    first = remote.submit("sleep", "300", nodes=2)
    with pytest.raises(SiteError, match="2 of the site's 2 hosts are busy") as caught:
        remote.submit("true")
    assert not isinstance(caught.value, RejectedError)
    assert remote.report(remote.tags[-1]) is None
    remote.call("cancel", [first])
    remote.end(first)
    assert remote.end(remote.submit("true", nodes=2)) == (0, None, "")


def test_a_silent_host_is_passed_over(remote, sshd):
    sshd.cut("alpha")
    assert remote.end(remote.submit("true")) == (0, None, "")


def test_a_silent_host_leaves_the_others_manageable(remote, sshd):
    on_alpha, on_beta = (remote.submit("sleep", "300") for _ in range(2))
    sshd.cut("alpha")
    report = remote.call("poll", remote.tags)[on_alpha]
    assert report.state is State.RUNNING and "ssh alpha" in report.reason
    with pytest.raises(SiteError, match="alpha"):
        remote.call("cancel", remote.tags)
    assert remote.end(on_beta) == (None, None, "cancelled")
    sshd.cut()
    assert remote.end(on_alpha) == (None, None, "cancelled")


def test_a_cancelled_task_does_not_wait_for_its_host_for_ever(remote, sshd):
    remote.call("cancel", [tag := remote.submit("true")])
    sshd.cut("alpha")
    os.utime(remote.access.folder / tag / "cancelled", (0, 0))
    assert "may still run" in remote.end(tag)[2]


def test_an_unknown_host_key_is_an_error_and_no_prompt(remote, sshd):
    (sshd.dir / "known_hosts").write_text("")
    with pytest.raises(SiteError, match="Host key verification failed"):
        remote.submit("true")


@pytest.mark.parametrize("names", [[], ["-oPort=1"], ["a b"], ["a;b"], [""]])
def test_what_is_no_host_name_is_refused(names, tmp_path):
    with pytest.raises(RequestError):
        open_adapter("ssh", Access(tmp_path, hosts=names))

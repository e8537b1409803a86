"""The folders of jobs on Slurm. No test here gets as far as a Slurm command."""

import asyncio
import os
import subprocess
import sys

import pytest

from classad import ClassAd
from daemoncore.wire.jobs import HoldCode
from gridmanager.batch.adapter import SiteError
from gridmanager.jobs.sandbox import Sandbox
from gridmanager.jobs.site import JobError
from gridmanager.jobs.slurm import Slurm

FORGET = """
import asyncio, pathlib, sys
from gridmanager.jobs.slurm import Slurm
asyncio.run(Slurm(pathlib.Path(sys.argv[1]), 5).forget(["a"]))
"""


@pytest.fixture
def job(tmp_path):
    (tmp_path / "work").mkdir()
    return ClassAd({"Iwd": f"{tmp_path}/work", "Cmd": "/bin/true", "ShouldTransferFiles": "YES"})


@pytest.fixture
def submit(tmp_path, monkeypatch, job):
    monkeypatch.setenv("PATH", str(tmp_path))
    return lambda: asyncio.run(Slurm(tmp_path / "batch", 5).submit("a", job))


def test_a_batch_folder_of_another_account_is_not_used(tmp_path, monkeypatch, submit):
    monkeypatch.setattr(os, "geteuid", lambda: os.getuid() + 1)
    with pytest.raises(SiteError, match="belongs to another account"):
        submit()
    assert not list((tmp_path / "batch").iterdir())


def test_a_folder_that_cannot_be_looked_at_holds_the_job(job, submit):
    job["Iwd"] = "/" + "x" * 300
    with pytest.raises(JobError) as caught:
        submit()
    assert caught.value.hold.code == HoldCode.IWD_ERROR


@pytest.mark.parametrize("inputs", ["a/x,b/x", "b/x,a/x"])
def test_a_file_and_a_folder_of_one_name_hold_the_job(tmp_path, job, submit, inputs):
    (tmp_path / "work/a/x").mkdir(parents=True)
    (tmp_path / "work/b").mkdir()
    for name in ("a/x/y", "b/x"):
        (tmp_path / "work" / name).touch()
    job["TransferInput"] = inputs
    with pytest.raises(JobError) as caught:
        submit()
    assert caught.value.hold.code == HoldCode.TRANSFER_INPUT_ERROR


def test_a_link_that_cannot_be_followed_keeps_no_output_back(tmp_path, job):
    (sandbox := Sandbox(tmp_path / "box", job)).fill()
    (sandbox.scratch / "link").symlink_to("x" * 300)
    (sandbox.scratch / "made").write_text("made")
    sandbox.empty("a", 0)
    assert os.listdir(tmp_path / "work") == ["made"]


def test_a_sandbox_with_read_only_folders_is_removed(tmp_path):
    (locked := tmp_path / "sandboxes/a/locked").mkdir(parents=True)
    (locked / "file").touch()
    locked.chmod(0o500)
    bound_by_modes = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    subprocess.run([*bound_by_modes, sys.executable, "-c", FORGET, tmp_path], check=True)
    assert not os.listdir(tmp_path / "sandboxes")

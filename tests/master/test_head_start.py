"""What a start loads, and the master that loads its code while the settings are checked."""

import os
import subprocess
import sys

import pytest

from condorfiles.config import load_config
from daemoncore.errors import PoolError
from daemoncore.folder import PoolFolder
from master import launch
from master.settings import Settings


def loaded_by(*modules):
    program = f"import sys, {', '.join(modules)}; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", program], text=True).split())


def test_kuntur_up_loads_little_before_it_starts_the_master():
    heavy = {"asyncio", "cryptography", "google.protobuf", "grpc", "lark", "startd"}
    assert not heavy & loaded_by("kuntur.commands.kuntur_up", "kuntur.commands.kuntur_down")


def test_only_the_master_loads_code_for_certificates_and_only_after_it_has_forked():
    roles = ("master", "collector", "negotiator", "schedd", "shadow", "startd", "starter")
    loaded = loaded_by(*(f"{role}.__main__" for role in roles))
    assert not {"cryptography.x509", "email", "http.client", "jwt", "rich"} & loaded


def test_a_waiting_master_leaves_with_its_command_and_has_touched_nothing(tmp_path):
    with launch.head_start(PoolFolder(tmp_path), temporary=True) as early:
        assert early.line.recv(1)
        early.line.close()
        assert early.process.wait() == 1
    assert not os.listdir(tmp_path)


def test_a_master_that_cant_load_its_code_says_why_in_its_log(tmp_path, monkeypatch):
    (tmp_path / "master.py").write_text("raise ImportError('a part is missing')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    folder = PoolFolder(tmp_path)
    Settings(folder).write_root()
    config = load_config("MASTER", root=folder.config)
    with (
        launch.head_start(folder, temporary=False) as early,
        pytest.raises(PoolError, match="MasterLog"),
    ):
        launch.start(config, folder.config, early=early)
    assert "a part is missing" in (tmp_path / "log/MasterLog").read_text()


def test_a_start_waits_for_a_killed_master_that_still_holds_its_lock(tmp_path, monkeypatch):
    with subprocess.Popen(["sleep", "600"]) as master:
        holders = [master.pid] * 3
        monkeypatch.setattr(launch, "running_master", lambda _: holders and holders.pop())
        launch.outwait_stopping(PoolFolder(tmp_path), lambda: None)
        waited_for_the_living = len(holders) < 2
        master.kill()
        launch.outwait_stopping(PoolFolder(tmp_path), lambda: None)
    assert not waited_for_the_living and not holders

"""What a shared pool needs before it starts, and what it does without root."""

import os
import pwd
import subprocess
from pathlib import Path
from tempfile import NamedTemporaryFile

import pytest
from live_pool import soon
from site_of_machines import ANN, BOB, SERVICE, needs_root

from condorfiles.config import load_config
from condorfiles.errors import FileError
from daemoncore.errors import PoolError
from master.service_account import _publish, service_account


def account(tmp_path, ids):
    (tmp_path / "config").write_text(f"CONDOR_IDS = {ids}\n")
    return service_account(load_config("MASTER", root=tmp_path / "config"))


def test_the_service_account_is_given_by_numbers_or_by_name(tmp_path):
    entry = pwd.getpwnam(SERVICE)
    assert account(tmp_path, SERVICE)[:3] == (SERVICE, entry.pw_uid, entry.pw_gid)
    assert account(tmp_path, "70001.70002")[1:3] == (70001, 70002)


@pytest.mark.parametrize("ids", ["0.0", "root", "70001.0", "70001", "no-such-account"])
def test_root_and_nonsense_are_no_service_account(tmp_path, ids):
    with pytest.raises(FileError, match="CONDOR_IDS"):
        account(tmp_path, ids)


def test_without_a_service_account_the_remedy_is_one_command(tmp_path):
    if {"kuntur", "condor"} & {entry.pw_name for entry in pwd.getpwall()}:
        pytest.skip("this machine has a service account")
    with pytest.raises(PoolError, match="useradd --system"):
        account(tmp_path, "")


@needs_root
@pytest.mark.parametrize(
    ("mode", "complaint"), [(0o700, "can't enter"), (0o777, "other than root can change")]
)
def test_a_folder_that_users_cannot_reach_or_can_move_is_refused(site, mode, complaint):
    machine = site.machine("central")
    machine.dir.chmod(mode)
    flags = f"--dir {machine.dir}/pool --config {machine.dir}/test.conf"
    refused = machine.attempt_as(None, f"kuntur up --shared --listen {machine.address} {flags}")
    assert refused.returncode == 1
    assert f"{complaint} {machine.dir}" in refused.stderr
    assert machine.processes() == []


@needs_root
def test_a_folder_of_an_earlier_service_account_is_refused_with_the_remedy(site):
    machine = site.machine("central")
    os.chown(machine.mkdir("../private"), 70001, 70001)
    flags = f"--dir {machine.dir} --config {machine.dir}/test.conf"
    refusal = machine.refuses_admin(f"kuntur up --shared --listen {machine.address} {flags}")
    assert "belongs to uid 70001" in refusal and "CONDOR_IDS" in refusal


@needs_root
@pytest.mark.parametrize(("mode", "is_open"), [(0o644, False), (0o664, True), (0o646, True)])
def test_root_warns_of_a_config_that_others_can_change(tmp_path, capsys, mode, is_open):
    with NamedTemporaryFile() as file:
        os.chown(file.name, 0, pwd.getpwnam(ANN).pw_gid)
        os.chmod(file.name, mode)
        _publish(Path(file.name), tmp_path)
    assert ("run programs as root" in capsys.readouterr().err) == is_open


@needs_root
def test_without_root_a_shared_pool_serves_only_its_own_account(site):
    machine = site.machine("central")
    os.chown(machine.dir, pwd.getpwnam(ANN).pw_uid, -1)
    flags = f"--listen {machine.address} --dir {machine.dir} --config {machine.dir}/test.conf"
    machine.started = True
    assert "only your own jobs" in machine.attempt(f"kuntur up --shared {flags}").stderr

    job = machine.submit("id -un", "output = out")
    job.succeeds()
    assert machine.read("out") == f"{ANN}\n"
    description = machine.describe("his", "true", "log = his.log")
    assert "Have root start them" in machine.attempt_as(BOB, f"condor_submit {description}").stderr
    assert f'=?= "{ANN}"' in machine.run("condor_status -af:r Requirements").replace(
        " is ", " =?= "
    )


@needs_root
def test_a_master_in_the_foreground_gives_up_root_too(site):
    machine = site.central()
    machine.stop()
    machine.started = True
    environment = {"CONDOR_CONFIG": str(machine.dir / "condor_config")}
    with subprocess.Popen([machine.bin / "condor_master", "-f"], env=environment) as master:
        try:
            soon(lambda: machine.attempt("condor_q").returncode == 0)
            assert os.stat(f"/proc/{master.pid}").st_uid == pwd.getpwnam(SERVICE).pw_uid
            machine.submit("true").succeeds()
        finally:
            master.terminate()
    soon(lambda: not machine.processes())

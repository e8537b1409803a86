"""Kuntur as users install it: away from the checkout, and for an ordinary account."""

import os
import pwd
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import pytest
from live_pool import ROOT, processes_under

SYSTEM_PYTHON = "/usr/bin/python3"  # A developer's own may be in a home that others can't read.


def usable(python):
    check = "import ensurepip, sys; sys.exit(sys.version_info < (3, 11))"
    return os.path.exists(python) and subprocess.run([python, "-c", check]).returncode == 0


@pytest.fixture(scope="module")
def place():
    folder = Path(tempfile.mkdtemp(prefix="installed-"))
    folder.chmod(0o755)
    python = SYSTEM_PYTHON if usable(SYSTEM_PYTHON) else sys.executable
    pip = [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", folder, ROOT], check=True)
    subprocess.run([python, "-m", "venv", "--without-pip", folder / "env"], check=True, umask=0o022)
    install = ["--python", folder / "env/bin/python", "install", "--no-compile"]
    install += folder.glob("*.whl")
    subprocess.run([*pip, *install], check=True, umask=0o022)
    yield folder
    shutil.rmtree(folder)


class Account:
    def __init__(self, place, uid):
        self.entry, self.bin = pwd.getpwuid(uid), place / "env/bin"
        self.home = Path(tempfile.mkdtemp(dir=place))
        self.home.chmod(0o755)
        os.chown(self.home, uid, -1)

    def call(self, *command, **variables):
        env = {"PATH": f"{self.bin}:/usr/bin:/bin", "HOME": self.home, "TMPDIR": self.home}
        switch = {"user": self.entry.pw_uid, "group": self.entry.pw_gid, "extra_groups": []}
        return subprocess.run(
            command,
            cwd=self.home,
            env=env | variables,
            capture_output=True,
            text=True,
            **(switch if self.entry.pw_uid != os.geteuid() else {}),
        )


def test_the_wheel_serves_its_installer_and_an_ordinary_account_each_on_their_own(place):
    me = Account(place, os.geteuid())
    (me.home / "schedd.py").write_text("raise SystemExit('a user file stood in for a daemon')")
    assert me.call("kuntur", "run", "--", "id", "-u").stdout == f"{os.geteuid()}\n"
    if os.geteuid() != 0 or not usable(SYSTEM_PYTHON):
        pytest.skip(f"acting as another account needs root, and {SYSTEM_PYTHON} with venv")

    other = Account(place, pwd.getpwnam("nobody").pw_uid)
    assert other.call("kuntur", "run", "--", "id", "-un").stdout == "nobody\n"
    try:
        assert other.call("kuntur", "up", "--dir", "pool").returncode == 0
        config = str(other.home / "pool/condor_config")
        assert other.call("condor_q", CONDOR_CONFIG=config).returncode == 0
        refused = me.call("condor_q", CONDOR_CONFIG=config)
        assert refused.returncode == 1 and "personal pool of nobody" in refused.stderr
    finally:
        other.call("kuntur", "down", "--dir", "pool")
    assert processes_under(place) == []


def test_the_wheel_is_typed_and_has_stand_ins_that_shadow_nothing(place):
    names = zipfile.ZipFile(next(place.glob("*.whl"))).namelist()
    assert {"kuntur/py.typed", "classad/py.typed"} <= set(names)
    static = {str(file.relative_to(ROOT)) for file in ROOT.glob("kuntur/dashboard/static/*")}
    assert static and static <= set(names)
    assert [name for name in names if name.startswith(("htcondor", "classad2"))] == []
    assert [name for name in names if name.endswith(".pth")] == []
    show = "python -c 'import htcondor2; print(htcondor2.Submit(a=1))'"
    script = f'{show}; eval "$(kuntur bindings)"; {show}'
    assert Account(place, os.geteuid()).call("sh", "-c", script).stdout == "a = 1\nqueue\n\n"

"""A shared pool of several machines, each a folder with a loopback address of its own."""

import os
import pwd
import random
import shlex
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path
from textwrap import dedent

import pytest
import warm
from live_pool import BIN, ROOT, LivePool
from pool_harness import DEADLINE

SYSTEM_PYTHON = "/usr/bin/python3"  # A developer's own may be in a home that others can't read.
# Accounts that every Debian has, so that no test adds one to the machine.
SERVICE, ANN, BOB = "daemon", "games", "news"

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="acting as another account needs root")


def commands_for_everybody(folder):
    """Started as root, a shared pool runs under other accounts, which must be able to run it."""
    if os.geteuid() != 0:
        return BIN
    same = f"import sys; sys.exit(sys.version_info[:2] != {sys.version_info[:2]})"
    if not os.path.exists(SYSTEM_PYTHON) or subprocess.run([SYSTEM_PYTHON, "-c", same]).returncode:
        pytest.skip(f"as root, a shared pool needs {SYSTEM_PYTHON} in this Python's version")
    folder.chmod(0o755)
    subprocess.run([SYSTEM_PYTHON, "-m", "venv", "--without-pip", folder], check=True, umask=0o022)
    paths = [_readable(path, folder) for path in (ROOT, Path(sysconfig.get_path("purelib")))]
    [packages] = folder.glob("lib/*/site-packages")
    (packages / "kuntur.pth").write_text("".join(f"{path}\n" for path in paths))
    (packages / "kuntur.pth").chmod(0o644)
    for script in [*BIN.glob("condor_*"), BIN / "kuntur"]:
        copy, body = folder / "bin" / script.name, script.read_text().partition("\n")[2]
        copy.write_text(f"#!{folder}/bin/python\n{body}")
        copy.chmod(0o755)
    return folder / "bin"


def _readable(path, folder):
    if all(step.stat().st_mode & 0o001 for step in (path, *path.parents)):
        return path
    copy = shutil.copytree(path, folder / path.name, ignore=shutil.ignore_patterns(".venv", ".git"))
    subprocess.run(["chmod", "-R", "a+rX", copy], check=True)
    return copy


class Machine(LivePool):
    """Commands run as `user`: by default ANN under root, whose own jobs a shared pool refuses."""

    def __init__(self, bin_folder, name, address, is_cold=False):
        super().__init__(is_cold)
        self.bin, self.name, self.address = bin_folder, name, address
        self.user = ANN if os.geteuid() == 0 else None
        self.prefix = []  # Of every command, such as one that enters a network namespace.
        self.work.chmod(0o777)

    def configure(self, *settings):
        own = f"NETWORK_HOSTNAME = {self.name}.pool.test\nMETRICS_PORT = 0\n"
        if os.geteuid() == 0:
            service = pwd.getpwnam(SERVICE)
            own += f"CONDOR_IDS = {service.pw_uid}.{service.pw_gid}\n"
        super().configure(own, *settings)
        (self.work / "local.conf").chmod(0o644)  # Root reads no config that others can change.

    def reconfig(self, settings):
        self.write("local.conf", dedent(settings), mode=0o644)
        self.admin("condor_reconfig")

    def attempt_as(self, user, command):
        """`user` None is the account that runs the tests, and that administers the pool."""
        words, ids = shlex.split(command), user and pwd.getpwnam(user)[2:4]
        environ = {
            "PATH": f"{self.bin}:/usr/bin:/bin:/usr/sbin",
            "HOME": str(self.mkdir(f"home-{user or 'admin'}")),
            "CONDOR_CONFIG": str(self.dir / "condor_config"),
            "KUNTUR_SYSTEM_DIR": str(self.dir),
        }
        nets = [word.removeprefix("--net=") for word in self.prefix if word.startswith("--net=")]
        if (nets or not self.prefix) and warm.can_run(words, environ, self.is_cold):
            options = {"python": self.bin / "python", "user": ids, "net": [*nets, warm.NETWORK][0]}
            return warm.run(words, self.work, environ, 2 * DEADLINE, **options)
        switch = []
        if ids:
            switch = ["setpriv", f"--reuid={ids[0]}", f"--regid={ids[1]}", "--clear-groups"]
        return subprocess.run(
            [*self.prefix, *switch, *words],
            cwd=self.work,
            env=environ,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=2 * DEADLINE,
        )

    def attempt(self, command):
        return self.attempt_as(self.user, command)

    def admin(self, command):
        result = self.attempt_as(None, command)
        assert result.returncode == 0, f"{command}\n{result.stdout}{result.stderr}"
        return result.stdout

    def refuses_admin(self, command):
        result = self.attempt_as(None, command)
        assert result.returncode == 1, f"{command}\n{result.stdout}{result.stderr}"
        return result.stderr

    def start(self, verb="up"):
        self.started = True
        self.admin(f"kuntur {verb} --dir {self.dir} --config {self.dir}/test.conf")

    def stop(self):
        if self.started:
            self.started = False
            self.admin(f"kuntur down --dir {self.dir} --fast")


class Site:
    def __init__(self, bin_folder, adopt, is_cold=False):
        self._bin, self._adopt, self._is_cold = bin_folder, adopt, is_cold
        chance = random.SystemRandom()
        self._network = f"127.{chance.randrange(1, 255)}.{chance.randrange(1, 255)}"
        self.machines = []

    def machine(self, name, *settings):
        """One that is configured, and not started."""
        address = f"{self._network}.{len(self.machines) + 1}"
        machine = Machine(self._bin, name, address, self._is_cold)
        self.machines.append(machine)
        self._adopt(machine)
        machine.configure(*settings)
        return machine

    def central(self, *settings):
        machine = self.machine("central", *settings)
        machine.start(f"up --shared --listen {machine.address}")
        return machine

    def join(self, name, role, *settings):
        machine = self.machine(name, *settings)
        machine.start(f"join {self.invite(role)} --role {role} --listen {machine.address}")
        return machine

    def invite(self, role):
        """`kuntur invite` prints `kuntur join INVITE ...` as its one line of standard output."""
        return self.machines[0].admin(f"kuntur invite --role {role}").split()[2]

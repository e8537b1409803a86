"""A real sshd on loopback, with keys, settings and known hosts of its own."""

import getpass
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from live_pool import soon
from pool_harness import free_address

_PATH = f"{os.environ['PATH']}:/usr/sbin:/sbin"

_SERVER = """
ListenAddress {address}
HostKey {dir}/host_key
AuthorizedKeysFile {dir}/user_key.pub
PidFile none
StrictModes no
UsePAM no
PermitRootLogin prohibit-password
PasswordAuthentication no
KbdInteractiveAuthentication no
PermitUserRC no
MaxStartups 100
SetEnv HOME={dir}/home XDG_STATE_HOME={dir}/home/state
"""
_CLIENT = """
Host *
    HostName 127.0.0.1
    Port {port}
    User {user}
    HostKeyAlias test
    IdentityFile {dir}/user_key
    IdentitiesOnly yes
    IdentityAgent none
    UserKnownHostsFile {dir}/known_hosts
    GlobalKnownHostsFile /dev/null
    KexAlgorithms curve25519-sha256
"""


def require_sshd():
    for program in ("sshd", "ssh", "ssh-keygen"):
        if not shutil.which(program, path=_PATH):
            pytest.skip(f"{program} is not installed")


class Sshd:
    """With `options`, ssh reaches it under any host name. `hosts` are some."""

    hosts = ("alpha", "beta", "gamma")

    def __init__(self):
        self.dir = Path(tempfile.mkdtemp(prefix="sshd-"))
        self.home = self.dir / "home"
        self.config = self.dir / "ssh_config"
        self.options = ("-F", str(self.config))
        self._server = None
        self._address = free_address()
        self._client = _CLIENT.format(
            dir=self.dir, port=self._address.split(":")[1], user=getpass.getuser()
        )

    def start(self):
        self.home.mkdir()
        for key in ("host_key", "user_key"):
            subprocess.run(["ssh-keygen", "-qted25519", "-N", "", "-f", self.dir / key], check=True)
        (self.dir / "known_hosts").write_text(f"test {(self.dir / 'host_key.pub').read_text()}")
        (self.dir / "sshd_config").write_text(_SERVER.format(dir=self.dir, address=self._address))
        self.cut()
        if os.geteuid() == 0:
            os.makedirs("/run/sshd", mode=0o755, exist_ok=True)  # Its service would make this.
        log = self.dir / "log"
        log.touch()
        program = shutil.which("sshd", path=_PATH)
        self._server = subprocess.Popen([program, "-D", "-f", self.dir / "sshd_config", "-E", log])
        soon(lambda: "Server listening" in log.read_text() or self._server.poll() is not None)
        assert self._server.poll() is None, log.read_text()

    def cut(self, *hosts):
        """Just these hosts can't be reached from now on."""
        dead = "".join(f"Host {host}\n    ProxyCommand false\n" for host in hosts)
        self.config.write_text(dead + self._client)

    def stop(self):
        if self._server:
            self._server.kill()
            self._server.wait()
        shutil.rmtree(self.dir, ignore_errors=True)

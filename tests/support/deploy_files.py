"""The files in deploy/, and stand-ins for systemd and a runtime that run their commands."""

import configparser
import json
import os
import re
import shlex
import signal
import socket
import subprocess
from contextlib import contextmanager

import psutil
import yaml
from live_pool import ROOT, soon
from pool_harness import DEADLINE

DEPLOY = ROOT / "deploy"
CONTAINERFILE = (DEPLOY / "container/Containerfile").read_text()
IMAGE_COMMAND = json.loads(re.search(r"(?m)^CMD (.*)", CONTAINERFILE)[1])
SERVICES = yaml.safe_load((DEPLOY / "container/compose.yaml").read_text())["services"]


def manifests():
    folder = DEPLOY / "kubernetes"
    files = yaml.safe_load((folder / "kustomization.yaml").read_text())["resources"]
    return [each for name in files for each in yaml.safe_load_all((folder / name).read_text())]


def pod(kind):
    return next(each for each in manifests() if each["kind"] == kind)["spec"]["template"]["spec"]


def unit(role):
    parser = configparser.ConfigParser(interpolation=None)
    parser.read(DEPLOY / f"systemd/kuntur-{role}.service")
    return parser["Service"]


def put(machine, path, text):
    """A file of the machine's own /etc or /run."""
    return machine.write(path.lstrip("/"), text, mode=0o644)


def localized(machine, words):
    """With the test's folders for the system's."""
    words = [re.sub(r"^(/opt/kuntur|%h/\.local)/bin", str(machine.bin), word) for word in words]
    return [re.sub(r"^(?=/etc/|/run/)", str(machine.work), word) for word in words]


class Main:
    """A service's or a container's main process."""

    def __init__(self, machine, words, prefix=(), **variables):
        self._output = machine.work / "main.out"
        environment = {
            "PATH": f"{machine.bin}:/usr/bin:/bin:/usr/sbin",
            "HOME": str(machine.work),
            "XDG_STATE_HOME": str(machine.work),
            "KUNTUR_SYSTEM_DIR": str(machine.dir),
            "_CONDOR_CONDOR_IDS": "daemon",
            "_CONDOR_DOCKER": "",
            "_CONDOR_SINGULARITY": "",
        }
        with self._output.open("w") as output:
            self.process = subprocess.Popen(
                [*prefix, *localized(machine, words)],
                env=environment | variables,
                cwd="/",
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
        self.pid = self.process.pid

    @property
    def output(self):
        return self._output.read_text()

    def says(self, text):
        soon(lambda: self.process.poll() is not None or text in self.output)
        assert text in self.output, self.output

    def signal(self, number=signal.SIGTERM):
        os.kill(self.pid, number)

    def ends(self, status=0):
        assert self.process.wait(DEADLINE) == status, self.output
        assert "Traceback" not in self.output, self.output

    def kill(self):
        """With all that it has started."""
        if self.process.poll() is None:
            everything = [main := psutil.Process(self.pid), *main.children(recursive=True)]
            for number in (signal.SIGSTOP, signal.SIGKILL):
                for process in everything:
                    if process.is_running():
                        process.send_signal(number)
            self.process.wait()


class Container(Main):
    """Its command is process 1, with the capabilities that the manifests leave it."""

    def __init__(self, machine, network, words, hosts):
        for name in re.findall(r"deploy/config/(\S+)", CONTAINERFILE):
            put(machine, f"/etc/kuntur/{name}", (DEPLOY / "config" / name).read_text())
        kept = pod("Deployment")["containers"][0]["securityContext"]["capabilities"]["add"]
        bounds = ",".join(["-all", *(f"+{name.lower()}" for name in kept)])
        entry = f'hostname {machine.name} && mount --bind {hosts} /etc/hosts && exec "$@"'
        prefix = [*network.prefix, "unshare", "--pid", "--uts", "--mount-proc", "--kill-child"]
        prefix += ["sh", "-c", entry, "sh", "setpriv", "--no-new-privs", f"--bounding-set={bounds}"]
        super().__init__(machine, words, prefix)
        self.pid = soon(psutil.Process(self.pid).children)[0].pid
        machine.prefix = ["nsenter", f"--target={self.pid}", "--all", f"--wd={machine.work}"]

    def kill(self):
        if self.process.poll() is None:
            self.signal(signal.SIGKILL)
            self.process.wait()


@contextmanager
def service(machine, role, prefix=()):
    """Runs a unit's ExecStart, and waits as Type=notify does."""
    path = machine.work / "notify"
    path.unlink(missing_ok=True)
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(str(path))
        manager.settimeout(DEADLINE)
        main = Main(machine, shlex.split(unit(role)["ExecStart"]), prefix, NOTIFY_SOCKET=str(path))
        try:
            main.says("running in")
            assert manager.recv(100) == b"READY=1"
            yield main
            assert manager.recv(100) == b"STOPPING=1"
        finally:
            main.kill()

"""A real Slurm of the test's own. It listens at every address, so it has its own network."""

import os
import shutil
import subprocess
import tempfile
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import psutil
import pytest
from live_pool import soon
from namespaces import Namespace, require_namespaces

_PATH = f"{os.environ['PATH']}:/usr/sbin:/sbin"
_PROGRAMS = ("munged", "slurmctld", "slurmd", "sbatch", "squeue", "scancel", "sinfo", "srun")

_CONFIG = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmUser=root
AuthType=auth/munge
CredType=cred/munge
AuthInfo=socket={dir}/munge.socket
StateSaveLocation={dir}/state
SlurmdSpoolDir={dir}/spool-%n
SlurmctldPidFile={dir}/slurmctld.pid
SlurmdPidFile={dir}/slurmd-%n.pid
SlurmctldLogFile={dir}/slurmctld.log
SlurmdLogFile={dir}/slurmd-%n.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
DefMemPerCPU=256
SlurmdParameters=config_overrides
SchedulerType=sched/builtin
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
ReturnToService=2
KillWait=10
PartitionName=main Nodes=ALL Default=YES MaxTime=INFINITE State=UP
PartitionName=closed Nodes=ALL MaxTime=INFINITE State=DOWN
"""


def require_slurm():
    for program in _PROGRAMS:
        if not shutil.which(program, path=_PATH):
            pytest.skip(f"{program} is not installed")
    require_namespaces()


@contextmanager
def running_slurm(nodes=1, settings=""):
    """Meanwhile this thread is in its network, and so is all that it starts."""
    require_slurm()
    with closing(Namespace()) as namespace, namespace.entered():
        # With 127.0.0.1 alone, getaddrinfo finds IPv4 unconfigured, and Slurm no address.
        namespace.run("ip address add 127.0.0.2/8 dev lo")
        cluster = Slurm(nodes)
        try:
            cluster.start(settings)
            yield cluster
        finally:
            cluster.stop()


class Slurm:
    """Each node has 8 cores and 16 GiB. Jobs run in partition `main`, and wait in `closed`."""

    def __init__(self, nodes=1):
        self.dir = Path(tempfile.mkdtemp(prefix="slurm-"))
        self.dir.chmod(0o755)
        self.conf = self.dir / "slurm.conf"
        self.wrapper = ("env", f"SLURM_CONF={self.conf}")
        self.nodes = [f"node{number}" for number in range(nodes)]
        self._environment = {"PATH": _PATH, "SLURM_CONF": str(self.conf)}
        self._daemons = {}

    def start(self, settings=""):
        host = os.uname().nodename.split(".")[0]
        self.conf.write_text(
            _CONFIG.format(dir=self.dir, host=host)
            + f"{settings}\n"
            + "".join(
                f"NodeName={node} NodeHostname={host} NodeAddr=127.0.0.1 Port={6820 + number} "
                "CPUs=8 RealMemory=16384\n"
                for number, node in enumerate(self.nodes)
            )
        )
        (key := self.dir / "munge.key").write_bytes(os.urandom(128))
        key.chmod(0o600)
        files = [f"--{kind}-file={self.dir}/munge.{kind}" for kind in ("key", "pid", "log", "seed")]
        self._launch("munged", "munged", "-F", "-f", f"--socket={self.dir}/munge.socket", *files)
        soon((self.dir / "munge.socket").exists)
        self._launch("slurmctld", "slurmctld", "-D")
        soon(lambda: "Running as primary" in (self.dir / "slurmctld.out").read_text())
        for node in self.nodes:
            self._launch(node, "slurmd", "-D", "-N", node)
        self.await_idle()

    def await_idle(self):
        states = ("sinfo", "-hN", "-pmain", "-o%t")
        soon(lambda: self.run(*states).split(), lambda now: now == ["idle"] * len(self.nodes))

    def _launch(self, name, *words):
        with (self.dir / f"{name}.out").open("wb") as output:
            self._daemons[name] = subprocess.Popen(
                words, stdin=subprocess.DEVNULL, stdout=output, stderr=output,
                cwd=self.dir, env=self._environment,
            )  # fmt: skip

    def run(self, *words):
        """Runs one of Slurm's commands, which must succeed, and returns its output."""
        result = subprocess.run(
            words, capture_output=True, text=True, env=self._environment, cwd=self.dir, timeout=90
        )
        assert result.returncode == 0, f"{words}\n{result.stderr}"
        return result.stdout

    def jobs(self, *options):
        """The ids of the jobs that have not ended, or of all with `--states=all`."""
        return self.run("squeue", "--noheader", "--format=%i", *options).split()

    def clear(self):
        if jobs := self.jobs():
            self.run("scancel", *jobs)
            soon(lambda: not self.jobs())

    def stop(self):
        try:
            if self._daemons.keys() >= set(self.nodes):
                self.clear()
        finally:
            for daemon in self._daemons.values():
                daemon.kill()
                daemon.wait()
            for process in psutil.process_iter():  # Steps detach themselves from slurmd.
                with suppress(psutil.Error):
                    ours = process.environ().get("SLURM_CONF") == str(self.conf)
                    if ours and process.name() == "slurmstepd":
                        for member in [*process.children(recursive=True), process]:
                            member.kill()
            shutil.rmtree(self.dir, ignore_errors=True)

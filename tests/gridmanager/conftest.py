"""Real sites for tests to send work to."""

import pytest
from slurm import running_slurm
from sshd import Sshd, require_sshd


@pytest.fixture(scope="module")
def module_slurm(request):
    """It has one node, or the module's SLURM_NODES. The module goes on in its network."""
    with running_slurm(getattr(request.module, "SLURM_NODES", 1)) as cluster:
        yield cluster


@pytest.fixture
def slurm(module_slurm, monkeypatch):
    """An empty Slurm, which SLURM_CONF names. Ask for it before a pool, to share its network."""
    monkeypatch.setenv("SLURM_CONF", str(module_slurm.conf))
    yield module_slurm
    module_slurm.clear()


@pytest.fixture
def sshd():
    """Give ssh `sshd.options`, and some of `sshd.hosts`."""
    require_sshd()
    server = Sshd()
    try:
        server.start()
        yield server
    finally:
        server.stop()

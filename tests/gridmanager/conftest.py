"""Real sites for tests to send work to."""

from contextlib import closing, contextmanager

import pytest
from namespaces import Namespace
from slurm import Slurm, require_slurm
from sshd import Sshd, require_sshd


@contextmanager
def _running(server):
    try:
        server.start()
        yield server
    finally:
        server.stop()


@pytest.fixture(scope="module")
def module_slurm(request):
    """It has one node, or the module's SLURM_NODES. The module goes on in its network."""
    require_slurm()
    cluster = Slurm(getattr(request.module, "SLURM_NODES", 1))
    with closing(Namespace()) as namespace:
        # With 127.0.0.1 alone, getaddrinfo finds IPv4 unconfigured, and Slurm no address.
        namespace.run("ip address add 127.0.0.2/8 dev lo")
        with namespace.entered(), _running(cluster):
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
    with _running(Sshd()) as server:
        yield server

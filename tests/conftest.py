"""Fixtures that give tests real pools of their own, and always stop them."""

import gc
import os
import shutil
import signal
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import pytest

pytest.register_assert_rewrite("pool_harness", "live_pool", "site_of_machines", "third_parties")

from live_pool import BIN, LivePool  # noqa: E402
from site_of_machines import Site, commands_for_everybody  # noqa: E402


def pytest_sessionstart():
    """Dozens of daemons on a few cores spend less time if a wakeup displaces none of them."""
    with suppress(OSError):
        os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))


def pytest_collection_finish():
    """Or each full collection of garbage goes through all tests and all of the product's code."""
    gc.freeze()
    gc.set_threshold(10_000)


@pytest.fixture(autouse=True, scope="session")
def _own_environment(tmp_path_factory):
    """Tests use this environment's commands, and never the developer's own pool."""
    if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:  # After a shell's `&`. Tests send Ctrl-C.
        signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", f"{BIN}{os.pathsep}{os.environ['PATH']}")
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        patch.setenv("KUNTUR_SYSTEM_DIR", str(tmp_path_factory.mktemp("system")))
        # Or each of thousands of commands and daemons compiles its source again.
        patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
        for name in list(os.environ):
            if name.upper().startswith(("_CONDOR_", "CONDOR_CONFIG", "KUNTUR_BIN")):
                patch.delenv(name)
        yield


@contextmanager
def _pools(request):
    with ExitStack() as cleanup:

        def start(*settings, scripts=None):
            _adopt(cleanup, pool := LivePool(_is_cold(request)))
            if request.path.match("conformance/pool/*"):
                pool.pacing = ""
            for name, body in (scripts or {}).items():
                pool.script(name, body)
            pool.configure(*settings)
            pool.start()
            return pool

        yield start


def _is_cold(request):
    return request.node.get_closest_marker("cold") is not None


def _adopt(cleanup, pool):
    print("pool folder:", pool.dir)
    if not os.environ.get("POOL_KEEP"):
        cleanup.callback(shutil.rmtree, pool.dir, ignore_errors=True)
    cleanup.callback(_check_and_stop, pool)


def _check_and_stop(pool):
    """A daemon that crashes is restarted, so a test could pass without noticing."""
    pool.stop()
    for log in (pool.dir / "log").glob("*Log"):
        text = log.read_text(errors="replace")
        assert "Traceback" not in text, f"{log.name}:\n{text[-4000:]}"


@pytest.fixture
def start_pool(request):
    """`start_pool(*settings, scripts={name: body})` starts a pool with those scripts."""
    with _pools(request) as start:
        yield start


@pytest.fixture
def pool(start_pool):
    """A pool with the base configuration."""
    return start_pool()


@pytest.fixture(scope="module")
def start_module_pool(request):
    """Like `start_pool`, for pools that last through a module."""
    with _pools(request) as start:
        yield start


@pytest.fixture(scope="module")
def module_pool(request):
    """One pool with the base configuration for all the tests of a module."""
    with _pools(request) as start:
        yield start()


@pytest.fixture(scope="session")
def shared_bin():
    """A folder with Kuntur's commands, which every account can run."""
    with tempfile.TemporaryDirectory(prefix="commands-") as folder:
        yield commands_for_everybody(Path(folder))


@contextmanager
def _site(shared_bin, request):
    with ExitStack() as cleanup:
        yield Site(shared_bin, lambda machine: _adopt(cleanup, machine), _is_cold(request))


@pytest.fixture
def site(shared_bin, request):
    """`site.central()` starts a shared pool, and `site.join(name, role)` adds a machine."""
    with _site(shared_bin, request) as site:
        yield site


@pytest.fixture(scope="module")
def module_site(shared_bin, request):
    with _site(shared_bin, request) as site:
        yield site

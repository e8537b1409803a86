"""How often the gridmanager looks at its pool and asks its sites, on a clock that leaps."""

import asyncio
import selectors
from itertools import pairwise
from types import SimpleNamespace

import pytest

from condorfiles.config import config_from_text
from daemoncore.folder import PoolFolder
from gridmanager.batch.adapter import Report, State
from gridmanager.pilots import driver, service
from gridmanager.pilots.core import Look

SITE = """
SHARED_POOL = true
OWNER_ONLY_POOL = true
LOCAL_DIR = {}
CONDOR_FSYNC = false
PILOT_SITES = a
PILOT_A_KIND = slurm
PILOT_A_NODES = 1
"""


class Leaping(selectors.DefaultSelector):
    now = 0.0

    def select(self, timeout):
        self.now += timeout
        return super().select(0)


class PaperLoop(asyncio.SelectorEventLoop):
    def __init__(self):
        super().__init__(Leaping())

    def time(self):
        return self._selector.now

    async def run_in_executor(self, _executor, work):
        return work()  # The clock would not wait for a thread.


class World:
    """It is an empty pool, and a site at which one block waits for good."""

    def __init__(self, clock):
        self.clock, self.looks, self.polls = clock, [], []

    def look(self, _tags, at_jobs):
        self.looks.append(self.clock())
        return Look()

    def invite(self, _tag, _nodes):
        return "invite"

    def extend(self, _tags):
        pass

    async def submit(self, _task):
        return "77"

    async def poll(self, tags):
        self.polls.append(self.clock())
        return dict.fromkeys(tags, Report("77", State.QUEUED))


@pytest.fixture
def two_minutes(tmp_path, monkeypatch):
    """Returns the waits between the looks, and those between the polls."""

    async def run(settings):
        world = World(clock := asyncio.get_running_loop().time)
        for module in (driver, service):
            monkeypatch.setattr(module, "time", SimpleNamespace(time=clock, monotonic=clock))
        monkeypatch.setattr(service, "Pool", lambda _daemon: world)
        monkeypatch.setattr(driver, "adapter_for", lambda *_: world)
        config = config_from_text(SITE.format(tmp_path) + settings)
        (folder := PoolFolder.of(config)).private.mkdir()
        daemon = SimpleNamespace(config=config, folder=folder, spawn=asyncio.create_task)
        daemon.on_reconfig, daemon.meters = [], SimpleNamespace(sources=[])
        running = service.Service(daemon)
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(running.run(), 120)
        running._store.close()
        return ([b - a for a, b in pairwise(times)] for times in (world.looks, world.polls))

    with asyncio.Runner(loop_factory=PaperLoop) as runner:
        yield lambda settings: runner.run(run(settings))


@pytest.mark.parametrize(("line", "seconds"), [("", 2), ("PILOT_INTERVAL = 7", 7)])
def test_the_pool_is_looked_at_once_in_an_interval(two_minutes, line, seconds):
    looks, _ = two_minutes(line)
    assert set(looks) == {seconds}


@pytest.mark.parametrize(
    ("line", "waits"),
    [
        ("", [0.5, 1, 2, 4, 8, 15, 15]),
        ("PILOT_POLL_INTERVAL = 3", [0.5, 1, 2, 3, 3, 3, 3]),
        ("PILOT_INTERVAL = 50", [0.5, 1, 2, 4, 8, 15, 15]),
    ],
)
def test_the_waits_between_polls_double_up_to_the_poll_interval(two_minutes, line, waits):
    _, polls = two_minutes(line)
    assert polls[:7] == waits and set(polls[7:]) == {waits[-1]}

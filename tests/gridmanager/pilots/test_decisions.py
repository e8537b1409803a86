"""Which blocks the gridmanager wants, under a clock that the test moves."""

import pytest

from classad import ClassAd, ExprTree
from condorfiles.config.loading import config_from_text
from daemoncore.folder import PoolFolder
from daemoncore.wire.lifeline_pb2 import Order
from gridmanager.batch.adapter import Report, State
from gridmanager.pilots.blocks import BlockState, Worker
from gridmanager.pilots.core import Core, Look
from gridmanager.pilots.demand import Need
from gridmanager.pilots.store import Store

POOL = "SHARED_POOL = true\nOWNER_ONLY_POOL = true\nFILESYSTEM_DOMAIN = home\n"


def site(name="a", **knobs):
    usual = {"kind": "slurm", "cpus": 4, "memory": 8000, "max_nodes": 100, "users": "ann"}
    lines = (f"PILOT_{name}_{knob} = {value}\n" for knob, value in (usual | knobs).items())
    return f"PILOT_SITES = $(PILOT_SITES) {name}\n{''.join(lines)}"


def job(requirements="true", **attributes):
    ad = ClassAd({"Owner": "ann", "RequestCpus": 1, "RequestMemory": 100, "RequestDisk": 1})
    ad.update(attributes, Requirements=ExprTree(requirements), FileSystemDomain="home")
    return ad


class Desk:
    def __init__(self, *sites):
        self.config, self.now = config_from_text(POOL + "".join(sites)), 1_000_000.0
        self.core = Core(self.config, [], {}, self.now)
        self.needs, self.free, self.workers, self.samples = [], [], {}, {}

    def wait(self, count, ad=None, **more):
        self.needs.append((ad or job(), count, more))
        return self

    def look(self, after_seconds=1):
        """Twice, since the first only raises a suspicion. Returns the sizes of the live blocks."""
        for _ in range(2):
            self.now += after_seconds / 2
            needs = [Need(ad, count, **more) for ad, count, more in self.needs]
            self.core.on_look(Look(needs, self.free, self.workers, self.samples), self.now)
        return [block.nodes for block in self.blocks]

    @property
    def blocks(self):
        return [block for block in self.core.blocks.values() if not block.state.is_leaving]

    def submit(self):
        for block in self.blocks:
            self.core.on_submitted(block, "1", self.now)

    def join(self, block, *busy_cpus, starts=0):
        self.core.on_report(block, Report("1", State.RUNNING), self.now)
        self.workers[block.tag] = [
            Worker(f"n{n}", 4, busy, starts, self.now + 3000) for n, busy in enumerate(busy_cpus)
        ]

    def reconfigure(self, *sites):
        self.core.configure(config_from_text(POOL + "".join(sites)), self.now)


@pytest.mark.parametrize(
    ("jobs", "limits", "sizes"),
    [
        (1, "", [1]),
        (32, "", [4, 2, 1, 1]),
        (1000, "PILOT_A_MAX_NODES = 5", [3, 1, 1]),
        (32, "PILOT_A_MAX_BLOCKS = 2", [4, 4]),
        (32, "PILOT_A_MAX_BLOCK_NODES = 3", [3, 3, 1, 1]),
        (1000, "PILOT_A_MAX_BLOCKS = 2\nPILOT_A_MAX_BLOCK_NODES = 3", [3, 3]),
        (1, "PILOT_A_MIN_BLOCK_NODES = 2", [2]),
        (1000, "PILOT_A_MIN_BLOCK_NODES = 2\nPILOT_A_MAX_NODES = 7", [4, 3]),
    ],
)
def test_blocks_vary_in_size_within_the_limits(jobs, limits, sizes):
    desk = Desk(site(), limits).wait(jobs)
    assert desk.look() == sizes
    desk.submit()
    assert desk.look() == sizes


def test_nodes_are_counted_by_their_scarcest_resource():
    assert sum(Desk(site()).wait(6, job(RequestMemory=3000)).look()) == 3


@pytest.mark.parametrize(
    "unfit",
    [
        job(RequestCpus=5),
        job(RequestMemory=9000),
        job(RequestGPUs=1),
        job(Owner="bob"),
        job(Project="other"),
        job(AllowedExecuteDuration=3500),
        job("TARGET.FileSystemDomain == MY.FileSystemDomain"),
        job("TARGET.HasDocker"),
    ],
)
def test_a_job_that_a_worker_would_not_run_brings_none(unfit):
    assert Desk(site(), 'PILOT_A_START = TARGET.Project =!= "other"').wait(10, unfit).look() == []


def test_the_shortest_declared_time_counts_and_files_may_be_shared():
    ad = job(
        "TARGET.FileSystemDomain == MY.FileSystemDomain", MaxRuntime=60, AllowedJobDuration=1e6
    )
    assert Desk(site(), "PILOT_A_SHARED_FILES = true").wait(1, ad).look() == [1]


@pytest.mark.parametrize(
    ("line", "ad"),
    [
        ("PILOT_A_USERS = ann, bob", job(Owner="bob")),
        ("PILOT_A_DRAIN_TIME = 10", job(AllowedExecuteDuration=3500)),
        ("PILOT_A_SETTINGS = {}", job("TARGET.Fast")),
    ],
)
def test_a_sites_settings_widen_what_its_workers_take(tmp_path, line, ad):
    (more := tmp_path / "more").write_text("Fast = true\nSTARTD_ATTRS = Fast\n")
    assert Desk(site()).wait(1, ad).look() == []
    assert Desk(site(), line.format(more)).wait(1, ad).look() == [1]


def test_a_request_that_lacks_what_workers_read_is_not_trusted():
    assert Desk(site()).wait(1, attributes=frozenset({"requestcpus"})).look() == []


def test_a_parallel_job_that_the_site_could_never_hold_brings_nothing():
    assert Desk(site(max_nodes=2)).wait(9, together=9).look() == []


def test_free_slots_go_first():
    desk = Desk(site()).wait(6)
    slot = {"PartitionableSlot": True, "Cpus": 2, "Memory": 999, "Disk": 999}
    desk.free = [ClassAd(slot | {"Requirements": each}) for each in (True, False)]
    assert desk.look() == [1]


def test_sites_share_the_demand_and_one_makes_up_for_anothers_limit():
    desk = Desk(site("a"), site("b"), site("c", max_nodes=1)).wait(7 * 4)
    desk.look()
    assert [sum(b.nodes for b in desk.blocks if b.site == name) for name in "abc"] == [3, 3, 1]


def test_one_node_goes_ahead_to_a_site_of_unknown_size():
    desk = Desk(site(cpus="", memory="")).wait(6).wait(5, job(RequestCpus=3))
    assert desk.look() == [1]
    desk.join(scout := desk.blocks[0], 2)
    amounts = {"TotalSlotCpus": 2, "TotalSlotMemory": 999, "TotalSlotDisk": 999, "Cpus": 0}
    desk.samples[scout.tag] = ClassAd(amounts | {"PartitionableSlot": True, "Requirements": True})
    assert sum(desk.look()) == 1 + 3


def test_a_block_is_freed_only_when_all_of_it_has_been_idle():
    desk = Desk(site(min_block_nodes=2)).wait(8)
    desk.look()
    [block], desk.needs = desk.blocks, []
    desk.join(block, 1, 0)
    assert desk.look(1000) == [2]
    desk.join(block, 0, 0, starts=1)  # A short job came and went between two looks.
    assert desk.look(400) == [2]
    desk.core.on_blind(desk.now + 1000)
    assert desk.look(1200) == [2]
    assert desk.look(200) == []
    assert block.state is BlockState.DRAINING
    block.is_closed = True
    desk.look()
    assert block.state is BlockState.CANCELLING


@pytest.mark.parametrize(("settings", "left"), [("", [1]), ("PILOT_A_IDLE_TIME = 20", [])])
def test_a_site_says_how_long_a_block_may_be_idle(settings, left):
    desk = Desk(site(), settings).wait(1)
    desk.look()
    [block], desk.needs = desk.blocks, []
    desk.join(block, 0, starts=1)
    assert desk.look() == [1]
    assert desk.look(30) == left


def test_a_queued_block_goes_when_its_jobs_have():
    desk = Desk(site()).wait(8)
    desk.look()
    desk.submit()
    assert desk.look(1000) == [1, 1]
    desk.needs = [(job(), 1, {})]
    assert desk.look(1000) == [1]


@pytest.mark.parametrize("keep", [False, True])
def test_nodes_on_request_come_once_and_wait_for_their_first_job(keep):
    desk = Desk(site(nodes=3, max_nodes="", keep=keep))
    assert desk.look() == [3]
    desk.join(block := desk.blocks[0], 0, 0, 0)
    assert desk.look(1000) == [3]
    desk.join(block, 0, 0, 0, starts=1)
    assert desk.look(1000) == [3] * keep
    desk.core.on_report(block, Report("1", State.ENDED, exit_code=0), desk.now)
    assert desk.look() == []
    desk.reconfigure(site(nodes=3), "PILOT_A_REQUEST_ID = again")
    assert desk.look() == [3]


@pytest.mark.parametrize(("settings", "first"), [("", 15), ("PILOT_BACKOFF = 100", 100)])
@pytest.mark.parametrize("by_reconfig", [False, True])
def test_a_failing_site_is_tried_with_one_node_at_growing_waits(settings, first, by_reconfig):
    desk = Desk(site(), "" if by_reconfig else settings).wait(32)
    desk.reconfigure(site(), settings)
    desk.look()
    for seconds in (first, 2 * first, 4 * first):
        for block in desk.blocks:
            desk.core.on_submitted(block, "1", desk.now)
            desk.core.on_report(block, Report("1", State.ENDED, exit_code=1), desk.now, "No module")
        assert "No module" in desk.core.suppliers["a"].error
        assert desk.look(seconds - 1) == []
        assert desk.look(4) == [1]
    desk.join(desk.blocks[0], 4)
    assert sum(desk.look()) == 9
    assert desk.core.suppliers["a"].error == ""


def test_other_sites_do_not_wait_for_a_submission_in_doubt():
    desk = Desk(site("a"), site("b")).wait(1)
    desk.look()
    [block] = desk.blocks
    block.advance(BlockState.SUBMITTING, desk.now)
    desk.core.on_submit_failed(block, "it hung", desk.now, is_certain=False)
    desk.core.on_report(block, Report("", State.QUEUED), desk.now)
    desk.look()
    assert [each.site for each in desk.blocks] == ["a", "b"]


@pytest.mark.parametrize(("settings", "seconds"), [("", 600), ("PILOT_JOIN_TIMEOUT = 50", 50)])
def test_a_block_that_runs_and_never_joins_is_cancelled(settings, seconds):
    desk = Desk(site(), settings).wait(1)
    desk.look()
    desk.join(block := desk.blocks[0])
    assert desk.look(seconds - 1) == [1]
    desk.look(2)
    assert block.state is BlockState.CANCELLING
    assert "no worker" in desk.core.suppliers["a"].error


def test_workers_that_get_none_of_the_waiting_jobs_are_not_replaced_at_once():
    desk = Desk(site()).wait(1)
    desk.look()
    desk.join(desk.blocks[0], 0)
    desk.free = [ClassAd({"Requirements": True})]
    desk.look()
    desk.look(301)
    desk.free = []
    assert desk.look() == []
    assert "got no job" in desk.core.suppliers["a"].error


def test_an_error_of_the_site_ends_no_block():
    desk = Desk(site()).wait(1)
    desk.look()
    desk.submit()
    desk.core.on_site_error(desk.blocks, "squeue hung", desk.now)
    assert desk.look(100) == [1]
    desk.core.on_site_answers(desk.blocks, "squeue hung")
    assert desk.core.suppliers["a"].error == ""


def test_a_peaceful_stop_spares_busy_blocks_and_another_does_not():
    desk = Desk(site()).wait(8)
    desk.look()
    desk.submit()
    desk.join(busy := desk.blocks[0], 4)
    desk.look()
    desk.core.stop(Order.STOP_PEACEFULLY, desk.now)
    desk.look()
    assert desk.blocks == [busy]
    desk.core.stop(Order.STOP_FAST, desk.now)
    desk.look(6)
    assert busy.state is BlockState.CANCELLING


def test_a_successor_finds_a_block_whose_submission_had_no_answer(tmp_path):
    (folder := PoolFolder(tmp_path)).private.mkdir()
    desk = Desk(site()).wait(1)
    desk.look()
    desk.blocks[0].advance(BlockState.SUBMITTING, desk.now)
    (store := Store(folder, sync=False)).save(desk.blocks, {})
    store.close()
    assert folder.pilots_mark.exists()

    store = Store(folder, sync=False)
    desk.core = Core(desk.config, store.blocks(), store.served(), desk.now)
    assert desk.look() == [1]
    desk.core.on_report(block := desk.blocks[0], Report("77", State.QUEUED), desk.now)
    assert (block.state, block.id) == (BlockState.QUEUED, "77")
    store.save([], {})
    store.close()
    assert not folder.pilots_mark.exists()

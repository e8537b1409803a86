"""Submit commands, and the knobs that give their defaults, followed from the text to the run."""

import time
from datetime import datetime

import pytest
from desk import Desk
from paper_pool import PaperPool
from pool_harness import COMPLETED, HELD, IDLE, RUNNING, Event, parse_events

from classad import ClassAd
from classad.packing import unpack
from classad.stored import unparse
from condorfiles.config import config_from_text
from schedd.leases import kill_seconds
from startd.machine import describe

GPUS = """[
    DetectedGPUs = "old, mid, new";
    old = [Capability = 6.1; GlobalMemoryMb = 8000; MaxSupportedVersion = 11080];
    mid = [Capability = 7.5; GlobalMemoryMb = 16000; MaxSupportedVersion = 12000];
    new = [Capability = 9.0; GlobalMemoryMb = 80000; MaxSupportedVersion = 12040]
]"""


@pytest.fixture
def desk(tmp_path, monkeypatch):
    desk = Desk(tmp_path)
    monkeypatch.setattr(time, "time", lambda: desk.now)
    return desk


def submit(desk, commands="", settings=""):
    text = f"executable = /bin/true\nlog = jobs.log\n{commands}\nqueue"
    desk.submit_file(text, desk.path.parent, settings=settings)
    return f"{max(desk.schedd.queue.clusters)}.0"


def start(desk, commands="", settings=""):
    desk.match(job := submit(desk, commands, settings))
    return job


def begun(desk, job):
    return desk.begun[desk.job(job).run.id]


def ask(pool, desk, job, count=1):
    """Puts the job to a negotiator."""
    names = ("Rank", "ConcurrencyLimits")
    ad, user = desk.ad(job), desk.job(job).waiting.autocluster.submitter
    pool.request(job, count, user=user, **{n: unparse(ad.stored(n)) for n in names if n in ad})


@pytest.mark.parametrize(
    ("commands", "given"),
    [
        ("require_gpus = Capability > 7", "mid"),
        ("require_gpus = Capability > 8", "new"),
        ("gpus_minimum_capability = 8.0", "new"),
        ("gpus_maximum_capability = 7.0", "old"),
        ("gpus_minimum_memory = 32GB", "new"),
        ("gpus_minimum_runtime = 12.1", "new"),
        ("gpus_minimum_runtime = 12\ngpus_maximum_capability = 7.5", "mid"),
        ("gpus_minimum_runtime = 12\ngpus_maximum_capability = 7.0", None),
    ],
)
def test_a_job_gets_a_gpu_within_its_bounds_or_none(desk, commands, given):
    config, own = config_from_text("", "STARTD"), ClassAd({"Name": "b", "MyAddress": ""})
    desk.startd.slots.reconfigure(describe(config, own, 10**6, {"GPUs": ClassAd(GPUS)}), desk.now)
    job = start(desk, f"request_gpus = 1\n{commands}")
    slot = unpack(begun(desk, job).slot_ad) if desk.job(job).run else {}
    assert slot.get("AssignedGPUs") == given


@pytest.mark.parametrize(
    ("commands", "settings", "size"),
    [
        ("", "", (1, 1024)),
        ("", "JOB_DEFAULT_REQUESTCPUS = 3", (3, 1024)),
        ("request_cpus = 2", "JOB_DEFAULT_REQUESTCPUS = 3", (2, 1024)),
        ("", "JOB_DEFAULT_REQUESTDISK = 4096", (1, 4096)),
        ("disk_usage = 8MB", "", (1, 8192)),
    ],
)
def test_the_size_of_a_jobs_slot(desk, commands, settings, size):
    slot = unpack(begun(desk, start(desk, commands, settings)).slot_ad)
    assert (slot["Cpus"], slot["Disk"]) == size


@pytest.mark.parametrize(
    ("commands", "settings", "status"),
    [
        ("", "APPEND_REQUIREMENTS = TARGET.Cpus > 99", IDLE),
        ("", "APPEND_REQ_VANILLA = TARGET.Cpus > 99", IDLE),
        ("", "APPEND_REQ_VANILLA = TARGET.Cpus > 0\nAPPEND_REQUIREMENTS = false", RUNNING),
        ("requirements = MY.Lab =?= 7", "Lab = 7", IDLE),
        ("requirements = MY.Lab =?= 7", "Lab = 7\nSUBMIT_EXPRS = Lab", RUNNING),
        ("image_size = 5GB", "", IDLE),
        ("should_transfer_files = NO", "", RUNNING),
        ("should_transfer_files = NO", "FILESYSTEM_DOMAIN = elsewhere", IDLE),
    ],
)
def test_whether_a_job_fits_a_machine(desk, commands, settings, status):
    assert desk.status(start(desk, commands, settings)) == status


@pytest.mark.parametrize(
    ("settings", "travels"),
    [
        ("", False),
        ("FILESYSTEM_DOMAIN = elsewhere", True),
        ("SUBMIT_DEFAULT_SHOULD_TRANSFER_FILES = YES", True),
    ],
)
def test_whether_a_job_that_does_not_say_gets_a_sandbox(desk, settings, travels):
    assert bool(begun(desk, start(desk, "", settings)).run.file_key) == travels


@pytest.mark.parametrize(
    ("settings", "seconds"), [("", 2400), ("JOB_DEFAULT_LEASE_DURATION = 70", 70)]
)
def test_the_lease_of_a_job_that_names_none(desk, settings, seconds):
    assert begun(desk, start(desk, "", settings)).run.lease_seconds == kill_seconds(seconds)


@pytest.mark.parametrize(("settings", "runs"), [("", 3), ("DEFAULT_JOB_MAX_RETRIES = 1", 2)])
def test_the_retries_of_a_job_that_names_no_number(desk, settings, runs):
    job = submit(desk, "retry_until = 9", settings)
    for _ in range(runs):
        desk.pass_time(60)
        if not desk.job(job).run:
            desk.match(job)
        desk.exit(job, 1)
    assert desk.status(job) == COMPLETED


@pytest.mark.parametrize(
    ("commands", "settings", "chosen"),
    [
        ("", "", "small"),
        ("", "DEFAULT_RANK = TARGET.Memory", "large"),
        ("rank = -TARGET.Memory", "APPEND_RANK = 2 * TARGET.Memory", "large"),
        ("rank = -TARGET.Memory", "DEFAULT_RANK = TARGET.Memory", "small"),
    ],
)
def test_the_sites_ranks_choose_a_slot(desk, commands, settings, chosen):
    pool = PaperPool()
    pool.slot("small")
    pool.slot("large", Memory=9000)
    ask(pool, desk, job := submit(desk, commands, settings))
    assert pool.pairs() == [(job, chosen)]


@pytest.mark.parametrize(("commands", "slots"), [("", 2), ("nice_user = true", 0)])
def test_a_nice_job_gets_only_what_nobody_else_wants(desk, commands, slots):
    pool = PaperPool()
    pool.machine("m", Cpus=4)
    ask(pool, desk, job := submit(desk, commands), 4)
    pool.request("other", 4, user="bob")
    assert [name for name, _ in pool.pairs()].count(job) == slots
    pool.machine("more", Cpus=4)
    assert [name for name, _ in pool.pairs()].count(job) == 4 - slots


def test_limits_that_depend_on_the_slot_send_a_job_where_some_are_left(desk):
    pool = PaperPool("north_LIMIT = 1\nsouth_LIMIT = 1")
    for name, net in (("n1", "north"), ("n2", "north"), ("s1", "south"), ("s2", "south")):
        pool.slot(name, Net=f'"{net}"')
    commands = 'concurrency_limits_expr = TARGET.Net\nrank = TARGET.Net == "north"'
    ask(pool, desk, submit(desk, commands), 4)
    assert [(hold.slot.name[0], hold.limits) for hold in pool.run()] == [
        ("n", "north"),
        ("s", "south"),
    ]


@pytest.mark.parametrize(
    ("commands", "event", "words"),
    [
        ("max_retries = 1", Event.EVICTED, ""),
        ("max_retries = 1\nsuccess_exit_code = 3", Event.TERMINATED, ""),
        ("on_exit_hold = true\non_exit_hold_subcode = ExitCode", Event.HELD, "Subcode 3"),
        ("allowed_job_duration = 2", Event.HELD, "Code 46"),
    ],
)
def test_what_becomes_of_a_job_that_exits_with_3_after_a_while(desk, commands, event, words):
    job = start(desk, commands)
    desk.pass_time(3)
    desk.exit(job, 3)
    assert [words in text for kind, _, text in parse_events(desk.log) if kind == event] == [True]


def test_a_batchs_label_and_notes_and_its_second_log(desk):
    commands = "batch_id = b7\nsubmit_event_user_notes = second try\ndagman_log = nodes.log"
    job = submit(desk, commands)
    [(_, _, text)] = parse_events(desk.log)
    assert "second try" in text and desk.ad(job)["JobBatchId"] == "b7"
    assert desk.to_shadow[-1].deliver.workflow_log == bytes(desk.path.parent / "nodes.log")


@pytest.mark.parametrize(("commands", "seconds"), [("", 600), ("job_max_vacate_time = 7", 7)])
def test_an_evicted_job_has_the_time_to_leave_that_it_asks_for(desk, commands, seconds):
    start(desk, f"periodic_vacate = NumJobStarts == 1\n{commands}")
    assert [stop.grace_seconds for stop in desk.stops.values()] == [seconds]


@pytest.mark.parametrize(
    ("commands", "seconds"), [("", 30), ("max_job_retirement_time = 10", 10), ("nice_user = 1", 0)]
)
def test_a_job_may_ask_for_less_retirement_than_the_machine_offers(tmp_path, commands, seconds):
    settings = "PREEMPT = true\nMAXJOBRETIREMENTTIME = 30\nWANT_VACATE = false\n"
    desk, waited = Desk(tmp_path, f"{settings}POLLING_INTERVAL = 1"), 0
    start(desk, commands)
    while not desk.stops and waited < 60:
        desk.pass_time(1)
        waited += 1
    assert seconds <= waited <= seconds + 1


@pytest.mark.parametrize(
    ("commands", "first"),
    [
        ("cron_day_of_month = 20", "2027-01-20 06:30"),
        ("cron_month = 3", "2027-03-01 06:30"),
        ("cron_day_of_week = 1", "2027-01-18 06:30"),
    ],
)
def test_a_schedule_keeps_a_job_back_until_its_day(desk, commands, first):
    job = submit(desk, f"cron_minute = 30\ncron_hour = 6\n{commands}")
    desk.set_clock(datetime.fromisoformat(first).timestamp() - desk.now - 2)
    desk.pass_time(1)
    assert desk.job(job).waiting is None
    desk.pass_time(1)
    desk.match(job)
    assert desk.events(job) == [Event.SUBMIT, Event.EXECUTE]


@pytest.mark.parametrize(("window", "status"), [(30, HELD), (300, IDLE)])
def test_a_deferred_job_may_start_only_within_its_window(desk, window, status):
    job = submit(desk, f"deferral_time = {desk.now + 5:.0f}\ndeferral_window = {window}")
    assert desk.job(job).waiting is None
    desk.pass_time(5)
    assert desk.job(job).waiting
    desk.pass_time(100)
    assert desk.status(job) == status

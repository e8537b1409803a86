"""Every metric, declared once. The master adds the label `daemon` to each."""

from daemoncore.metrics.kinds import EVERY_DAEMON, Counter, Gauge, Histogram, Metric

_MASTER, _COLLECTOR, _NEGOTIATOR = ("master",), ("collector",), ("negotiator",)
_SCHEDD, _STARTD, _GRIDMANAGER = ("schedd",), ("startd",), ("gridmanager",)
_QUICK = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60)
_SLOW = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300, 1800)
_LONG = (2, 5, 15, 60, 300, 900, 3600, 4 * 3600, 12 * 3600, 86400, 7 * 86400)
_DIRECTIONS = ("input", "output")
_RPC_CODES = (
    *("permission_denied", "invalid_argument", "failed_precondition", "resource_exhausted"),
    *("unimplemented", "unavailable", "internal"),
)
SLOT_STATES = ("owner", "unclaimed", "matched", "claimed", "preempting", "drained")

BUILD = Gauge("build_info", _MASTER, "1, with the version of Kuntur.", version=())
UP = Gauge("daemon_up", _MASTER, "1 if a daemon that should run is at work and answers, else 0.")
RESTARTS = Counter("daemon_restarts_total", _MASTER, "Times that a daemon died and was replaced.")
CPU = Counter("daemon_cpu_seconds_total", EVERY_DAEMON, "CPU time of the daemon, without its jobs.")
MEMORY = Gauge(
    "daemon_resident_memory_bytes", EVERY_DAEMON, "Memory of a daemon that the master has started."
)
LOOP_LAG = Histogram(
    "event_loop_lag_seconds", EVERY_DAEMON, "How late a timer is, sampled twice a second.", _QUICK
)
RPC_ERRORS = Counter(
    "rpc_errors_total", EVERY_DAEMON, "Calls that the daemon refused or failed.", code=_RPC_CODES
)
STREAM_ERRORS = Counter(
    "stream_errors_total", EVERY_DAEMON, "Streams that it dialled, which were refused or broke."
)
COMMITS = Histogram(
    "commit_seconds",
    (*_MASTER, *_NEGOTIATOR, *_SCHEDD, *_GRIDMANAGER),
    "Time of a database transaction, with its sync.",
    _QUICK,
)
HELPERS = Gauge(
    "account_processes",
    (*_SCHEDD, *_STARTD),
    "Its shadows, starters and other processes that serve one account.",
    role=("shadow", "starter", "gridjobs", "dedicated"),
    state=("answering", "silent"),
)

JOBS = Gauge(
    "jobs",
    _SCHEDD,
    "Jobs in the queue. `unmade` ones wait behind `max_idle` or `max_materialize`.",
    state=("idle", "running", "suspended", "held", "completed", "removed", "unmade"),
)
SUBMITTER_JOBS = Gauge(
    "submitter_jobs",
    _SCHEDD,
    "Each submitter's jobs in the queue.",
    submitter=(),
    state=("idle", "running", "held"),
)
JOBS_QUEUED = Counter("jobs_queued_total", _SCHEDD, "Jobs that have entered the queue.")
JOBS_FINISHED = Counter(
    "jobs_finished_total", _SCHEDD, "Jobs that have left it.", state=("completed", "removed")
)
RUNS_ENDED = Counter(
    "runs_ended_total",
    _SCHEDD,
    "Attempts to run a job, or a node of a parallel job. A `lost` one is the machine's fault.",
    outcome=("exited", "stopped", "lost", "refused"),
)
JOB_WAIT = Histogram(
    "job_wait_seconds",
    _SCHEDD,
    "From becoming idle to getting a slot, or to a grid job's start at its site, to the second.",
    _LONG,
)
JOB_START = Histogram(
    "job_start_seconds", _SCHEDD, "From getting a slot to the start, with the inputs.", _SLOW
)
TRANSFER_BYTES = Counter(
    "transfer_bytes_total", _SCHEDD, "Jobs' files, counted as a run ends.", direction=_DIRECTIONS
)
TRANSFER_FAILURES = Counter(
    "transfer_failures_total", _SCHEDD, "Transfers that put a job on hold.", direction=_DIRECTIONS
)
TRANSFERS = Gauge(
    "transfers",
    _SCHEDD,
    "Transfers that take turns under `MAX_CONCURRENT_UPLOADS` and `_DOWNLOADS`.",
    direction=_DIRECTIONS,
    state=("active", "waiting"),
)
SPOOL_FULL = Gauge("spool_full", _SCHEDD, "1 while a full disk keeps jobs from starting.")

CYCLES = Histogram("negotiation_cycle_seconds", _NEGOTIATOR, "Time of a negotiation cycle.", _QUICK)
MATCHES = Counter("matches_total", _NEGOTIATOR, "Matches. A claim may then run many jobs.")
SUBMITTER_USAGE = Gauge(
    "submitter_usage", _NEGOTIATOR, "The slot weight that a submitter has claimed.", submitter=()
)
SUBMITTER_TARGET = Gauge(
    "submitter_target",
    _NEGOTIATOR,
    "Its fair share, by priority, among those of its group who run or wait.",
    submitter=(),
)
GROUP_USAGE = Gauge(
    "group_usage", _NEGOTIATOR, "The weight that a group has claimed, without subgroups.", group=()
)
GROUP_QUOTA = Gauge("group_quota", _NEGOTIATOR, "Its quota, without its subgroups'.", group=())

SLOTS = Gauge("slots", _STARTD, "This machine's slots.", state=SLOT_STATES)
CPUS = Gauge("cpus", _STARTD, "Their cores.", state=SLOT_STATES)
SLOT_MEMORY = Gauge("slot_memory_bytes", _STARTD, "Their memory.", state=SLOT_STATES)
POOL_SLOTS = Gauge("pool_slots", _COLLECTOR, "The whole pool's slots.", state=SLOT_STATES)
POOL_CPUS = Gauge("pool_cpus", _COLLECTOR, "Their cores.", state=SLOT_STATES)
ADS = Gauge(
    "ads",
    _COLLECTOR,
    "Ads in the collector. Each machine has one `master` ad.",
    kind=("slot", "schedd", "submitter", "request", "negotiator", "master"),
)

PILOT_BLOCKS = Gauge("pilot_blocks", _GRIDMANAGER, "Pilot blocks.", site=(), state=())
PILOT_WORKERS = Gauge("pilot_workers", _GRIDMANAGER, "Workers that have joined.", site=())
PILOT_FAILING = Gauge("pilot_site_failing", _GRIDMANAGER, "1 while a site has an error.", site=())

METRICS = {each.name: each for each in list(globals().values()) if isinstance(each, Metric)}

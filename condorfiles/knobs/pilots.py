"""Knobs of pilot workers."""

from condorfiles.knobs.knob import Kind, Knob


def _of_site(name: str, kind: Kind, default: str, meaning: str, least: int | None = None) -> Knob:
    return Knob(f"PILOT_<SITE>_{name}", kind, default, meaning, least)


KNOBS = (
    Knob("PILOT_SITES", Kind.LIST, "", "On the central machine: the sites that supply workers."),
    Knob("PILOT_INTERVAL", Kind.SECONDS, "2", "Time between looks at jobs and workers.", 0.1),
    Knob("PILOT_POLL_INTERVAL", Kind.SECONDS, "15", "Time between looks at a site's queue.", 0.1),
    Knob("PILOT_COMMAND_TIMEOUT", Kind.SECONDS, "60", "When a site's command is given up.", 1),
    Knob(
        "PILOT_BACKOFF",
        Kind.SECONDS,
        "15",
        "The wait after a site has failed. It doubles with each failure, to 128 times as long.",
        0.1,
    ),
    Knob(
        "PILOT_INVITE_LIFETIME",
        Kind.SECONDS,
        "900",
        "How long a block's invite lasts. It is extended while the block waits.",
        1,
    ),
    Knob(
        "PILOT_JOIN_TIMEOUT",
        Kind.SECONDS,
        "600",
        "When a block that runs, and of which no worker has joined, is cancelled.",
        1,
    ),
    Knob("PILOT_LOST_TIMEOUT", Kind.SECONDS, "300", "When a worker without its pool exits.", 1),
    _of_site("KIND", Kind.TEXT, "", "slurm, condor, ssh or local."),
    _of_site(
        "MAX_NODES",
        Kind.INTEGER,
        "",
        "The site grows to so many nodes for idle jobs. By default 4, 1 for local, or all hosts; "
        "and 0 with PILOT_<SITE>_NODES.",
        0,
    ),
    _of_site("MAX_BLOCKS", Kind.INTEGER, "20", "Most blocks at once, queued or running.", 1),
    _of_site("MIN_BLOCK_NODES", Kind.INTEGER, "1", "Nodes in the smallest block.", 1),
    _of_site("MAX_BLOCK_NODES", Kind.INTEGER, "", "Nodes in the largest block.", 1),
    _of_site("NODES", Kind.INTEGER, "", "Ask once for a block of so many nodes, jobs or not.", 1),
    _of_site("KEEP", Kind.FLAG, "false", "Keep that block until its time is up, also if idle."),
    _of_site("REQUEST_ID", Kind.TEXT, "", "Any text. Change it to ask for that block again."),
    _of_site("TIME", Kind.SECONDS, "3600", "How long a block lasts.", 5),
    _of_site("IDLE_TIME", Kind.SECONDS, "300", "When a block that no job needs is freed.", 1),
    _of_site(
        "DRAIN_TIME",
        Kind.SECONDS,
        "",
        "So long before its end, a worker evicts its jobs. By default a tenth of it, up to 120.",
        1,
    ),
    _of_site("CPUS", Kind.INTEGER, "", "Cores of a node. By default, what the site gives.", 1),
    _of_site(
        "MEMORY",
        Kind.INTEGER,
        "",
        "MiB of a node. By default, what the site gives; for condor, 2048 a core.",
        1,
    ),
    _of_site("GPUS", Kind.INTEGER, "", "GPUs of a node. By default, what the site gives.", 1),
    _of_site("QUEUE", Kind.TEXT, "", "The site's queue or partition."),
    _of_site("PROJECT", Kind.TEXT, "", "The account that the site charges."),
    _of_site("OPTIONS", Kind.TEXT, "", "More arguments for its submit command, in shell syntax."),
    _of_site("BIN", Kind.TEXT, "", "The folder of the site's commands, if not on PATH."),
    _of_site("WRAPPER", Kind.TEXT, "", "Words before each of its commands, in shell syntax."),
    _of_site("HOSTS", Kind.LIST, "", "For ssh: the hosts, each of which is one node."),
    _of_site("SSH_OPTIONS", Kind.TEXT, "", "For ssh: more arguments, in shell syntax."),
    _of_site(
        "FOLDER",
        Kind.TEXT,
        "",
        "For batch scripts and workers' output. Slurm's nodes must see it. By default, in "
        "`private/pilots/`.",
    ),
    _of_site("PYTHON", Kind.TEXT, "", "A Python there that has Kuntur. By default, this one."),
    _of_site("SETUP", Kind.TEXT, "", "A line for a login shell, before the worker starts."),
    _of_site("SCRATCH", Kind.TEXT, "", "Where a worker works. By default, its temporary folder."),
    _of_site(
        "SHARED_FILES",
        Kind.FLAG,
        "",
        "Workers see this machine's files, so jobs need no transfer. By default, only for local.",
    ),
    _of_site(
        "USERS", Kind.LIST, "", "Whose jobs workers take, or *. By default, the pool owner's."
    ),
    _of_site("START", Kind.EXPRESSION, "", "Which of those jobs they take."),
    _of_site("SETTINGS", Kind.TEXT, "", "A file here, with more settings for the workers."),
)

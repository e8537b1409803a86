"""Knobs of the master and the collector, and those that every daemon reads."""

from condorfiles.knobs.knob import Kind, Knob

KNOBS = (
    Knob("LOCAL_DIR", Kind.PATH, "$(CONFIG_ROOT)", "The pool's folder on this machine."),
    Knob("LOG", Kind.PATH, "$(LOCAL_DIR)/log", "Where daemons write their logs."),
    Knob("SPOOL", Kind.PATH, "$(LOCAL_DIR)/spool", "Where the queue and the history are kept."),
    Knob("EXECUTE", Kind.PATH, "$(LOCAL_DIR)/execute", "Where jobs' sandboxes are made."),
    Knob("DAEMON_LIST", Kind.LIST, "MASTER", "The daemons that the master runs."),
    Knob("CONDOR_HOST", Kind.TEXT, "", "The central manager."),
    Knob(
        "COLLECTOR_HOST",
        Kind.LIST,
        "$(CONDOR_HOST)",
        "The pool's collectors, as HOST[:PORT]. If empty, or with port 0, a free port is taken.",
    ),
    Knob(
        "COLLECTOR_PORT",
        Kind.INTEGER,
        "9618",
        "The port of a collector that is named without one.",
        0,
    ),
    Knob("UID_DOMAIN", Kind.TEXT, "$(FULL_HOSTNAME)", "The part of users' names after the @."),
    Knob(
        "FILESYSTEM_DOMAIN",
        Kind.TEXT,
        "$(FULL_HOSTNAME)",
        "Machines with the same value share their files.",
    ),
    Knob("CONDOR_FSYNC", Kind.FLAG, "true", "Sync the queue, event logs and outputs to disk."),
    Knob("UPDATE_INTERVAL", Kind.SECONDS, "300", "Longest time between a startd's ads.", 1),
    Knob("MASTER_NAME", Kind.TEXT, "", "The master's name. By default, the machine's."),
    Knob("COLLECTOR_NAME", Kind.TEXT, "", "The collector's name. By default, the machine's."),
    Knob(
        "MASTER_BACKOFF_CONSTANT",
        Kind.SECONDS,
        "0",
        "Added to the wait before a daemon that died is started again.",
        0,
    ),
    Knob(
        "MASTER_BACKOFF_FACTOR",
        Kind.NUMBER,
        "2",
        "How that wait grows, from 0.1 s, with each death in a row.",
        1,
    ),
    Knob("MASTER_BACKOFF_CEILING", Kind.SECONDS, "60", "Where that growth ends.", 0),
    Knob(
        "MASTER_RECOVER_FACTOR",
        Kind.SECONDS,
        "10",
        "A daemon that has run this long starts from the shortest wait again.",
        0,
    ),
    Knob(
        "NOT_RESPONDING_TIMEOUT",
        Kind.SECONDS,
        "600",
        "When a daemon, shadow or starter that hangs is killed and replaced.",
        1,
    ),
    Knob(
        "SHUTDOWN_GRACEFUL_TIMEOUT",
        Kind.SECONDS,
        "1800",
        "When a graceful stop becomes a fast one.",
        0,
    ),
    Knob(
        "SHUTDOWN_FAST_TIMEOUT",
        Kind.SECONDS,
        "20",
        "When a daemon that was told to stop fast is killed.",
        1,
    ),
)

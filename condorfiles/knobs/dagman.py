"""Knobs of workflows. A DAG's own CONFIG file overrules the pool's."""

from condorfiles.knobs.knob import Kind, Knob


def _limit(name: str, default: int, what: str) -> Knob:
    return Knob(name, Kind.INTEGER, str(default), f"{what} 0 is no limit.", least=0)


KNOBS = (
    _limit("DAGMAN_MAX_JOBS_SUBMITTED", 0, "How many nodes of a DAG may be in the queue."),
    _limit(
        "DAGMAN_MAX_JOBS_IDLE", 1000, "With this many jobs idle or held, a DAG submits no more."
    ),
    _limit("DAGMAN_MAX_PRE_SCRIPTS", 20, "How many PRE scripts of a DAG run at once."),
    _limit("DAGMAN_MAX_POST_SCRIPTS", 20, "How many POST scripts of a DAG run at once."),
    _limit("DAGMAN_MAX_HOLD_SCRIPTS", 20, "How many HOLD scripts of a DAG run at once."),
    Knob(
        "DAGMAN_MAX_SUBMIT_ATTEMPTS",
        Kind.INTEGER,
        "6",
        "How often the schedd may refuse a node, after ever longer pauses, before the node fails.",
        least=1,
    ),
    Knob(
        "DAGMAN_ALWAYS_RUN_POST",
        Kind.FLAG,
        "false",
        "Run a POST script even if the PRE script fails.",
    ),
    Knob("DAGMAN_AUTO_RESCUE", Kind.FLAG, "true", "Go on from a DAG's newest rescue file."),
    Knob(
        "DAGMAN_MAX_RESCUE_NUM",
        Kind.INTEGER,
        "100",
        "The highest number of a rescue file, which is then overwritten. With 0, none is written.",
        least=0,
    ),
    Knob(
        "DAGMAN_DEFAULT_APPEND_VARS",
        Kind.FLAG,
        "false",
        "Read VARS after a node's description, so that they overrule it.",
    ),
    Knob(
        "DAGMAN_ALLOW_MISSING_FILES",
        Kind.FLAG,
        "false",
        "Only warn of a node's missing submit file or script, which an earlier node may make.",
    ),
    Knob(
        "DAGMAN_USER_LOG_SCAN_INTERVAL",
        Kind.SECONDS,
        "5",
        "The longest wait between two looks at the nodes' log. A new event is seen at once.",
        least=0.1,
    ),
    Knob(
        "DAGMAN_CHECK_QUEUE_INTERVAL",
        Kind.SECONDS,
        "60",
        "How often a DAG asks the schedd for jobs whose end did not reach the nodes' log.",
        least=0.1,
    ),
    Knob(
        "DAGMAN_MANAGER_JOB_APPEND_GETENV",
        Kind.TEXT,
        "",
        "More variables to copy for a DAG's scripts and submit files, or true for all.",
    ),
)

"""Knobs that bound what a pool keeps."""

from condorfiles.knobs.knob import Kind, Knob

LOGGING = (
    "MASTER",
    "COLLECTOR",
    "NEGOTIATOR",
    "SCHEDD",
    "SHADOW",
    "STARTD",
    "STARTER",
    "DEDICATED",
    "GRIDMANAGER",
    "GRIDJOBS",
)

KNOBS = (
    Knob(
        "MAX_DEFAULT_LOG",
        Kind.LIMIT,
        "10 Mb",
        "When a daemon's log is rotated: bytes, or such as '10 Mb' or '1 day'. 0 is never.",
    ),
    *(
        Knob(
            f"MAX_{name}_LOG",
            Kind.LIMIT,
            "$(MAX_DEFAULT_LOG)",
            f"When the {name.lower()}'s log is rotated.",
        )
        for name in LOGGING
    ),
    *(
        Knob(f"MAX_NUM_{name}_LOG", Kind.INTEGER, "1", f"Old logs kept of the {name.lower()}.", 0)
        for name in LOGGING
    ),
    Knob(
        "MAX_HISTORY_LOG",
        Kind.INTEGER,
        "1073741824",
        "The history keeps this many bytes, times one more than MAX_HISTORY_ROTATIONS. 0 is all.",
        0,
    ),
    Knob("MAX_HISTORY_ROTATIONS", Kind.INTEGER, "2", "See MAX_HISTORY_LOG.", 0),
    Knob("ENABLE_HISTORY_ROTATION", Kind.FLAG, "true", "If false, the history keeps every job."),
    Knob(
        "FORGET_ACCOUNTS_AFTER",
        Kind.SECONDS,
        "63072000",
        "When an unused account with no factor, floor or ceiling set is dropped. 0 is never.",
        0,
    ),
)

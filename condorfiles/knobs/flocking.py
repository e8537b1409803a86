"""Knobs for sharing work between pools."""

from condorfiles.knobs.knob import Kind, Knob

KNOBS = (
    Knob(
        "FLOCK_TO",
        Kind.LIST,
        "",
        "Other pools' collectors, as HOST[:PORT]. Jobs that this one can't take try them in turn.",
    ),
    Knob(
        "FLOCK_FROM",
        Kind.LIST,
        "",
        "Whose schedds and startds this collector takes from other pools. If empty, a shared pool "
        "goes by 'kuntur trust' alone, and a personal pool takes none.",
    ),
    Knob("RUN_OTHER_POOLS_JOBS", Kind.FLAG, "true", "If false, this machine refuses them."),
    Knob(
        "FLOCK_PATIENCE",
        Kind.SECONDS,
        "60",
        "How long a job waits for a negotiator that says nothing, before it tries the next pool.",
        0,
    ),
)

"""Knobs of grid jobs."""

from condorfiles.knobs.knob import Kind, Knob

KNOBS = (
    Knob(
        "GRIDMANAGER_MAX_SUBMITTED_JOBS_PER_RESOURCE",
        Kind.INTEGER,
        "1000",
        "How many grid jobs one user may have at one site. The others wait here.",
        least=0,
    ),
    Knob(
        "GRIDMANAGER_JOB_PROBE_INTERVAL",
        Kind.SECONDS,
        "60",
        "The longest wait before a site is asked again how its grid jobs fare.",
        least=0.1,
    ),
    Knob(
        "GRIDMANAGER_GAHP_CALL_TIMEOUT",
        Kind.SECONDS,
        "60",
        "How long one Slurm command for grid jobs may take, and how long a submission without "
        "an answer is looked for.",
        least=0.1,
    ),
    Knob(
        "GRIDMANAGER_BATCH_FOLDER",
        Kind.TEXT,
        "",
        "Where Slurm's nodes find grid jobs' scripts and sandboxes, if they can't see SPOOL. "
        "`~` is the home of the job's owner.",
    ),
)

"""Knobs of the schedd."""

from condorfiles.knobs.knob import Kind, Knob

KNOBS = (
    Knob("SCHEDD_NAME", Kind.TEXT, "", "The schedd's name. By default, the machine's."),
    Knob("SCHEDD_INTERVAL", Kind.SECONDS, "300", "Longest time between the schedd's ads.", 1),
    Knob("MAX_JOBS_PER_SUBMISSION", Kind.INTEGER, "1000000", "Most jobs in one submission.", 1),
    Knob(
        "CONDOR_Q_DASH_BATCH_IS_DEFAULT", Kind.FLAG, "true", "False makes condor_q list each job."
    ),
)

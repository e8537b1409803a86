"""Knobs for the machine's Prometheus endpoint."""

from condorfiles.knobs.knob import Kind, Knob

KNOBS = (
    Knob("ENABLE_METRICS", Kind.FLAG, "true", "The master serves its daemons' metrics over HTTP."),
    Knob(
        "METRICS_INTERFACE",
        Kind.TEXT,
        "127.0.0.1",
        "The address at which it serves them. 0.0.0.0 or :: is every address.",
    ),
    Knob(
        "METRICS_PORT",
        Kind.INTEGER,
        "",
        "Their port. By default, 9622 in a shared pool. A personal pool, or 0, takes a free one.",
        0,
    ),
    Knob(
        "METRICS_TOKEN_FILE",
        Kind.PATH,
        "",
        "Has the bearer token that a scrape must show. A pool for one account makes its own.",
    ),
)

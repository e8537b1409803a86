"""The machine's one Prometheus endpoint."""

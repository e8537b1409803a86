"""Grid jobs: a process for each owner, which the schedd starts."""

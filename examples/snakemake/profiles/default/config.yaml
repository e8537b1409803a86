executor: htcondor
jobs: 2
seconds-between-status-checks: 1
default-resources:
  getenv: true  # Snakemake needs a PATH, and as in HTCondor a job has none of its own.

"""`kuntur report`: usage and efficiency by user and by group, as a statement on the views."""

import time

from kuntur.cli.credentials import moment
from kuntur.cli.entry import CommandError
from kuntur.cli.flags import Flag, Usage
from kuntur.sql.front import FLAGS, moment_of, show

_USUAL_SPAN_SECONDS = 30 * 86400
_NAMES = {"user": "owner", "group": "coalesce(accounting_group, '<none>')", "total": "NULL"}
# One pass over the jobs, whose few sums are then added up in each way. A workflow's manager
# holds no slot, and would look like a core that is wasted for days.
_SUMS = """
WITH sums AS (
  SELECT owner, accounting_group, count(*) AS jobs,
    sum(state = 'completed' AND exit_code IS NOT 0) AS failed,
    sum(state = 'removed') AS removed,
    total(run_seconds * nodes * request_cpus) AS core_seconds,
    total(lost_seconds * nodes * request_cpus) AS lost_core_seconds,
    total(run_seconds * nodes * request_gpus) AS gpu_seconds,
    total(cpu_seconds) AS cpu_seconds,
    total(CASE WHEN request_memory_mib > 0
      THEN max(run_seconds, 1) * nodes * peak_memory_mib END) AS memory_used,
    total(CASE WHEN peak_memory_mib IS NOT NULL
      THEN max(run_seconds, 1) * nodes * request_memory_mib END) AS memory_requested,
    total(wait_seconds) AS wait_seconds, max(wait_seconds) AS max_wait_seconds
  FROM jobs WHERE universe IS NOT 'scheduler' GROUP BY owner, accounting_group
)"""
_ROWS = """
SELECT * FROM (
  SELECT '{kind}' AS kind, {name} AS name, sum(jobs) AS jobs,
    sum(failed) AS failed, sum(removed) AS removed,
    round(total(core_seconds) / 3600, 2) AS core_hours,
    round(total(lost_core_seconds) / 3600, 2) AS lost_core_hours,
    round(total(gpu_seconds) / 3600, 2) AS gpu_hours,
    round(100 * total(cpu_seconds) / total(core_seconds), 1) AS cpu_percent,
    round(100 * total(memory_used) / total(memory_requested), 1) AS memory_percent,
    round(total(wait_seconds) / sum(jobs), 1) AS mean_wait_seconds,
    max(max_wait_seconds) AS max_wait_seconds
  FROM sums GROUP BY 2
)"""
_ORDER = "SELECT * FROM ({}) ORDER BY kind = 'total', kind = 'group', core_hours DESC, name"

USAGE = Usage(
    "kuntur report",
    "[OPTIONS]",
    "Sums up the jobs that have ended in a span of time, by default 30 days: the cores that they\n"
    "held, how much of the requested CPU and memory they used, the time that was lost in runs\n"
    "which were cut short, and how long they waited.",
    [Flag("b|y", "Only the rows of users, or of groups", ("user|group",)), *FLAGS],
    "kuntur report --since 7d --by group --csv",
    dashes="--",
)


def run(arguments: list[str]) -> int:
    line = USAGE.parse(arguments)
    if line.words:
        raise USAGE.error(f"unexpected '{line.words[0]}'.")
    if (by := line.value("by")) not in (None, "user", "group"):
        raise USAGE.error("--by must be user or group.")
    since, until = moment_of(line, "since"), moment_of(line, "until")
    end = int(time.time()) if until is None else until
    since = end - _USUAL_SPAN_SECONDS if since is None else since
    if until is None and since > end:
        raise CommandError(f"--since is {moment(since)}, which is in the future.")
    kinds = [by, "total"] if by else list(_NAMES)
    rows = " UNION ALL ".join(_ROWS.format(kind=kind, name=_NAMES[kind]) for kind in kinds)
    title = f"Jobs that ended from {moment(since)} to {moment(end)}"
    show(f"{_SUMS} {_ORDER.format(rows)}", line, since, until, title)
    return 0

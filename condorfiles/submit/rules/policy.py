"""Holding, retrying, leases, and who is charged."""

import re
from typing import Any

from classad.stored import trusted, unparse
from condorfiles.submit.settings import Settings
from condorfiles.submit.table import COMMANDS
from condorfiles.submit.values import unquoted

_IDLE, _HELD = 1, 5
_SUBMITTED_ON_HOLD = 15
_SHORTEST_LEASE_SECONDS = 20
_NICE_GROUP = "nice-user"


def hold(job: Settings) -> dict[str, Any]:
    if not job["hold"]:
        return {"JobStatus": _IDLE}
    return {
        "JobStatus": _HELD,
        "HoldReason": "submitted on hold at user's request",
        "HoldReasonCode": _SUBMITTED_ON_HOLD,
    }


def exit_policy(job: Settings) -> dict[str, Any]:
    attributes = {"OnExitRemove": job["on_exit_remove"], "OnExitHold": job["on_exit_hold"]}
    retries, until, success = job["max_retries"], job["retry_until"], job["success_exit_code"]
    if retries is not None and retries < 0:
        raise job.error("max_retries", "this can't be negative.")
    if isinstance(until, str | float):
        raise job.error("retry_until", "this must be an exit code or a condition.")
    if retries is not None or until is not None or success is not None:
        if retries is None:
            retries = job.context.config.integer("DEFAULT_JOB_MAX_RETRIES")
        clauses = [
            "NumJobCompletions > JobMaxRetries",
            f"ExitCode is {0 if success is None else 'JobSuccessExitCode'}",
        ]
        if until is not None:
            clauses.append(f"ExitCode is {until}" if type(until) is int else _operand(until))
        if attributes["OnExitRemove"] is not None:
            clauses.append(_operand(attributes["OnExitRemove"]))
        attributes |= {
            "JobMaxRetries": retries,
            "JobSuccessExitCode": success,
            "OnExitRemove": trusted(" || ".join(clauses)),
            "OnExitHold": False if job["on_exit_hold"] is None else job["on_exit_hold"],
        }
    return {name: value for name, value in attributes.items() if value is not None}


def schedule(job: Settings) -> dict[str, Any]:
    """Only checks: the commands are copied into the ad as they are."""
    for command in ("deferral_time", "deferral_window"):
        value = job[command]
        if isinstance(value, str | bool) or (isinstance(value, int | float) and value < 0):
            raise job.error(command, "this must be a number of seconds, and not negative.")
    units = ("minute", "hour", "day_of_month", "month", "day_of_week")
    texts = [job[f"cron_{unit}"] for unit in units]
    if any(texts):
        from condorfiles.crontab import BadSchedule, schedule_of

        try:
            schedule_of(tuple(text or "*" for text in texts))
        except BadSchedule as error:
            raise job.error(error.command, error.problem) from None
    return {}


def lease(job: Settings) -> dict[str, Any]:
    seconds = job["job_lease_duration"]
    if seconds is None or job["universe"] in ("local", "scheduler", "grid"):
        return {}
    if isinstance(seconds, int | float) and seconds != 0 and seconds < _SHORTEST_LEASE_SECONDS:
        seconds = _SHORTEST_LEASE_SECONDS
        message = f"a lease lasts at least {seconds} seconds, so that is what the job gets."
        job.report.warn("lease", message, job.place("job_lease_duration"))
    return {"JobLeaseDuration": seconds}


def accounting(job: Settings) -> dict[str, Any]:
    for command in ("accounting_group", "accounting_group_user"):
        if job[command] and re.search(r"[\s\"']", job[command]):
            raise job.error(command, "this name can't have spaces or quotes in it.")
    group, user = job["accounting_group"], job["accounting_group_user"]
    attributes: dict[str, Any] = {}
    if job["nice_user"]:
        if group not in (None, "", _NICE_GROUP):
            message = "with accounting_group, nice_user does not lower the priority. Keep one."
            job.report.warn("nice_user", message, job.place("nice_user"))
        group = group or _NICE_GROUP
        if job["max_job_retirement_time"] is None:
            attributes["MaxJobRetirementTime"] = 0
    if group:
        user = user or job.context.owner
        attributes |= {"AcctGroup": group, "AccountingGroup": f"{group}.{user}"}
    elif user:
        attributes["AccountingGroup"] = user
    return attributes | {"AcctGroupUser": user} if user else attributes


def labels(job: Settings) -> dict[str, Any]:
    mail = COMMANDS["notification"].choices.index(job["notification"])
    attributes: dict[str, Any] = {"JobNotification": mail}
    if name := job["batch_name"]:
        attributes["JobBatchName"] = unquoted(name) or name
    return attributes


def checkpoints(job: Settings) -> dict[str, Any]:
    code = job["checkpoint_exit_code"]
    return {} if code is None else {"SuccessCheckpointExitCode": code, "WantFTOnCheckpoint": True}


def _operand(value: Any) -> str:
    """Text that can follow `||`. Only a conditional binds less tightly."""
    text = unparse(value)
    return f"({text})" if "?" in text else text

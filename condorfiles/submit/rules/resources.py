"""What a job asks of a machine, and which machine it likes best."""

import re
from functools import lru_cache
from typing import Any

from classad import Value
from classad.stored import trusted, unparse
from condorfiles.submit.batches import REQUEST_PREFIX
from condorfiles.submit.context import SubmitError
from condorfiles.submit.rules.starting import knob_expression
from condorfiles.submit.settings import Settings
from condorfiles.submit.table import CUSTOM_RESOURCE_SUPPORT
from condorfiles.submit.values import nearest

_STANDARD = {
    "request_cpus": "Cpus",
    "request_memory": "Memory",
    "request_disk": "Disk",
    "request_gpus": "GPUs",
}
_GPU_BOUNDS = (
    ("gpus_minimum_capability", "GPUsMinCapability", "Capability >="),
    ("gpus_maximum_capability", "GPUsMaxCapability", "Capability <="),
    ("gpus_minimum_memory", "GPUsMinMemory", "GlobalMemoryMb >="),
    ("gpus_minimum_runtime", "GPUsMinRuntime", "MaxSupportedVersion >="),
)


def requests(job: Settings) -> dict[str, Any]:
    attributes = {}
    for command, resource in (_STANDARD | job.resources).items():
        amount = _amount(job, command, resource)
        if amount is not None and amount is not Value.Undefined:
            attributes[f"Request{resource}"] = amount
            if command in job.resources:
                if isinstance(amount, int | float) and amount < 0:
                    raise job.error(command, "this can't be negative.")
                _note_custom_resource(job, command, resource)
    return attributes


def _amount(job: Settings, command: str, resource: str) -> Any:
    """A misspelt request_memory is a custom resource, whose amount can't have a unit."""
    try:
        return job[command]
    except SubmitError:
        if command in job.resources and (near := _standard_near(resource)):
            hint = f"Did you mean '{REQUEST_PREFIX}{near.lower()}'?"
            message = f"unknown command '{REQUEST_PREFIX}{resource}'. {hint}"
            raise SubmitError(message, job.place(command)) from None
        raise


def _note_custom_resource(job: Settings, command: str, resource: str) -> None:
    if near := _standard_near(resource):
        message = (
            f"this job waits for a machine with a resource called '{resource}'. "
            f"Did you mean '{REQUEST_PREFIX}{near.lower()}'?"
        )
        job.report.warn(command, message, job.place(command))
    else:
        job.report.lacks(CUSTOM_RESOURCE_SUPPORT, f"'{command}'", job.place(command))


@lru_cache(maxsize=64)
def _standard_near(resource: str) -> str | None:
    longer = (name for name in _STANDARD.values() if name.lower().startswith(resource.lower()))
    return next(longer, None) or nearest(resource, _STANDARD.values())


def gpu_properties(job: Settings) -> dict[str, Any]:
    attributes = {}
    clauses = [] if job["require_gpus"] is None else [unparse(job["require_gpus"])]
    for command, attribute, comparison in _GPU_BOUNDS:
        if job[command] is not None:
            is_version = command == "gpus_minimum_runtime"
            attributes[attribute] = _runtime_version(job) if is_version else job[command]
            clauses.append(f"{comparison} {attribute}")
    if len(clauses) > 1 and ("||" in clauses[0] or "?" in clauses[0]):
        clauses[0] = f"({clauses[0]})"
    if clauses:
        attributes["RequireGPUs"] = trusted(" && ".join(clauses))
        _warn_if_no_gpus(job)
    return attributes


def _warn_if_no_gpus(job: Settings) -> None:
    if job["request_gpus"] is None and "my.requestgpus" not in job.attributes:
        commands = ("require_gpus", *(bound[0] for bound in _GPU_BOUNDS))
        command = next(each for each in commands if job[each] is not None)
        message = f"{command} has no effect on a job without GPUs. Add request_gpus = 1."
        job.report.warn("no GPUs", message, job.place(command))


def rank(job: Settings) -> dict[str, Any]:
    extra = knob_expression(job.context, "APPEND_RANK")
    if extra is None:
        return {"Rank": job["rank"]}
    return {"Rank": trusted(f"({unparse(job['rank'])}) + ({unparse(extra)})")}


def concurrency_limits(job: Settings) -> dict[str, Any]:
    listed, computed = job["concurrency_limits"], job["concurrency_limits_expr"]
    if not listed:
        return {} if computed is None else {"ConcurrencyLimits": computed}
    if computed is not None:
        raise job.error("concurrency_limits_expr", "concurrency_limits is set too. Keep one.")
    limits = sorted(listed.lower().replace(",", " ").split())
    for limit in limits:
        if not re.fullmatch(r"[a-z_][a-z0-9_.]*(:[0-9]*\.?[0-9]+)?", limit):
            raise job.error("concurrency_limits", f"'{limit}' is neither NAME nor NAME:COUNT.")
    return {"ConcurrencyLimits": ",".join(limits)}


def _runtime_version(job: Settings) -> int:
    """As CUDA numbers them: 12.1 is 12010."""
    found = re.fullmatch(r"([0-9]{1,6})(?:\.([0-9]{1,2}))?", job["gpus_minimum_runtime"])
    if found is None:
        raise job.error("gpus_minimum_runtime", "this must be a version, such as 12.1.")
    major, minor = int(found[1]), int(found[2] or 0)
    return major if major >= 1000 else major * 1000 + minor * 10

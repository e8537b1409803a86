"""Where a grid job goes, and which commands have no effect there."""

import os
import shlex
from typing import Any

from condorfiles.grid import BadResourceError, read_resource
from condorfiles.submit.command import Support
from condorfiles.submit.rules.program import initial_folder
from condorfiles.submit.rules.urls import methods_by_command
from condorfiles.submit.settings import Settings

_FOR_SLURM = ("batch_queue", "batch_project", "batch_runtime", "batch_extra_submit_args")
_FOR_NO_SITE = ("stream_output", "stream_error", "concurrency_limits", "concurrency_limits_expr")
_NOT_FOR_SLURM = (
    *("grid_token_file", "requirements", "rank", "request_disk", "require_gpus", "kill_sig"),
    *("checkpoint_exit_code", "want_io_proxy", "retry_request_memory", "retry_request_memory_max"),
)


def grid(job: Settings) -> dict[str, Any]:
    if job["universe"] != "grid":
        _warn(job, ("grid_resource", "grid_token_file", *_FOR_SLURM), "without 'universe = grid'")
        return {}
    try:
        resource = read_resource(job["grid_resource"])
    except BadResourceError as error:
        if not job.context.dry_run:
            raise job.error("grid_resource", str(error)) from None
        message = f"{error} A real submission is refused."
        job.report.warn("grid_resource", message, job.place("grid_resource"))
        return {}
    for command in ("container_image", "docker_image"):
        if job[command]:
            job.report.lacks(Support.REFUSED, f"'{command}' in a grid job", job.place(command))
    _warn(job, _FOR_NO_SITE, "on a grid job")
    if resource.is_batch:
        _check_for_slurm(job)
        return {}
    _warn(job, _FOR_SLURM, "without 'grid_resource = batch slurm'")
    if name := job["grid_token_file"]:
        return {"GridTokenFile": os.path.join(job.shared(initial_folder)["Iwd"], name)}
    return {}


def _check_for_slurm(job: Settings) -> None:
    _warn(job, _NOT_FOR_SLURM, "on Slurm")
    for command in job.shared(methods_by_command):
        raise job.error(command, "a job on Slurm can't transfer URLs. Have its program do that.")
    try:
        shlex.split(job["batch_extra_submit_args"] or "")
    except ValueError:
        raise job.error("batch_extra_submit_args", "a quote is never closed.") from None


def _warn(job: Settings, commands: tuple[str, ...], where: str) -> None:
    for command in job.written():
        if (name := command.name) in commands and job[name]:
            job.report.warn(name, f"{name} has no effect {where}.", job.place(name))

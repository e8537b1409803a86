"""What a keeper is to run for a job: program, arguments, environment, folder and streams."""

import os
import signal

from classad import ClassAd
from classad.evaluation import attribute
from classad.typed import flag, integer, text
from condorfiles.arguments import job_arguments, job_environment
from daemoncore import parallel
from daemoncore.chirp_codes import CONFIG_FILE, CONFIG_VARIABLE
from daemoncore.network import listening_host
from daemoncore.transfer.plan import Plan, proxy_variable
from launcher.messages import Job
from starter import sandbox
from starter.records import Record
from starter.services import Services
from starter.slot import slot_of

SCRATCH_VARIABLE = "_CONDOR_SCRATCH_DIR"


def describe(record: Record, job: ClassAd, plan: Plan | None, services: Services) -> Job:
    """Without a plan the job runs in place. The lease is left for the caller to fill in."""
    scratch, slot = record.sandbox, slot_of(record.begin.slot_ad)
    folder = scratch if plan else text(job, "Iwd") or scratch
    program = text(job, "Cmd")
    stdin, stdout, stderr = (text(job, name) or os.devnull for name in ("In", "Out", "Err"))
    if plan:
        if plan.executable:
            program = os.path.basename(program)
        if plan.standard_input:
            stdin = os.path.basename(stdin)
        if plan.standard_error:
            stderr = sandbox.STANDARD_ERROR
        elif plan.error_joins_output:
            stderr = sandbox.STANDARD_OUTPUT
        if plan.standard_output:
            stdout = sandbox.STANDARD_OUTPUT
    own_variables = job_environment(job)
    environment = {
        **dict.fromkeys(services.thread_variables, slot.cores),
        **own_variables,
        # These win over the job's own, which `getenv` may have copied from the submit machine.
        **dict.fromkeys((SCRATCH_VARIABLE, "TMPDIR", "TMP", "TEMP"), scratch),
        **proxy_variable(job, scratch if plan else None),
        **slot.assigned,
        "BATCH_SYSTEM": "HTCondor",  # Programs choose how to behave by this.
        "_CONDOR_JOB_AD": f"{scratch}/{sandbox.JOB_AD}",
        "_CONDOR_JOB_IWD": folder,
        "_CONDOR_MACHINE_AD": f"{scratch}/{sandbox.MACHINE_AD}",
        "_CONDOR_SLOT": record.begin.slot_name.partition("@")[0],
    }
    if job.stored("JobUniverse") == parallel.UNIVERSE:
        environment["_CONDOR_PROCNO"] = str(integer(job, parallel.NODE))
        environment["_CONDOR_NPROCS"] = str(integer(job, parallel.NODES))
        environment[parallel.ADDRESS_VARIABLE] = listening_host(services.config)
        defaults = (name for name in services.thread_variables if name not in own_variables)
        environment[parallel.THREADS_VARIABLE] = " ".join(defaults)
    if record.begin.run.chirp_key and flag(job, "WantIOProxy"):
        environment[CONFIG_VARIABLE] = f"{scratch}/{CONFIG_FILE}"
    return Job(
        record=record.path,
        command=[os.path.join(folder, program), *job_arguments(job)],
        environment=environment,
        folder=folder,
        input=os.path.join(folder, stdin),
        output=os.path.join(folder, stdout),
        error=os.path.join(folder, stderr),
        kill_signal=_kill_signal(job),
        lease_deadline=0.0,
    )


def _kill_signal(job: ClassAd) -> int:
    value = attribute(job, "KillSig")
    if isinstance(value, str):
        name = "SIG" + value.upper().removeprefix("SIG")
        value = int(value) if value.isdecimal() else signal.Signals.__members__.get(name)
    return int(value if isinstance(value, int) and 0 < value < signal.NSIG else signal.SIGTERM)

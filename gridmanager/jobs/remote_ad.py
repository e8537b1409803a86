"""The ad with which a grid job is submitted to another schedd, as a vanilla job."""

import re

from classad import ClassAd, typed
from classad.stored import parse_value, unparse
from daemoncore.wire.jobs import JobStatus

ORIGIN = "SubmitterGlobalJobId"
_OVERRIDE = "remote_"
_STAY_HERE = re.compile(
    "|".join(
        (
            # Policies, logs and charges apply once, to the job here.
            r"periodic(hold|release|remove|vacate).*|onexit.*|allowed(job|execute)duration",
            r"jobmaxretries|deferral(time|window|preptime)|cron(minute|hour|dayof.*|month)",
            r"userlog.*|dagman.*|accountinggroup|acctgroup.*|concurrencylimits|stream(out|err)",
            r"grid(job|resource|token).*|batch(queue|project|runtime|extrasubmitargs)",
            # What this schedd has noted.
            r"submit_.*|submissionid|procid|globaljobid|jobmaterialize.*|urlsecretsarehidden",
            r"(last)?holdreason(code|subcode)?|(release|vacate)reason|exit(code|signal|bysignal)",
            r"num(job(starts|matches|completions)|shadowstarts|holds)|jobruncount|committedtime",
            r"job(current|last)?start(executing)?date|last(jobstatus|matchtime|vacatetime)",
            r"(last|cumulative)?remote(host|wallclocktime|usercpu|syscpu)|startdipaddr",
            r"(cpus|disk|memory)provisioned|bytes(sent|recvd)",
        )
    ),
    re.IGNORECASE,
)


def sends_files(job: ClassAd) -> bool:
    return typed.text(job, "ShouldTransferFiles").upper() != "NO"


def remote_ad(job: ClassAd) -> ClassAd:
    """`+remote_Name` is the job's Name there."""
    ad, overrides = ClassAd(), {}
    for name, value in job.stored_items():
        if name.lower().startswith(_OVERRIDE):
            overrides[name[len(_OVERRIDE) :]] = value
        elif not _STAY_HERE.fullmatch(name):
            ad[name] = value
    ad.update(JobUniverse=5, Requirements=_requirements(job))
    ad.update(overrides)
    ad[ORIGIN], ad["JobStatus"] = typed.text(job, "GlobalJobId"), JobStatus.IDLE.value
    ad["ShouldTransferFiles"] = "YES" if sends_files(job) else "NO"
    ad["LeaveJobInQueue"] = parse_value("JobStatus == 4")  # Until its result is stored here.
    return ad


def _requirements(job: ClassAd) -> object:
    """condor_submit leaves the usual clauses out of a grid job's."""
    clauses = [f"({unparse(job.stored('Requirements', True))})"]
    for name in job:
        resource = name[len("Request") :]
        is_request = name.lower().startswith("request") and not resource.lower().startswith("ed")
        if is_request and resource.isidentifier() and typed.number(job, name) > 0:
            clauses.append(f"(TARGET.{resource} >= {name})")
    if "RequireGPUs" in job and typed.integer(job, "RequestGPUs"):
        clauses.append("(countMatches(MY.RequireGPUs,TARGET.AvailableGPUs) >= RequestGPUs)")
    if not sends_files(job):
        clauses.append("(TARGET.FileSystemDomain == MY.FileSystemDomain)")
    return parse_value(" && ".join(clauses))

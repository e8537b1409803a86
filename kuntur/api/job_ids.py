"""Jobs by their ids, as commands and programs write them."""

import re

from daemoncore.wire.common_pb2 import JobId

WHOLE_CLUSTER = -1


def job_id(word: str) -> JobId | None:
    found = re.fullmatch(r"([0-9]{1,18})(?:\.([0-9]{1,18})?)?", word)
    if found is None:
        return None
    return JobId(cluster=int(found[1]), proc=int(found[2] or WHOLE_CLUSTER))


def as_expression(word: str) -> str:
    """What is true of the jobs with this id. Any other text is an expression already."""
    job = job_id(word)
    return word if job is None else expression_for(job)


def expression_for_nodes(manager: int) -> str:
    """What is true of a DAG's nodes, and of its sub-DAGs' nodes."""
    return f'DAGManJobId =?= {manager} || (isInteger(DAGManJobId) && JobBatchId =?= "{manager}.0")'


def expression_for(job: JobId) -> str:
    proc = "" if job.proc == WHOLE_CLUSTER else f" && ProcId == {job.proc}"
    return f"ClusterId == {job.cluster}{proc}"

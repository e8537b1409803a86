"""What programs pass as constraints, projections and jobs, made ready for a daemon."""

import re
from collections.abc import Iterable, Sequence

from classad import ClassAd, ExprTree
from classad.stored import unparse
from daemoncore.wire.queue_pb2 import Selection
from kuntur.api.errors import RequestError, warn
from kuntur.api.job_ids import as_expression, job_id

JobSpec = Sequence[str] | str | ExprTree | int


def expression_text(expression: str | ExprTree | ClassAd | float) -> str:
    """In the old syntax, which daemons read."""
    if not isinstance(expression, str | ExprTree | ClassAd | int | float):
        kind = type(expression).__name__
        raise TypeError(f"an expression is a string, a number or an ExprTree, not {kind}")
    text = unparse(expression, old=True) if isinstance(expression, ExprTree) else str(expression)
    if re.search("[\ud800-\udfff]", text):
        raise RequestError(f"the expression {text!a} is not UTF-8. Match the rest with regexp().")
    return text


def constraint_text(constraint: str | ExprTree | None) -> str:
    """Empty for one that every ad meets, which spares the daemon the evaluation."""
    if not isinstance(constraint, str | ExprTree | bool | None):
        kind = type(constraint).__name__
        raise TypeError(f"constraint must be an expression such as 'ClusterId == 12', not {kind}")
    text = "" if constraint is None else expression_text(constraint).strip()
    if text != "1" and (job := job_id(text)) and job.cluster:  # "1" is an idiom for true.
        warn(f"the constraint {text} matches every ad. For a job, say '{as_expression(text)}'.")
    return "" if text.lower() == "true" else text


def attribute_names(projection: Iterable[str] | None) -> list[str]:
    names = list(projection or ())
    if isinstance(projection, str) or not all(isinstance(name, str) for name in names):
        raise TypeError("projection must be a list of attributes' names")
    return names


def selections(job_spec: JobSpec) -> list[Selection]:
    """One for each id. An empty Selection would mean every job, so there is never one."""
    if isinstance(job_spec, ExprTree):
        return [Selection(constraint=expression_text(job_spec))]
    if isinstance(job_spec, str) and job_id(job_spec.strip()) is None:
        if not job_spec.strip():
            raise RequestError("job_spec is empty. For every job, say 'true'.")
        return [Selection(constraint=expression_text(job_spec))]
    words = [str(job_spec)] if isinstance(job_spec, int | str) else job_spec
    if not isinstance(words, list | tuple) or not all(isinstance(word, str) for word in words):
        raise TypeError("job_spec must be a list of strings, a string, an int or an ExprTree")
    chosen = []
    for word in dict.fromkeys(words):
        if (job := job_id(word.strip())) is None:
            raise RequestError(f"{word!r} is not a job id, such as '12' or '12.0'.")
        chosen.append(Selection(jobs=[job]))
    return chosen

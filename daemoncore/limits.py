"""Concurrency limits as jobs name them: `solver:2, licence.small`.

A claim is charged the limits of the job that it was matched for, and shows them in its slot's
ConcurrencyLimits. So it takes only further jobs that name the same.
"""

from functools import lru_cache
from math import inf

from classad import ClassAd, ExprTree, typed


def limits_of(job: ClassAd, slot: ClassAd) -> str:
    """In one form, so that equal limits are equal strings."""
    written = typed.text(job, "ConcurrencyLimitsExpr", "", slot) or typed.text(
        job, "ConcurrencyLimits", "", slot
    )
    if not written:
        return ""
    return ",".join(name if n == 1 else f"{name}:{n:g}" for name, n in parse_limits(written))


def may_vary_by_slot(job: ClassAd) -> bool:
    """As in HTCondor, concurrency_limits_expr puts its expression in ConcurrencyLimits."""
    return "ConcurrencyLimitsExpr" in job or isinstance(job.stored("ConcurrencyLimits"), ExprTree)


@lru_cache(maxsize=4096)
def parse_limits(text: str) -> tuple[tuple[str, float], ...]:
    """Names in lower case and in order, with amounts. An amount that makes no sense is 1."""
    amounts: dict[str, float] = {}
    for word in text.lower().encode(errors="replace").decode().replace(",", " ").split():
        name, _, written = word.partition(":")
        try:
            amount = float(written)
        except ValueError:
            amount = 1
        amounts[name] = amounts.get(name, 0) + (amount if 0 < amount < inf else 1)
    return tuple(sorted(amounts.items()))

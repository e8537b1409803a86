"""Resource request ads: how a schedd tells the negotiator what its idle jobs need.

A request ad holds the significant attributes of one autocluster, and these about itself.
"""

from math import inf

from classad import ClassAd, typed

# The idle jobs that have no match yet.
COUNT = "ResourceRequestCount"
SUBMITTER = "ResourceRequestSubmitter"
# A submitter's requests are served by falling priority, and then by rising first job.
PRIORITY = "ResourceRequestPriority"
FIRST_CLUSTER = "ResourceRequestCluster"
FIRST_PROC = "ResourceRequestProc"
# When its first job last became idle, in seconds since the epoch.
WAITING_SINCE = "ResourceRequestWaitingSince"
# By the same clock, which may not be the negotiator's.
WRITTEN_AT = "ResourceRequestWrittenAt"
# If its claims are for a parallel job: how many nodes of at least this size run together.
FOR_NODES = "ResourceRequestForNodes"
# The names that the jobs were compared by, present or not: lower case, with commas between.
ATTRIBUTES = "ResourceRequestAttributes"

# In the negotiator's ad, in the same form: the jobs' attributes that the pool's expressions read.
SIGNIFICANT = "SignificantAttributes"
# Among those names: some expression may read any attribute at all.
EVERYTHING = "*"
# In the negotiator's ad: true if some group or submitter may have only so much.
HAS_CAPS = "HasQuotasOrCeilings"

# In a slot's ad: what a ticket must repeat. The startd changes it, and so its tickets expire.
TICKET_STAMP = "TicketStamp"
# In a slot's ad, these come from the match, and a job on that slot gets them too.
MATCH_PREFIX = "NegotiatorMatchExpr"

# In a slot's ad: the id of the machine's pool, and of another pool that has matched the claim.
POOL_ID = "PoolId"
MATCH_POOL_ID = "MatchPoolId"
# In a claimed slot's ad: true if another pool has made the match, or the job is another pool's.
IS_GUEST = "IsGuest"

# The ways for a job to declare how long it runs at most, in seconds.
_RUN_TIMES = ("allowedexecuteduration", "allowedjobduration", "maxruntime")

ALWAYS_SIGNIFICANT = frozenset(
    {"requirements", "rank", "requestcpus", "requestmemory", "requestdisk"}
    | {"concurrencylimits", "concurrencylimitsexpr", *_RUN_TIMES}
)


def declared_seconds(job: ClassAd) -> float | None:
    declared = (typed.number(job, name) for name in _RUN_TIMES)
    return min((seconds for seconds in declared if 0 < seconds < inf), default=None)


def declares_at_most(seconds: str) -> str:
    """The same as an expression for a slot. It is true also of a job that declares nothing."""
    times = [f"TARGET.{name}" for name in _RUN_TIMES]
    fits = (f"({each} > 0 && {each} <= {seconds}) =?= true" for each in times)
    silent = " && ".join(f"({each} > 0) =!= true" for each in times)
    return " || ".join([f"({silent})", *fits])

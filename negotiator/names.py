"""The attributes that the negotiator's own code reads in most slots, beside what expressions read.

One that is missing here is still found, but each slot of a snapshot is then unpacked twice.
"""

from daemoncore import requests
from daemoncore.clocks import SLOT_TIMES
from daemoncore.diagnosis import misfit

_OF_ANY_SLOT = (
    *("Activity", "Cpus", "Memory", "Disk", "SlotWeight", "Rank", "WantClaiming", "MyCurrentTime"),
    *("ParentSlot", "DynamicSlot", requests.TICKET_STAMP, requests.POOL_ID),
)
_OF_A_CLAIM = (
    *("RemoteUser", "RemoteOwner", "ConcurrencyLimits", "CurrentRank", "HandingBack"),
    *("PreemptingUser", "PreemptingConcurrencyLimits", requests.MATCH_POOL_ID, *SLOT_TIMES),
    *("RemoteGroup", "AccountingGroup", "JobId"),
)
NAMES_READ = misfit.NAMES_READ.union(map(str.lower, (*_OF_ANY_SLOT, *_OF_A_CLAIM)))

"""The ad that one node of a parallel job runs with."""

from classad import ClassAd, ExprTree, typed
from classad.stored import parse_value
from condorfiles.submit.nodes import NODE_MARK
from daemoncore import parallel
from schedd import match_macros, records
from schedd.parallel.spares import Spare


def node_ad(job: ClassAd, number: int, total: int, spare: Spare, now: float) -> ClassAd:
    """Raises CannotExpand."""
    ad = job.copy()
    for name, value in job.stored_items():
        if isinstance(value, str) and NODE_MARK in value:
            ad[name] = value.replace(NODE_MARK, str(number))
        elif isinstance(value, ExprTree) and NODE_MARK in value.text:
            ad[name] = parse_value(value.text.replace(NODE_MARK, str(number)))
    ad.update({parallel.NODE: number, parallel.NODES: total, **spare.claim.match_attributes})
    # The nodes would overwrite each other's checkpoint, since a job has only one.
    if typed.text(ad, "WhenToTransferOutput").upper() == "ON_EXIT_OR_EVICT":
        ad["WhenToTransferOutput"] = "ON_EXIT"
    ad.pop("SuccessCheckpointExitCode", None)
    match_macros.fill_in(ad, spare.slot)
    records.note_match(ad, spare.slot, now, spare.claim.pool)
    return ad

"""What a match is charged."""

from math import inf

from classad import ClassAd
from classad.typed import number
from daemoncore.limits import limits_of
from negotiator.candidates import Choice
from negotiator.demand import Request
from negotiator.usage import Charge, weight_of

_NO_SLOT = ClassAd()


def charge_for(request: Request, choice: Choice) -> Charge:
    slot, resources = choice.slot, choice.resources
    weight = weight_of(slot.ad, resources) if resources else slot.weight
    limits = limits_of(request.ad, slot.ad) if request.limits is None else request.limits
    return Charge(request.submitter, weight, limits)


def likely_charge(request: Request) -> Charge:
    """When there is no slot to go by."""
    cores = number(request.ad, "RequestCpus", 1)
    weight = cores if 0 < cores < inf else 1
    return Charge(request.submitter, weight, limits_of(request.ad, _NO_SLOT))

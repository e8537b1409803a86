"""Why one request still waits after a cycle."""

from classad.index import Sieve
from daemoncore.consumption import consumption
from daemoncore.diagnosis import wording
from daemoncore.diagnosis.misfit import Reason
from negotiator.cycle import Tally
from negotiator.demand import Request
from negotiator.fitting import BOTH_WAYS, first_fit
from negotiator.ledger import Cause, PassedOver
from negotiator.pool import Pool
from negotiator.rivals import Rivals


def why_waiting(request: Request, pool: Pool, tally: Tally, rivals: Rivals, now: float) -> Reason:
    """What would still keep it waiting, were all else mended, comes first."""
    if reason := pool.capacity.misfit(request):
        return reason
    if own := pool.reservations.by_request.get(request.key):
        machine = wording.shortened(own.machine.name)
        return Reason(f"room is reserved for it on {machine}, and comes free as jobs there end")
    if passed := tally.passed_over.get(request.key):
        return Reason(_passed_over(passed), hopeless=passed.for_all_nodes)
    if reserved := _reserved_for_another(request, pool):
        return Reason(reserved)
    if rival := rivals.of(request):
        # The priorities themselves drift all the time, and each change would be sent.
        name = wording.shortened(rival)
        return Reason(f"others have better priority: {name} comes first for the slots that fit")
    pool.slots.refresh()
    sieve = Sieve(request.probe, BOTH_WAYS, pool.vacancies.worth_a_look(request))
    if first_fit(request.probe, sieve) is not None:
        if pool.refusals.resting(request.key, now):
            return Reason("a claim of a slot that fits has failed, and will be tried again")
        return Reason(
            "a slot that fits has come free, and the next cycle will consider it", is_passing=True
        )
    return Reason("the slots that fit are busy")


def _reserved_for_another(request: Request, pool: Pool) -> str | None:
    """If free room that the job could use is being kept."""
    job = request.probe.ad
    for key, reservation in pool.reservations.by_machine.items():
        slot = pool.slots.by_key.get(key)
        if not (slot and slot.free and slot.size.holds(request.least)):
            continue
        if consumption(slot.ad, job) and job.symmetricMatch(slot.ad):
            machine, other = map(wording.shortened, (key.name, reservation.charge.submitter))
            return f"room is reserved on {machine} for a wider job of {other} that has waited long"
    return None


def _passed_over(passed: PassedOver) -> str:
    name = wording.shortened(passed.name)
    cap = {
        Cause.CEILING: f"the ceiling of {name}",
        Cause.QUOTA: f"the quota of the group {name}",
        Cause.LIMIT: f"the concurrency limit {name}",
    }[passed.cause]
    most, used, wanted = map(wording.figure, (passed.most, passed.used, passed.wanted))
    if passed.for_all_nodes:
        return f"{cap} is {most}, and its nodes together need {wanted}"
    return f"{cap} is {most}, with {used} in use, and it needs {wanted}"

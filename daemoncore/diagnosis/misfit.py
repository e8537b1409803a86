"""The one line that says why no slot of a survey fits its job."""

from collections import Counter
from collections.abc import Iterator
from math import inf
from typing import Any, NamedTuple

from classad import ClassAd, ExprTree, tree
from classad.clauses import conjuncts, reference_of
from classad.index import Side
from classad.index.bits import lowest, without
from classad.references import expression_reads
from classad.scopes import CLOCK_NAME, SCOPE_NAMES
from classad.stored import unparse
from classad.typed import text
from daemoncore.diagnosis import wording
from daemoncore.diagnosis.survey import Condition, Survey

# A reason can hang on these attributes of a slot, beside those that decide a match.
NAMES_READ = frozenset({"start", "state", "draining", "offlinereason", wording.PROBING.lower()})

_MAX_CAUSES = 3
_MAX_POLICIES = 20
_SAMPLE_SLOTS = 50


class Reason(NamedTuple):
    text: str
    hopeless: bool = False  # Time alone won't help: the job or the pool's machines must change.
    is_passing: bool = False  # The next cycle is likely to match it.


def misfit(survey: Survey) -> Reason | None:
    if not survey.everything:
        return Reason(wording.NO_MACHINES)
    if survey.fitting:
        return None
    if survey.suitable:
        return Reason(wording.refused(refusals(survey, survey.suitable)))
    lasting = [each for each in survey.conditions if not _is_passing(survey.job, each)]
    unprobed = [each for each in lasting if _awaits_probe(survey, each)]
    if found := _culprit(survey, [each for each in lasting if each not in unprobed]):
        return Reason(found, hopeless=True)
    if unprobed:
        return Reason(wording.UNPROBED)
    return Reason(_culprit(survey, survey.conditions) or wording.NOT_AT_ONCE)


def refusals(survey: Survey, among: int) -> dict[str, int]:
    """The commonest causes for which these slots refuse the job, with their counts."""
    causes: Counter[str] = Counter()
    if drained := survey.where('MY.State == "Drained" || MY.Draining', among):
        causes["the machine is drained"] = drained.bit_count()
    closed = survey.where("MY.OfflineReason isnt undefined", among ^ drained)
    for slot, members in survey.examples("OfflineReason", closed)[:_MAX_POLICIES]:
        why = wording.shortened(text(slot, "OfflineReason"))
        causes[f"the machine is offline ({why})"] += members.bit_count()
    among ^= drained | closed
    owned = survey.where('MY.State == "Owner"', among)
    for state, members in ((" (Owner state)", owned), ("", among ^ owned)):
        for cause, refusing in _policies(survey, members):
            causes[cause + state] += refusing.bit_count()
    return dict(causes.most_common(_MAX_CAUSES))


def slot_names(job: ClassAd, clause: Any) -> list[str]:
    """What a clause itself reads in the slot, as it is spelt there."""
    names, pending = [], [clause.node] if type(clause) is ExprTree else []
    while pending:
        node = pending.pop()
        if name := slot_name(job, node):
            names.append(name)
        elif not tree.scoped_name(node):
            pending.extend(reversed(tree.children(node)))
    return list(dict.fromkeys(names))


def slot_name(job: ClassAd, node: tree.Node) -> str | None:
    reference = tree.scoped_name(node)
    if reference is None or not isinstance(node, tree.Reference | tree.Selection):
        return None
    scope, key = reference
    is_bare = scope is None and key not in job and key not in SCOPE_NAMES and key != CLOCK_NAME
    return node.name if scope == "target" or is_bare else None


def is_unknown(survey: Survey, name: str) -> bool:
    index = survey.probe.index
    if survey.everything and name in index.ads[lowest(survey.everything)]:
        return False
    examples = index.grouping(frozenset({name.lower()}), deep=False).examples(survey.everything)
    return all(name not in index.ads[position] for position in examples)


def known_names(survey: Survey) -> set[str]:
    ads, end = survey.probe.index.ads, survey.everything.bit_length()
    sample = range(0, end, len(ads) // _SAMPLE_SLOTS + 1)
    return {name for position in sample if position in ads for name in ads[position]}


def _culprit(survey: Survey, conditions: list[Condition]) -> str | None:
    """None if some slot meets them all."""
    conditions = sorted(conditions, key=lambda condition: not condition.resource)
    for condition in conditions:
        if not condition.members:
            return _too_large(survey, condition) or _unmet(survey, condition)
    left, narrowing = survey.everything, []
    for condition in conditions:
        if without(left, condition.members):
            narrowing.append(condition)
            left &= condition.members
        if not left:
            return _conflict(survey, narrowing)
    return None


def _too_large(survey: Survey, condition: Condition) -> str | None:
    if not (resource := condition.resource):
        return None
    asked = survey.asked(resource)
    if type(asked) not in (int, float) or not 0 < asked < inf:
        written = survey.job.stored(f"Request{resource}")
        return wording.senseless(resource, "undefined" if written is None else unparse(written))
    return wording.too_large(resource, asked, survey.largest(resource, survey.everything))


def _unmet(survey: Survey, condition: Condition) -> str:
    reason = wording.unmet(condition.text)
    for name in slot_names(survey.job, condition.clause):
        if is_unknown(survey, name):
            return wording.unknown_attribute(condition.text, name, known_names(survey))
        if name.lower() in wording.UNITS:
            reason += wording.largest_has(name, survey.largest(name, survey.everything))
    return reason


def _conflict(survey: Survey, conditions: list[Condition]) -> str:
    amounts = {each.resource: survey.asked(each.resource) for each in conditions if each.resource}
    if len(amounts) == len(conditions) and {*map(type, amounts.values())} <= {int, float}:
        return wording.not_together(amounts)
    return wording.conflict(conditions[-1].text, (each.text for each in conditions[:-1]))


def _is_passing(job: ClassAd, condition: Condition) -> bool:
    reads = expression_reads(condition.clause, job)
    return reads.volatile or reads.opaque or any(map(wording.PASSING.fullmatch, reads.other))


def _awaits_probe(survey: Survey, condition: Condition) -> bool:
    if not any(map(wording.PROBED.fullmatch, expression_reads(condition.clause, survey.job).other)):
        return False
    return bool(survey.where(f"MY.{wording.PROBING}", survey.everything ^ condition.members))


def _policies(survey: Survey, among: int) -> Iterator[tuple[str, int]]:
    """Each slot under the first clause of its START, or else of its Requirements, that fails."""
    for name in ("START", "Requirements"):
        for slot, members in survey.examples(name, among)[:_MAX_POLICIES]:
            for clause in conjuncts(slot.stored(name, True)):
                if failing := members ^ survey.meeting(clause, Side.MEMBER, members):
                    yield _failed(name, clause, slot), failing
                    members, among = members ^ failing, among ^ failing
    if among:
        yield "the slot's policy says no", among


def _failed(policy: str, clause: Any, slot: ClassAd) -> str:
    if type(clause) is not ExprTree:
        return f"{policy} is {unparse(clause)}"
    written = clause.text
    if (named := reference_of(clause)) and named[0] != "target" and named[1] in slot:
        written += f", which is {unparse(slot.stored(named[1]))}"
    return f"{policy} needs {wording.shortened(written)}"

"""What a job takes from a partitionable slot. The negotiator and the startd share this rule."""

from functools import lru_cache
from math import inf
from typing import NamedTuple

from classad import ClassAd, ExprTree, Value
from classad.evaluation import attribute
from classad.typed import text

_NUMBERS = (int, float, bool)


class _Listed(NamedTuple):
    """The resources of a slot. All but `names` are in lower case."""

    names: tuple[str, ...]
    keys: tuple[str, ...]
    requests: tuple[str, ...]  # in the job
    totals: tuple[str, ...]  # in the slot
    keys_and_rules: tuple[str, ...]  # in the slot, in turns


def resource_names(slot: ClassAd) -> list[str]:
    """The names in the slot's MachineResources, each once. Cpus is always among them."""
    return list(_resources_of(slot).names)


def resource_keys(slot: ClassAd) -> tuple[str, ...]:
    """The same in lower case."""
    return _resources_of(slot).keys


def totals_of(slot: ClassAd) -> dict[str, float]:
    """The resources of a partitionable slot when it is empty."""
    listed = _resources_of(slot)
    totals = zip(listed.names, slot.stored_under(listed.totals))  # noqa: B905
    return {name: total for name, total in totals if type(total) in _NUMBERS}


def consumption(slot: ClassAd, job: ClassAd) -> dict[str, float] | None:
    """The amount of each resource, or None if the request makes no sense or does not fit."""
    names, keys, requests, _, keys_and_rules = _resources_of(slot)
    amounts: dict[str, float] = {}
    own, asked = slot.stored_under(keys_and_rules), job.stored_under(requests)
    for name, key, amount, free, rule in zip(names, keys, asked, own, own):  # noqa: B905
        if rule is not None:
            amount = _amount(slot, f"consumption{key}", job)
        elif type(amount) is not int or amount < 0:
            amount = 0 if amount is None else _amount(job, f"request{key}", slot)
        if type(free) is not int:
            free = 0 if free is None else _amount(slot, key, None)
        if amount is None or free is None or amount > free:
            return None
        if amount == 0 and key == "cpus":
            return None  # One slot could be carved without end.
        amounts[name] = amount
    return amounts


def _resources_of(slot: ClassAd) -> _Listed:
    return _listed(text(slot, "MachineResources", "Cpus Memory Disk"))


@lru_cache(maxsize=256)
def _listed(written: str) -> _Listed:
    names = {name.lower(): name for name in written.replace(",", " ").split()}
    names.setdefault("cpus", "Cpus")
    return _Listed(
        tuple(names.values()),
        tuple(names),
        tuple(f"request{key}" for key in names),
        tuple(f"totalslot{key}" for key in names),
        tuple(each for key in names for each in (key, f"consumption{key}")),
    )


def _amount(ad: ClassAd, name: str, other: ClassAd | None) -> float | None:
    value = ad.stored(name)
    if type(value) is ExprTree:
        value = attribute(ad, name, other)
    if (type(value) is int or type(value) is float) and 0 <= value < inf:
        return value
    return 0 if value is None or value is Value.Undefined else None

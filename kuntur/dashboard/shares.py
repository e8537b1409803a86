"""What each submitter uses, and what quotas and priorities would give it at today's demand."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from kuntur.cli.priority_table import ROOT_GROUP, Record
from kuntur.dashboard.values import Json, text

_LEAST_WEIGHT = 1e-9  # A group with no quota may still take what nobody else wants.


class Claim(NamedTuple):
    weight: float
    most: float
    least: float = 0


def divide(amount: float, claims: Sequence[Claim]) -> list[float]:
    """In proportion to the weights, within each one's bounds. Some may be left over."""

    def at(level: float) -> list[float]:
        return [min(each.most, max(each.least, level * each.weight)) for each in claims]

    if (floors := sum(at(0))) >= amount:
        return [part * amount / floors if floors else 0 for part in at(0)]
    low, high = 0.0, max((each.most / each.weight for each in claims), default=0)
    for _ in range(100):
        if sum(at(middle := (low + high) / 2)) < amount:
            low = middle
        else:
            high = middle
    return at(high)


class _Group:
    def __init__(self, record: Record) -> None:
        self.record, self.children, self.users = record, list["_Group"](), list[Record]()

    def appetite(self) -> float:
        wanted = sum(map(_wanted, self.users)) + sum(each.appetite() for each in self.children)
        is_capped = self.record.SurplusPolicy == "no" and self.record.Name != ROOT_GROUP
        return min(wanted, self.record.SubtreeQuota if is_capped else math.inf)

    def hand_out(self, amount: float) -> dict[str, float]:
        claims = [Claim(self.record.EffectiveQuota, sum(map(_wanted, self.users)))]
        claims += (Claim(each.record.SubtreeQuota, each.appetite()) for each in self.children)
        claims = [each._replace(weight=max(each.weight, _LEAST_WEIGHT)) for each in claims]
        own, *others = divide(amount, claims)
        parts = divide(own, [Claim(1 / u.Priority, _wanted(u), u.Floor) for u in self.users])
        targets = {user.Name: part for user, part in zip(self.users, parts, strict=True)}
        for child, part in zip(self.children, others, strict=True):
            targets |= child.hand_out(part)
        return targets


def _wanted(user: Record) -> float:
    return min(user.Requested, user.Ceiling) if user.Ceiling >= 0 else user.Requested


def shares(records: Sequence[Record]) -> list[Json]:
    """Of those who use or want something, the largest first. Groups come before their members."""
    groups = {record.Name: _Group(record) for record in records if record.IsAccountingGroup}
    if (root := groups.get(ROOT_GROUP)) is None:
        return []
    by_folded_name = {name.lower(): group for name, group in groups.items()}
    for name, group in by_folded_name.items():
        if group is not root:
            by_folded_name.get(name.rpartition(".")[0], root).children.append(group)
    users = [each for each in records if not each.IsAccountingGroup and each.Requested > 0]
    for user in users:
        groups.get(user.AccountingGroup, root).users.append(user)
    targets = root.hand_out(root.record.SubtreeQuota)
    users.sort(key=lambda user: (-round(targets[user.Name], 1), user.Name))
    has_domains = len({user.Name.partition("@")[2] for user in users}) > 1
    return [
        {
            "name": text(user.Name if has_domains else user.Name.partition("@")[0]),
            "used": user.WeightedResourcesUsed,
            "target": round(targets[user.Name], 2),
            "wanted": user.Requested,
            "priority": user.Priority,
        }
        for user in users
    ]

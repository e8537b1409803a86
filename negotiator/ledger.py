"""One cycle's books: who has how much, who may have more, and who comes first."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from enum import Enum, auto
from functools import cache, partial
from math import inf
from typing import NamedTuple, Self

from daemoncore.limits import parse_limits
from negotiator.accountant import Accountant
from negotiator.groups import Group, parting
from negotiator.rules import Rules
from negotiator.usage import Charge, Usage

_ROUNDING = 1e-6
# Judging each by the middle of its next slot favours neither large shares nor small ones.
_HALF_A_SLOT = 0.5

Fill = tuple[bool, float, str]


class Cause(Enum):
    CEILING = auto()
    QUOTA = auto()
    LIMIT = auto()


class PassedOver(NamedTuple):
    """The cap that kept a request from a match."""

    cause: Cause
    name: str  # of the submitter, the group or the concurrency limit
    used: float
    most: float
    wanted: float = 0
    for_all_nodes: bool = False  # of a parallel job, for which the cap is too small


class Standing(NamedTuple):
    priority: float  # effective; the lower the better
    usage: float  # weighted
    share: float  # the weight that it is due, among those who use the pool or wait for it
    group: str  # `<none>` outside of all groups
    group_quota: float
    group_usage: float


class _Terms(NamedTuple):
    priority: float
    ceiling: float
    floor: float
    group: Group
    average: float  # its decayed usage
    capped: tuple[Group, ...]  # its group and those above that take no surplus, the nearest first


def _terms_of(rules: Rules, accountant: Accountant, submitter: str) -> _Terms:
    account, group = accountant.account(submitter), rules.groups.of(submitter)
    return _Terms(
        account.real_priority * accountant.factor(account),
        inf if account.ceiling is None else account.ceiling,
        account.floor,
        group,
        account.real_priority,
        tuple(above for above in reversed(group.lineage) if not above.accepts_surplus),
    )


class Ledger:
    def __init__(
        self, rules: Rules, accountant: Accountant, usages: Sequence[Usage], waiting: Iterable[str]
    ) -> None:
        self.root = rules.groups.root
        self.quotas = rules.groups.quotas(max(0, sum(usage.total_weight for usage in usages)))
        self.used: defaultdict[str, float] = defaultdict(float)
        self.group_used: defaultdict[Group, float] = defaultdict(float)  # with its subgroups
        self._own_used: defaultdict[Group, float] = defaultdict(float)
        self._limit_used: defaultdict[str, float] = defaultdict(float)
        self._rules, self._waiting = rules, set(waiting)
        self.terms = cache(partial(_terms_of, rules, accountant))
        self._pull: defaultdict[Group, float] = defaultdict(float)
        for usage in usages:
            for submitter, weight in usage.by_submitter.items():
                self.count(Charge(submitter, weight, ""))
            for name, amount in usage.by_limit.items():
                self._limit_used[name] += amount

    def copy(self) -> Self:
        twin = copy(self)
        twin.used, twin.group_used = self.used.copy(), self.group_used.copy()
        twin._own_used, twin._limit_used = self._own_used.copy(), self._limit_used.copy()
        return twin

    def count(self, charge: Charge, sign: int = 1) -> None:
        if charge.submitter:
            weight, group = sign * charge.weight, self.terms(charge.submitter).group
            self.used[charge.submitter] += weight
            self._own_used[group] += weight
            for above in group.lineage:
                self.group_used[above] += weight
        for name, amount in parse_limits(charge.limits):
            self._limit_used[name] += sign * amount

    @contextmanager
    def without(self, charges: Sequence[Charge]) -> Iterator[None]:
        """The books as they would be if these claims had ended."""
        for charge in charges:
            self.count(charge, -1)
        try:
            yield
        finally:
            for charge in charges:
                self.count(charge)

    def standing(self, submitter: str) -> Standing:
        priority, _, _, group, *_ = self.terms(submitter)
        if not self._pull:
            for name in self._waiting.union(name for name, used in self.used.items() if used):
                self._pull[self.terms(name).group] += 1 / self.terms(name).priority
        quota, usage = self.quotas[group], self.used.get(submitter, 0)
        share = self.room(group) / max(1, priority * self._pull[group])
        return Standing(priority, usage, share, group.name, quota.whole, self.group_used[group])

    def room(self, group: Group) -> float:
        """For its own submitters. Surplus that it has got is shared as its quota is."""
        return max(self.quotas[group].own, self._own_used[group])

    def obstacle(self, charge: Charge) -> PassedOver | None:
        """What forbids one more claim. With an empty charge, what has been passed already."""
        submitter, weight, limits = charge
        for name, amount in parse_limits(limits):
            used, most = self._limit_used[name], self._rules.limit(name)
            if used + amount > most + _ROUNDING:
                return PassedOver(Cause.LIMIT, name, used, most, amount)
        _, ceiling, _, _, _, capped = self.terms(submitter)
        if (used := self.used.get(submitter, 0)) + weight > ceiling + _ROUNDING:
            return PassedOver(Cause.CEILING, submitter, used, ceiling, weight)
        for above in capped:
            used, most = self.group_used[above], self.quotas[above].whole
            if used + weight > most + _ROUNDING:
                return PassedOver(Cause.QUOTA, above.name, used, most, weight)
        return None

    def outgrown_by(self, charge: Charge, nodes: int) -> PassedOver | None:
        """A cap that could not hold so many such claims, if there were no others."""
        submitter, weight, limits = charge
        _, ceiling, _, _, _, capped = self.terms(submitter)
        limit = self._rules.limit
        caps = [
            *((Cause.LIMIT, name, limit(name), amount) for name, amount in parse_limits(limits)),
            (Cause.CEILING, submitter, ceiling, weight),
            *(
                (Cause.QUOTA, above.name, self.quotas[above].whole, weight)
                for above in capped[::-1]
            ),
        ]
        for cause, name, most, each in caps:
            if nodes * each > most + _ROUNDING:
                return PassedOver(cause, name, 0, most, nodes * each, for_all_nodes=True)
        return None

    def limits_passed(self) -> bool:
        limit = self._rules.limit
        return any(used > limit(name) + _ROUNDING for name, used in self._limit_used.items())

    def below_floor(self, submitter: str) -> bool:
        return self.used.get(submitter, 0) + _ROUNDING < self.terms(submitter).floor

    def load(self, submitter: str, less: float = 0) -> float:
        """Within a group, the lowest goes first."""
        used, terms = self.used.get(submitter, 0) - less, self.terms(submitter)
        # A share of 3.3 slots is a fourth slot for part of the time, with no rounding.
        point = terms.average if used < terms.average < used + 1 else used + _HALF_A_SLOT
        return point * terms.priority

    def fill(self, parent: Group, part: Group, less: float = 0) -> Fill:
        """Of a group's parts, the lowest goes first. It stands for its own submitters itself."""
        if part is parent:
            used, quota = self._own_used[part], self.quotas[part].own
        else:
            used, quota = self.group_used[part], self.quotas[part].whole
        return not quota, (used - less + _HALF_A_SLOT) / (quota or 1), part.name

    def place(self, submitter: str) -> tuple[list[Fill], float]:
        """In the line of all submitters, floors aside."""
        group = self.terms(submitter).group
        return [*map(self.fill, group.lineage, (*group.lineage[1:], group))], self.load(submitter)

    def precedes(self, one: str, other: str, less: float = 0, margin: float = 1) -> bool:
        """Whether `one` would get a slot that both want, if `other` had so much less."""
        mine, theirs = self.terms(one), self.terms(other)
        if self.used.get(other, 0) - less + _ROUNDING < theirs.floor:
            return False
        if mine.floor and self.below_floor(one):
            return True
        if mine.group is theirs.group:
            return self.load(one) * margin < self.load(other, less)
        parent, my_part, their_part = parting(mine.group, theirs.group)
        return self.fill(parent, my_part) < self.fill(parent, their_part, less)

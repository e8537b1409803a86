"""A term's values over a set of members: found once for each group, and kept."""

from collections.abc import Callable
from math import isnan, nan
from typing import Any

from classad.evaluation import is_true
from classad.index.bits import bits_of, positions, without
from classad.index.grouping import Finding, Grouping
from classad.index.probe import Probe, Reading
from classad.index.scale import Scale
from classad.index.searches import search_for

Convert = Callable[[Any], float | None]

_ENTRY_BYTES = 100
_GROUPS_EXPECTED = 1000


class Verdicts(Finding):
    """Whether a term is true. No member that it is asked about is loose."""

    def __init__(self, reading: Reading, few_groups: int) -> None:
        super().__init__(reading.grouping)
        self.true = 0
        self._grouping, self._term = reading.grouping, reading.term
        self._of_group: dict[int, bool] = {}
        is_fine = len(reading.grouping) > few_groups
        self._search = search_for(reading) if is_fine else None
        self._judged: tuple[list[int], list[int]] = [], []  # false and true, not yet in the sets

    def unknown(self, grouping: Grouping, among: int) -> int:
        if any(self._judged):
            false, true = map(bits_of, self._judged)
            self.enter(false | true, true)
            self._judged = [], []
        return super().unknown(grouping, among)

    def enter(self, members: int, true: int) -> None:
        self.true = without(self.true, members) | true
        self.known |= members

    def judge(self, probe: Probe, members: int) -> None:
        grouping, true = self._grouping, 0
        if grouping.is_coarse_for(members):
            for _, group in grouping.split(members):
                if self._holds(probe, group.bit_length() - 1):
                    true |= group
        else:
            true = bits_of([at for at in positions(members) if self._holds(probe, at)])
        self.enter(members, true)

    def judge_one(self, probe: Probe, position: int) -> bool:
        verdict = self._holds(probe, position)
        self._judged[verdict].append(position)
        return verdict

    def _holds(self, probe: Probe, position: int) -> bool:
        if self._search and (found := self._search(probe.index.ads[position])) is not None:
            return found
        group = self._grouping.group_at[position]
        verdict = self._of_group.get(group)
        if verdict is None:
            value = probe.value_with(self._term, probe.index.ads[position])
            verdict = self._of_group[group] = is_true(value)
        return verdict


def verdicts_for(probe: Probe, reading: Reading) -> Verdicts:
    index, key = probe.index, probe.key(reading)
    found: Verdicts | None = index.verdicts.get(key)
    if found is None:
        entries = min(len(reading.grouping), _GROUPS_EXPECTED) + 8
        found = Verdicts(reading, index.limits.few_groups)
        index.verdicts.keep(key, found, len(index.ads) // 4 + _ENTRY_BYTES * entries)
    return found


class GroupNumbers(dict[int, Any]):
    """A term's value in each group, as `convert` makes it."""

    def __init__(self, reading: Reading, convert: Convert) -> None:
        self._reading, self._convert = reading, convert

    def at(self, probe: Probe, members: list[int]) -> list[Any]:
        """None of the members is loose."""
        groups = list(map(self._reading.grouping.group_at.__getitem__, members))
        new = dict(zip(groups, members, strict=True))
        if self:
            new = {group: at for group, at in new.items() if group not in self}
        values = probe.values(self._reading.term, new.values())
        self.update(zip(new, map(self._convert, values), strict=True))
        return list(map(self.__getitem__, groups))


def group_numbers(probe: Probe, reading: Reading, convert: Convert) -> GroupNumbers:
    key = probe.key(reading), convert, GroupNumbers
    found: GroupNumbers | None = probe.index.numbers.get(key)
    if found is None:
        found = GroupNumbers(reading, convert)
        probe.index.numbers.keep(key, found, _ENTRY_BYTES * (len(reading.grouping) + 8))
    return found


class Numbers(Finding):
    def __init__(self, reading: Reading, convert: Convert) -> None:
        super().__init__(reading.grouping)
        self.scale = Scale()
        self.missing = 0  # the members whose value is no number
        self.inexact = 0  # those whose number the scale can't hold
        self.of_group = GroupNumbers(reading, convert)


def numbers_among(probe: Probe, reading: Reading, among: int, convert: Convert) -> Numbers:
    """The term's values, as `convert` makes them: None for no number, NaN for an inexact one."""
    index, grouping, key = probe.index, reading.grouping, (probe.key(reading), convert)
    numbers: Numbers | None = index.numbers.get(key)
    if numbers is None:
        numbers = Numbers(reading, convert)
        index.numbers.keep(key, numbers, 17 * len(index.ads) + _ENTRY_BYTES * (len(grouping) + 40))
    if unknown := numbers.unknown(grouping, among):
        exact, missing, inexact = {}, [], []
        members = positions(unknown)
        for position, number in zip(members, numbers.of_group.at(probe, members), strict=True):
            if number is None:
                missing.append(position)
            elif isnan(number):
                inexact.append(position)
            else:
                exact[position] = number
        numbers.scale.update(exact)
        numbers.missing = without(numbers.missing, unknown) | bits_of(missing)
        numbers.inexact = without(numbers.inexact, unknown) | bits_of(inexact)
        numbers.known |= unknown
    return numbers


def exactly(value: Any) -> float | None:
    """The number that a comparison sees."""
    if type(value) is int:
        return nan if abs(value) > 2**53 else float(value)
    return float(value) if isinstance(value, int | float) else None

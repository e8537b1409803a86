"""Whose turn it is to move files in one direction, among all the shadows of this machine."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Generic, TypeVar

_Shadow = TypeVar("_Shadow", bound=Hashable)


@dataclass
class _Turns:
    waiting: dict[int, None] = field(default_factory=dict)  # Oldest first.
    active: set[int] = field(default_factory=set)
    served_at: int = 0  # In turns granted to all.

    @property
    def priority(self) -> tuple[int, int]:
        return len(self.active), self.served_at


class TransferQueue(Generic[_Shadow]):
    """A free turn goes to the shadow that has the fewest, so no user waits behind all another's."""

    def __init__(self, grant: Callable[[_Shadow, int], None]) -> None:
        self._grant = grant
        self._limit = 0
        self._shadows: dict[_Shadow, _Turns] = {}
        self._served = 0

    def set_limit(self, limit: int) -> None:
        """0 is no limit."""
        self._limit = limit
        self._serve()

    def ask(self, shadow: _Shadow, turn: int) -> None:
        self._shadows.setdefault(shadow, _Turns()).waiting[turn] = None
        self._serve()

    def give_up(self, shadow: _Shadow, turn: int) -> None:
        if turns := self._shadows.get(shadow):
            turns.waiting.pop(turn, None)
            turns.active.discard(turn)
            self._serve()

    def forget(self, shadow: _Shadow) -> None:
        self._shadows.pop(shadow, None)
        self._serve()

    def counts(self) -> tuple[int, int]:
        """The transfers under way, and those that wait."""
        turns = self._shadows.values()
        return sum(len(each.active) for each in turns), sum(len(each.waiting) for each in turns)

    def _serve(self) -> None:
        shadows = self._shadows
        while not self._limit or sum(len(each.active) for each in shadows.values()) < self._limit:
            if not (waiting := [shadow for shadow, turns in shadows.items() if turns.waiting]):
                return
            shadow = min(waiting, key=lambda each: shadows[each].priority)
            turns = shadows[shadow]
            turns.served_at = self._served = self._served + 1
            turn = next(iter(turns.waiting))
            del turns.waiting[turn]
            turns.active.add(turn)
            self._grant(shadow, turn)

"""Expressions that have proved costly, so that their cost is not paid for each job and slot.

Such an expression's closure is swapped for a `Watch`, which remembers how it went with each set
of inputs. Others pay nothing for this.
"""

import time
from collections.abc import Hashable
from typing import Any
from weakref import WeakSet

from classad.ad import ClassAd
from classad.expression import ExprTree
from classad.references import inputs
from classad.scopes import COSTLY_WORK, MAX_WORK, Nested, Run, TooMuchWork
from classad.values import Value

# An expression that runs out of work with ever new inputs, such as ProcId, is put on a ration.
# It is not refused outright, because other ads may share its text and be harmless.
FAILURES_BEFORE_RATION = 2
RATION = 5_000
MEMORY_SECONDS = 600

_MOST_REMEMBERED = 256
_LONGEST_RESULT = 1024
_SCALARS = frozenset({bool, int, float, Value})


class Watch:
    def __init__(self, expression: ExprTree) -> None:
        self._expression = expression
        self._code = expression.compiled()
        self.forget()
        _WATCHES.add(self)

    def forget(self) -> None:
        # By inputs: the work, and the value. Without a value, the work was not enough.
        self._outcomes: dict[Hashable, tuple[int, Any]] = {}
        self._failures = 0
        self._expires = time.monotonic() + MEMORY_SECONDS

    def __call__(self, my: ClassAd, target: ClassAd, run: Run) -> Any:
        if time.monotonic() > self._expires:
            self.forget()
        key = self._key(my, target, run)
        work, value = self._outcomes.get(key, (0, None))
        if value is not None:
            run.is_cost_noted = True
            run.charge(work)
            return value
        if run.work + work > MAX_WORK:
            run.is_failure_noted = True
            raise TooMuchWork
        withheld = 0
        if self._failures >= FAILURES_BEFORE_RATION:
            withheld = max(0, MAX_WORK - run.work - RATION - len(self._expression.text))
        run.work = start = run.work + withheld
        try:
            value = self._code(my, target, run)
        except TooMuchWork:
            if withheld:
                run.is_failure_noted = True
                if len(self._outcomes) < _MOST_REMEMBERED // 2:  # The rest is for values.
                    self._remember(key, MAX_WORK + 1, None)
            elif _is_to_blame(run, start):
                self.note_failure(key, run, start)
            raise
        if run.work - start > COSTLY_WORK:
            self.note_value(key, run, start, value)
        run.work -= withheld
        return value

    def note_failure(self, key: Hashable, run: Run, start: int) -> None:
        run.is_failure_noted = True
        self._failures += 1
        self._remember(key, MAX_WORK - start + 1, None)

    def note_value(self, key: Hashable, run: Run, start: int, value: Any) -> None:
        run.is_cost_noted = True
        if type(value) in _SCALARS or (type(value) is str and len(value) <= _LONGEST_RESULT):
            self._remember(key, run.work - start, value)

    def _remember(self, key: Hashable, work: int, value: Any) -> None:
        if key is not None:
            if len(self._outcomes) >= _MOST_REMEMBERED:
                self._outcomes.clear()
            self._outcomes[key] = work, value

    def _key(self, my: ClassAd, target: ClassAd, run: Run) -> Hashable:
        """None if the same inputs need not give the same outcome."""
        found = None if type(my) is Nested else inputs(self._expression, my, target)
        if found is None:
            return None
        # In a circle of references, the value depends on where one entered it.
        entered = frozenset((ad == id(my._values), text) for ad, text in run if text in found.texts)
        return found.values, entered, my is target


_WATCHES: WeakSet[Watch] = WeakSet()


def note_failure(expression: ExprTree, my: ClassAd, target: ClassAd, run: Run, start: int) -> None:
    """The work ran out within an expression that was entered when `run.work` was `start`."""
    if _is_to_blame(run, start) and not isinstance(expression.code, Watch):
        expression.code = watch = Watch(expression)
        watch.note_failure(watch._key(my, target, Run()), run, start)


def note_value(
    expression: ExprTree, my: ClassAd, target: ClassAd, run: Run, start: int, value: Any
) -> None:
    if not run.is_cost_noted and not isinstance(expression.code, Watch):
        expression.code = watch = Watch(expression)
        watch.note_value(watch._key(my, target, run), run, start, value)


def forget_outcomes() -> None:
    """For when something outside the ads has changed what expressions give."""
    for watch in _WATCHES:
        watch.forget()


def _is_to_blame(run: Run, start: int) -> bool:
    """The innermost expression that took most of the work is, and not the policy that read it."""
    return not run.is_failure_noted and start < MAX_WORK // 2

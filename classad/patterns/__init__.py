"""Regular expressions that can't stall a daemon.

Python's `re` can't be stopped, so it gets a search only if the worst case is known to be small.
Any other goes to a slower matcher that charges each step to the evaluation.
"""

import math
import re
from functools import cached_property, lru_cache

from classad.patterns import syntax
from classad.patterns.machine import Machine, Marks
from classad.scopes import Run

MAX_PATTERN_BYTES = 20_000

_ALWAYS_AFFORDABLE_STEPS = 100_000
_STEPS_PER_WORK = 128
_WORK_PER_PATTERN_BYTE = 100
_HOPELESS = 1e18
_FLAGS, _NO_FLAGS = frozenset("imsx"), frozenset[str]()


class Pattern:
    """Pattern and subject are strings of bytes: one character for each."""

    def __init__(self, text: str, flags: frozenset[str]) -> None:
        reader = syntax.Reader(text)
        self._root = reader.read(flags)
        self._fast = re.compile(syntax.python_source(self._root), re.ASCII)
        self._length = len(text)
        self._captures = reader.captures
        self._anchored = isinstance(self._root, syntax.Series) and self._root.parts[:1] == (
            syntax.START,
        )
        self._worst_by_bits: dict[int, float] = {}

    @cached_property
    def machine(self) -> Machine:
        return Machine(self._root, self._captures)

    def search(self, subject: str, start: int, run: Run) -> Marks | None:
        if not self._charge_if_fast(len(subject) - start, run):
            return self.machine.search(subject, start, run)
        match = self._fast.search(subject, start)
        return None if match is None else tuple(mark for span in match.regs for mark in span)

    def is_in(self, subject: str, run: Run) -> bool:
        if self._charge_if_fast(len(subject), run):
            return self._fast.search(subject) is not None
        return self.machine.search(subject, 0, run) is not None

    def is_quickly_in(self, subject: str) -> bool | None:
        """None if the search may be a long one."""
        if self._worst_steps(len(subject)) > _ALWAYS_AFFORDABLE_STEPS:
            return None
        return self._fast.search(subject) is not None

    def _worst_steps(self, length: int) -> float:
        bits = length.bit_length()
        worst = self._worst_by_bits.get(bits)
        if worst is None:
            steps, ways = _cost(self._root, 2**bits)
            worst = self._worst_by_bits[bits] = (steps + ways) * (1 if self._anchored else 2**bits)
        return worst

    def _charge_if_fast(self, length: int, run: Run) -> bool:
        worst = self._worst_steps(length)
        if worst > max(_ALWAYS_AFFORDABLE_STEPS, 2 * self._length * 2 ** length.bit_length()):
            return False
        run.charge(int(worst) // _STEPS_PER_WORK + 1)
        return True


def compiled(text: str, options: str, run: Run) -> Pattern | None:
    """None if the pattern is malformed. The options are among "imsx"; others are ignored."""
    if len(text) > MAX_PATTERN_BYTES:
        return None
    # The same whether or not it is cached, so that a result never depends on earlier ones.
    run.charge(len(text) * _WORK_PER_PATTERN_BYTE)
    return _compiled(text, _FLAGS.intersection(options) if options else _NO_FLAGS)


@lru_cache(maxsize=512)
def _compiled(text: str, flags: frozenset[str]) -> Pattern | None:
    try:
        return Pattern(text, flags)
    except (re.error, OverflowError):
        return None


def _cost(part: syntax.Part, length: int) -> tuple[float, float]:
    """At most how many steps a part takes from one position, and in how many ways it can end."""
    steps, ways = 1.0, 1.0
    match part:
        case syntax.Series(parts):
            for each in parts:
                more_steps, more_ways = _cost(each, length)
                steps, ways = steps + ways * more_steps, ways * more_ways
        case syntax.Choice(options):
            costs = [_cost(option, length) for option in options]
            steps, ways = sum(cost[0] for cost in costs), sum(cost[1] for cost in costs)
        case syntax.Repeat(inner, fewest, most, _):
            steps, ways = _cost(inner, length)
            rounds = fewest + min(length, length if most is None else most - fewest)
            paths = math.exp(min(rounds * math.log(ways), math.log(_HOPELESS)))
            steps, ways = steps * paths * rounds + 1, paths * (rounds - fewest + 1)
        case syntax.Capture(inner, _):
            steps, ways = _cost(inner, length)
        case syntax.Probe(inner, _):
            steps, _ = _cost(inner, length)
        case syntax.Echo():
            steps = length
    return min(steps, _HOPELESS), min(ways, _HOPELESS)

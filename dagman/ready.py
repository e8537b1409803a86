"""Nodes that wait for their turn: by priority, then in the order in which they came."""

import heapq
from collections import Counter
from collections.abc import Iterator
from itertools import count

from dagman.graph import Node


class Line:
    """No more than its limit of a category's nodes are out at a time."""

    def __init__(self, limits: dict[str, int] | None = None) -> None:
        self._limits = limits or {}
        self._waiting: dict[str, list[tuple[int, int, Node]]] = {}  # By limited category.
        self._out = Counter[str]()
        self._numbers = count()

    def add(self, node: Node) -> None:
        heap = self._waiting.setdefault(self._category(node), [])
        heapq.heappush(heap, (-node.priority, next(self._numbers), node))

    def take(self) -> Node | None:
        limits, out = self._limits, self._out
        free = [
            heap for name, heap in self._waiting.items() if not name or out[name] < limits[name]
        ]
        if not free:
            return None
        heap = min(free, key=lambda each: each[0][:2])
        node = heapq.heappop(heap)[2]
        if not heap:
            del self._waiting[self._category(node)]
        return node

    def count(self, node: Node, step: int) -> None:
        self._out[self._category(node)] += step

    def clear(self) -> None:
        self._waiting.clear()

    def _category(self, node: Node) -> str:
        return node.category if self._limits.get(node.category) else ""


class Delays:
    """Nodes that must wait until a certain time."""

    def __init__(self) -> None:
        self._heap: list[tuple[float, int, Node]] = []
        self._numbers = count()

    @property
    def next_at(self) -> float | None:
        return self._heap[0][0] if self._heap else None

    def add(self, node: Node, until: float) -> None:
        heapq.heappush(self._heap, (until, next(self._numbers), node))

    def due(self, now: float) -> Iterator[Node]:
        while self._heap and self._heap[0][0] <= now:
            yield heapq.heappop(self._heap)[2]

    def clear(self) -> None:
        self._heap.clear()

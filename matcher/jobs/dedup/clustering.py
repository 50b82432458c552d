"""Average linkage on a sparse graph, under constraints."""

import heapq
from collections import defaultdict
from collections.abc import Iterable
from typing import Protocol

# Set by hand; the `dedup` benchmark shows a change.
_UNSCORED_WEIGHT = 0.15  # a pair that no index proposed counts as this much of a vote against


class Gate(Protocol):
    def admits(self, first: int, second: int) -> bool:
        """Whether two groups may join."""

    def joined(self, kept: int, gone: int) -> None:
        """Two groups have joined, under the name of the first."""


class Linkage:
    """Groups of nodes, each named by one of them. Only groups with a scored pair between them can join."""

    def __init__(self, size: int, links: Iterable[tuple[int, int, float]], gate: Gate) -> None:
        self._gate = gate
        self.members = {node: [node] for node in range(size)}
        self._group = list(range(size))
        self._links: dict[int, dict[int, tuple[float, int]]] = defaultdict(dict)  # summed probability, and count
        self._apart: dict[int, set[int]] = defaultdict(set)
        for first, second, probability in links:
            self._links[first][second] = self._links[second][first] = (probability, 1)

    def group(self, node: int) -> int:
        return self._group[node]

    def keep_apart(self, first: int, second: int) -> None:
        first, second = self._group[first], self._group[second]
        self._apart[first].add(second)
        self._apart[second].add(first)

    def are_apart(self, first: int, second: int) -> bool:
        return self._group[second] in self._apart[self._group[first]]

    def join(self, first: int, second: int) -> Iterable[int]:
        """Join the groups of two nodes. Returns the groups whose links to the result have changed."""
        kept, gone = self._group[first], self._group[second]
        if kept == gone:
            return []
        if len(self.members[gone]) > len(self.members[kept]):
            kept, gone = gone, kept
        for node in self.members[gone]:
            self._group[node] = kept
        self.members[kept] += self.members.pop(gone)
        self._gate.joined(kept, gone)
        for other in self._apart.pop(gone, ()):
            self._apart[other].discard(gone)
            self.keep_apart(kept, other)
        moved = self._links.pop(gone, {})
        self._links[kept].pop(gone, None)
        moved.pop(kept, None)
        for other, (total, count) in moved.items():
            del self._links[other][gone]
            own_total, own_count = self._links[kept].get(other, (0.0, 0))
            self._links[kept][other] = self._links[other][kept] = (total + own_total, count + own_count)
        return moved

    def grow(self, threshold: float) -> None:
        """Join the most alike groups first, while they reach the threshold and the gate admits them."""
        queue = [
            (-strength, group, other)
            for group, links in self._links.items()
            for other in links
            if group < other and (strength := self.strength(group, other)) >= threshold
        ]
        heapq.heapify(queue)
        while queue:
            promised, first, second = heapq.heappop(queue)
            if second not in self._links.get(first, ()) or second in self._apart.get(first, ()):
                continue
            changed: Iterable[int] = [second]
            if self.strength(first, second) >= -promised:
                if not self._gate.admits(first, second):
                    self.keep_apart(first, second)
                    continue
                changed, first = self.join(first, second), self._group[first]
            for other in changed:
                if (strength := self.strength(first, other)) >= threshold:
                    heapq.heappush(queue, (-strength, min(first, other), max(first, other)))

    def strength(self, first: int, second: int) -> float:
        """The mean probability between two groups. The fewer pairs speak for it, the lower it counts."""
        total, count = self._links[first][second]
        sizes = len(self.members[first]), len(self.members[second])
        unscored = min(sizes[0] * sizes[1] - count, 4 * min(sizes))
        if count == 1 and min(sizes) > 1:  # one link never joins two groups
            return 0.0
        return total / (count + _UNSCORED_WEIGHT * unscored)

"""Scored pairs of listings, and people's marks, to groups of records."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from offermatch.core.records import Record, has_title
from offermatch.jobs.dedup.clustering import Linkage
from offermatch.jobs.dedup.compatibility import NO_LISTING, Compatibility
from offermatch.jobs.dedup.listings import Listings
from offermatch.jobs.dedup.marks import Constraints

Link = tuple[int, int, float]


class Node(NamedTuple):
    """Records that always stay together: a listing's, as far as no mark parts them, or a single untitled one."""

    rows: list[int]
    listing: int


@dataclass
class Graph:
    nodes: list[Node]
    ends: np.ndarray  # of each link, as nodes
    probabilities: np.ndarray
    listings: Listings
    same: list[tuple[int, int]]  # nodes that the marks join
    apart: list[tuple[int, int]]  # and those that they part

    @classmethod
    def of(
        cls,
        records: Sequence[Record],
        listings: Listings,
        pairs: np.ndarray,
        probabilities: np.ndarray,
        constraints: Constraints,
    ) -> Self:
        marked = _MarkedGroups(records, constraints)
        nodes: list[Node] = []
        firsts = []
        for listing, rows in enumerate(listings.rows):
            firsts.append(len(nodes))
            nodes += [Node(part, listing) for part in marked.parts(rows)]
        untitled = (row for row, record in enumerate(records) if not has_title(record))
        nodes += [Node([row], NO_LISTING) for row in sorted(untitled, key=lambda row: records[row].id)]
        ends = np.array(firsts, dtype=np.int64)[pairs]
        return cls(nodes, ends, probabilities, listings, *marked.between(nodes))

    def links(self, chosen: np.ndarray) -> list[Link]:
        return list(zip(*self.ends[chosen].T.tolist(), self.probabilities[chosen].tolist(), strict=True))

    def linkage(self, threshold: float) -> Linkage:
        # Groups only join over a link that reaches the threshold, so links that leave such a component never count.
        strong = np.vstack([self.ends[self.probabilities >= threshold], np.array(self.same, np.int64).reshape(-1, 2)])
        graph = sparse.coo_array((np.ones(len(strong)), tuple(strong.T)), (len(self.nodes),) * 2)
        first, second = sparse.csgraph.connected_components(graph, directed=False)[1][self.ends.T]
        gate = Compatibility(self.listings, [node.listing for node in self.nodes])
        linkage = Linkage(len(self.nodes), self.links(first == second), gate)
        for ends in self.same:
            linkage.join(*ends)
        for ends in self.apart:
            linkage.keep_apart(*ends)
        linkage.grow(threshold)
        return linkage


class _NoGate:
    def admits(self, first: int, second: int) -> bool:
        return True

    def joined(self, kept: int, gone: int) -> None:
        pass


class _MarkedGroups:
    """The groups that marks make, which grow as identical records join them.

    Identical records share a node wherever the marks allow: a second node would weaken the listing's links.
    """

    def __init__(self, records: Sequence[Record], constraints: Constraints) -> None:
        numbers = {name: number for number, name in enumerate(sorted(set(constraints.group.values())))}
        names = (constraints.group.get(record.id) for record in (records if numbers else ()))
        self._of_row = {row: numbers[name] for row, name in enumerate(names) if name is not None}
        self._apart = sorted((numbers[one], numbers[other]) for one, other in constraints.apart)
        self._groups = Linkage(len(numbers), [], _NoGate())
        for one, other in self._apart:
            self._groups.keep_apart(one, other)

    def parts(self, rows: Sequence[int]) -> list[list[int]]:
        """Identical records, in as few parts as the marks allow. Unmarked ones go to the first."""
        parts: dict[int, list[int]] = {}
        first = next((self._of_row[row] for row in rows if row in self._of_row), None)
        if first is None:
            return [list(rows)]
        for row in rows:
            group = self._of_row.get(row, first)
            part = next((other for other in parts if not self._groups.are_apart(other, group)), group)
            self._groups.join(part, group)
            parts.setdefault(part, []).append(row)
        return list(parts.values())

    def between(self, nodes: Sequence[Node]) -> tuple[list[tuple[int, int]], list[tuple[int, int]]]:
        """The pairs of nodes that must be together, and those that must be apart."""
        group = self._groups.group
        leaders: dict[int, int] = {}
        same = []
        for number, node in enumerate(nodes):
            marked = next((self._of_row[row] for row in node.rows if row in self._of_row), None)
            if marked is not None and (leader := leaders.setdefault(group(marked), number)) != number:
                same.append((leader, number))
        ends = ((group(one), group(other)) for one, other in self._apart)
        return same, [(leaders[one], leaders[other]) for one, other in ends if one in leaders and other in leaders]

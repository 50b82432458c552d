"""Scored pairs of listings, and people's marks, to groups of records."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from offermatch.dedup.clustering import Linkage
from offermatch.dedup.compatibility import Compatibility
from offermatch.dedup.listings import Listings
from offermatch.dedup.marks import Constraints
from offermatch.records import Record

NO_LISTING = -1
_TWIN_LINKS = 8  # among marked records that are identical


class Node(NamedTuple):
    """Records that always stay together: a listing's unmarked ones, or a single marked or untitled one."""

    rows: list[int]
    listing: int
    mark_group: str | None


@dataclass
class Graph:
    nodes: list[Node]
    links: list[tuple[int, int, float]]
    listings: Listings
    constraints: Constraints

    @classmethod
    def of(
        cls,
        records: Sequence[Record],
        listings: Listings,
        pairs: np.ndarray,
        probabilities: np.ndarray,
        constraints: Constraints,
    ) -> Self:
        groups = [constraints.group.get(record.id) for record in records]
        nodes: list[Node] = []
        links, firsts = [], []
        for listing, rows in enumerate(listings.rows):
            first = len(nodes)
            firsts.append(first)
            if unmarked := [row for row in rows if groups[row] is None]:
                nodes.append(Node(unmarked, listing, None))
            nodes += [Node([row], listing, groups[row]) for row in rows if groups[row] is not None]
            for twin in range(first + 1, len(nodes)):
                links += [(other, twin, 1.0) for other in range(max(first, twin - _TWIN_LINKS), twin)]
        ends = np.array(firsts, dtype=np.int64)[pairs]
        links += zip(ends[:, 0].tolist(), ends[:, 1].tolist(), probabilities.tolist(), strict=True)
        untitled = set(range(len(records))).difference(*listings.rows)
        nodes += [Node([row], NO_LISTING, groups[row]) for row in sorted(untitled, key=lambda row: records[row].id)]
        return cls(nodes, links, listings, constraints)

    @cached_property
    def _marked(self) -> dict[str, int]:
        """A node for each group of records that are marked the same."""
        return {node.mark_group: number for number, node in enumerate(self.nodes) if node.mark_group is not None}

    def marked_apart(self) -> list[tuple[int, int]]:
        marked = self._marked
        return [
            (marked[one], marked[other]) for one, other in self.constraints.apart if one in marked and other in marked
        ]

    def linkage(self, threshold: float) -> Linkage:
        profiles = [None if node.listing == NO_LISTING else self.listings.profiles[node.listing] for node in self.nodes]
        linkage = Linkage(len(self.nodes), self.links, Compatibility(profiles, self.listings.vocabulary))
        for number, node in enumerate(self.nodes):
            if node.mark_group is not None:
                linkage.join(self._marked[node.mark_group], number)
        for first, second in self.marked_apart():
            linkage.keep_apart(first, second)
        for one, twin, _ in self.links:  # identical records join at any threshold, unless a mark forbids it
            if self.nodes[one].listing == self.nodes[twin].listing and not linkage.are_apart(one, twin):
                linkage.join(one, twin)
        linkage.grow(threshold)
        return linkage

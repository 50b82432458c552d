"""Scored pairs of listings, and people's marks, to groups of records."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from offermatch.jobs.dedup.clustering import Linkage
from offermatch.jobs.dedup.compatibility import NO_LISTING, Compatibility
from offermatch.jobs.dedup.listings import Listings
from offermatch.jobs.dedup.marks import Constraints
from offermatch.jobs.dedup.parts import Parts, components

Link = tuple[int, int, float]


@dataclass
class Graph:
    nodes: Parts  # records that always stay together: a listing's, as far as no mark parts them, or an untitled one
    listing_of: np.ndarray  # each node's
    ends: np.ndarray  # of each link, as nodes
    probabilities: np.ndarray
    listings: Listings
    same: list[tuple[int, int]]  # nodes that the marks join
    apart: list[tuple[int, int]]  # and those that they part

    @classmethod
    def of(
        cls,
        ids: Sequence[str],
        listings: Listings,
        pairs: np.ndarray,
        probabilities: np.ndarray,
        constraints: Constraints,
    ) -> Self:
        marked, listed = _MarkedGroups(ids, constraints), listings.rows
        listing_of = listed.holders(len(ids))
        untitled = sorted(np.flatnonzero(listing_of == NO_LISTING).tolist(), key=ids.__getitem__)
        rows = np.concatenate([listed.rows, np.array(untitled, np.int32)])
        is_first = np.concatenate([listed.is_first, np.ones(len(untitled), bool)])
        for listing in sorted(set(listing_of[marked.rows].tolist()) - {NO_LISTING}):
            parts, span = marked.parts(listed[listing]), listed.span(listing)
            rows[span] = [row for part in parts for row in part]
            is_first[span] = [not place for part in parts for place in range(len(part))]
        nodes = Parts(rows, is_first)
        if len(nodes) > len(listed) + len(untitled):
            pairs = (np.cumsum(is_first, dtype=np.int32) - 1)[listed.starts[:-1]][pairs]
        ties = marked.between(nodes.holders(len(ids)))
        return cls(nodes, listing_of[nodes.firsts], pairs, probabilities, listings, *ties)

    def links(self, chosen: np.ndarray) -> list[Link]:
        return list(zip(*self.ends[chosen].T.tolist(), self.probabilities[chosen].tolist(), strict=True))

    def is_within(self, groups: np.ndarray) -> np.ndarray:
        """Which links have both ends in one of the nodes' `groups`."""
        return np.asarray(groups[self.ends[:, 0]] == groups[self.ends[:, 1]])

    def groups(self, threshold: float) -> np.ndarray:
        """Each node's, named by one of its nodes."""
        # Groups only join over a link that reaches the threshold, so links that leave such a component never count.
        strong = np.vstack([self.ends[self.probabilities >= threshold], np.array(self.same, np.int32).reshape(-1, 2)])
        links = self.links(self.is_within(components(len(self.nodes), *strong.T)))
        joining = np.unique(strong)
        place = {node: number for number, node in enumerate(joining.tolist())}
        gate = Compatibility(self.listings, self.listing_of[joining].tolist())
        linkage = Linkage(len(joining), ((place[one], place[other], chance) for one, other, chance in links), gate)
        for one, other in self.same:
            linkage.join(place[one], place[other])
        for one, other in self.apart:
            if one in place and other in place:
                linkage.keep_apart(place[one], place[other])
        linkage.grow(threshold)
        groups = np.arange(len(self.nodes), dtype=np.int32)
        groups[joining] = joining[list(map(linkage.group, range(len(joining))))]
        return groups


class _NoGate:
    def admits(self, first: int, second: int) -> bool:
        return True

    def joined(self, kept: int, gone: int) -> None:
        pass


class _MarkedGroups:
    """The groups that marks make, which grow as identical records join them.

    Identical records share a node wherever the marks allow: a second node would weaken the listing's links.
    """

    def __init__(self, ids: Sequence[str], constraints: Constraints) -> None:
        numbers = {name: number for number, name in enumerate(sorted(set(constraints.group.values())))}
        names = map(constraints.group.get, ids if numbers else ())
        self._of_row = {row: numbers[name] for row, name in enumerate(names) if name is not None}
        self.rows = list(self._of_row)
        self._apart = sorted((numbers[one], numbers[other]) for one, other in constraints.apart)
        self._groups = Linkage(len(numbers), [], _NoGate())
        for one, other in self._apart:
            self._groups.keep_apart(one, other)

    def parts(self, rows: Sequence[int]) -> list[list[int]]:
        """Identical records, some of them marked, in as few parts as the marks allow. The rest join the first."""
        parts: dict[int, list[int]] = {}
        first = next(self._of_row[row] for row in rows if row in self._of_row)
        for row in rows:
            group = self._of_row.get(row, first)
            part = next((other for other in parts if not self._groups.are_apart(other, group)), group)
            self._groups.join(part, group)
            parts.setdefault(part, []).append(row)
        return list(parts.values())

    def between(self, node_of: np.ndarray) -> tuple[list[tuple[int, int]], list[tuple[int, int]]]:
        """The pairs of nodes that must be together, and those that must be apart. `node_of` is by row."""
        group = self._groups.group
        leaders: dict[int, int] = {}
        same = []
        for number, marked in sorted({node_of.item(row): marked for row, marked in self._of_row.items()}.items()):
            if (leader := leaders.setdefault(group(marked), number)) != number:
                same.append((leader, number))
        ends = ((group(one), group(other)) for one, other in self._apart)
        return same, [(leaders[one], leaders[other]) for one, other in ends if one in leaders and other in leaders]

"""The dedup job: records to scored pairs once, and those to clusters at any threshold."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np

from offermatch.dedup.clustering import Linkage
from offermatch.dedup.grouping import NO_LISTING, Graph
from offermatch.dedup.identity import changes, cluster_ids
from offermatch.dedup.listings import Listings
from offermatch.dedup.marks import Constraints
from offermatch.dedup.results import Cluster, DoubtfulPair, Duplicates, Member
from offermatch.dedup.scoring import score_pairs
from offermatch.encoding import Encoder
from offermatch.errors import InputError
from offermatch.progress import progress_bar, step
from offermatch.ranking.judge import JUDGE_FEATURES, Judge
from offermatch.ranking.reasons import reasons
from offermatch.records import Product, completeness

DEFAULT_THRESHOLD = 0.5
_DOUBTFUL = 0.5  # of the threshold
_BATCH = 1_000

Link = tuple[int, int, float]


def check_threshold(threshold: float) -> None:
    if not 0.1 <= threshold <= 1:
        raise InputError(f"The threshold is {threshold}, but must be from 0.1 to 1, such as {DEFAULT_THRESHOLD}.")


class DedupJob:
    def __init__(
        self,
        records: Sequence[Product],
        judge: Judge,
        encoder: Encoder | None,
        constraints: Constraints,
        previous: Mapping[str, str],
        work: Path | None = None,
        show: bool = False,
    ) -> None:
        self._records, self._judge, self._previous, self._show = records, judge, previous, show
        listings = step("reading", show, lambda: Listings(records))
        self._graph = Graph.of(records, listings, *score_pairs(listings, judge, encoder, work, show), constraints)
        self._reasons: dict[tuple[int, int], tuple[str, ...]] = {}

    def result(self, threshold: float) -> Duplicates:
        check_threshold(threshold)
        records, nodes = self._records, self._graph.nodes
        linkage = step("clustering", self._show, lambda: self._graph.linkage(threshold))
        inside, doubtful = self._sorted_links(linkage, threshold)
        strongest = {node: max(links, key=lambda link: link[2]) for node, links in inside.items()}
        self._explain([*strongest.values(), *doubtful])

        groups = [[(row, node) for node in group for row in nodes[node].rows] for group in linkage.members.values()]
        ids = cluster_ids([[records[row].id for row, _ in group] for group in groups], self._previous)
        marked = Counter(node.mark_group for node in nodes if node.mark_group is not None)
        members: dict[int, Member] = {}
        clusters = []
        for cluster_id, group in zip(ids, groups, strict=True):
            group.sort(key=lambda member: (-completeness(records[member[0]]), records[member[0]].id))
            copies = Counter(nodes[node].listing for _, node in group)
            for place, (row, node) in enumerate(group):
                _, listing, mark_group = nodes[node]
                probability, said = 1.0, tuple[str, ...]()
                if mark_group is not None and marked[mark_group] > 1:
                    said = ("marked as the same product",)
                elif node in inside:
                    probability = round(float(np.mean([link[2] for link in inside[node]])), 4)
                    other = strongest[node][0] if strongest[node][1] == node else strongest[node][1]
                    said = (
                        f"like {records[nodes[other].rows[0]].id}",
                        *self._reasons[self._listings_of(strongest[node])],
                    )
                elif listing == NO_LISTING:
                    said = ("the title has no letter or digit",)
                elif copies[listing] > 1:
                    said = ("identical to another record",)
                members[row] = Member(records[row], cluster_id, place == 0, probability, said)
            clusters.append(Cluster(cluster_id, tuple(members[row] for row, _ in group)))

        current = {member.record.id: member.cluster_id for member in members.values()}
        return Duplicates(
            threshold,
            tuple(members[row] for row in range(len(records))),
            tuple(sorted(clusters, key=lambda cluster: (-len(cluster.members), cluster.id))),
            tuple(map(self._doubtful_pair, doubtful)),
            *changes(current, self._previous),
            self.result,
        )

    def _sorted_links(self, linkage: Linkage, threshold: float) -> tuple[dict[int, list[Link]], list[Link]]:
        """Each node's links inside its cluster, and the best link between each two clusters that came close."""
        nodes = self._graph.nodes
        different = {frozenset(map(linkage.group, ends)) for ends in self._graph.marked_apart()}
        inside: dict[int, list[Link]] = defaultdict(list)
        between: dict[frozenset[int], Link] = {}
        for link in self._graph.links:
            first, second, probability = link
            groups = frozenset((linkage.group(first), linkage.group(second)))
            if nodes[first].listing == nodes[second].listing:
                continue
            if len(groups) == 1:
                inside[first].append(link)
                inside[second].append(link)
            elif probability >= _DOUBTFUL * threshold and groups not in different:
                between[groups] = max(between.get(groups, link), link, key=lambda link: link[2])
        return inside, sorted(between.values(), key=lambda link: -link[2])

    def _listings_of(self, link: Link) -> tuple[int, int]:
        return self._graph.nodes[link[0]].listing, self._graph.nodes[link[1]].listing

    def _explain(self, links: Iterable[Link]) -> None:
        listings = self._graph.listings
        wanted = sorted(set(map(self._listings_of, links)) - self._reasons.keys())
        with progress_bar("reasons", len(wanted), "pair", self._show and bool(wanted)) as bar:
            for start in range(0, len(wanted), _BATCH):
                batch = wanted[start : start + _BATCH]
                comparisons = listings.compare(np.array(batch))
                features = np.array([one.features for one in comparisons], np.float32)
                influences = self._judge.scorer.influence(features, JUDGE_FEATURES)
                for key, (pair, conflicts, _), influence in zip(batch, comparisons, influences, strict=True):
                    names = pair.offer.profile.record.id, pair.product.profile.record.id
                    self._reasons[key] = tuple(reasons(pair, conflicts, influence, listings.vocabulary, names))
                bar.update(len(batch))

    def _doubtful_pair(self, link: Link) -> DoubtfulPair:
        first, second = (self._records[self._graph.nodes[node].rows[0]] for node in link[:2])
        return DoubtfulPair(first, second, round(link[2], 4), self._reasons[self._listings_of(link)])

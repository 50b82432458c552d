"""The dedup job: records to scored pairs once, and those to clusters at any threshold."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import numpy as np

from offermatch.core.errors import InputError
from offermatch.core.records import Product, Record, completeness
from offermatch.facts.glossary import USUAL, Glossary
from offermatch.jobs.dedup.compatibility import NO_LISTING
from offermatch.jobs.dedup.estimates import doubtful_line, duplicated_share, joined_precision
from offermatch.jobs.dedup.families import Families
from offermatch.jobs.dedup.files import sample_row
from offermatch.jobs.dedup.grouping import Graph, Link
from offermatch.jobs.dedup.identity import changes, cluster_ids
from offermatch.jobs.dedup.judging import ask_about_links, with_opinions
from offermatch.jobs.dedup.listings import Listings
from offermatch.jobs.dedup.marks import Constraints
from offermatch.jobs.dedup.parts import Parts
from offermatch.jobs.dedup.results import Cluster, DoubtfulPair, Duplicates, Member
from offermatch.jobs.dedup.sample import Sampler
from offermatch.jobs.dedup.scoring import score_pairs
from offermatch.jobs.dedup.teaching import taught
from offermatch.model.calibration.curve import DEFAULT_PRECISION, check_precision
from offermatch.model.calibration.tallies import STATED, Tally
from offermatch.model.encoding.encoder import Encoder
from offermatch.model.judging.consultation import Consultation
from offermatch.model.judging.report import JudgeReport
from offermatch.model.opinions import opinion_reason
from offermatch.model.ranking.pair_classifier import PairClassifier
from offermatch.model.reasons import grounds, worded
from offermatch.runtime.progress import progress_bar, step
from offermatch.runtime.sequences import Computed, T
from offermatch.runtime.workers import LOCAL, Workers

_LOWEST_THRESHOLD = 0.1
_BATCH = 1_000
_MARKED = 1.0, ("marked as the same product",), None


def check_threshold(threshold: float) -> None:
    if not _LOWEST_THRESHOLD <= threshold <= 1:
        raise InputError(f"The threshold is {threshold}, but must be from 0.1 to 1, such as 0.8.")


def check_choice(threshold: float | None, precision: float | None) -> None:
    if threshold is not None and precision is not None:
        raise InputError("A precision sets the threshold, so the two cannot both be given. Leave one out.")
    if threshold is not None:
        check_threshold(threshold)
    if precision is not None:
        check_precision(precision)


class DedupJob:
    def __init__(
        self,
        records: Sequence[Product],
        classifier: PairClassifier,
        encoder: Encoder | None,
        constraints: Constraints,
        previous: Mapping[str, str],
        work: Path | None = None,
        show: bool = False,
        workers: Workers = LOCAL,
        glossary: Glossary = USUAL,
        consultation: Consultation | None = None,
        originals: Sequence[Record] = (),
        ranks: Mapping[int, int] | None = None,
    ) -> None:
        """The judge is shown the `originals`, where the records only stand for them.

        Of a cluster, the record with the lowest of the `ranks`, by row, is canonical. The usual rank is 0.
        """
        self._records, self._classifier, self._previous, self._show = records, classifier, previous, show
        listings = step("reading", show, lambda: Listings(records, workers, glossary, work))
        found, probabilities = score_pairs(listings, classifier, encoder, work, show)
        self._ids = [record.id for record in records]
        self._graph, self._ranks = Graph.of(self._ids, listings, found.pairs, probabilities, constraints), ranks or {}
        self._line = doubtful_line(probabilities, len(listings), len(constraints.marks))
        graph, self._stated = self._graph, self._graph.probabilities
        self._report, self._unheard = consultation.report if consultation else None, self._stated
        self._opinions: dict[tuple[int, int], float] = {}  # by the ends of a link
        if consultation:
            chances = ask_about_links(
                graph, lambda node: (originals or records)[graph.nodes[node][0]], consultation, self._line
            )
            self._stated, is_asked = with_opinions(self._stated, chances, consultation), ~np.isnan(chances)
            self._opinions = dict(
                zip(map(tuple, graph.ends[is_asked].tolist()), chances[is_asked].tolist(), strict=True)
            )
        self._node_ids = ids = Computed(graph.nodes.firsts.data, self._ids.__getitem__)
        self._sampler = Sampler(ids, graph.ends, self._stated, constraints.marks)
        graph.probabilities, is_playing = np.zeros(len(self._stated)), self._stated > 0
        graph.probabilities[is_playing] = self._sampler.calibration.applied(self._stated[is_playing])
        graph.probabilities = taught(graph.probabilities, found, self._sampler.said)
        del found
        self._families = step("families", show, lambda: Families(records, listings))
        self._marked_groups = constraints.group
        sizes = Counter(map(constraints.group.get, self._ids))
        self._marked_same = {id_ for id_, group in constraints.group.items() if sizes[group] > 1}
        self._reasons: dict[tuple[int, int], tuple[str, ...]] = {}

    def chosen_threshold(self, threshold: float | None = None, precision: float | None = None) -> float:
        """For a precision, the lowest at which the joined pairs that nobody has marked are expected to keep it."""
        if threshold is not None:
            return threshold
        calibration, is_open = self._sampler.calibration, self._graph.probabilities > 0
        is_open[list(self._sampler.said)] = False
        count = Tally.of(calibration.stated_for(self._graph.probabilities[is_open])).count
        lowest = calibration.threshold(STATED, count, precision or DEFAULT_PRECISION)
        return round(min(max(lowest, _LOWEST_THRESHOLD), 1), 4)

    def result(self, threshold: float) -> Duplicates:
        check_threshold(threshold)
        groups = step("clustering", self._show, lambda: self._graph.groups(threshold))
        is_joined = self._graph.is_within(groups)
        inside, doubtful = self._sorted_links(groups, is_joined)
        self._explain([*map(_strongest, inside.values()), *doubtful])
        members, clusters, cluster_id_of, family_ids = self._clusters(groups, inside)
        current = {id_: cluster_id_of[row] for row, id_ in enumerate(self._ids) if id_ in self._previous}
        merges, splits = changes(current, self._previous)
        return Duplicates(
            threshold,
            self._kept(members),
            self._kept(clusters),
            self._kept(family_ids),
            self._kept(Computed(doubtful, self._doubtful_pair)),
            merges,
            splits,
            duplicated_share(self._graph),
            *self._precision(is_joined),
            self._report and self._counted(self._report, threshold),
            self.result,
            self._sample,
        )

    def _counted(self, report: JudgeReport, threshold: float) -> JudgeReport:
        """With how many pairs the judge has moved across the lines of this threshold."""
        before, after = (np.digitize(one, [self._line, threshold]) for one in (self._unheard, self._stated))
        report.settled, report.overturned = (int(((before == band) & (after != band)).sum()) for band in (1, 2))
        return replace(report)

    def _precision(
        self, joined: np.ndarray
    ) -> tuple[float | None, tuple[float, float] | None, tuple[float, float] | None]:
        """Of the scored pairs inside clusters."""
        marked, ids, sampler = self._marked_groups, self._node_ids, self._sampler
        ends = self._graph.ends[joined].tolist()
        is_marked = np.array([marked.get(ids[one], one) == marked.get(ids[other], other) for one, other in ends], bool)
        return joined_precision(
            self._stated[joined][~is_marked], int(is_marked.sum()), sampler.calibration, sampler.is_measured
        )

    def _sample(self) -> list[dict[str, str]]:
        return [sample_row(*map(self._record_of, self._graph.ends[link])) for link in self._sampler.draw()]

    def _record_of(self, node: int) -> Product:
        return self._records[self._graph.nodes[node][0]]

    def _kept(self, results: Computed[T]) -> Sequence[T]:
        """Results stay out of memory where the records do."""
        return results if isinstance(self._records, Computed) else tuple(results)

    def _clusters(
        self, groups: np.ndarray, inside: Mapping[int, list[Link]]
    ) -> tuple[Computed[Member], Computed[Cluster], Computed[str], Computed[str]]:
        """`groups` gives each node's.

        Returns the members by row, the clusters by size, each row's cluster id, and each cluster's family id.
        """
        records, record_ids = self._records, self._ids
        node_of = self._graph.nodes.holders(len(records))
        rows = Parts.by(groups[node_of])
        rows.sort(lambda row: (self._ranks.get(row, 0), -completeness(records[row]), record_ids[row]))
        ids = cluster_ids(Computed(rows, lambda own: [record_ids[row] for row in own]), self._previous)
        families, cluster_of, firsts = self._families.ids(record_ids, rows), rows.holders(len(records)), rows.firsts

        def member(row: int) -> Member:
            node, number = node_of.item(row), cluster_of.item(row)
            is_marked = record_ids[row] in self._marked_same
            probability, reasons, opinion = _MARKED if is_marked else self._grounds(node, inside.get(node, []))
            is_canonical = row == firsts.item(number)
            return Member(records[row], ids[number], is_canonical, probability, reasons, families[row], opinion)

        order = np.array(sorted(range(len(rows)), key=ids.__getitem__), np.int32)
        order = order[np.argsort(-rows.sizes[order], kind="stable")]
        clusters = Computed(order.data, lambda number: Cluster(ids[number], tuple(map(member, rows[number]))))
        members, family_ids = Computed(range(len(records)), member), Computed(firsts[order].data, families.__getitem__)
        return members, clusters, Computed(cluster_of.data, ids.__getitem__), family_ids

    def _grounds(self, node: int, links: Sequence[Link]) -> tuple[float, tuple[str, ...], float | None]:
        """The probability, reasons and opinion of a node's records, from its links inside its cluster."""
        if links:
            best = _strongest(links)
            other = self._node_ids[best[0] if best[1] == node else best[1]]
            probability = round(fmean(link[2] for link in links), 4)
            return probability, (f"like {other}", *self._reasons_for(best)), self._opinions.get(best[:2])
        if self._graph.listing_of[node] == NO_LISTING:
            return 1.0, ("the title has no letter or digit",), None
        return 1.0, ("identical to another record",) if len(self._graph.nodes[node]) > 1 else (), None

    def _sorted_links(self, group_of: np.ndarray, is_joined: np.ndarray) -> tuple[dict[int, list[Link]], list[Link]]:
        """Each node's links inside its cluster, and the best link between each two clusters that came close."""
        different = {frozenset(map(group_of.item, ends)) for ends in self._graph.apart}
        inside: dict[int, list[Link]] = defaultdict(list)
        between: dict[frozenset[int], Link] = {}
        for link in self._graph.links(is_joined | (self._graph.probabilities >= self._line)):
            first, second, _ = link
            groups = frozenset((group_of.item(first), group_of.item(second)))
            if len(groups) == 1:
                inside[first].append(link)
                inside[second].append(link)
            elif groups not in different:
                between[groups] = _strongest([between.get(groups, link), link])
        return inside, sorted(between.values(), key=lambda link: -link[2])

    def _listings_of(self, link: Link) -> tuple[int, int]:
        return self._graph.listing_of.item(link[0]), self._graph.listing_of.item(link[1])

    def _explain(self, links: Iterable[Link]) -> None:
        listings = self._graph.listings
        wanted = sorted(set(map(self._listings_of, links)) - self._reasons.keys())
        with progress_bar("reasons", len(wanted), "pair", self._show and bool(wanted)) as bar:
            for start in range(0, len(wanted), _BATCH):
                batch = wanted[start : start + _BATCH]
                features = listings.features(np.array(batch))
                by_topic = self._classifier.scorer.contributions(features.values)
                sides = (key[:: -1 if features.evidence.swapped(place) else 1] for place, key in enumerate(batch))
                records = [(listings.records[one], listings.records[other]) for one, other in sides]
                found = zip(grounds(features.evidence, range(len(batch)), by_topic), records, strict=True)
                said = (worded(own, *pair, by_id=True) for own, pair in found)
                self._reasons.update(zip(batch, map(tuple, said), strict=True))
                bar.update(len(batch))

    def _doubtful_pair(self, link: Link) -> DoubtfulPair:
        first, second = map(self._record_of, link[:2])
        return DoubtfulPair(first, second, round(link[2], 4), self._reasons_for(link), self._opinions.get(link[:2]))

    def _reasons_for(self, link: Link) -> tuple[str, ...]:
        thought = [opinion_reason(self._opinions[link[:2]])] if link[:2] in self._opinions else []
        return *self._reasons[self._listings_of(link)], *thought


def _strongest(links: Iterable[Link]) -> Link:
    return max(links, key=lambda link: link[2])

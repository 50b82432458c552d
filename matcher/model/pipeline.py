"""The one road from offers to answers: retrieve, features, score, weigh as a file, ask the judge, apply labels, decide.

A file is weighed by what it shows itself. A single offer passes that stage with what stored feeds have shown.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, count
from typing import Any, Protocol, TypeVar

import numpy as np

from offermatch.core.errors import InputError
from offermatch.core.records import Match, Offer
from offermatch.core.sellers import Spellings
from offermatch.model.answering import Judged, Weighing, answers, stored_adjustments
from offermatch.model.calibration.curve import DEFAULT_PRECISION, check_precision
from offermatch.model.calibration.odds import USUAL_ABSENT, check_absent
from offermatch.model.catalog import LiveCatalog
from offermatch.model.deciding import Policy
from offermatch.model.experience import Experience
from offermatch.model.file import BATCH, Progress, WeighedFile
from offermatch.model.judging.consultation import Consultation
from offermatch.model.judging.offers import hear
from offermatch.model.judging.tallying import count_changes
from offermatch.model.labels.scope import OfferLabels, labels_of
from offermatch.model.nearest import CosineThresholds, nearest_matches
from offermatch.model.opinions import Opinion
from offermatch.model.ranking.ranker import Ranker
from offermatch.model.reuse import KeptScores
from offermatch.model.scored import CANDIDATES_SHOWN, Scored
from offermatch.model.scoring import Reading, score
from offermatch.model.weighing.clues import WEIGHED
from offermatch.model.weighing.stage import Stage, file_features
from offermatch.runtime.parallel import batched, in_order
from offermatch.runtime.sequences import Batches

R = TypeVar("R")


class Spread(Protocol):
    """Runs a stage on batches, in order. On a cluster, each worker has a pipeline of its own."""

    def __call__(
        self, pipeline: "Pipeline", stage: Callable[["Pipeline", list[Offer]], R], batches: Iterable[list[Offer]], /
    ) -> Iterator[R]: ...


def _on_cores(pipeline: "Pipeline", stage: Callable[["Pipeline", Any], R], batches: Iterable[Any]) -> Iterator[R]:
    return in_order(partial(stage, pipeline), batches)


@dataclass(frozen=True)
class Pipeline:
    catalog: LiveCatalog
    ranker: Ranker
    experience: Callable[[], Experience]  # as it stands
    cosine_thresholds: CosineThresholds
    stage: Stage
    spread: Spread = _on_cores

    def matches(
        self,
        offers: Iterable[Offer],
        precision: float,
        absent: float | None = None,
        encoder_only: bool = False,
        consultation: Consultation | None = None,
    ) -> Iterator[Match]:
        """As a file, unless `absent` or `encoder_only` is given."""
        if encoder_only and consultation:
            raise InputError("The encoder alone gives no probability for a judge to correct. Leave one of them out.")
        if encoder_only:
            return self.nearest(offers, precision)
        if absent is not None:
            return self.each(offers, precision, absent, consultation)
        check_precision(precision)
        file = self.file(offers)
        file.consult(consultation, precision)
        return (one.match for one in file.judged(precision))

    def file(
        self, offers: Iterable[Offer], progress: Progress | None = None, kept: KeptScores | None = None
    ) -> WeighedFile:
        return WeighedFile(self, self.experience(), offers, progress, kept)

    def each(
        self,
        offers: Iterable[Offer],
        precision: float,
        absent: float | None = None,
        consultation: Consultation | None = None,
    ) -> Iterator[Match]:
        """No offer affects another. `absent` is the share of such offers that are not in the catalog."""
        check_precision(precision)
        check_absent(absent or 0)
        stage = partial(Pipeline.singly, precision=precision, absent=absent)
        judged: Iterable[Judged] = chain.from_iterable(self.spread(self, stage, batched(offers, BATCH)))
        if consultation:
            judged = self._each_with_judge(judged, precision, absent, consultation)
        return (one.match for one in judged)

    def _each_with_judge(
        self, judged: Iterable[Judged], precision: float, absent: float | None, consultation: Consultation
    ) -> Iterator[Judged]:
        spooled, experience = Batches[list[Judged]](), self.experience()
        for batch in batched(judged, BATCH):
            spooled.append(batch)
        policy_of = partial(experience.policy, precision=precision, absent=absent)
        opinions = self.opinions(chain.from_iterable(spooled), policy_of, consultation)
        for start, batch in zip(count(0, BATCH), spooled):
            asked = [place for place in range(len(batch)) if start + place in opinions]
            offers, own = [batch[n].match.offer for n in asked], dict(enumerate(opinions[start + n] for n in asked))
            for place, one in zip(
                asked, self.singly(offers, precision, absent, opinions=own) if asked else (), strict=True
            ):
                count_changes(consultation.report, batch[place], one)
                batch[place] = one
            yield from batch

    def opinions(
        self, judged: Iterable[Judged], policy_of: Callable[[str], Policy], consultation: Consultation
    ) -> dict[int, Opinion]:
        spare = partial(self.singly, precision=DEFAULT_PRECISION, absent=USUAL_ABSENT)
        return hear(judged, lambda seller: policy_of(seller).threshold, consultation, self.catalog, spare)

    def singly(
        self,
        offers: Sequence[Offer],
        precision: float,
        absent: float | None = None,
        stored: Sequence[bytes] = (),
        obeys_labels: bool = True,
        opinions: Mapping[int, Opinion] | None = None,
    ) -> list[Judged]:
        """One batch. Offers of a stored feed bring what their file had added to their scores, and `opinions`."""
        experience = self.experience()
        offers = [Spellings(experience.sellers).offer(offer) for offer in offers]
        scored = self.scored(offers, Reading(experience.boilerplate, experience.boilerplate, 0, obeys_labels))
        rows, rivalry = scored.rows[:, :WEIGHED], np.zeros((len(offers), WEIGHED), np.float32)
        features = file_features(experience.habits, scored.sellers, rows, scored.clues, rivalry, scored.products)
        adjustments = np.zeros((*rows.shape, 2), np.float32)
        adjustments[..., 1] = self.stage.corrections(features, scored.log_odds[:, :WEIGHED])
        for place, own in enumerate(map(stored_adjustments, stored)):
            adjustments[place] = list(map(own.get, rows[place].tolist(), adjustments[place].tolist()))
        policies = [experience.policy(offer.seller, precision, absent) for offer in offers]
        weighing = Weighing(adjustments, policies, experience.vocabulary, opinions or {})
        return answers(self.catalog, self.ranker, offers, scored, weighing, CANDIDATES_SHOWN)

    def nearest(self, offers: Iterable[Offer], precision: float) -> Iterator[Match]:
        """By the encoder alone."""
        check_precision(precision)
        stage = partial(Pipeline._nearest, threshold=self.cosine_thresholds.at(precision))
        return chain.from_iterable(self.spread(self, stage, batched(offers, BATCH)))

    def _nearest(self, offers: Sequence[Offer], threshold: float) -> list[Match]:
        return nearest_matches(self.catalog, self.experience().boilerplate, threshold, offers)

    def scored(self, offers: Sequence[Offer], reading: Reading) -> Scored:
        return score(self.catalog, self.ranker, reading, offers)

    def each_scored(self, batches: Iterable[list[Offer]], reading: Reading) -> Iterator[Scored]:
        return self.spread(self, partial(Pipeline.scored, reading=reading), batches)

    def labels_of(self, offers: Sequence[Offer]) -> dict[int, OfferLabels]:
        """By position, for the offers that anything was said about."""
        boilerplate = self.experience().boilerplate
        with self.catalog.indexes() as indexes:
            return labels_of(self.catalog, indexes.ngrams.products, offers, boilerplate)

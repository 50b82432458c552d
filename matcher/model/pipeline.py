"""The one road from offers to answers: retrieve, features, score, weigh as a file, ask the judge, apply labels, decide.

A file is weighed by what it shows itself. A single offer passes that stage with what stored feeds have shown.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, count
from typing import Any, Protocol, TypeVar

import numpy as np

from offermatch.core.errors import InputError
from offermatch.core.records import Match, Offer
from offermatch.facts.boilerplate import Boilerplate
from offermatch.model.answering import Judged, Rivalry, answers
from offermatch.model.calibration.curve import DEFAULT_PRECISION, check_precision
from offermatch.model.calibration.decoys import ADAPTED_MARGIN, GENERAL_MARGIN
from offermatch.model.calibration.odds import USUAL_ABSENT, check_absent
from offermatch.model.catalog import LiveCatalog
from offermatch.model.deciding import Policy
from offermatch.model.experience import Experience
from offermatch.model.judging.consultation import Consultation
from offermatch.model.judging.offers import hear
from offermatch.model.judging.opinions import Opinion
from offermatch.model.judging.questions import MOST_CANDIDATES
from offermatch.model.judging.tallying import count_changes, heard
from offermatch.model.labels.scope import OfferLabels, labels_of
from offermatch.model.nearest import CosineThresholds, nearest_matches
from offermatch.model.ranking.features import WEIGHING_FEATURES
from offermatch.model.ranking.ranker import Ranker
from offermatch.model.scoring import CANDIDATES_SHOWN, Reading, Scored, score
from offermatch.model.weighing.clues import WEIGHED
from offermatch.model.weighing.file import FileScores, competition, file_weight, weigh
from offermatch.model.weighing.habits import MOST_SIGHTINGS, Habits, merged, seller_key, seller_keys, sightings
from offermatch.model.weighing.profiles import LONG_FILE
from offermatch.model.weighing.stage import Stage, file_features
from offermatch.model.weighing.survey import Survey
from offermatch.runtime.parallel import batched, in_order
from offermatch.runtime.sequences import Batches

R = TypeVar("R")
Progress = Callable[[int, int], None]  # is told how many offers are scored and of how many; it may raise to stop

BATCH = 256  # offers; other sizes were no faster in the `speed` benchmark
_PARTS_MERGED = 100  # batches
_MOST_DECOYS = 20_000  # more would cost time and change no estimate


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

    def file(self, offers: Iterable[Offer], progress: Progress | None = None) -> "WeighedFile":
        return WeighedFile(self, offers, progress)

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
        rivalries: Sequence[Rivalry] = (),
        obeys_labels: bool = True,
        opinions: Mapping[int, Opinion] | None = None,
    ) -> list[Judged]:
        """One batch. Offers of a stored feed bring the `rivalries` that they met in their file, and `opinions`."""
        experience = self.experience()
        scored = self.scored(offers, Reading(experience.boilerplate, experience.boilerplate, 0, obeys_labels))
        rows, sellers = scored.rows[:, :WEIGHED], seller_keys(offers)
        features = file_features(experience.habits, sellers, rows, scored.clues, np.zeros(rows.shape), scored.products)
        penalties = self.stage.corrections(features, scored.log_odds[:, :WEIGHED]).round(2)
        for place, rivalry in enumerate(rivalries):
            penalties[place] = list(map(rivalry.get, rows[place].tolist(), penalties[place].tolist()))
        policies = [experience.policy(offer.seller, precision, absent) for offer in offers]
        return answers(self.catalog, self.ranker, offers, scored, penalties, policies, CANDIDATES_SHOWN, opinions or {})

    def nearest(self, offers: Iterable[Offer], precision: float) -> Iterator[Match]:
        """By the encoder alone."""
        check_precision(precision)
        stage = partial(Pipeline._nearest, threshold=self.cosine_thresholds.at(precision))
        return chain.from_iterable(self.spread(self, stage, batched(offers, BATCH)))

    def _nearest(self, offers: Sequence[Offer], threshold: float) -> list[Match]:
        return nearest_matches(self.catalog, self.experience().boilerplate, threshold, offers)

    def scored(self, offers: Sequence[Offer], reading: Reading) -> Scored:
        return score(self.catalog, self.ranker, reading, offers)

    def labels_of(self, offers: Sequence[Offer]) -> dict[int, OfferLabels]:
        """By position, for the offers that anything was said about."""
        boilerplate = self.experience().boilerplate
        with self.catalog.indexes() as indexes:
            return labels_of(self.catalog, indexes.ngrams.products, offers, boilerplate)


class WeighedFile:
    """Offers that were scored and weighed together. Memory holds a few numbers for each, and the rest is on disk."""

    def __init__(self, pipeline: Pipeline, offers: Iterable[Offer], progress: Progress | None) -> None:
        self._pipeline, self.survey = pipeline, Survey()
        self._offers, self._scored = Batches[list[Offer]](), Batches[Scored]()
        for batch in batched(offers, BATCH):
            self.survey.add(batch)
            self._offers.append(batch)
        earlier = self._earlier = self.experience = pipeline.experience()
        self._products = pipeline.catalog.product_count()
        self._seen: list[np.ndarray] = []
        self._opinions: dict[int, Opinion] = {}
        self.sellers = self.survey.places()
        self.boilerplate = self.survey.boilerplate(pipeline.catalog, earlier.boilerplate)
        if self.sellers:
            scores, said = self._score(earlier, progress)
            self._scores, self.habits = scores, self._habits(earlier)
            margin = ADAPTED_MARGIN if pipeline.ranker.scorer.is_adapted else GENERAL_MARGIN
            self._penalties, self._measured = weigh(
                scores, self.sellers, said, self._products, earlier.profiles, margin, self._corrections
            )
            self.experience = replace(earlier, profiles=earlier.profiles.with_file(self._measured))

    def __len__(self) -> int:
        return len(self.survey)

    def _habits(self, earlier: Experience) -> Habits:
        """A short file leans on what was seen of its seller before, and one offer says nothing about its file."""
        if len(self) == 1:
            return earlier.habits
        replaced = [seller_key(seller) for seller, places in self.sellers.items() if len(places) >= LONG_FILE]
        stored = earlier.habits.seen[~np.isin(earlier.habits.seen["seller"], np.array(replaced, np.uint64))]
        own = merged(self._seen)
        return Habits(merged([own, merged([stored], MOST_SIGHTINGS // 2)], 2 * MOST_SIGHTINGS))

    def _features(self, rivalry: np.ndarray) -> Iterator[tuple[Scored, np.ndarray]]:
        def work(batch: tuple[int, list[Offer], Scored]) -> tuple[Scored, np.ndarray]:
            start, offers, scored = batch
            own = scored.rows[:, :WEIGHED], scored.clues, rivalry[start : start + len(offers)]
            return scored, file_features(self.habits, seller_keys(offers), *own, scored.products)

        return in_order(work, zip(range(0, len(self), BATCH), self._offers, self._scored, strict=True))

    def _corrections(self, rivalry: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        stage, learned, for_decoys = self._pipeline.stage, [], []
        for scored, features in self._features(rivalry):
            learned.append(stage.corrections(features, scored.log_odds[:, :WEIGHED]))
            for_decoys.append(stage.corrections(features[scored.decoyed], scored.decoys[:, :WEIGHED]))
        return np.concatenate(learned), np.concatenate(for_decoys)

    def stage_inputs(self) -> tuple[np.ndarray, np.ndarray]:
        """For training the learned stage: the candidates' rows, and their features."""
        rivalry, _ = competition(self._scores, self.sellers, {}, self._products, self._earlier.profiles)
        features = np.concatenate([features for _, features in self._features(rivalry)])
        features[..., WEIGHING_FEATURES.columns["score"]] = self._scores.log_odds
        return self._scores.rows, features

    def _score(self, earlier: Experience, progress: Progress | None) -> tuple[FileScores, dict[int, OfferLabels]]:
        known = dict(earlier.boilerplate)
        for seller, phrases in self.boilerplate.items():
            if phrases != Boilerplate():
                known[seller] = known.get(seller, Boilerplate()) + phrases
        stage = partial(Pipeline.scored, reading=Reading(self.boilerplate, known, -(-len(self) // _MOST_DECOYS)))
        columns = [np.empty((len(self), WEIGHED), kind) for kind in (np.int32, np.float32, bool)]
        texts, decoyed, decoys, start = np.empty(len(self), np.int64), [], [], 0
        said: dict[int, OfferLabels] = {}
        for offers, scored in zip(
            self._offers, self._pipeline.spread(self._pipeline, stage, self._offers), strict=True
        ):
            seen = sightings(seller_keys(offers), scored.texts, scored.rows, scored.log_odds, scored.clues)
            self._seen = [*self._seen, seen] if len(self._seen) < _PARTS_MERGED else [merged([*self._seen, seen])]
            span = slice(start, start + len(scored.rows))
            for column, values in zip(columns, (scored.rows, scored.log_odds, scored.is_barred), strict=True):
                column[span] = values[:, :WEIGHED]
            texts[span] = scored.texts
            decoyed.append(start + scored.decoyed)
            decoys.append(scored.decoys[:, :WEIGHED])
            said |= {start + place: labels for place, labels in scored.said.items()}
            self._scored.append(scored)
            start = span.stop
            if progress:
                progress(start, len(self))
        rows, log_odds, is_barred = columns
        return FileScores(rows, log_odds, is_barred, texts, np.concatenate(decoyed), np.concatenate(decoys)), said

    @property
    def is_judged(self) -> bool:
        return bool(self._opinions)

    def policy(self, seller: str, precision: float) -> Policy:
        """Of the offers that the judge read, if it read any."""
        policy = self.experience.policy(seller, precision)
        return self.is_judged and policy.with_judge or policy

    def consult(self, consultation: Consultation | None, precision: float) -> None:
        """Ask the judge about what is doubtful at this precision. Its opinions count in every later answer."""
        if not consultation:
            return
        unheard = partial(self._judged, {}, precision, MOST_CANDIDATES)
        self._opinions = self._pipeline.opinions(unheard(), partial(self.policy, precision=precision), consultation)
        if not self._opinions:
            return
        found, weight = heard(self.judged(precision, 2)), file_weight(len(self))
        measured = {seller: replace(one, heard=found[seller] * weight) for seller, one in self._measured.items()}
        self.experience = replace(self._earlier, profiles=self._earlier.profiles.with_file(measured))
        for before, after in zip(unheard(), self.judged(precision, 2), strict=True):
            count_changes(consultation.report, before, after)

    def judged(self, precision: float, shown: int = CANDIDATES_SHOWN) -> Iterator[Judged]:
        """In the order of the file, each with up to `shown` candidates."""
        return self._judged(self._opinions, precision, shown)

    def _judged(self, opinions: Mapping[int, Opinion], precision: float, shown: int) -> Iterator[Judged]:
        check_precision(precision)
        policies = {seller: self.experience.policy(seller, precision) for seller in self.sellers}
        catalog, ranker = self._pipeline.catalog, self._pipeline.ranker

        def work(batch: tuple[int, list[Offer], Scored]) -> list[Judged]:
            start, offers, scored = batch
            penalties, chosen = self._penalties[start : start + len(offers)], [policies[one.seller] for one in offers]
            own = {n: opinions[start + n] for n in range(len(offers) * bool(opinions)) if start + n in opinions}
            return answers(catalog, ranker, offers, scored, penalties, chosen, shown, own)

        batches = zip(range(0, len(self), BATCH), self._offers, self._scored, strict=True)
        return chain.from_iterable(in_order(work, batches))

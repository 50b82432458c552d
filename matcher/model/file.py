"""A whole file on its way down the pipeline."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import Protocol

import numpy as np

from offermatch.core.records import Offer
from offermatch.core.sellers import Spellings
from offermatch.facts.boilerplate import Boilerplate
from offermatch.model.answering import Judged, Weighing, answers
from offermatch.model.calibration.curve import check_precision
from offermatch.model.calibration.decoys import ADAPTED_MARGIN, GENERAL_MARGIN
from offermatch.model.catalog import LiveCatalog
from offermatch.model.deciding import Policy
from offermatch.model.experience import Experience
from offermatch.model.judging.consultation import Consultation
from offermatch.model.judging.questions import MOST_CANDIDATES
from offermatch.model.judging.tallying import count_changes, heard
from offermatch.model.labels.scope import OfferLabels
from offermatch.model.opinions import Opinion
from offermatch.model.ranking.features import WEIGHING_FEATURES
from offermatch.model.ranking.ranker import Ranker
from offermatch.model.reuse import KeptScores
from offermatch.model.scored import CANDIDATES_SHOWN, Scored, ToKeep
from offermatch.model.scoring import Reading
from offermatch.model.weighing.clues import WEIGHED
from offermatch.model.weighing.file import FileScores, competition, file_weight, weigh
from offermatch.model.weighing.habits import MOST_SIGHTINGS, Habits, merged, seller_key, sightings
from offermatch.model.weighing.profiles import LONG_FILE
from offermatch.model.weighing.stage import Stage, file_features
from offermatch.model.weighing.survey import Survey
from offermatch.runtime.parallel import batched, in_order
from offermatch.runtime.sequences import Batches

Progress = Callable[[int, int], None]  # is told how many offers are scored and of how many; it may raise to stop

BATCH = 256  # offers; other sizes were no faster in the `speed` benchmark
_PARTS_MERGED = 100  # batches
_MOST_DECOYS = 20_000  # more would cost time and change no estimate


class Stages(Protocol):
    """What a file needs of the `Pipeline`."""

    @property
    def catalog(self) -> LiveCatalog: ...

    @property
    def ranker(self) -> Ranker: ...

    @property
    def stage(self) -> Stage: ...

    def each_scored(self, batches: Iterable[list[Offer]], reading: Reading) -> Iterator[Scored]: ...

    def opinions(
        self, judged: Iterable[Judged], policy_of: Callable[[str], Policy], consultation: Consultation
    ) -> dict[int, Opinion]: ...


class WeighedFile:
    """Offers that were scored and weighed together. Memory holds a few numbers for each, and the rest is on disk."""

    def __init__(
        self,
        pipeline: Stages,
        earlier: Experience,
        offers: Iterable[Offer],
        progress: Progress | None,
        kept: KeptScores | None,
    ) -> None:
        self._pipeline, self.survey = pipeline, Survey()
        self._offers, self._scored = Batches[list[Offer]](), Batches[Scored]()
        self.to_keep = Batches[Sequence[ToKeep]]()
        for batch in batched(map(Spellings(earlier.sellers).offer, offers), BATCH):
            self.survey.add(batch)
            self._offers.append(batch)
        self._earlier = self.experience = earlier
        self._products = pipeline.catalog.product_count()
        self._seen: list[np.ndarray] = []
        self._opinions: dict[int, Opinion] = {}
        self.sellers = self.survey.places()
        self.boilerplate = self.survey.boilerplate(pipeline.catalog, earlier.boilerplate)
        if self.sellers:
            scores, said = self._score(earlier, progress, kept)
            self._scores, self.experience = scores, replace(earlier, habits=self._habits(earlier))
            margin = ADAPTED_MARGIN if pipeline.ranker.scorer.is_adapted else GENERAL_MARGIN
            self._adjustments, self._measured = weigh(
                scores, self.sellers, said, self._products, earlier.profiles, margin, self._corrections
            )
            self.experience = replace(self.experience, profiles=earlier.profiles.with_file(self._measured))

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
        def work(batch: tuple[int, Scored]) -> tuple[Scored, np.ndarray]:
            start, scored = batch
            own = scored.rows[:, :WEIGHED], scored.clues, rivalry[start : start + len(scored.rows)]
            return scored, file_features(self.experience.habits, scored.sellers, *own, scored.products)

        return in_order(work, zip(range(0, len(self), BATCH), self._scored, strict=True))

    def _corrections(self, rivalry: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        stage, learned, for_decoys = self._pipeline.stage, [], []
        for scored, features in self._features(rivalry):
            learned.append(stage.corrections(features, scored.log_odds[:, :WEIGHED]))
            for_decoys.append(stage.corrections(features[scored.decoyed], scored.decoys[scored.decoyed]))
        return np.concatenate(learned), np.concatenate(for_decoys)

    def stage_inputs(self) -> tuple[np.ndarray, np.ndarray]:
        """For training the learned stage: the candidates' rows, and their features."""
        rivalry, _ = competition(self._scores, self.sellers, {}, self._products, self._earlier.profiles)
        features = np.concatenate([features for _, features in self._features(rivalry)])
        features[..., WEIGHING_FEATURES.columns["score"]] = self._scores.log_odds
        return self._scores.rows, features

    def _score(
        self, earlier: Experience, progress: Progress | None, kept: KeptScores | None
    ) -> tuple[FileScores, dict[int, OfferLabels]]:
        known = dict(earlier.boilerplate)
        for seller, phrases in self.boilerplate.items():
            if phrases != Boilerplate():
                known[seller] = known.get(seller, Boilerplate()) + phrases
        reading = Reading(self.boilerplate, known, -(-len(self) // _MOST_DECOYS), kept=kept)
        columns = [np.empty((len(self), WEIGHED), kind) for kind in (np.int32, np.float32, bool)]
        texts, decoyed, decoys, start = np.empty(len(self), np.int64), [], [], 0
        said: dict[int, OfferLabels] = {}
        for scored in self._pipeline.each_scored(self._offers, reading):
            seen = sightings(scored.sellers, scored.texts, scored.rows, scored.log_odds, scored.clues)
            self._seen = [*self._seen, seen] if len(self._seen) < _PARTS_MERGED else [merged([*self._seen, seen])]
            span = slice(start, start + len(scored.rows))
            for column, values in zip(columns, (scored.rows, scored.log_odds, scored.is_barred), strict=True):
                column[span] = values[:, :WEIGHED]
            texts[span] = scored.texts
            decoyed.append(start + scored.decoyed)
            decoys.append(scored.decoys[scored.decoyed])
            said |= {start + place: labels for place, labels in scored.said.items()}
            self._scored.append(scored._replace(to_keep=()))
            self.to_keep.append(scored.to_keep)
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

    def consult(self, consultation: Consultation | None, precision: float, count: int | None = None) -> None:
        """Ask the judge about what is doubtful, among the first `count` offers. Its opinions count in later answers."""
        if not consultation:
            return
        unheard = partial(self._judged, {}, precision, MOST_CANDIDATES)
        self._opinions = self._pipeline.opinions(
            islice(unheard(), count), partial(self.policy, precision=precision), consultation
        )
        if not self._opinions:
            return
        found, weight = heard(self.judged(precision, 2)), file_weight(len(self))
        measured = {seller: replace(one, heard=found[seller] * weight) for seller, one in self._measured.items()}
        self.experience = replace(self.experience, profiles=self._earlier.profiles.with_file(measured))
        for before, after in zip(unheard(), self.judged(precision, 2), strict=True):
            count_changes(consultation.report, before, after)

    def judged(self, precision: float, shown: int = CANDIDATES_SHOWN) -> Iterator[Judged]:
        """In the order of the file, each with up to `shown` candidates."""
        return self._judged(self._opinions, precision, shown)

    def _judged(self, opinions: Mapping[int, Opinion], precision: float, shown: int) -> Iterator[Judged]:
        check_precision(precision)
        policies = {seller: self.experience.policy(seller, precision) for seller in self.sellers}
        catalog, ranker, vocabulary = self._pipeline.catalog, self._pipeline.ranker, self.experience.vocabulary

        def work(batch: tuple[int, list[Offer], Scored]) -> list[Judged]:
            start, offers, scored = batch
            adjustments, chosen = (
                self._adjustments[start : start + len(offers)],
                [policies[one.seller] for one in offers],
            )
            own = {n: opinions[start + n] for n in range(len(offers) * bool(opinions)) if start + n in opinions}
            return answers(catalog, ranker, offers, scored, Weighing(adjustments, chosen, vocabulary, own), shown)

        batches = zip(range(0, len(self), BATCH), self._offers, self._scored, strict=True)
        return chain.from_iterable(in_order(work, batches))

"""The costly stages of the job: finding pairs and scoring them. Each finished stage can be kept on disk."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import tee
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from offermatch import model
from offermatch.core.records import Record
from offermatch.facts.digest import code_digest
from offermatch.jobs import dedup
from offermatch.jobs.dedup.context import CLUES, IN_PLAY, clues_of, context_features, in_context, with_wording
from offermatch.jobs.dedup.listings import NEIGHBOURS, NO_PAIRS, ListingIndex, Listings, pair_keys, without
from offermatch.jobs.dedup.parts import places_in
from offermatch.jobs.dedup.shape import checked_by_barcodes
from offermatch.jobs.dedup.stages import Earlier, Stages
from offermatch.model.encoding.encoder import Encoder
from offermatch.model.ranking.features import Features, pair_features
from offermatch.model.ranking.pair_classifier import PairClassifier
from offermatch.runtime.parallel import batched
from offermatch.runtime.progress import progress_bar, step
from offermatch.runtime.sequences import Computed

_CODE = code_digest(model, dedup)
_BATCH = 2_000
# `is_alike`: nothing differs. `is_apart`: their barcodes differ, and the score is as if they had none.
_SCORED = np.dtype([("score", np.float32), ("is_alike", bool), ("is_apart", bool)])
_BARRED = -6.0  # the log-odds of a pair that is never joined
_LOOKED_UP = 500 * _BATCH  # pairs at a time


class ScoredPairs(NamedTuple):
    pairs: np.ndarray  # of listings; those of each with its nearest come first
    near: int  # how many those are
    scored: np.ndarray
    clues: np.ndarray  # of those that are in play

    @property
    def is_playing(self) -> np.ndarray:
        return np.asarray(self.scored["score"] > IN_PLAY)

    def context(self, listings: Listings) -> Iterator[np.ndarray]:
        return context_features(listings.records, self.pairs, self.scored, self.clues, self.near)


class _Known:
    """What an earlier job worked out for some of its pairs."""

    def __init__(self, earlier: Earlier, pairs: np.ndarray, values: np.ndarray) -> None:
        self._places, self._keys, self._values = earlier.places, pair_keys(pairs), values
        if (self._keys[1:] < self._keys[:-1]).any():
            order = np.argsort(self._keys, kind="stable")
            self._keys, self._values = self._keys[order], values[order]

    def fill(self, pairs: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Returns which of them it knew."""
        places = places_in(self._keys, pair_keys(self._places[pairs]))  # a new listing makes a key negative
        is_known = places >= 0
        values[is_known] = self._values[places[is_known]]
        return is_known


def score_pairs(
    listings: Listings,
    classifier: PairClassifier,
    encoder: Encoder | None,
    work: Path | None = None,
    show: bool = False,
) -> tuple[ScoredPairs, np.ndarray]:
    """And the probability that each is one product. Pairs that are out of play get 0."""
    encoder = encoder if classifier.uses_encoder else None
    weights = classifier.scorer.texts, classifier.context.text, classifier.blend, encoder and encoder.checksum
    stages = Stages(work, repr((weights, listings.glossary, _CODE)), listings.contents)
    arrays = listings.index.arrays
    if (counts := stages.counts(arrays.statistics)) is not arrays.statistics:
        listings.index = ListingIndex(arrays.weighed_by(counts))
    del arrays
    found = scored_pairs(listings, classifier, encoder, stages, show)
    probabilities = stages("probabilities", lambda: _probabilities(listings, classifier, found))
    stages.forget_other_jobs()
    return found, probabilities


def scored_pairs(
    listings: Listings,
    classifier: PairClassifier,
    encoder: Encoder | None,
    stages: Stages | None = None,
    show: bool = False,
) -> ScoredPairs:
    if len(listings) < 2:
        return ScoredPairs(NO_PAIRS, 0, np.empty(0, _SCORED), np.empty(0, CLUES))
    stage, workers = stages or Stages(), listings.workers
    earlier, vectors = stage.earlier, None
    if encoder:
        vectors = stage("vectors", lambda: step("encoding", show, lambda: _vectors(listings, encoder, earlier)))

    def scored(name: str, pairs: np.ndarray, prefix: str = "") -> np.ndarray:
        known = _Known(earlier, *earlier.scored(prefix)) if earlier else None
        work = partial(workers.map, _scores, (listings.index, classifier, vectors))
        return _for_each(pairs, _SCORED, known, work, name, show)

    near = stage("pairs", lambda: step("candidates", show, lambda: listings.near_pairs(vectors)))
    scores = stage("scores", lambda: scored("scoring", near))
    crowded = np.flatnonzero(np.bincount(near[scores["score"] > 0].ravel()) >= NEIGHBOURS * 0.6)
    further = stage("further-pairs", lambda: without(listings.further_pairs(crowded), near))
    scores = np.concatenate([scores, stage("further-scores", lambda: scored("large groups", further, "further-"))])
    pairs = np.vstack([near, further])
    near = pairs[: len(near)]
    clues = stage("clues", lambda: _all_clues(listings, pairs[scores["score"] > IN_PLAY], earlier, show))
    listings.index.let_go()
    return ScoredPairs(pairs, len(near), scores, clues)


def _for_each(
    pairs: np.ndarray,
    kind: np.dtype,
    known: _Known | None,
    work: Callable[[Iterable[np.ndarray]], Iterable[np.ndarray]],
    name: str,
    show: bool,
) -> np.ndarray:
    """A value for each pair: a known one, or else what `work` gives for its batch."""
    values, is_known = np.empty(len(pairs), kind), np.zeros(len(pairs), bool)
    spans = [slice(start, start + _LOOKED_UP) for start in range(0, len(pairs), _LOOKED_UP)]
    if known:
        for span in spans:
            is_known[span] = known.fill(pairs[span], values[span])

    def batches() -> Iterator[np.ndarray]:
        for span in spans:
            places = span.start + np.flatnonzero(~is_known[span])
            yield from (places[start : start + _BATCH] for start in range(0, len(places), _BATCH))

    with progress_bar(name, count := int((~is_known).sum()), "pair", show and count > 0) as bar:
        for batch, places in zip(work(pairs[places] for places in batches()), batches(), strict=True):
            values[places] = batch
            bar.update(len(batch))
    return values


def _vectors(listings: Listings, encoder: Encoder, earlier: Earlier | None) -> np.ndarray:
    vectors, lacking = np.empty((len(listings), encoder.size), np.float16), np.arange(len(listings))
    if earlier and "vectors" in earlier.stages:
        lacking, is_known = lacking[earlier.places < 0], earlier.places >= 0
        vectors[is_known] = earlier.stages["vectors"][earlier.places[is_known]]
    batches = batched(Computed(lacking.data, listings.records.__getitem__), _BATCH)
    for number, batch in enumerate(listings.workers.map(_encoded, encoder, batches)):
        vectors[lacking[number * _BATCH :][:_BATCH]] = batch
    return vectors


def _all_clues(listings: Listings, playing: np.ndarray, earlier: Earlier | None, show: bool) -> np.ndarray:
    known = None
    if earlier:
        pairs = np.vstack([pairs[scores["score"] > IN_PLAY] for pairs, scores in map(earlier.scored, ("", "further-"))])
        known = _Known(earlier, pairs, earlier.stages["clues"])

    def work(batches: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        sent, own = tee(batches)
        for clues, pairs in zip(listings.workers.map(_clues, listings.index, sent), own, strict=True):
            yield with_wording(clues, listings.records, pairs)

    return _for_each(playing, CLUES, known, work, "wording", show)


def _probabilities(listings: Listings, classifier: PairClassifier, found: ScoredPairs) -> np.ndarray:
    corrected = [in_context(classifier.context, batch) for batch in found.context(listings)]
    is_apart, probabilities = found.scored["is_apart"], np.zeros(len(found.pairs))
    probabilities[found.is_playing] = expit(np.concatenate([np.empty(0), *corrected]))
    probabilities = checked_by_barcodes(probabilities, is_apart, ~listings.has_barcode[found.pairs].all(1))
    probabilities[is_apart] = 0
    return probabilities


def _clues(index: ListingIndex, pairs: np.ndarray) -> np.ndarray:
    return clues_of(_as_without_barcodes(pair_features(pairs, index.ngrams)))


def _as_without_barcodes(features: Features) -> Features:
    features["hard_conflicts"][features["barcode_conflict"] > 0] -= 1
    features["barcode_conflict"][:] = 0
    return features


def _encoded(encoder: Encoder, records: list[Record]) -> np.ndarray:
    return encoder.encode(records).astype(np.float16)


def _scores(shared: tuple[ListingIndex, PairClassifier, np.ndarray | None], pairs: np.ndarray) -> np.ndarray:
    index, classifier, vectors = shared
    cosines = 0.0 if vectors is None else np.einsum("ij,ij->i", *vectors[pairs.T].astype(np.float32))
    features, scored = pair_features(pairs, index.ngrams), np.empty(len(pairs), _SCORED)
    scored["is_alike"], scored["is_apart"] = features.evidence.alike, features["barcode_conflict"] > 0
    _as_without_barcodes(features)
    scored["score"] = classifier.score(features, cosines, scored["is_apart"] & (features["hard_conflicts"] == 0))
    scored["score"][features.evidence.cannot_link & ~(scored["is_apart"] & (features["hard_conflicts"] == 0))] = _BARRED
    return scored

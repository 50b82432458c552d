"""The costly stages of the job: finding pairs and scoring them. Each finished stage can be kept on disk."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from offermatch.core.errors import InputError
from offermatch.core.records import Record
from offermatch.facts.digest import PARSING_DIGEST
from offermatch.jobs.dedup.context import CLUES, IN_PLAY, clues_of, context_features, in_context
from offermatch.jobs.dedup.listings import NEIGHBOURS, NO_PAIRS, ListingIndex, Listings, without
from offermatch.jobs.dedup.shape import checked_by_barcodes
from offermatch.model.encoding.encoder import Encoder
from offermatch.model.ranking.features import Features, pair_features
from offermatch.model.ranking.pair_classifier import PairClassifier
from offermatch.runtime.parallel import batched
from offermatch.runtime.progress import progress_bar, step

_BATCH = 2_000
# `is_alike`: nothing differs. `is_apart`: their barcodes differ, and the score is as if they had none.
_SCORED = np.dtype([("score", np.float32), ("is_alike", bool), ("is_apart", bool)])
_BARRED = -6.0  # the log-odds of a pair that is never joined
_Stage = Callable[[str, Callable[[], np.ndarray]], np.ndarray]


def _unkept(_: str, compute: Callable[[], np.ndarray]) -> np.ndarray:
    return compute()


class ScoredPairs(NamedTuple):
    pairs: np.ndarray  # of listings; those of each with its nearest come first
    near: int  # how many those are
    scored: np.ndarray
    clues: np.ndarray  # of those that are in play

    @property
    def is_playing(self) -> np.ndarray:
        return np.asarray(self.scored["score"] > IN_PLAY)

    def context(self, listings: Listings) -> np.ndarray:
        return context_features(listings.records, self.pairs, self.scored, self.clues, self.near)


def score_pairs(
    listings: Listings,
    classifier: PairClassifier,
    encoder: Encoder | None,
    work: Path | None = None,
    show: bool = False,
) -> tuple[ScoredPairs, np.ndarray]:
    """And the probability that each is one product. Pairs that are out of play get 0."""
    encoder = encoder if classifier.uses_encoder else None
    stage = _Stages(work, _fingerprint(listings, classifier, encoder) if work else "")
    found = scored_pairs(listings, classifier, encoder, stage, show)
    return found, stage("probabilities", lambda: _probabilities(listings, classifier, found))


def scored_pairs(
    listings: Listings, classifier: PairClassifier, encoder: Encoder | None, stage: _Stage = _unkept, show: bool = False
) -> ScoredPairs:
    if len(listings) < 2:
        return ScoredPairs(NO_PAIRS, 0, np.empty(0, _SCORED), np.empty(0, CLUES))

    def encoded() -> np.ndarray:
        assert encoder is not None
        return np.concatenate(list(listings.workers.map(_encoded, encoder, batched(listings.records, _BATCH))))

    vectors = stage("vectors", lambda: step("encoding", show, encoded)) if encoder else None

    def scored(name: str, pairs: np.ndarray) -> np.ndarray:
        scores, batches = (
            [np.empty(0, _SCORED)],
            (pairs[start : start + _BATCH] for start in range(0, len(pairs), _BATCH)),
        )
        with progress_bar(name, len(pairs), "pair", show and len(pairs) > 0) as bar:
            for batch in listings.workers.map(_scores, (listings.index, classifier, vectors), batches):
                scores.append(batch)
                bar.update(len(batch))
        return np.concatenate(scores)

    near = stage("pairs", lambda: step("candidates", show, lambda: listings.near_pairs(vectors)))
    near_scores = stage("scores", lambda: scored("scoring", near))
    crowded = np.flatnonzero(np.bincount(near[near_scores["score"] > 0].ravel()) >= NEIGHBOURS * 0.6)
    further = stage("further-pairs", lambda: without(listings.further_pairs(crowded), near))
    scores = np.concatenate([near_scores, stage("further-scores", lambda: scored("large groups", further))])
    pairs = np.vstack([near, further])
    playing = pairs[scores["score"] > IN_PLAY]

    def clues() -> np.ndarray:
        batches = (playing[start : start + _BATCH] for start in range(0, len(playing), _BATCH))
        return np.concatenate([np.empty(0, CLUES), *listings.workers.map(_clues, listings.index, batches)])

    return ScoredPairs(pairs, len(near), scores, stage("clues", clues))


def _probabilities(listings: Listings, classifier: PairClassifier, found: ScoredPairs) -> np.ndarray:
    is_apart, probabilities = found.scored["is_apart"], np.zeros(len(found.pairs))
    if len(found.clues):
        probabilities[found.is_playing] = expit(in_context(classifier.context, found.context(listings)))
    has_barcodes = listings.has_barcode[found.pairs].all(1)
    return checked_by_barcodes(probabilities, is_apart, ~has_barcodes) * ~is_apart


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


class _Stages:
    """The folder keeps one job: its files are named by a fingerprint of the input and the model."""

    def __init__(self, folder: Path | None, fingerprint: str) -> None:
        self._folder, self._fingerprint = folder, fingerprint

    def __call__(self, name: str, compute: Callable[[], np.ndarray]) -> np.ndarray:
        if self._folder is None:
            return compute()
        file = self._folder / f"dedup-{self._fingerprint}-{name}.npy"
        try:
            return np.load(file)
        except (OSError, ValueError, EOFError):  # not run yet, or cut short
            pass
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            for old in self._folder.glob(f"dedup-{'?' * len(self._fingerprint)}-*.npy"):
                if self._fingerprint not in old.name:
                    old.unlink()
            result = compute()
            np.save(file, result)
        except OSError as error:
            raise InputError(f"{self._folder} cannot be written: {error.strerror}. Choose another folder.") from error
        return result


def _fingerprint(listings: Listings, classifier: PairClassifier, encoder: Encoder | None) -> str:
    weights = classifier.scorer.texts, classifier.context.text, classifier.blend, encoder and encoder.checksum
    digest = hashlib.sha256(repr((weights, listings.glossary, PARSING_DIGEST, _SCORED, CLUES)).encode())
    for record in listings.records:
        digest.update(repr(record).encode())
    return digest.hexdigest()[:16]

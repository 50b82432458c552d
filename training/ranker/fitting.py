"""The ranker's stages for one catalog: exercises, adaptation, the encoder's share, calibration."""

import random
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from offermatch.encoding.encoder import Encoder
from offermatch.progress import progress_bar, step
from offermatch.ranking.features import FEATURES
from offermatch.ranking.ranker import USUAL_COSINE, Ranker
from offermatch.ranking.scorer import Scorer
from offermatch.ranking.trees import general_trees
from offermatch.records import ConfirmedOffer
from offermatch.retrieval.vectors import VectorIndex
from offermatch.thresholds import DEFAULT_PRECISION, Thresholds
from offermatch.training.config import TrainingConfig
from offermatch.training.ranker.adaptation import adapt, contenders
from offermatch.training.ranker.calibration import expected_blend, fit_blend, fit_calibration
from offermatch.training.ranker.lists import NONE, LabelledCatalog, Lists, exercises, hidden_weight


class FittedRanker(NamedTuple):
    ranker: Ranker
    thresholds: Thresholds
    expected: dict[str, Any]  # what the held-out offers showed; empty without labels


def fit_ranker(
    catalog: LabelledCatalog,
    encoder: Encoder,
    vectors: VectorIndex,
    seen: Sequence[ConfirmedOffer],
    unseen: Sequence[ConfirmedOffer],
    config: TrainingConfig,
    show: bool,
) -> FittedRanker:
    """`seen` and `unseen` are the labelled offers that the encoder was, and was not, trained on."""
    general = Scorer(general_trees("ranker", config.general_ranker))
    prior = expected_blend(len(seen))
    ranker = Ranker(general, prior.tolist())
    room = max(config.max_ranker_offers - len(unseen), 0)
    offers = [*unseen, *random.Random(config.seed).sample(list(seen), min(len(seen), room))]
    kept = []
    with progress_bar("candidates", len(offers), "offer", show and bool(offers)) as bar:
        for exercise in exercises(catalog, offers, config.seed):
            kept.append(contenders(exercise, general))
            bar.update(exercise.offer + 1 - bar.n)
    lists = Lists.of(kept)
    if not lists.exercises:
        return FittedRanker(ranker, Thresholds([]), {})
    ranker.scorer, scores = step("ranker", show, lambda: adapt(general, lists, FEATURES))

    # The encoder knows its own training offers by heart, so only the others can show what its opinion is worth.
    is_unseen = np.array([exercise.offer < len(unseen) for exercise in lists.exercises])
    if is_unseen.any():
        part, rows = lists.part(is_unseen), is_unseen[lists.owner]
        encoded = encoder.encode([match.offer for match in unseen])
        cosines = np.concatenate([vectors.vectors(np.array(one.rows)) @ encoded[one.offer] for one in part.exercises])
        ranker.blend, scores[rows] = fit_blend(part, scores[rows], cosines, prior)
        if not is_unseen.all():  # the blend also rescales, and calibration must not make that correction again
            scores[~rows] = fit_blend(lists.part(~is_unseen), scores[~rows], np.full((~rows).sum(), USUAL_COSINE))[1]

    best = lists.best(scores)
    raw, right = lists.probabilities(scores)[best], lists.right[best]
    barred = np.array([flag for exercise in lists.exercises for flag in exercise.barred])[best]
    ranker.calibration, thresholds = fit_calibration(raw, right, lists.weights, barred)
    matched = lists.weights * ((ranker.calibrated(raw) >= thresholds.probability_at(DEFAULT_PRECISION)) & ~barred)
    matchable = (1 - hidden_weight(offers)) * len({one.offer for one in kept if one.product != NONE})
    expected = {
        "offers": len(offers),
        "automated": float(matched @ right / matchable) if matchable else 0.0,
        "precision": float(matched @ right / matched.sum()) if matched.any() else None,
    }
    return FittedRanker(ranker, thresholds, expected)

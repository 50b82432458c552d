"""The ranker's stages for one catalog: query groups, adaptation, the encoder's share, calibration."""

import random
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from offermatch.encoding.encoder import Encoder
from offermatch.progress import progress_bar, step
from offermatch.ranking.ranker import USUAL_COSINE, Ranker
from offermatch.ranking.scorer import Scorer
from offermatch.ranking.trees import general_trees
from offermatch.records import ConfirmedOffer
from offermatch.retrieval.vectors import VectorIndex
from offermatch.thresholds import DEFAULT_PRECISION, Thresholds
from offermatch.training.config import TrainingConfig
from offermatch.training.ranker.adaptation import adapt, top_candidates
from offermatch.training.ranker.calibration import expected_blend, fit_blend, fit_calibration
from offermatch.training.ranker.ranking_data import NONE, LabelledCatalog, RankingData, hidden_weight, query_groups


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
    ranker = Ranker(general, prior)
    room = max(config.max_ranker_offers - len(unseen), 0)
    offers = [*unseen, *random.Random(config.seed).sample(list(seen), min(len(seen), room))]
    kept = []
    with progress_bar("candidates", len(offers), "offer", show and bool(offers)) as bar:
        for group in query_groups(catalog, offers, config.seed):
            kept.append(top_candidates(group, general))
            bar.update(group.offer + 1 - bar.n)
    data = RankingData.of(kept)
    if not data.groups:
        return FittedRanker(ranker, Thresholds([]), {})
    ranker.scorer, scores = step("ranker", show, lambda: adapt(general, data))

    # The encoder knows its own training offers by heart, so only the others can show what its opinion is worth.
    is_unseen = np.array([group.offer < len(unseen) for group in data.groups])
    if is_unseen.any():
        part, rows = data.part(is_unseen), is_unseen[data.owner]
        encoded = encoder.encode([match.offer for match in unseen])
        cosines = np.concatenate([vectors.vectors(np.array(one.rows)) @ encoded[one.offer] for one in part.groups])
        ranker.blend, scores[rows] = fit_blend(part, scores[rows], cosines, prior)
        if not is_unseen.all():  # the blend also rescales, and calibration must not make that correction again
            scores[~rows] = fit_blend(data.part(~is_unseen), scores[~rows], np.full((~rows).sum(), USUAL_COSINE))[1]

    best = data.best(scores)
    raw, right = data.probabilities(scores)[best], data.right[best]
    hard_conflict = np.array([flag for group in data.groups for flag in group.hard_conflict])[best]
    ranker.calibration, thresholds = fit_calibration(raw, right, data.weights, hard_conflict)
    matched = data.weights * ((ranker.calibrated(raw) >= thresholds.probability_at(DEFAULT_PRECISION)) & ~hard_conflict)
    matchable = (1 - hidden_weight(offers)) * len({one.offer for one in kept if one.product != NONE})
    expected = {
        "offers": len(offers),
        "automated": float(matched @ right / matchable) if matchable else 0.0,
        "precision": float(matched @ right / matched.sum()) if matched.any() else None,
    }
    return FittedRanker(ranker, thresholds, expected)

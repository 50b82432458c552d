"""The weights with which the ranker's score and the encoder's opinion are added up.

The fit is Bayesian: it starts from what holds across catalogs, and moves as far as the labels justify.
"""

from collections.abc import Sequence

import numpy as np
from scipy import optimize

from offermatch.model.ranking.blend import Blend
from offermatch.model.ranking.ranker import blend_terms
from offermatch.training.ranker.ranking_data import RankingData

# For each of `blend_terms`: its weight before any label is seen, how far that varies between catalogs, and its least.
# Set by hand; the `labels` benchmark shows a change.
_TERMS = {
    "score": (1.0, 0.1, 0.5),
    "constant": (0.0, 0.3, None),
    "encoder_gap": (3.0, 3.0, 0.0),
    "encoder_best": (0.0, 2.0, 0.0),
}
USUAL_BLEND = {name: weight for name, (weight, _, _) in _TERMS.items()}
_UNLABELLED_GAP = 0.7  # an encoder that saw only synthetic offers knows far less
_OFFERS_TO_USUAL = 200


def expected_blend(trained_on: int) -> Blend:
    """For an encoder that learned from this many real offers."""
    gap = _UNLABELLED_GAP + (USUAL_BLEND["encoder_gap"] - _UNLABELLED_GAP) * min(trained_on / _OFFERS_TO_USUAL, 1)
    return {**USUAL_BLEND, "encoder_gap": gap}


def fit_blend(
    data: RankingData, scores: np.ndarray, cosines: np.ndarray, prior: Blend = USUAL_BLEND
) -> tuple[Blend, np.ndarray]:
    """The weights, and the scores under them. The encoder must not have been trained on these offers."""
    named = blend_terms(scores, cosines, data.spans)
    terms, expected = np.column_stack([named[name] for name in _TERMS]), np.array([prior[name] for name in _TERMS])
    spread = np.array([spread for _, spread, _ in _TERMS.values()])
    weights = fit_terms(data, 0, terms, expected, spread, [(least, None) for _, _, least in _TERMS.values()])
    return dict(zip(_TERMS, weights.tolist(), strict=True)), terms @ weights


def fit_terms(
    data: RankingData,
    scores: np.ndarray | float,
    terms: np.ndarray,
    expected: np.ndarray,
    spread: np.ndarray,
    bounds: Sequence[tuple[float | None, None]] | None = None,
) -> np.ndarray:
    """The weights with which the columns of `terms` are best added to `scores`, under a normal prior."""

    def objective(weights: np.ndarray) -> tuple[float, np.ndarray]:
        surprise, moved = (weights - expected) / spread, scores + terms @ weights
        loss = data.losses(moved).sum() + surprise @ surprise / 2
        return loss, terms.T @ data.gradients(moved)[0] + surprise / spread

    return np.asarray(optimize.minimize(objective, expected, jac=True, method="L-BFGS-B", bounds=bounds).x)

"""From scores to probabilities that hold, and from those to thresholds.

Both fits are Bayesian: they start from what holds across catalogs and move as far as the labels justify.
"""

from collections.abc import Sequence

import numpy as np
from scipy import optimize, special

from offermatch.model.ranking.blend import Blend
from offermatch.model.ranking.ranker import CALIBRATION_KNOTS, blend_terms, log_odds
from offermatch.model.thresholds import Thresholds
from offermatch.training.ranker.ranking_data import RankingData

# For each of `blend_terms`: its weight before any label is seen, how far that varies between catalogs, and its least.
_TERMS = {
    "score": (1.0, 0.1, 0.5),
    "constant": (0.0, 0.3, None),
    "encoder_gap": (3.0, 3.0, 0.0),
    "encoder_best": (0.0, 2.0, 0.0),
}
USUAL_BLEND = {name: weight for name, (weight, _, _) in _TERMS.items()}
_UNLABELLED_GAP = 0.7  # an encoder that saw only synthetic offers knows far less
_OFFERS_TO_USUAL = 200
# How far the true log-odds stray from the stated ones: all knots together, by a slope, and each by itself.
_SHIFT_SPREAD, _SLOPE_SPREAD, _KNOT_SPREAD = 0.6, 0.15, 0.3
_CAUTION = 1.0  # standard errors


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


def fit_calibration(
    probabilities: np.ndarray, right: np.ndarray, weights: np.ndarray, hard_conflict: np.ndarray
) -> tuple[list[float], Thresholds]:
    """The true log-odds at each knot, and the thresholds on the calibrated probability.

    The precision above a threshold is counted low by the calibration's own uncertainty, which few labels leave wide.
    """
    knots = CALIBRATION_KNOTS
    basis = np.column_stack([np.interp(log_odds(probabilities), knots, unit) for unit in np.eye(len(knots))])
    prior = _SHIFT_SPREAD**2 + _SLOPE_SPREAD**2 * np.outer(knots, knots) + _KNOT_SPREAD**2 * np.diag(1 + knots**2 / 8)
    stiffness = np.linalg.inv(prior)

    def objective(values: np.ndarray) -> tuple[float, np.ndarray]:
        odds, pull = basis @ values, stiffness @ (values - knots)
        loss = weights @ (np.logaddexp(0, odds) - right * odds) + (values - knots) @ pull / 2
        return loss, basis.T @ (weights * (special.expit(odds) - right)) + pull

    values = optimize.minimize(objective, knots, jac=True, method="BFGS").x
    rising = 0.01 * knots  # strictly, so that calibration never ties two answers
    values = np.maximum.accumulate(values - rising) + rising
    calibrated = special.expit(basis @ values)
    slopes = basis * (weights * calibrated * (1 - calibrated))[:, None]
    uncertainty = np.linalg.inv(basis.T @ slopes + stiffness)

    order = np.flatnonzero(~hard_conflict)[np.argsort(-calibrated[~hard_conflict], kind="stable")]
    count = np.cumsum(weights[order])
    sensitivity = np.cumsum(slopes[order], axis=0) / count[:, None]
    error = np.sqrt(np.einsum("ij,jk,ik->i", sensitivity, uncertainty, sensitivity))
    precision = np.cumsum((weights * calibrated)[order]) / count - _CAUTION * error
    return values.tolist(), Thresholds.of(calibrated[order], precision)

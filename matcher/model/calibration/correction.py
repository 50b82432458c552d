"""What checked answers show about the probabilities: a Bayesian correction of the log-odds, from a prior of no change.

The sample was chosen by probability alone, so the fit needs no weights.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from offermatch.model.calibration.intervals import Interval, around
from offermatch.model.ranking.ranker import log_odds, sigmoid

_CENTRE = 2.0  # the log-odds about which the slope turns; thresholds lie near it
_SHIFT_SPREAD, _SLOPE_SPREAD, _GROUP_SPREAD = 0.9, 0.2, 0.25
_CAUTION = 0.45  # standard errors
_ANSWERS_TO_HALF_CAUTION = 20  # a few answers leave the estimate as it was, which has its own margin


@dataclass(frozen=True)
class Correction:
    groups: list[str]  # such as sellers; each has a shift of its own, beside the common shift and slope
    weights: np.ndarray
    covariance: np.ndarray
    answers: int

    @classmethod
    def fit(cls, stated: Sequence[float], right: Sequence[float], groups: Sequence[str]) -> Self:
        names, odds, outcomes = sorted(set(groups)), log_odds(np.array(stated)), np.array(right, dtype=float)
        terms = np.column_stack([_common(odds), np.equal.outer(np.array(groups, object), np.array(names, object))])
        terms = terms.astype(float)
        stiffness = np.diag(1 / np.array([_SHIFT_SPREAD, _SLOPE_SPREAD, *[_GROUP_SPREAD] * len(names)]) ** 2)
        weights = np.zeros(len(stiffness))
        for _ in range(50):  # Newton's method, in short steps
            fitted = sigmoid(odds + terms @ weights)
            curvature = terms.T @ (terms * (fitted * (1 - fitted))[:, None]) + stiffness
            weights += np.linalg.solve(curvature, terms.T @ (outcomes - fitted) - stiffness @ weights).clip(-0.3, 0.3)
        weights[1] = max(weights[1], -0.8)  # the order never turns round
        return cls(names, weights, np.linalg.inv(curvature), len(outcomes))

    def applied(self, stated: np.ndarray, group: str) -> np.ndarray:
        odds, used = log_odds(stated), self._used(group)
        return (
            sigmoid(odds + _common(odds) @ self.weights[:2] + self.weights[used[2:]].sum()) if self.answers else stated
        )

    def assured(self, falling: np.ndarray, group: str) -> np.ndarray:
        """The precision to count on among the answers down to each of these, whose stated probabilities fall."""
        precision, error = self._precision(falling, group)
        return precision - _CAUTION * self.answers / (self.answers + _ANSWERS_TO_HALF_CAUTION) * error

    def interval(self, stated: np.ndarray, group: str) -> Interval:
        """Of the precision of these answers: for the doubt about the correction, and for chance."""
        precision, error = (float(values[-1]) for values in self._precision(stated, group))
        return around(precision, float(np.sqrt(error**2 + precision * (1 - precision) / len(stated))))

    def _precision(self, stated: np.ndarray, group: str) -> tuple[np.ndarray, np.ndarray]:
        """Of the answers down to each of these, with its standard error."""
        corrected, count, used = self.applied(stated, group), np.arange(1, len(stated) + 1), self._used(group)
        terms = np.column_stack([_common(log_odds(stated)), np.ones(len(stated))])[:, : len(used)]
        sensitivity = np.cumsum(terms * (corrected * (1 - corrected))[:, None], axis=0) / count[:, None]
        error = np.sqrt(((sensitivity @ self.covariance[np.ix_(used, used)]) * sensitivity).sum(1))
        return np.cumsum(corrected) / count, error

    def _used(self, group: str) -> list[int]:
        return [0, 1, 2 + self.groups.index(group)] if group in self.groups else [0, 1]


def _common(odds: np.ndarray) -> np.ndarray:
    return np.column_stack([np.ones(len(odds)), odds.clip(-1, 8) - _CENTRE])

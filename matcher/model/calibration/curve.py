"""The one calibration: a curve from stated log-odds to true ones, fitted to whatever evidence there is.

It is Bayesian. It starts from no change, moves as far as the evidence justifies, and knows how unsure it still is.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from offermatch.core.errors import InputError
from offermatch.model.calibration.intervals import Interval, around
from offermatch.model.calibration.odds import log_odds, sigmoid

DEFAULT_PRECISION = 0.95
KNOTS = np.array([-12.0, -3.0, 0.0, 2.0, 4.0, 7.0, 30.0])  # in log-odds; saved rankers depend on them
# How far true log-odds stray from stated ones between catalogs: all knots together, by a slope, and each by itself.
# The first is the spread that the benchmarks' catalogs showed on their matches.csv, and the others were set by hand.
_SHIFT, _SLOPE, _KNOT = 0.9, 0.15, 0.3
_STIFFNESS = np.linalg.inv(_SHIFT**2 + _SLOPE**2 * np.outer(KNOTS, KNOTS) + _KNOT**2 * np.diag(1 + KNOTS**2 / 8))
_CAUTION = 0.3  # standard errors; chosen with the constants of decoys.py
_LOWEST_THRESHOLD = 0.5  # a match is never likelier wrong than right, unless such a precision is asked for
_RISING = 0.01 * KNOTS  # strictly, so that calibration never ties two answers


def check_precision(precision: float) -> None:
    if not 0 < precision <= 1:
        raise InputError(f"The precision is {precision}, but must be above 0 and at most 1, such as 0.95.")


class Evidence(NamedTuple):
    """How often stated probabilities came true. Counts may be fractions."""

    stated: np.ndarray
    right: np.ndarray
    count: np.ndarray  # type: ignore[assignment]
    bias: float = 0.0  # how far this source may be off as a whole, in log-odds

    @classmethod
    def of_answers(cls, stated: Sequence[float] | np.ndarray, right: Sequence[bool], bias: float = 0.0) -> Self:
        return cls(np.array(stated, float), np.array(right, float), np.ones(len(right)), bias)


@dataclass(frozen=True)
class Calibration:
    values: np.ndarray  # the true log-odds at each knot
    covariance: np.ndarray

    @classmethod
    def fit(cls, *evidence: Evidence) -> Self:
        sources = [one for one in evidence if one.count.sum() > 0]
        size = len(KNOTS) + len(sources)  # each source has an offset, which is 0 without a bias
        stiffness, start = np.eye(size), np.append(KNOTS, np.zeros(len(sources)))
        stiffness[: len(KNOTS), : len(KNOTS)] = _STIFFNESS
        weights, curvature = start.copy(), stiffness
        if sources:
            stated, right, count = (np.concatenate(column) for column in list(zip(*sources, strict=True))[:3])
            offsets = np.repeat(np.diag([one.bias for one in sources]), [len(one.count) for one in sources], 0)
            terms = np.hstack([_basis(stated), offsets])
            for _ in range(100):  # Newton's method, in short steps
                fitted = sigmoid(terms @ weights)
                curvature = terms.T @ (terms * (count * fitted * (1 - fitted))[:, None]) + stiffness
                step = np.linalg.solve(curvature, terms.T @ (right - count * fitted) - stiffness @ (weights - start))
                weights += step / max(longest := np.abs(step).max(), 1)
                if longest < 1e-4:
                    break
        values = np.maximum.accumulate(weights[: len(KNOTS)] - _RISING) + _RISING
        return cls(values, np.linalg.inv(curvature)[: len(KNOTS), : len(KNOTS)])

    def applied(self, stated: np.ndarray) -> np.ndarray:
        return calibrated(stated, self.values)

    def stated_for(self, true: np.ndarray) -> np.ndarray:
        """The inverse of `applied`."""
        return sigmoid(np.interp(log_odds(true), self.values, KNOTS))

    def threshold(self, stated: np.ndarray, count: np.ndarray, precision: float) -> float:
        """The lowest probability to accept, among so many answers with each of these stated probabilities, which fall.

        Precision is a mean, so sure answers leave room for less sure ones. An answer that keeps it alone always passes.
        """
        if precision >= 1:
            return math.inf
        true = self.applied(stated)
        slopes = _basis(stated) * (true * (1 - true))[:, None]
        alone = true - _CAUTION * self._error(slopes)
        mean, error = self._precision(stated, count)
        keeps = (alone >= precision) | ((mean - _CAUTION * error >= precision) & (count > 0))
        return max(float(true[keeps].min(initial=math.inf)), min(precision, _LOWEST_THRESHOLD))

    def expected(self, stated: np.ndarray, count: np.ndarray) -> tuple[float, Interval]:
        """The share of these answers that is right, and how unsure that is."""
        mean, error = (float(column[-1]) for column in self._precision(stated, count))
        return mean, around(mean, error)

    def _precision(self, stated: np.ndarray, count: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Of the answers down to each of these, with its standard error: for the doubt about the curve, and chance."""
        true, total = self.applied(stated), np.maximum(np.cumsum(count), 1e-9)
        variances = count * true * (1 - true)
        doubt = self._error(np.cumsum(_basis(stated) * variances[:, None], 0) / total[:, None])
        return np.cumsum(count * true) / total, np.hypot(doubt, np.sqrt(np.cumsum(variances)) / total)

    def _error(self, slopes: np.ndarray) -> np.ndarray:
        return np.asarray(np.sqrt((slopes @ self.covariance * slopes).sum(1)))


def calibrated(stated: np.ndarray, values: Sequence[float] | np.ndarray) -> np.ndarray:
    """By the curve that has these true log-odds at the knots."""
    return sigmoid(np.interp(log_odds(stated), KNOTS, values))


def _basis(stated: np.ndarray) -> np.ndarray:
    odds = log_odds(stated)
    return np.column_stack([np.interp(odds, KNOTS, unit) for unit in np.eye(len(KNOTS))])

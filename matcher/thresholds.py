"""From the precision that a user asks for to the score that an answer needs."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from offermatch.errors import InputError

DEFAULT_PRECISION = 0.95


def check_precision(precision: float) -> None:
    if not 0 < precision <= 1:
        raise InputError(f"The precision is {precision}, but must be above 0 and at most 1, such as 0.95.")


@dataclass(frozen=True)
class Thresholds:
    steps: list[list[float]]  # [score, the precision to count on at or above it]; scores rise, and so does precision

    @classmethod
    def fit(cls, scores: np.ndarray, right: np.ndarray, weights: np.ndarray, caution: float) -> Self:
        """`right` is each answer's outcome. Precision is counted `caution` standard errors low (Wilson's bound)."""
        order = np.argsort(-scores, kind="stable")
        scores, right, weights = scores[order], right[order], weights[order]
        count = np.cumsum(weights)
        share = np.cumsum(weights * right) / count
        spread = caution * np.sqrt(np.maximum(share * (1 - share), 0) / count + (caution / count) ** 2 / 4)
        bounds = (share + caution**2 / count / 2 - spread) / (1 + caution**2 / count)
        steps: list[list[float]] = []
        for row in np.flatnonzero(np.diff(scores, append=-np.inf))[::-1]:  # equal scores pass together
            if not steps or bounds[row] > steps[-1][1]:
                steps.append([float(scores[row]), float(bounds[row])])
        return cls(steps)

    def at(self, precision: float) -> float:
        """The lowest score that keeps this precision; infinite where none does."""
        return next((score for score, reached in self.steps if reached >= precision), math.inf)

"""From the precision that a user asks for to the score that an answer needs."""

import math
from bisect import bisect_left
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
    def of(cls, scores: np.ndarray, precision: np.ndarray) -> Self:
        """`scores` fall, and `precision` is that of all answers down to each."""
        steps: list[list[float]] = []
        for row in np.flatnonzero(np.diff(scores, append=-np.inf))[::-1]:  # equal scores pass together
            if not steps or precision[row] > steps[-1][1]:
                steps.append([float(scores[row]), float(precision[row])])
        return cls(steps)

    @classmethod
    def fit(cls, scores: np.ndarray, right: np.ndarray, weights: np.ndarray, caution: float) -> Self:
        """`right` is each answer's outcome. Precision is counted `caution` standard errors low (Wilson's bound)."""
        order = np.argsort(-scores, kind="stable")
        count = np.cumsum(weights[order])
        share = np.cumsum((weights * right)[order]) / count
        spread = caution * np.sqrt(np.maximum(share * (1 - share), 0) / count + (caution / count) ** 2 / 4)
        return cls.of(scores[order], (share + caution**2 / count / 2 - spread) / (1 + caution**2 / count))

    def at(self, precision: float) -> float:
        """The lowest score that keeps this precision; infinite where none does."""
        place = bisect_left(self.steps, precision, key=lambda step: step[1])
        return self.steps[place][0] if place < len(self.steps) else math.inf

    def probability_at(self, precision: float) -> float:
        """For scores that are probabilities: answers that are each as likely as `precision` keep it together too."""
        return math.inf if precision >= 1 else max(min(self.at(precision), precision), min(precision, 0.5))

"""From the precision that a user asks for to the score that an answer needs."""

import math
from bisect import bisect_left
from dataclasses import dataclass
from typing import Self

import numpy as np

from offermatch.core.errors import InputError

DEFAULT_PRECISION = 0.95
USUAL_ABSENT = 0.2  # the share of offers with no product in the catalog that scores and thresholds are fitted for


def check_precision(precision: float) -> None:
    if not 0 < precision <= 1:
        raise InputError(f"The precision is {precision}, but must be above 0 and at most 1, such as 0.95.")


def check_absent(absent: float) -> None:
    if not 0 <= absent < 1:
        raise InputError(f"The absent share is {absent}, but must be at least 0 and below 1, such as 0.75.")


def absent_odds(absent: float) -> float:
    """How many times likelier than usual an offer is to be absent, where this share of them is."""
    share = max(absent, 0.02)  # some answers are wrong even where nothing is absent
    return share * (1 - USUAL_ABSENT) / ((1 - share) * USUAL_ABSENT)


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

    def probability_at(self, precision: float, absent: float = USUAL_ABSENT) -> float:
        """For scores that are probabilities: answers that are each as likely as `precision` keep it together too."""
        if precision >= 1:
            return math.inf
        lowest = self.at(precision)
        if (odds := absent_odds(absent)) != 1:
            # At worst every mistake is an absent offer, so mistakes grow with those. At best none is, and they stay.
            usual = self.at(1 / (1 + (1 / precision - 1) / max(odds, 1)))
            lowest = usual / (usual + odds * (1 - usual)) if usual <= 1 else usual
        return max(min(lowest, precision), min(precision, 0.5))

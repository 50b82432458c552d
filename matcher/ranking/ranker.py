"""Evidence to probabilities.

A candidate's score is a sum: the general ranker's trees, the weights of its named differences, trees grown on this
catalog's matches, and the encoder's opinion. A softmax over the scores and a "none" of score 0 gives probabilities.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from offermatch._native import Evidence, score
from offermatch.ranking.features import FEATURES
from offermatch.ranking.scorer import Scorer

CALIBRATION_KNOTS = np.array([-12.0, -3.0, 0.0, 2.0, 4.0, 7.0, 30.0])  # in log-odds
USUAL_COSINE = 0.85


class Ranking(NamedTuple):
    evidence: Evidence
    order: list[int]  # its candidates, best first
    probabilities: list[float]  # in that order
    influence: dict[str, float]  # how far each topic moved the best candidate's score


@dataclass
class Ranker:
    scorer: Scorer
    blend: list[float] = field(default_factory=lambda: [1.0, 0.0, 0.0, 0.0])  # the weights of `blend_terms`
    calibration: list[float] = field(default_factory=CALIBRATION_KNOTS.tolist)  # the true log-odds at each knot

    def rank(self, evidence: Sequence[Evidence], sizes: np.ndarray, cosines: np.ndarray) -> list[Ranking]:
        """Each offer has `sizes` candidates, at least one. `cosines` are the encoder's, end to end."""
        features, scores = score(evidence, self.scorer.compiled)
        probabilities, order = self.probabilities(scores, cosines, sizes)
        starts = np.cumsum(sizes) - sizes
        influences = self.scorer.influence(features[order[starts]], FEATURES)
        places, falling = (order - np.repeat(starts, sizes)).tolist(), probabilities[order].round(4).tolist()
        return [
            Ranking(one, places[start:end], falling[start:end], influence)
            for one, start, end, influence in zip(evidence, starts, starts + sizes, influences, strict=True)
        ]

    def probabilities(
        self, scores: np.ndarray, cosines: np.ndarray, sizes: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each candidate's, and the order that puts each offer's best first."""
        starts, owner = np.cumsum(sizes) - sizes, np.repeat(np.arange(len(sizes)), sizes)
        terms = blend_terms(scores, cosines, np.maximum.reduceat(cosines, starts)[owner])
        odds = np.exp((terms * self.blend).sum(1).clip(-50, 50))
        raw = odds / (1 + np.add.reduceat(odds, starts))[owner]
        order = np.lexsort((-raw, owner))
        best = raw[order[starts]]
        calibrated = self.calibrated(best)
        # The others share what calibration leaves, and never overtake the best.
        probabilities = raw * np.minimum((1 - calibrated) / np.maximum(1 - best, 1e-12), calibrated / best)[owner]
        probabilities[order[starts]] = calibrated
        return probabilities, order

    def calibrated(self, probabilities: np.ndarray) -> np.ndarray:
        return sigmoid(np.interp(log_odds(probabilities), CALIBRATION_KNOTS, self.calibration))

    def save(self, folder: Path) -> None:
        self.scorer.save(folder)
        (folder / "weights.json").write_text(json.dumps({"blend": self.blend, "calibration": self.calibration}))

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(Scorer.load(folder), **json.loads((folder / "weights.json").read_text()))


def blend_terms(scores: np.ndarray, cosines: np.ndarray, best_cosine: np.ndarray) -> np.ndarray:
    """The score, a constant, how far the encoder puts a candidate behind its favourite, and how sure it is of that."""
    ones = np.ones(len(scores))
    return np.column_stack([scores, ones, cosines - best_cosine, ones * (best_cosine - USUAL_COSINE)])


def sigmoid(scores: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -scores))


def log_odds(probabilities: np.ndarray) -> np.ndarray:
    probabilities = np.clip(probabilities, 1e-12, 1 - 1e-12)
    return np.log(probabilities / (1 - probabilities))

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

from offermatch.ranking.evidence import FEATURES, Evidence
from offermatch.ranking.lexicon import differences
from offermatch.ranking.scorer import Scorer

CALIBRATION_KNOTS = np.array([-12.0, -3.0, 0.0, 2.0, 4.0, 7.0, 30.0])  # in log-odds
USUAL_COSINE = 0.85


class Ranking(NamedTuple):
    evidence: Evidence
    probabilities: np.ndarray  # for each candidate
    influence: dict[str, float]  # how far each topic moved the best candidate's score


@dataclass
class Ranker:
    scorer: Scorer
    blend: list[float] = field(default_factory=lambda: [1.0, 0.0, 0.0, 0.0])  # the weights of `blend_terms`
    calibration: list[float] = field(default_factory=CALIBRATION_KNOTS.tolist)  # the true log-odds at each knot

    def rank(self, evidence: Sequence[Evidence], cosines: Sequence[np.ndarray]) -> list[Ranking]:
        """For each offer, its evidence and the encoder's cosine with each candidate."""
        if not evidence:
            return []
        features = [one.features() for one in evidence]
        named = [differences(pair) for one in evidence for pair in one.pairs] if self.scorer.lexicon else []
        scores = np.split(
            self.scorer.scores(np.vstack(features), named), np.cumsum([len(rows) for rows in features])[:-1]
        )
        probabilities = list(map(self.probabilities, scores, cosines))
        best = np.array([rows[odds.argmax()] for rows, odds in zip(features, probabilities, strict=True)])
        return list(map(Ranking, evidence, probabilities, self.scorer.influence(best, FEATURES)))

    def probabilities(self, scores: np.ndarray, cosines: np.ndarray) -> np.ndarray:
        """For one offer's candidates."""
        odds = np.exp((blend_terms(scores, cosines, cosines.max()) @ self.blend).clip(-50, 50))
        raw = odds / (1 + odds.sum())
        calibrated = self.calibrated(raw)
        best = raw.argmax()
        # The others share what calibration leaves, and never overtake the best.
        others = np.minimum(
            raw * (1 - calibrated[best]) / max(1 - raw[best], 1e-12), raw * calibrated[best] / raw[best]
        )
        others[best] = calibrated[best]
        return others

    def calibrated(self, probabilities: np.ndarray) -> np.ndarray:
        return 1 / (1 + np.exp(-np.interp(log_odds(probabilities), CALIBRATION_KNOTS, self.calibration)))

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


def log_odds(probabilities: np.ndarray) -> np.ndarray:
    probabilities = np.clip(probabilities, 1e-12, 1 - 1e-12)
    return np.log(probabilities / (1 - probabilities))

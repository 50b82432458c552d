"""Evidence to probabilities.

A candidate's score is a sum: the general ranker's trees, the weights of its named differences, trees grown on this
catalog's matches, and the encoder's opinion. A softmax over the scores and a "none" of score 0 gives probabilities.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib import resources
from pathlib import Path
from typing import NamedTuple, Self

import lightgbm
import numpy as np

from offermatch.ranking.evidence import FEATURES, Evidence
from offermatch.ranking.lexicon import differences

TOPICS = sorted({topic for topic, _ in FEATURES.values()})
CALIBRATION_KNOTS = np.array([-12.0, -3.0, 0.0, 2.0, 4.0, 7.0, 30.0])  # in log-odds
_TOPIC_OF_FEATURE = np.array([[topic == name for name in TOPICS] for topic, _ in FEATURES.values()], dtype=float)


class Ranking(NamedTuple):
    evidence: Evidence
    probabilities: np.ndarray  # for each candidate
    influence: dict[str, float]  # how far each topic moved the best candidate's score


@dataclass
class Ranker:
    general: lightgbm.Booster
    lexicon: dict[str, float] = field(default_factory=dict)
    local: lightgbm.Booster | None = None
    blend: list[float] = field(default_factory=lambda: [1.0, 0.0, 0.0, 0.0])  # the weights of `blend_terms`
    calibration: list[float] = field(default_factory=CALIBRATION_KNOTS.tolist)  # the true log-odds at each knot

    @classmethod
    def untrained(cls, general: str | None = None) -> Self:
        """The general ranker alone: the one that ships, or the LightGBM file at `general`."""
        file = Path(general) if general else resources.files("offermatch.ranking") / "general.txt"
        return cls(lightgbm.Booster(model_str=file.read_text(encoding="utf-8")))

    def rank(self, evidence: Sequence[Evidence], cosines: Sequence[np.ndarray]) -> list[Ranking]:
        """For each offer, its evidence and the encoder's cosine with each candidate."""
        if not evidence:
            return []
        features = [one.features() for one in evidence]
        named = [differences(pair) for one in evidence for pair in one.pairs] if self.lexicon else []
        scores = np.split(self.scores(np.vstack(features), named), np.cumsum([len(rows) for rows in features])[:-1])
        probabilities = list(map(self.probabilities, scores, cosines))
        best = np.array([rows[odds.argmax()] for rows, odds in zip(features, probabilities, strict=True)])
        return list(map(Ranking, evidence, probabilities, self.influence(best)))

    def scores(self, features: np.ndarray, named: Sequence[Sequence[str]]) -> np.ndarray:
        """All but the encoder's part, for any number of candidates."""
        if not len(features):
            return np.empty(0)
        threads = 1 if len(features) < 200 else 0
        scores = np.asarray(self.general.predict(features, raw_score=True, num_threads=threads))
        if self.lexicon:
            scores += [sum(self.lexicon.get(name, 0.0) for name in names) for names in named]
        if self.local:
            scores += self.local.predict(np.column_stack([features, scores]), raw_score=True, num_threads=threads)
        return scores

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

    def influence(self, features: np.ndarray) -> list[dict[str, float]]:
        """For each row, how far each topic moved its score."""
        if not len(features):
            return []
        moved = np.asarray(self.general.predict(features, pred_contrib=True))[:, :-1]
        return [dict(zip(TOPICS, row, strict=True)) for row in (moved @ _TOPIC_OF_FEATURE).tolist()]

    def save(self, folder: Path) -> None:
        for name, trees in (("general", self.general), ("local", self.local)):
            if trees:
                (folder / f"{name}.txt").write_bytes(trees.model_to_string().encode())
        weights = {"blend": self.blend, "calibration": self.calibration, "lexicon": self.lexicon}
        (folder / "weights.json").write_text(json.dumps(weights))

    @classmethod
    def load(cls, folder: Path) -> Self:
        general, local = (
            lightgbm.Booster(model_str=file.read_text(encoding="utf-8")) if file.exists() else None
            for file in (folder / "general.txt", folder / "local.txt")
        )
        assert general is not None
        return cls(general, local=local, **json.loads((folder / "weights.json").read_text()))


def blend_terms(scores: np.ndarray, cosines: np.ndarray, best_cosine: np.ndarray) -> np.ndarray:
    """The score, a constant, how far the encoder puts a candidate behind its favourite, and how sure it is of that."""
    ones = np.ones(len(scores))
    return np.column_stack([scores, ones, cosines - best_cosine, ones * (best_cosine - 0.85)])


def log_odds(probabilities: np.ndarray) -> np.ndarray:
    probabilities = np.clip(probabilities, 1e-12, 1 - 1e-12)
    return np.log(probabilities / (1 - probabilities))

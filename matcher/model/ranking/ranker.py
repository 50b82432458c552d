"""The scoring stage: features to probabilities.

A candidate's score is a sum: the general ranker's trees, the weights of its named differences, trees grown on this
catalog's matches, and the encoder's opinion. A softmax over the scores and a "none" of score 0 gives probabilities.
"""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from offermatch.facts.sales_words import is_about_the_sale
from offermatch.model.calibration.curve import KNOTS, calibrated
from offermatch.model.ranking import format_1
from offermatch.model.ranking.blend import Blend, blended, named
from offermatch.model.ranking.features import MATCH_FEATURES, Features
from offermatch.model.ranking.groups import Groups
from offermatch.model.ranking.scorer import Scorer
from offermatch.model.retrieval.candidates import Candidates

USUAL_COSINE = 0.85  # it only centres a term, and saved blends depend on it


class Ranking(NamedTuple):
    groups: Groups
    probability: np.ndarray  # for each candidate
    order: np.ndarray  # the candidates, with each offer's best first

    @property
    def log_odds(self) -> np.ndarray:
        """Of each candidate against "none"."""
        none = np.maximum(1 - self.groups.sum(self.probability), 1e-7)
        return np.log(np.maximum(self.probability, 1e-20) / none[self.groups.owner])

    @property
    def best(self) -> np.ndarray:
        """For each group, its best candidate."""
        return self.order[self.groups.starts]


@dataclass
class Ranker:
    scorer: Scorer
    blend: Blend = field(default_factory=lambda: {"score": 1.0})  # the weights of `blend_terms`
    calibration: list[float] = field(default_factory=KNOTS.tolist)  # the true log-odds at each knot
    reach: float | None = None  # as in reach.py

    def score(self, candidates: Candidates, features: Features) -> Ranking:
        """At the usual absent share."""
        groups = Groups.of(candidates["offer"])
        terms = blend_terms(self.scorer.scores(features), candidates.encoder_cosine, groups)
        raw = groups.softmax(blended(self.blend, terms))
        order = groups.order(raw)
        best = raw[order[groups.starts]]
        true = calibrated(best, self.calibration)
        # The others share what calibration leaves, and never overtake the best.
        probability = raw * np.minimum((1 - true) / np.maximum(1 - best, 1e-12), true / best)[groups.owner]
        probability[order[groups.starts]] = true
        return Ranking(groups, probability, order)

    def bars(self, features: Features) -> np.ndarray:
        """Which candidates may not be matched automatically.

        Titles that differ only by an inserted word are one product about five times in six, whatever their score.
        Only confirmed matches can tell which such words are harmless.
        """
        barred = features.evidence.hard_conflict
        for row in () if self.scorer.is_adapted else np.flatnonzero(features["frame"] == 1).tolist():
            barred[row] |= not is_about_the_sale(features.evidence.lone_insertion(row))
        return barred

    def save(self, folder: Path) -> None:
        self.scorer.save(folder)
        weights = {"blend": self.blend, "calibration": self.calibration, "reach": self.reach}
        (folder / "weights.json").write_text(json.dumps(weights))

    @classmethod
    def load(cls, folder: Path) -> Self:
        weights = json.loads((folder / "weights.json").read_text())
        blend = named(weights["blend"], format_1.RANKER_BLEND)
        return cls(Scorer.load(folder, MATCH_FEATURES), blend, weights["calibration"], weights.get("reach"))


def blend_terms(scores: np.ndarray, cosines: np.ndarray, groups: Groups) -> dict[str, np.ndarray]:
    best = groups.max(cosines)[groups.owner]
    return {
        "score": scores,
        "constant": np.ones(len(scores)),
        "encoder_gap": cosines - best,  # how far the encoder puts a candidate behind its favourite
        "encoder_best": best - USUAL_COSINE,  # and how sure it is of that one
    }

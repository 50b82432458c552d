"""Whether two records are one product. Unlike the ranker, this allows a record any number of right partners."""

import json
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from offermatch.model.ranking import format_1
from offermatch.model.ranking.blend import Blend, blended, named
from offermatch.model.ranking.features import PAIR_FEATURES, Features
from offermatch.model.ranking.scorer import Scorer
from offermatch.model.ranking.trees import Trees, stage_trees

_CANNOT_LINK = -3.0  # the highest log-odds for records that are never joined


@dataclass
class PairClassifier:
    scorer: Scorer
    general: str | None = None  # the folder of general trees that it began with
    blend: Blend = field(default_factory=lambda: {"score": 1.0})  # the weights of `pair_terms`

    @classmethod
    def untrained(cls, general: str | None = None) -> Self:
        return cls(Scorer.untrained("pairs", general), general)

    @cached_property
    def context(self) -> Trees:
        """They correct a pair's score by the rest of its catalog."""
        return stage_trees("context", self.general)

    @property
    def uses_encoder(self) -> bool:
        return bool(self.blend.get("encoder_cosine"))

    def score(self, features: Features, cosines: np.ndarray | float, compared: np.ndarray | bool = False) -> np.ndarray:
        """Log-odds. `cosines` are the encoder's. The `compared` pairs keep their scores, whatever conflicts."""
        scores = blended(self.blend, pair_terms(self.scorer.scores(features), cosines))
        return np.where(features.evidence.cannot_link & ~np.asarray(compared), np.minimum(scores, _CANNOT_LINK), scores)

    def save(self, folder: Path) -> None:
        self.scorer.save(folder)
        (folder / "weights.json").write_text(json.dumps({"blend": self.blend}))

    @classmethod
    def load(cls, folder: Path, general: str | None = None) -> Self:
        blend = json.loads((folder / "weights.json").read_text())["blend"]
        return cls(Scorer.load(folder, PAIR_FEATURES), general, named(blend, format_1.PAIR_BLEND))


def pair_terms(scores: np.ndarray, cosines: np.ndarray | float) -> dict[str, np.ndarray | float]:
    return {"score": scores, "constant": np.ones(len(scores)), "encoder_cosine": cosines}

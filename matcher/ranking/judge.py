"""Whether two records are one product. Unlike the ranker, this allows a record any number of right partners."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np

from offermatch._native import Comparisons
from offermatch.ranking.scorer import Scorer
from offermatch.ranking.trees import Trees, general_trees

_VETOED = -3.0  # the highest log-odds for records that plainly differ in more than a word or a brand


@dataclass
class Judge:
    scorer: Scorer
    context: Trees  # corrects a pair's score by its neighbourhood in a catalog
    blend: list[float] = field(default_factory=lambda: [1.0, 0.0, 0.0])  # the score, a constant, the encoder's cosine

    @classmethod
    def untrained(cls, general: str | None = None) -> Self:
        return cls(Scorer(general_trees("pairs", general)), general_trees("context", general))

    @property
    def uses_encoder(self) -> bool:
        return self.blend[2] != 0

    def scores(self, comparisons: Comparisons, cosines: np.ndarray | float) -> np.ndarray:
        """Log-odds. `cosines` are the encoder's."""
        scores = self.blend[0] * comparisons.scores(self.scorer.compiled) + self.blend[1] + self.blend[2] * cosines
        return np.where(comparisons.vetoed(), np.minimum(scores, _VETOED), scores)

    def save(self, folder: Path) -> None:
        self.scorer.save(folder)
        self.context.write(folder / "context.txt")
        (folder / "weights.json").write_text(json.dumps({"blend": self.blend}))

    @classmethod
    def load(cls, folder: Path) -> Self:
        weights = json.loads((folder / "weights.json").read_text())
        return cls(Scorer.load(folder), Trees.read(folder / "context.txt"), **weights)

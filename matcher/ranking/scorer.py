"""Features to log-odds: general trees, then corrections learned from one catalog's confirmed matches."""

import json
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from offermatch import _native
from offermatch.ranking.features import Features, FeatureSet
from offermatch.ranking.trees import Trees


@dataclass(frozen=True)
class Scorer:
    general: Trees
    sparse_weights: dict[str, float] = field(
        default_factory=dict
    )  # the weights of differences such as "swap lemon lime"
    local: Trees | None = None

    @cached_property
    def _compiled(self) -> _native.Scorer:
        return _native.Scorer(self.general, self.sparse_weights, self.local)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Scorer, (self.general, self.sparse_weights, self.local)

    @property
    def is_adapted(self) -> bool:
        return bool(self.sparse_weights or self.local)

    def scores(self, features: Features) -> np.ndarray:
        return self._compiled.scores(features.evidence)

    def contributions(self, features: np.ndarray) -> list[dict[str, float]]:
        """For each row, how far each topic moved the general trees."""
        numbers: dict[str, int] = {}
        topics = [numbers.setdefault(one.topic, len(numbers)) for one in self.general.features.features]
        moved = np.einsum("ij,jk->ik", self.general.contributions(features), np.eye(len(numbers))[topics])
        return [dict(zip(numbers, row, strict=True)) for row in moved.tolist()]

    def save(self, folder: Path) -> None:
        folder.mkdir()
        self.general.write(folder / "general.txt")
        if self.local:
            self.local.write(folder / "local.txt")
        (folder / "lexicon.json").write_text(json.dumps(self.sparse_weights))

    @classmethod
    def load(cls, folder: Path, features: FeatureSet) -> Self:
        local = Trees.read(folder / "local.txt", features.with_score()) if (folder / "local.txt").exists() else None
        sparse_weights = json.loads((folder / "lexicon.json").read_text())
        return cls(Trees.read(folder / "general.txt", features), sparse_weights, local)

"""Features to log-odds: general trees, then corrections learned from one catalog's confirmed matches."""

import json
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from offermatch import _native
from offermatch.ranking.features import FeatureTable
from offermatch.ranking.trees import Trees


@dataclass(frozen=True)
class Scorer:
    general: Trees
    lexicon: dict[str, float] = field(default_factory=dict)  # the weights of differences such as "swap lemon lime"
    local: Trees | None = None

    @cached_property
    def compiled(self) -> _native.Scorer:
        return _native.Scorer(self.general, self.lexicon, self.local)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Scorer, (self.general, self.lexicon, self.local)

    def influence(self, features: np.ndarray, table: FeatureTable) -> list[dict[str, float]]:
        """For each row, how far each topic moved the general trees."""
        numbers: dict[str, int] = {}
        topics = [numbers.setdefault(topic, len(numbers)) for topic, _ in table.values()]
        moved = np.einsum("ij,jk->ik", self.general.influence(features), np.eye(len(numbers))[topics])
        return [dict(zip(numbers, row, strict=True)) for row in moved.tolist()]

    def save(self, folder: Path) -> None:
        folder.mkdir()
        self.general.write(folder / "general.txt")
        if self.local:
            self.local.write(folder / "local.txt")
        (folder / "lexicon.json").write_text(json.dumps(self.lexicon))

    @classmethod
    def load(cls, folder: Path) -> Self:
        local = Trees.read(folder / "local.txt") if (folder / "local.txt").exists() else None
        return cls(Trees.read(folder / "general.txt"), json.loads((folder / "lexicon.json").read_text()), local)

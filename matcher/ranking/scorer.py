"""Features to log-odds: general trees, then corrections learned from one catalog's confirmed matches."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib import resources
from pathlib import Path
from typing import Self

import lightgbm
import numpy as np

# name: (the topic under which it is explained, whether more of it can only help (1) or only hurt (-1))
FeatureTable = Mapping[str, tuple[str, int]]


@dataclass
class Scorer:
    general: lightgbm.Booster
    lexicon: dict[str, float] = field(default_factory=dict)  # the weights of named differences
    local: lightgbm.Booster | None = None

    def scores(self, features: np.ndarray, named: Sequence[Sequence[str]]) -> np.ndarray:
        """`named` holds each row's named differences, and is read only if there is a lexicon."""
        if not len(features):
            return np.empty(0)
        threads = 1 if len(features) < 200 else 0
        scores = np.asarray(self.general.predict(features, raw_score=True, num_threads=threads))
        if self.lexicon:
            scores += [sum(self.lexicon.get(name, 0.0) for name in names) for names in named]
        if self.local:
            scores += self.local.predict(np.column_stack([features, scores]), raw_score=True, num_threads=threads)
        return scores

    def influence(self, features: np.ndarray, table: FeatureTable) -> list[dict[str, float]]:
        """For each row, how far each topic moved the general trees."""
        if not len(features):
            return []
        topics = sorted({topic for topic, _ in table.values()})
        membership = np.array([[topic == name for name in topics] for topic, _ in table.values()], dtype=float)
        moved = np.asarray(self.general.predict(features, pred_contrib=True))[:, :-1]
        return [dict(zip(topics, row, strict=True)) for row in (moved @ membership).tolist()]

    def save(self, folder: Path) -> None:
        folder.mkdir()
        write_trees(self.general, folder / "general.txt")
        if self.local:
            write_trees(self.local, folder / "local.txt")
        (folder / "lexicon.json").write_text(json.dumps(self.lexicon))

    @classmethod
    def load(cls, folder: Path) -> Self:
        local = read_trees(folder / "local.txt") if (folder / "local.txt").exists() else None
        return cls(read_trees(folder / "general.txt"), json.loads((folder / "lexicon.json").read_text()), local)


def general_trees(name: str, folder: str | None = None) -> lightgbm.Booster:
    """Trees that were trained on other catalogs: those that ship with the package, or those in `folder`."""
    source = Path(folder) if folder else resources.files("offermatch.ranking") / "general"
    return lightgbm.Booster(model_str=(source / f"{name}.txt").read_text(encoding="utf-8"))


def read_trees(file: Path) -> lightgbm.Booster:
    return lightgbm.Booster(model_str=file.read_text(encoding="utf-8"))


def write_trees(trees: lightgbm.Booster, file: Path) -> None:
    file.write_bytes(trees.model_to_string().encode())

"""Features to log-odds: general trees and a network, then corrections learned from one catalog's confirmed matches."""

import json
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from offermatch import _native
from offermatch.model.ranking.features import Features, FeatureSet
from offermatch.model.ranking.network import Network
from offermatch.model.ranking.trees import Trees, general_folder, general_trees


@dataclass(frozen=True)
class Scorer:
    general: Trees
    sparse_weights: dict[str, float] = field(default_factory=dict)  # of differences such as "swap lemon lime"
    local: Trees | None = None
    network: Network | None = None  # its score is averaged with that of the general trees
    linear: dict[str, float] = field(default_factory=dict)  # weights of features, where they have a value

    @classmethod
    def untrained(cls, name: str, folder: str | None = None) -> Self:
        trees = general_trees(name, folder)
        return cls(trees, network=Network.read(general_folder(folder) / f"{name}-network.json", trees.features))

    def write_general(self, folder: Path, name: str) -> None:
        """As `untrained` reads it."""
        if self.network:
            self.network.write(folder / f"{name}-network.json")
        self.general.write(folder / f"{name}.txt")

    @cached_property
    def _compiled(self) -> _native.Scorer:
        linear = [(self.general.features.columns[name], weight) for name, weight in self.linear.items()]
        return _native.Scorer(self.general, self.network, linear, self.sparse_weights, self.local)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Scorer, (self.general, self.sparse_weights, self.local, self.network, self.linear)

    @property
    def is_adapted(self) -> bool:
        return bool(self.sparse_weights or self.local)

    @property
    def texts(self) -> list[str]:
        """All that its scores depend on."""
        parts = (self.general, self.local, self.network)
        return [*(part.text for part in parts if part), json.dumps([self.sparse_weights, self.linear])]

    def scores(self, features: Features) -> np.ndarray:
        return self._compiled.scores(features.evidence)

    def contributions(self, features: np.ndarray) -> dict[str, np.ndarray]:
        """For each topic, how far it moved the general trees' score of each row."""
        names = self.general.features
        return dict(zip(names.topics, self.general.contributions(features, names.topic_numbers).T, strict=True))

    def save(self, folder: Path) -> None:
        folder.mkdir()
        self.general.write(folder / "general.txt")
        if self.local:
            self.local.write(folder / "local.txt")
        if self.network:
            self.network.write(folder / "network.json")
        if self.linear:
            (folder / "linear.json").write_text(json.dumps(self.linear))
        (folder / "lexicon.json").write_text(json.dumps(self.sparse_weights))

    @classmethod
    def load(cls, folder: Path, features: FeatureSet) -> Self:
        local = Trees.read(folder / "local.txt", features.with_score()) if (folder / "local.txt").exists() else None
        sparse_weights = json.loads((folder / "lexicon.json").read_text())
        return cls(
            Trees.read(folder / "general.txt", features),
            sparse_weights,
            local,
            Network.read(folder / "network.json", features),
            json.loads((folder / "linear.json").read_text()) if (folder / "linear.json").exists() else {},
        )

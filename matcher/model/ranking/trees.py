"""Trees in LightGBM's text format, run without LightGBM. They read features by the names in their text."""

import re
from pathlib import Path
from typing import Self

from offermatch import _native
from offermatch.model.ranking.features import (
    CONTEXT_FEATURES,
    MATCH_FEATURES,
    PAIR_FEATURES,
    WEIGHING_FEATURES,
    FeatureSet,
)

GENERAL_TREES = {"ranker": MATCH_FEATURES, "pairs": PAIR_FEATURES}
STAGE_TREES = {"weighing": WEIGHING_FEATURES, "context": CONTEXT_FEATURES}
_LINES = ("split_feature", "threshold", "decision_type", "left_child", "right_child", "leaf_value", "leaf_count")


class Trees(_native.Trees):
    """They score rows that have the columns of `features`. Trees that cannot be run rightly are a ValueError."""

    def __init__(self, text: str, features: FeatureSet) -> None:
        blocks = text.partition("\nend of trees")[0].split("\nTree=")
        header, *trees = (dict(line.partition("=")[::2] for line in block.splitlines()) for block in blocks)
        if "feature_names" not in header:
            raise ValueError("it is not LightGBM's text")
        if header.get("num_tree_per_iteration") != "1" or "average_output" in header or "\nis_linear=1" in text:
            raise ValueError("only plain boosted trees with one output can be run")
        self.names, self.features = header["feature_names"].split(), features
        if self.names == [f"Column_{column}" for column in range(len(features.unnamed))]:
            self.names = list(features.unnamed)
            text = re.sub("(?m)^feature_names=.*", f"feature_names={' '.join(self.names)}", text, count=1)
        if unknown := [name for name in self.names if name not in features.columns]:
            raise ValueError(f"it reads the unknown feature '{unknown[0]}'")
        self.text = text
        lines = [{name: tree.get(name, "") for name in _LINES} for tree in trees]
        super().__init__(len(features.columns), [features.columns[name] for name in self.names], lines)

    def __reduce__(self) -> tuple[type, tuple[str, FeatureSet]]:
        return Trees, (self.text, self.features)

    @classmethod
    def read(cls, file: Path, features: FeatureSet) -> Self:
        return cls(file.read_text(encoding="utf-8"), features)

    def write(self, file: Path) -> None:
        file.write_bytes(self.text.encode())


def general_folder(folder: str | None = None) -> Path:
    """With what was trained on other catalogs: the one that ships with the package, unless another is named."""
    return Path(folder) if folder else Path(__file__).with_name("general")


def stage_trees(name: str, folder: str | None = None) -> Trees:
    """Those that weigh a file, or a catalog's pairs. A model has none of its own, and neither need a folder."""
    own = general_folder(folder) / f"{name}.txt"
    return Trees.read(own if own.exists() else general_folder() / own.name, STAGE_TREES[name])


def general_trees(name: str, folder: str | None = None) -> Trees:
    return Trees.read(general_folder(folder) / f"{name}.txt", GENERAL_TREES[name])

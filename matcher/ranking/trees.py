"""Trees in LightGBM's text format, run without LightGBM."""

from importlib import resources
from pathlib import Path
from typing import Self

from offermatch import _native

_LINES = ("split_feature", "threshold", "decision_type", "left_child", "right_child", "leaf_value", "leaf_count")


class Trees(_native.Trees):
    def __init__(self, text: str) -> None:
        blocks = text.partition("\nend of trees")[0].split("\nTree=")
        header, *trees = (dict(line.partition("=")[::2] for line in block.splitlines()) for block in blocks)
        if "max_feature_idx" not in header:
            raise ValueError("not LightGBM's text")
        self.text, self.width = text, int(header["max_feature_idx"]) + 1
        numbers = [{name: list(map(float, tree.get(name, "").split())) for name in _LINES} for tree in trees]
        super().__init__(self.width, numbers)

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return Trees, (self.text,)

    @classmethod
    def read(cls, file: Path) -> Self:
        return cls(file.read_text(encoding="utf-8"))

    def write(self, file: Path) -> None:
        file.write_bytes(self.text.encode())


def general_trees(name: str, folder: str | None = None) -> Trees:
    """Trees that were trained on other catalogs: those that ship with the package, or those in `folder`."""
    source = Path(folder) if folder else resources.files("offermatch.ranking") / "general"
    return Trees((source / f"{name}.txt").read_text(encoding="utf-8"))

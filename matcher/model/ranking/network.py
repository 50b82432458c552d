"""The general neural pair scorer, run without torch. Like the trees, it reads features by name."""

import json
from pathlib import Path
from typing import Self

from offermatch import _native
from offermatch.model.ranking.features import TOKEN_FEATURES, FeatureSet


class Network(_native.Network):
    """It scores rows that have the columns of `features`. A network that cannot be run rightly is a ValueError."""

    def __init__(self, text: str, features: FeatureSet) -> None:
        self.text, self.features, saved = text, features, json.loads(text)
        try:
            columns = [features.columns[name] for name in saved["features"]]
            token_columns = [TOKEN_FEATURES.columns[name] for name in saved["token_features"]]
            super().__init__(len(features.columns), columns, token_columns, saved["weights"])
        except (KeyError, IndexError, TypeError) as error:
            raise ValueError(f"its network needs {error}, which is unknown") from error

    def __reduce__(self) -> tuple[type, tuple[str, FeatureSet]]:
        return Network, (self.text, self.features)

    @classmethod
    def read(cls, file: Path, features: FeatureSet) -> Self | None:
        """Trees of format 1 come without one."""
        return cls(file.read_text(encoding="utf-8"), features) if file.exists() else None

    def write(self, file: Path) -> None:
        file.write_bytes(self.text.encode())

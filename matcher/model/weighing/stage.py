"""The learned stage: trees that correct each candidate's log-odds by what the file, and the stored feeds, show."""

from typing import NamedTuple

import numpy as np

from offermatch import _native
from offermatch.model.ranking.trees import Trees
from offermatch.model.weighing.clues import Clues
from offermatch.model.weighing.habits import Habits

ADAPTED_WEIGHT = 0.5  # chosen with the constants of calibration/decoys.py


class Stage(NamedTuple):
    trees: Trees
    weight: float = 1.0  # less for a ranker that has learned this catalog's words from labels

    def corrections(self, features: np.ndarray, log_odds: np.ndarray) -> np.ndarray:
        """For candidates with these `file_features`, and these log-odds."""
        return _native.corrections(self.trees, self.weight, features, log_odds).reshape(log_odds.shape)


def file_features(
    habits: Habits, sellers: np.ndarray, rows: np.ndarray, clues: Clues, competition: np.ndarray, products: int
) -> np.ndarray:
    """The WEIGHING_FEATURES of each offer's candidates, but for the score. The catalog has so many `products`."""
    arrays = {**clues._asdict(), "sellers": sellers, "rows": np.ascontiguousarray(rows), "competition": competition}
    return habits.features(arrays, products).reshape(*rows.shape, -1)

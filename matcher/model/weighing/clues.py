"""What the file's stage knows about each of an offer's best candidates, besides its score."""

from typing import NamedTuple, Self

import numpy as np

from offermatch import _native
from offermatch._native import KEPT_FEATURES
from offermatch.facts.sales_words import is_about_the_sale
from offermatch.model.ranking.features import MATCH_FEATURES, Features

WEIGHED = 4  # candidates an offer; the others have next to no chance
_COLUMNS = [MATCH_FEATURES.columns[name] for name in KEPT_FEATURES]


class Clues(NamedTuple):
    """A row an offer and a column a candidate. Then come the offer's side and the product's, and their words."""

    words: np.ndarray  # keys of the unexplained ones, or 0
    weights: np.ndarray  # their rarity; negative where the other side has the word nearly alike
    features: np.ndarray  # KEPT_FEATURES
    explained: np.ndarray  # keys of the words that the first candidate has too; it has no column a candidate
    prices: np.ndarray  # the offer's, as a log, or NaN

    @classmethod
    def of(cls, features: Features, chosen: np.ndarray, at: tuple[np.ndarray, np.ndarray], prices: np.ndarray) -> Self:
        """The `chosen` rows of the features go to the places and columns in `at`."""
        shape = len(prices), WEIGHED
        words, weights = (np.zeros((*shape, 2, _native.UNEXPLAINED_WORDS), kind) for kind in (np.uint32, np.float32))
        kept = np.zeros((*shape, len(_COLUMNS)), np.float32)
        explained, is_first = np.zeros((len(prices), _native.EXPLAINED_WORDS), np.uint32), at[1] == 0
        found = features.evidence.unexplained(chosen.tolist())
        for place in np.flatnonzero(features["frame"][chosen] == 1).tolist():
            if is_about_the_sale(features.evidence.lone_insertion(chosen.item(place))):
                found[0][place], found[1][place] = 0, 0
        words[at], weights[at] = found
        explained[at[0][is_first]] = features.evidence.explained(chosen[is_first].tolist())
        kept[at] = features.values[chosen[:, None], _COLUMNS]
        return cls(words, weights, kept, explained, prices)

    def feature(self, name: str) -> np.ndarray:
        return self.features[..., KEPT_FEATURES.index(name)]

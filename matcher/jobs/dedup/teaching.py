"""What people's marks teach about words, for the pairs that have no mark."""

from collections.abc import Mapping

import numpy as np

from offermatch.jobs.dedup.scoring import ScoredPairs
from offermatch.model.calibration.odds import log_odds, sigmoid
from offermatch.model.weighing.vocabulary import Example, Vocabulary

_WEIGHT = 0.5  # against an answer about an offer, whose seller's words mean more; set by hand


def taught(probabilities: np.ndarray, found: ScoredPairs, said: Mapping[int, bool]) -> np.ndarray:
    """`said` tells for some of the pairs whether they are one product."""
    if not said:
        return probabilities
    playing, words = np.flatnonzero(found.is_playing), found.clues["words"].reshape(len(found.clues), 1, -1)
    words = np.concatenate([words, np.zeros_like(words)], 1)  # a pair has no sides, so all go on the first
    places = np.searchsorted(playing, list(said)).tolist()
    examples = (
        Example(frozenset(words[place, 0].tolist()) - {0}, str(found.pairs[link, 0]), is_same)
        for place, (link, is_same) in zip(places, said.items(), strict=True)
    )
    effects = Vocabulary(examples).effects(words, 1.0 * (words > 0))
    moved, corrected = playing[effects != 0], probabilities.copy()
    corrected[moved] = sigmoid(log_odds(probabilities[moved]) + _WEIGHT * effects[effects != 0]) * (
        corrected[moved] > 0
    )
    return corrected

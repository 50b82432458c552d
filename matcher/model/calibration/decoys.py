"""What absent offers score, without any label.

A decoy is an offer's score with its best candidate hidden, so it scores as an absent offer does. Where decoys are as
common as a file's own offers, those are absent; where the file has far more, they are present. This is the target-decoy
estimate of the false discovery rate.
"""

import numpy as np

from offermatch.model.calibration.curve import Evidence
from offermatch.model.calibration.odds import log_odds, shift, sigmoid
from offermatch.model.calibration.tallies import STATED, Tally

# These were chosen together, by a search for the most automatic matches that keep the precision. It ran on the
# matches.csv of the catalogs of the `accuracy` and `feeds` benchmarks, with 18% to 90% of the offers absent.
GENERAL_MARGIN = 0.0  # how much higher real absent offers score than decoys, in log-odds
ADAPTED_MARGIN = -0.6  # the same for a ranker that was fitted to this catalog
_SURE = 1.75  # the presence at which an offer's decoy counts half
_BY_DECOYS, _BY_RANKER, _OFFSET = 0.4, 1.2, -0.45  # the absent share's log-odds, from those of two rough counts
_WEIGHT, _MOST_WEIGHT = 10, 360  # of a doubtful offer as evidence, and of all together
_BIAS = 0.45
_MOST_SURPRISE, _NEIGHBOURS = 8, np.ones(9)  # times the odds of a mistake that the ranker states, over so many bins
# Low down most offers are absent, and a ratio of two counts cannot tell 70% from 95%.
_TRUST = sigmoid(log_odds(STATED) + 1.3)


def presence_of(scores: np.ndarray) -> np.ndarray:
    """Each offer's log-odds that one of its candidates is right."""
    return np.asarray(np.logaddexp.reduce(scores, axis=1))


def sureness(presence: np.ndarray) -> np.ndarray:
    """How far each offer's decoy counts. Only a present offer makes a true one."""
    return sigmoid(presence - _SURE)


def middle_half(decoys: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
    """The presences between which half of the decoys lie."""
    if not len(decoys):
        return -np.inf, -np.inf
    order = np.argsort(decoys, kind="stable")
    total = np.cumsum(weights[order])
    low, high = decoys[order][np.searchsorted(total, total[-1] * np.array([0.25, 0.75]))].tolist()
    return low, high


def absent_count(presence: np.ndarray, low: float, high: float) -> float:
    """Of offers with these presences, where the decoys' middle half lies from `low` to `high`.

    Few present offers score that low, and half as many absent ones lie above it as within it. That count fails where
    absent offers are nearer to the products than the products are to each other, so the ranker's own counts too.
    """
    by_decoys = np.count_nonzero(presence < high) + np.count_nonzero((low <= presence) & (presence < high)) / 2
    counts = np.minimum([by_decoys, sigmoid(-presence - shift(0.5)).sum()], len(presence))
    spare = 0.5 + len(presence) / 100  # so that neither is ever none or all
    odds = log_odds((counts + spare) / (len(presence) + 2 * spare))
    return float(len(presence) * sigmoid(odds @ (_BY_DECOYS, _BY_RANKER) + _OFFSET))


def decoy_evidence(scores: Tally) -> Evidence:
    """Decoys differ from real absent offers in ways that more of them do not even out, so their weight has a limit."""
    # A catalog's own duplicates make decoys that score as sure matches do, so there is a limit to what they can show.
    most = np.convolve((scores.count + 0.02) * sigmoid(np.log(_MOST_SURPRISE) - log_odds(STATED)), _NEIGHBOURS, "same")
    believed = np.minimum(most / np.maximum(np.convolve(scores.wrong, _NEIGHBOURS, "same"), 1e-9), 1)
    trusted = Tally(scores.count, scores.wrong * believed) * (_WEIGHT * _TRUST)
    doubtful = trusted.count @ (4 * STATED * (1 - STATED))
    return (trusted * (_MOST_WEIGHT / (_MOST_WEIGHT + doubtful))).evidence(_BIAS)

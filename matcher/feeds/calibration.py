"""How many of a feed's offers are absent, and how likely each one is to be present, without any label.

An offer's `presence` is its log-odds that some candidate is right. Where decoys are as common as the feed's own
offers, those are absent; where the feed has far more, they are present. This is the target-decoy estimate of the local
false discovery rate. With few decoys it leans on the ranker's own probabilities, shifted by the absent share.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from offermatch.ranking.ranker import log_odds, sigmoid
from offermatch.thresholds import absent_odds

_UNMEASURED, _PRIOR_OFFERS = 0.5, 10  # the absent share that a very small feed keeps
_LEAST_SHARE, _MOST_SHARE = 0.03, 0.9  # beyond these, the estimate is mostly noise
_GRID = np.arange(-12, 16, 0.25)
_BANDWIDTH = 0.3
# Real absent offers score a little higher than decoys, some being a second listing of the product that they resemble.
_DECOY_MARGIN = 0.25
_RANKER_MARGIN = 0.6  # and the ranker's own log-odds run about this much too low
_PRIOR_DECOYS = 100
_SELLER_PRIOR_OFFERS = 20


def presence_of(candidates: np.ndarray) -> np.ndarray:
    return np.asarray(np.logaddexp.reduce(candidates, axis=1))


def shift(absent: float) -> float:
    """What an absent share adds to every log-odds."""
    return -math.log(absent_odds(min(max(absent, _LEAST_SHARE), _MOST_SHARE)))


def absent_share(presence: np.ndarray, decoys: np.ndarray) -> float:
    """Half of the absent offers score below the decoys' median, and hardly any present one does."""
    scored = ~np.isnan(decoys)
    order = np.argsort(decoys[scored])
    share = _UNMEASURED
    for _ in range(2 if len(order) else 0):
        weights = np.cumsum(sigmoid(presence[scored][order] + shift(share)))  # only a present offer makes a decoy
        median = decoys[scored][order][np.searchsorted(weights, weights[-1] / 2)]
        below = 2.0 * int(np.count_nonzero(presence < median))
        # Offers that resemble nothing are absent, even where the catalog is too varied for decoys to show it.
        hopeless = float(sigmoid(-2 * (presence + 3)).sum())
        share = (min(max(below, hopeless), len(presence)) + _PRIOR_OFFERS * _UNMEASURED) / (
            len(presence) + _PRIOR_OFFERS
        )
    return share


@dataclass(frozen=True)
class Calibration:
    true_log_odds: np.ndarray  # of being present, at each presence in _GRID

    @classmethod
    def fit(cls, presence: np.ndarray, decoys: np.ndarray) -> Self:
        from scipy.optimize import (
            isotonic_regression,  # late: `match` estimates the share too, and starts without SciPy
        )

        share, scored = absent_share(presence, decoys), ~np.isnan(decoys)
        weights = sigmoid(presence[scored] + shift(share))
        offers = _density(presence, np.ones(len(presence))) + 1e-9
        absent = _density(decoys[scored] + _DECOY_MARGIN, weights) / max(weights.sum(), 1e-9)
        by_decoys = np.minimum(min(share, _MOST_SHARE) * len(presence) * absent / offers, 1)
        by_ranker = sigmoid(-(_GRID + shift(share) + _RANKER_MARGIN))
        # Among low scores nearly all are absent, and a ratio of two densities cannot tell 95% from 99%.
        trust = weights.sum() / (weights.sum() + _PRIOR_DECOYS) * sigmoid(2 * _GRID)
        falling = isotonic_regression(trust * by_decoys + (1 - trust) * by_ranker, weights=offers, increasing=False).x
        return cls(-log_odds(falling) + 0.01 * _GRID)  # strictly rising, so that calibration ties no two offers

    def applied(self, presence: np.ndarray) -> np.ndarray:
        return np.asarray(np.interp(presence, _GRID, self.true_log_odds))


def seller_shift(own: np.ndarray, overall_present: float) -> float:
    """How much likelier one seller's offers are to be present than all the file's, in log-odds. By EM."""
    moved, overall = 0.0, log_odds(np.array(overall_present))
    for _ in range(30):
        present = sigmoid(own + moved).sum() + _SELLER_PRIOR_OFFERS * overall_present
        moved = float(log_odds(present / (len(own) + _SELLER_PRIOR_OFFERS)) - overall)
    return moved


def _density(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    fine = np.arange(_GRID[0], _GRID[-1], 0.05)
    counts = np.bincount(np.searchsorted(fine, values - 0.025).clip(max=len(fine) - 1), weights, len(fine))
    kernel = sigmoid((_GRID[:, None] - fine) / _BANDWIDTH)
    return np.asarray(kernel * (1 - kernel) @ counts)

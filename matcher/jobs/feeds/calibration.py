"""How many of a feed's offers are absent, and how likely each one is to be present, without any label.

An offer's `presence` is its log-odds that some candidate is right. Where decoys are as common as the feed's own
offers, those are absent; where the feed has far more, they are present. This is the target-decoy estimate of the local
false discovery rate. With few decoys it leans on the ranker's own probabilities, shifted by the absent share.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from offermatch.model.ranking.ranker import log_odds, sigmoid
from offermatch.model.thresholds import absent_odds

_UNMEASURED, _PRIOR_OFFERS = 0.5, 10  # the absent share that a very small feed keeps
_LEAST_SHARE, _MOST_SHARE = 0.03, 0.9  # beyond these, the estimate is mostly noise
_GRID = np.arange(-12, 16, 0.25)
_BANDWIDTH = 0.3
_DECOYS_FROM = 2.0  # lower down most offers are absent, and a ratio of two densities cannot tell 70% from 95%
_PRIOR_DECOYS = 50
_ROUNDS = 3
_SELLER_PRIOR_OFFERS = 20


class Margins(NamedTuple):
    """In log-odds, as measured on labelled feeds."""

    decoys: float  # how much higher real absent offers score than decoys
    ranker: float  # how much the ranker's own odds understate


GENERAL = Margins(0.35, 0.7)
ADAPTED = Margins(0.65, 0.5)  # a ranker that was fitted to this catalog has learned its decoys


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
        share = _with_prior(min(max(below, hopeless), len(presence)), len(presence))
    return share


def _with_prior(absent: float, offers: int) -> float:
    return (absent + _PRIOR_OFFERS * _UNMEASURED) / (offers + _PRIOR_OFFERS)


@dataclass(frozen=True)
class Calibration:
    true_log_odds: np.ndarray  # of being present, at each presence in _GRID

    @classmethod
    def fit(cls, presence: np.ndarray, decoys: np.ndarray, margins: Margins) -> Self:
        from scipy.optimize import (
            isotonic_regression,  # late: `match` estimates the share too, and starts without SciPy
        )

        share, scored = absent_share(presence, decoys), ~np.isnan(decoys)
        offers = _density(presence, np.ones(len(presence))) + 1e-9
        for _ in range(_ROUNDS):
            weights = sigmoid(presence[scored] + shift(share))
            absent = _density(decoys[scored] + margins.decoys, weights) / max(weights.sum(), 1e-9)
            by_decoys = np.minimum(share * len(presence) * absent / offers, 1)
            by_ranker = sigmoid(-(_GRID + shift(share) + margins.ranker))
            trust = weights.sum() / (weights.sum() + _PRIOR_DECOYS) * sigmoid(2 * (_GRID - _DECOYS_FROM))
            mixed = trust * by_decoys + (1 - trust) * by_ranker
            falling = isotonic_regression(mixed, weights=offers, increasing=False).x
            share = _with_prior(float(np.interp(presence, _GRID, falling).sum()), len(presence))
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

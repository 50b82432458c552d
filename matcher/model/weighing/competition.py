"""A seller seldom lists one product twice, so a sure offer for a product speaks against their other offers for it.

A second listing of a product counts as `repeats` times as likely as a first, and that is measured in the feed itself.
The offers' beliefs about their candidates are then made consistent by belief propagation.
"""

import numpy as np

# Set by hand; the `feeds` benchmark shows a change.
_SURE = 0.9
_USUAL_REPEATS = 0.1  # of a named seller; an unnamed source may be many sellers, so 1
_FEWEST_REPEATS = 0.05
_PRIOR_PAIRS = 2
_ROUNDS, _RATE_ROUNDS = 6, 4


def repeat_rate(rows: np.ndarray, log_odds: np.ndarray, products: int, is_named: bool) -> float:
    """How often two sure offers have one product, as a share of how often chance would have it.

    Near twins look like repeats at first, and competition then takes them out of the count.
    """
    rate = 1.0
    for _ in range(_RATE_ROUNDS):
        rate = _counted_rate(rows, log_odds + penalties(rows, log_odds, rate), products, is_named)
    return rate


def _counted_rate(rows: np.ndarray, log_odds: np.ndarray, products: int, is_named: bool) -> float:
    odds = np.exp(log_odds)
    sure = rows[odds / (1 + odds.sum(1, keepdims=True)) > _SURE]
    counts = np.unique(sure, return_counts=True)[1]
    found, by_chance = (counts * (counts - 1)).sum() / 2, len(sure) * (len(sure) - 1) / 2 / max(products, 1)
    usual = _USUAL_REPEATS if is_named else 1
    return float(np.clip((found + _PRIOR_PAIRS * usual) / (by_chance + _PRIOR_PAIRS), _FEWEST_REPEATS, 1))


def penalties(rows: np.ndarray, log_odds: np.ndarray, repeats: float) -> np.ndarray:
    """For one seller's distinct offers: what the other offers take off each candidate's log-odds."""
    odds, factor = np.exp(log_odds.clip(max=20)), np.ones_like(log_odds)
    for _ in range(_ROUNDS if repeats < 1 and len(rows) else 0):
        weighed = odds * factor
        claim = np.log1p(repeats * odds / np.maximum(1 + weighed.sum(1, keepdims=True) - weighed, 1))
        by_others = np.bincount(rows.ravel() + 1, claim.ravel()).astype(np.float32)[rows + 1] - claim
        factor = repeats / (1 - (1 - repeats) * np.exp(-by_others.clip(min=0)))
    return np.log(factor)

"""Probabilities and log-odds, and what the share of absent offers does to them."""

import math

import numpy as np

from offermatch.core.errors import InputError

USUAL_ABSENT = 0.2  # the share of offers with no product in the catalog that a ranker's scores are meant for
NEVER = -40.0  # the log-odds of a candidate that is not there
_LEAST_ABSENT = 0.02  # some answers are wrong even where nothing is absent


def sigmoid(scores: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -scores))


def log_odds(probabilities: np.ndarray) -> np.ndarray:
    probabilities = np.minimum(np.maximum(probabilities, 1e-12), 1 - 1e-12)
    return np.log(probabilities / (1 - probabilities))


def check_absent(absent: float) -> None:
    if not 0 <= absent < 1:
        raise InputError(f"The absent share is {absent}, but must be at least 0 and below 1, such as 0.75.")


def absent_odds(absent: float) -> float:
    """How many times likelier than usual an offer is to be absent, where this share of them is."""
    share = max(absent, _LEAST_ABSENT)
    return share * (1 - USUAL_ABSENT) / ((1 - share) * USUAL_ABSENT)


def shift(absent: float) -> float:
    """What an absent share adds to every candidate's log-odds."""
    return -math.log(absent_odds(absent))


def chances(scores: np.ndarray) -> np.ndarray:
    """Each candidate's probability, from its log-odds against "none". There is a row an offer."""
    odds = np.exp(scores.astype(np.float64))
    return np.asarray(odds / (1 + odds.sum(1, keepdims=True)))

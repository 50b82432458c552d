"""What absent offers score, without any label.

A decoy is an offer's score with its best candidate hidden, so it scores as an absent offer does. Where decoys are as
common as a file's own offers, those are absent; where the file has far more, they are present. This is the target-decoy
estimate of the false discovery rate.
"""

import numpy as np

from offermatch.model.calibration.odds import shift, sigmoid


def presence_of(scores: np.ndarray) -> np.ndarray:
    """Each offer's log-odds that one of its candidates is right."""
    return np.asarray(np.logaddexp.reduce(scores, axis=1))


def decoy_median(presence: np.ndarray, decoyed: np.ndarray, decoys: np.ndarray) -> float:
    """`decoys` are the presences of the offers at the places `decoyed`. Only a present offer makes a true decoy."""
    order, share, median = np.argsort(decoys, kind="stable"), 0.5, -np.inf
    for _ in range(2 if len(order) else 0):
        weights = np.cumsum(sigmoid(presence[decoyed][order] + shift(min(share, 0.9))))
        median = float(decoys[order][np.searchsorted(weights, weights[-1] / 2)])
        share = absent_count(presence, median) / len(presence)
    return median


def absent_count(presence: np.ndarray, median: float) -> float:
    """Half of the absent offers score below the decoys' median, and hardly any present one does."""
    # Offers that resemble nothing are absent, even where the catalog is too varied for decoys to show it.
    hopeless = float(sigmoid(-2 * (presence + 3)).sum())
    return min(max(2.0 * int(np.count_nonzero(presence < median)), hopeless), len(presence))

"""How duplicated a catalog is, and what that does to its pairs' probabilities.

One author's siblings can score as high as duplicates, but they keep their words in one order and one style. So only the
pairs that look written by two authors are counted.
"""

import numpy as np
from scipy.special import expit

from offermatch.model.calibration.curve import Calibration
from offermatch.model.calibration.sampling import BANDS
from offermatch.model.calibration.tallies import Tally

# Set by hand; the `dedup` benchmark shows a change.
USUAL_ODDS = 0.08  # that a pair of neighbours is one product, in the catalog that a score is meant for
_PER_COUNTED = 1.8  # true pairs, over catalogs of every shape: some are worded alike, and some score low
_PRIOR_PAIRS = 25  # a handful of records says little, and counts as a usual catalog
_FEWEST_APART, _MOST_ANSWERS = 100, 100


def odds_shift(same: float, different: float) -> float:
    """What a catalog with so many pairs of each kind adds to every score."""
    return float(np.log((same + _PRIOR_PAIRS * USUAL_ODDS) / (different + _PRIOR_PAIRS) / USUAL_ODDS))


def estimated_shift(scores: np.ndarray, is_counted: np.ndarray) -> float:
    """`scores` are of each listing with its nearest. The count does not depend on the shift, so it cannot run away."""
    return odds_shift(_PER_COUNTED * expit(2 * scores[is_counted], dtype=float).sum(), len(scores))


def checked_by_barcodes(probabilities: np.ndarray, is_apart: np.ndarray, is_open: np.ndarray) -> np.ndarray:
    """Lower the probabilities of the `is_open` pairs, which barcodes do not settle, if known non-matches score as high.

    The `is_apart` pairs have different barcodes, and were scored without them. So they are decoys.
    """
    likely = np.flatnonzero(is_open & (probabilities >= BANDS[0]))
    if is_apart.sum() < _FEWEST_APART or not len(likely):
        return probabilities
    own, decoys = (np.flatnonzero(flags & (probabilities > 0)) for flags in (is_open, is_apart))
    tally = Tally.of(probabilities[own]) + Tally.of(probabilities[decoys], 0, is_open.sum() / is_apart.sum())
    calibration = Calibration.fit((tally * min(_MOST_ANSWERS / len(likely), 1)).evidence(0, BANDS[0]))
    lowered = probabilities.copy()
    lowered[own] = np.minimum(calibration.applied(probabilities[own]), probabilities[own])
    return lowered

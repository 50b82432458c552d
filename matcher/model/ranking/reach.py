"""Candidates that are not worth comparing, because the encoder and the n-grams both put them far behind.

A candidate's lag is how far its cosine by the encoder lies below that of the encoder's favourite. The reach is the lag
that right answers stayed within in training, so a catalog whose encoder is a poor guide keeps all of its candidates.
"""

import numpy as np

from offermatch.model.ranking.groups import Groups
from offermatch.model.retrieval.candidates import Candidates

# Set by hand; the `speed` benchmark shows a change.
_NEAREST, _NEAREST_TITLES = 5, 3  # by n-grams, with confirmed offers and without
_LOST_SHARE = 0.002  # of the right answers
_LEAST_REACH = 0.2


def within_reach(candidates: Candidates, reach: float | None) -> Candidates:
    if reach is None:
        return candidates
    groups, cosines, titles = Groups.of(candidates["offer"]), candidates.encoder_cosine, candidates["ngram_cosine"]
    kept = is_spared(groups, np.maximum(titles, candidates["confirmed_cosine"]), titles, candidates["barcode_holders"])
    return candidates.among(kept | (groups.max(cosines)[groups.owner] - cosines <= reach))


def is_spared(groups: Groups, nearness: np.ndarray, titles: np.ndarray, barcodes: np.ndarray) -> np.ndarray:
    """Which candidates are compared whatever their lag."""
    spared, ranks = barcodes > 0, groups.ranks
    spared[groups.order(nearness)[ranks < _NEAREST]] = True
    spared[groups.order(titles)[ranks < _NEAREST_TITLES]] = True
    return spared


def measured_reach(lags: np.ndarray) -> float | None:
    """`lags` are of right answers that the encoder was not trained on, and 0 for spared ones. Too few give None."""
    lost = int(_LOST_SHARE * len(lags))
    return max(float(np.sort(lags)[-lost]), _LEAST_REACH) if lost else None

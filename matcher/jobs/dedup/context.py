"""A pair's neighbourhood as evidence: duplicates share their duplicates, and siblings share their wording."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.special import expit

from offermatch.core.records import Record
from offermatch.jobs.dedup.wording import wording_features
from offermatch.model.ranking.features import CONTEXT_FEATURES
from offermatch.model.ranking.trees import Trees

IN_PLAY = -2.99  # pairs with lower log-odds, and so those that are never joined, stay as they are
_NO_RUNNER_UP = -6.0
_OF_TWO_AUTHORS = ("reordered", "written_otherwise", "other_fields")
_BATCH = 20_000


def context_features(records: Sequence[Record], pairs: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """A row of CONTEXT_FEATURES for each pair that is in play. `records` has one a listing."""
    listings, playing = len(records), scores > IN_PLAY
    probabilities, ends, own = expit(scores), pairs[playing].T, scores[playing]
    best, second = _two_best(listings, pairs, scores)
    weaker, stronger = np.sort(np.where(own >= best[ends], second[ends], best[ends]), axis=0)
    totals = sum(np.bincount(column, probabilities, listings) for column in pairs.T)
    smaller, larger = np.sort(np.asarray(totals)[ends] - probabilities[playing], axis=0)
    shared, disputed = _thirds(sparse.coo_array((probabilities, tuple(pairs.T)), (listings, listings)).tocsr(), ends)
    return CONTEXT_FEATURES.stack(
        {
            "score": own,
            "smaller_lead": own - stronger,
            "larger_lead": own - weaker,
            "weaker_runner_up": weaker,
            "stronger_runner_up": stronger,
            "smaller_degree": smaller,
            "larger_degree": larger,
            "shared": shared,
            "shared_share": shared / (larger + 0.5),
            "disputed": disputed,
            **wording_features(records, ends.T),
        }
    )


def _two_best(listings: int, pairs: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each listing's two highest scores."""
    telling = scores > _NO_RUNNER_UP
    ends, both = pairs[telling].T.ravel(), np.tile(scores[telling], 2)
    order = np.lexsort((both, ends))
    others = order[np.diff(ends[order], append=-1) == 0]
    best, second = np.full(listings, _NO_RUNNER_UP), np.full(listings, _NO_RUNNER_UP)
    np.maximum.at(best, ends, both)
    np.maximum.at(second, ends[others], both[others])
    return best, second


def _thirds(links: sparse.csr_array, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Over the listings that were compared with both ends: how far they agree, and the widest disagreement."""
    links, shared, disputed = links + links.T, [np.empty(0)], [np.empty(0)]
    for start in range(0, ends.shape[1], _BATCH):
        one, other = (links[rows] for rows in ends[:, start : start + _BATCH])
        shared.append(one.multiply(other).sum(1))
        disputed.append(abs(one.multiply(other > 0) - other.multiply(one > 0)).max(1).toarray().ravel())
    return np.concatenate(shared), np.concatenate(disputed)


def in_context(
    trees: Trees, records: Sequence[Record], pairs: np.ndarray, scores: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each pair's corrected log-odds, and whether it looks written by two authors."""
    corrected, playing, is_reworded = scores.copy(), scores > IN_PLAY, np.zeros(len(scores), bool)
    if playing.any():
        features = context_features(records, pairs, scores)
        corrected[playing] += trees.scores(features)
        is_reworded[playing] = features[:, [CONTEXT_FEATURES.columns[name] for name in _OF_TWO_AUTHORS]].any(1)
    return corrected, is_reworded

"""A pair's neighbourhood as evidence: duplicates share their duplicates, and some catalogs have many more of them."""

from collections import defaultdict

import lightgbm
import numpy as np
from scipy.special import expit

# name: whether more of it can only help (1) or only hurt (-1)
CONTEXT_FEATURES = {
    "score": 1,
    "smaller_lead": 1,
    "larger_lead": 1,
    "weaker_rival": 0,
    "stronger_rival": 0,
    "smaller_degree": 0,
    "larger_degree": 0,
    "shared": 1,
    "shared_share": 1,
    "disputed": -1,
    "duplication": 1,
}
IN_PLAY = -2.99  # pairs with lower log-odds, and so vetoed ones, stay as they are
_NO_RIVAL = -6.0


def context_features(listings: int, pairs: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """A row of CONTEXT_FEATURES for each pair that is in play."""
    probabilities = expit(scores)
    ends, both = pairs.T.ravel(), np.tile(scores, 2)
    best, second = np.full(listings, _NO_RIVAL), np.full(listings, _NO_RIVAL)
    order = np.lexsort((both, ends))
    is_best = np.zeros(len(ends), dtype=bool)
    is_best[order[np.diff(ends[order], append=-1) != 0]] = True
    np.maximum.at(best, ends, both)
    np.maximum.at(second, ends[~is_best], both[~is_best])
    rivals = np.sort(np.where(is_best, second[ends], best[ends]).reshape(2, -1), axis=0)
    degrees = np.sort(np.bincount(ends, np.tile(probabilities, 2), listings)[pairs.T] - probabilities, axis=0)

    links: dict[int, dict[int, float]] = defaultdict(dict)
    for (first, other), probability in zip(pairs.tolist(), probabilities.tolist(), strict=True):
        links[first][other] = links[other][first] = probability
    playing = scores > IN_PLAY
    shared, disputed = [], []
    for first, other in pairs[playing].tolist():
        thirds = [(links[first][third], links[other][third]) for third in links[first].keys() & links[other].keys()]
        shared.append(sum(one * two for one, two in thirds))
        disputed.append(max((abs(one - two) for one, two in thirds), default=0))
    own = [scores, scores - rivals[1], scores - rivals[0], *rivals, *degrees]
    duplication = np.full(len(shared), (expit(best - 1).sum() + 1) / (listings + 5))
    return np.column_stack(
        [*(column[playing] for column in own), shared, shared / (degrees[1][playing] + 0.5), disputed, duplication]
    )


def in_context(trees: lightgbm.Booster, listings: int, pairs: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Each pair's probability."""
    corrected, playing = scores.copy(), scores > IN_PLAY
    if playing.any():
        corrected[playing] += trees.predict(context_features(listings, pairs, scores), raw_score=True)
    return expit(corrected)

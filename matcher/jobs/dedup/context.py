"""The catalog as evidence: duplicates share their duplicates, and siblings their wording and their differences."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.special import expit

from offermatch._native import UNEXPLAINED_WORDS
from offermatch.core.records import Record
from offermatch.jobs.dedup.shape import estimated_shift
from offermatch.jobs.dedup.style import style_features
from offermatch.jobs.dedup.wording import wording_features
from offermatch.model.ranking.features import CONTEXT_FEATURES, KEPT_PAIR_FEATURES, PAIR_FEATURES, Features
from offermatch.model.ranking.trees import Trees

IN_PLAY = -4.5  # pairs with lower log-odds are never joined or listed
# Of a pair that is in play: some of its features, and the keys of each side's unexplained words.
CLUES = np.dtype([("features", np.float16, len(KEPT_PAIR_FEATURES)), ("words", np.uint32, (2, UNEXPLAINED_WORDS))])
_KEPT = [PAIR_FEATURES.columns[name] for name in KEPT_PAIR_FEATURES]
_NO_RUNNER_UP = -6.0
_OF_TWO_AUTHORS = ("reordered", "written_otherwise", "other_fields")
_LARGE_CATALOG = 1_000  # listings
# The log-odds that a plain rewording has at least, and how much may go unexplained in one. Both were set by hand.
_REWORDED, _NEXT_TO_NOTHING = 3.5, 0.01
_SIBLING, _OTHER_PRICE = 0.5, 0.4  # the most log-odds of such a pair in a clean catalog, and a log; set by hand
_SIDES = "offer", "product"
_BATCH = 20_000


def clues_of(features: Features) -> np.ndarray:
    clues = np.empty(len(features.values), CLUES)
    clues["features"], clues["words"] = features.values[:, _KEPT], features.evidence.unexplained(range(len(clues)))[0]
    return clues


def context_features(
    records: Sequence[Record], pairs: np.ndarray, scored: np.ndarray, clues: np.ndarray, near: int
) -> np.ndarray:
    """A row of CONTEXT_FEATURES for each pair that is in play.

    `records` has one a listing. The first `near` pairs are of each listing with its nearest.
    """
    scores = scored["score"].astype(float)
    listings, playing = len(records), scores > IN_PLAY
    probabilities, ends, own = expit(scores), pairs[playing].T, scores[playing]
    best, second = _two_best(listings, pairs, scores)
    weaker, stronger = np.sort(np.where(own >= best[ends], second[ends], best[ends]), axis=0)
    totals = sum(np.bincount(column, probabilities, listings) for column in pairs.T)
    smaller, larger = np.sort(np.asarray(totals)[ends] - probabilities[playing], axis=0)
    shared, disputed = _thirds(sparse.coo_array((probabilities, tuple(pairs.T)), (listings, listings)).tocsr(), ends)
    wording, is_counted = wording_features(records, ends.T), scored["is_alike"].copy()
    is_reworded = np.any([wording[name] for name in _OF_TWO_AUTHORS], 0)
    is_counted[playing] |= is_reworded
    shape = estimated_shift(scores[:near], (is_counted & ~scored["is_apart"])[:near])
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
            "shape": np.full(len(own), shape),
            "listings": np.full(len(own), min(listings, _LARGE_CATALOG)),
            **dict(zip(KEPT_PAIR_FEATURES, clues["features"].T, strict=True)),
            **wording,
            **style_features(records, ends.T),
            **_differences(clues["words"].reshape(len(own), 2 * UNEXPLAINED_WORDS), is_reworded),
        }
    )


def _differences(words: np.ndarray, is_reworded: np.ndarray) -> dict[str, np.ndarray]:
    """How many other pairs differ in these very words, or in each of them, and how often those have one author."""

    def others(keys: np.ndarray, weights: np.ndarray | float = 1.0) -> np.ndarray:
        groups, weights = (
            np.unique(keys, return_inverse=True)[1].reshape(keys.shape),
            np.broadcast_to(weights, keys.shape),
        )
        return np.where(keys > 0, np.bincount(groups.ravel(), weights.ravel())[groups] - weights, np.nan)

    uses = others(words)
    return {
        "same_difference": others(words.sum(1, np.uint64)),
        "most_habitual": np.fmax.reduce(uses, 1),
        "least_habitual": np.fmin.reduce(uses, 1),
        "separating": np.fmax.reduce(others(words, 1.0 * ~is_reworded[:, None]) / (uses + 1), 1),
    }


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


def in_context(trees: Trees, features: np.ndarray) -> np.ndarray:
    """The log-odds of the pairs with these features.

    The trees learned that a pair with nothing unexplained is one product, and two rewordings with a model code are. But
    one author who writes "Apple" and "Pineapple", or asks two prices, has most often meant two.
    """
    column = dict(zip(CONTEXT_FEATURES.columns, features.T, strict=True))

    def is_nothing(*names: str) -> np.ndarray:
        return np.asarray(sum(column[f"{side}_{name}"] for side in _SIDES for name in names) < _NEXT_TO_NOTHING)

    is_explained = is_nothing("missing_words", "missing_numbers")
    is_plain = is_explained & is_nothing("respelled") & (column["hard_conflicts"] == 0) & (column["shared_code"] > 0)
    is_plain &= (np.minimum(column["offer_cover"], column["product_cover"]) > 1 - _NEXT_TO_NOTHING) & (
        column["score"] > 0
    )
    is_one_authors = ~np.any([column[name] for name in _OF_TWO_AUTHORS], 0)
    is_sibling = is_one_authors & (column["other_letters"] > 0) | (column["price_distance"] > _OTHER_PRICE)
    is_sibling &= is_explained & ~(column["barcode_agrees"] > 0)
    corrected = starting_scores(features) + trees.scores(features)
    corrected = np.where(is_sibling, np.minimum(corrected, _SIBLING + 2 * column["shape"].clip(min=0)), corrected)
    return np.where(is_plain, np.maximum(corrected, _REWORDED), corrected)


def starting_scores(features: np.ndarray) -> np.ndarray:
    """What the trees add to."""
    return np.asarray(features[:, [CONTEXT_FEATURES.columns[name] for name in ("score", "shape")]].sum(1), float)

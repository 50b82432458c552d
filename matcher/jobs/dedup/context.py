"""The catalog as evidence: duplicates share their duplicates, and siblings their wording and their differences."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import sparse
from scipy.special import expit

from offermatch._native import UNEXPLAINED_WORDS
from offermatch.core.records import Record
from offermatch.jobs.dedup.parts import places_in
from offermatch.jobs.dedup.shape import estimated_shift
from offermatch.jobs.dedup.style import style_features
from offermatch.jobs.dedup.wording import WORDING, wording_features
from offermatch.model.ranking.features import CONTEXT_FEATURES, KEPT_PAIR_FEATURES, PAIR_FEATURES, Features
from offermatch.model.ranking.trees import Trees

IN_PLAY = -4.5  # pairs with lower log-odds are never joined or listed
# Of a pair that is in play: some of its features, the keys of each side's unexplained words, and its wording.
CLUES = np.dtype(
    [("features", np.float16, len(KEPT_PAIR_FEATURES)), ("words", np.uint32, (2, UNEXPLAINED_WORDS))]
    + [(name, np.float32) for name in WORDING]
)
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
    """Without the wording, which needs the records."""
    clues = np.zeros(len(features.values), CLUES)
    clues["features"], clues["words"] = features.values[:, _KEPT], features.evidence.unexplained(range(len(clues)))[0]
    return clues


def with_wording(clues: np.ndarray, records: Sequence[Record], pairs: np.ndarray) -> np.ndarray:
    clues = clues.copy()
    for name, column in wording_features(records, pairs).items():
        clues[name] = column
    return clues


def context_features(
    records: Sequence[Record], pairs: np.ndarray, scored: np.ndarray, clues: np.ndarray, near: int
) -> Iterator[np.ndarray]:
    """In batches, a row of CONTEXT_FEATURES for each pair that is in play.

    `records` has one a listing. The first `near` pairs are of each listing with its nearest.
    """
    if not len(clues):
        return
    scores, listings = scored["score"], len(records)
    playing, is_counted = np.flatnonzero(scores > IN_PLAY), scored["is_alike"].copy()
    is_reworded = np.any([clues[name] for name in _OF_TWO_AUTHORS], 0)
    is_counted[playing] |= is_reworded
    shape = estimated_shift(scores[:near], (is_counted & ~scored["is_apart"])[:near])
    differences, styles = _Differences(clues["words"], is_reworded), style_features(records)
    best, second = _two_best(listings, pairs, scores)
    totals = sum(np.bincount(column, expit(scores, dtype=float), listings) for column in pairs.T)
    numbers = np.arange(1, len(pairs) + 1, dtype=np.int32)  # they take half the room of the probabilities
    links = sparse.coo_array((numbers, tuple(pairs.T)), (listings, listings)).tocsr()
    del numbers
    links = links + links.T
    for span in (slice(start, start + _BATCH) for start in range(0, len(playing), _BATCH)):
        ends, own = pairs[playing[span]].T, scores[playing[span]].astype(float)
        weaker, stronger = np.sort(np.where(own >= best[ends], second[ends], best[ends]), axis=0)
        smaller, larger = np.sort(np.asarray(totals)[ends] - expit(own), axis=0)
        shared, disputed = _thirds(links, scores, ends)
        yield CONTEXT_FEATURES.stack(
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
                **dict(zip(KEPT_PAIR_FEATURES, clues["features"][span].T, strict=True)),
                **{name: clues[name][span] for name in WORDING},
                **styles(ends.T),
                **differences.features(span),
            }
        )


class _Differences:
    """How many other pairs differ in these very words, or in each of them, and how often those have one author."""

    def __init__(self, words: np.ndarray, is_reworded: np.ndarray) -> None:
        self._words, self._is_reworded = words, is_reworded
        self._same = np.unique(words.sum((1, 2), np.uint64), return_counts=True)
        self._all = np.unique(words[words > 0], return_counts=True)
        self._of_one_author = np.unique(words[(words > 0) & ~is_reworded[:, None, None]], return_counts=True)

    def features(self, span: slice) -> dict[str, np.ndarray]:
        words = self._words[span].reshape(-1, 2 * UNEXPLAINED_WORDS)
        uses = _counts(words, *self._all) - 1
        by_one_author = _counts(words, *self._of_one_author) - ~self._is_reworded[span, None]
        return {
            "same_difference": _counts(words.sum(1, np.uint64), *self._same) - 1,
            "most_habitual": np.fmax.reduce(uses, 1),
            "least_habitual": np.fmin.reduce(uses, 1),
            "separating": np.fmax.reduce(by_one_author / (uses + 1), 1),
        }


def _counts(wanted: np.ndarray, keys: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """NaN for the key 0, which names no word."""
    places, found = places_in(keys, wanted), np.zeros(wanted.shape)
    found[places >= 0] = counts[places[places >= 0]]
    return np.where(wanted > 0, found, np.nan)


def _two_best(listings: int, pairs: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each listing's two highest scores."""
    telling = scores > _NO_RUNNER_UP
    ends, both = pairs[telling].T.ravel(), np.tile(scores[telling], 2)
    best, second = (np.full(listings, _NO_RUNNER_UP, np.float32) for _ in range(2))
    np.maximum.at(best, ends, both)
    is_best = both == best[ends]
    np.maximum.at(second, ends[~is_best], both[~is_best])
    return best, np.where(np.bincount(ends[is_best], minlength=listings) > 1, best, second)


def _thirds(links: sparse.csr_array, scores: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Over the listings that were compared with both ends: how far they agree, and the widest disagreement."""
    one, other = (links[rows] for rows in ends)
    for own in (one, other):
        own.data = expit(scores[own.data - 1], dtype=float)
    disputed = abs(one.multiply(other > 0) - other.multiply(one > 0)).max(1).toarray().ravel()
    return one.multiply(other).sum(1), disputed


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

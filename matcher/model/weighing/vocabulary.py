"""Words that people have called harmless or decisive, by answering offers in which little else differed."""

import struct
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from offermatch.core.labels import key_of

# These were set by hand; the `review` benchmark shows a change.
FEWEST_PRODUCTS, _FOR_EACH_AGAINST = 2, 4  # answers that make a verdict, and how they must outnumber the others
MOST_SUSPECTS = 3  # unexplained words of a pair, for its answer to be about each of them
_DECISIVE, _HARMLESS, _ALL_HARMLESS = -7.0, 1.0, 4.0  # log-odds: for a word, for its weight, and for a whole pair
_SIDES = np.array([[0], [1 << 32]], np.int64)


class Example(NamedTuple):
    """A person's answer about a pair."""

    words: frozenset[int]  # as `sided` gives them
    product_id: str
    is_same: bool


def sided(words: np.ndarray) -> np.ndarray:
    """The keys of `Clues.words`, which then tell an offer's word from a product's. The two sides become one axis."""
    return np.asarray(((words + _SIDES) * (words > 0)).reshape(*words.shape[:-2], -1))


def packed(words: np.ndarray) -> list[bytes]:
    """Each row of `sided` keys, as a stored feed keeps it."""
    keys = np.sort(words.astype("<i8"))[:, ::-1].copy()
    whole, width = keys.tobytes(), keys.strides[0]
    return [whole[n * width : n * width + 8 * count] for n, count in enumerate(np.count_nonzero(keys, 1).tolist())]


def unpacked(words: bytes) -> tuple[int, ...]:
    return struct.unpack(f"<{len(words) // 8}q", words)


class Vocabulary:
    def __init__(self, examples: Iterable[Example] = ()) -> None:
        given = list(examples)
        harmless = _verdicts(given, True, set())
        self.verdicts: Mapping[int, bool] = dict.fromkeys(harmless, True) | dict.fromkeys(
            _verdicts(given, False, harmless), False
        )
        self._harmless, self._decisive = (
            np.array([word for word, verdict in self.verdicts.items() if verdict == kind], np.int64)
            for kind in (True, False)
        )

    def key(self, words: bytes) -> int:
        """Tells whether an offer with these `packed` words was weighed under these verdicts. Without any it is 0."""
        said = self.verdicts and [(word, self.verdicts[word]) for word in unpacked(words) if word in self.verdicts]
        return key_of(repr(said)) if said else 0

    def effects(self, words: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """On the log-odds of each candidate in `Clues`. It is _ALL_HARMLESS only where every word is."""
        if not self.verdicts:
            return np.zeros(words.shape[:-2])
        keys, weights = sided(words), np.abs(weights.reshape(*words.shape[:-2], -1))
        is_harmless = np.isin(keys, self._harmless)
        is_cleared = is_harmless.any(-1) & (is_harmless | (keys == 0)).all(-1)
        some = np.minimum(_HARMLESS * (weights * is_harmless).sum(-1), _ALL_HARMLESS / 2)
        return np.where(np.isin(keys, self._decisive).any(-1), _DECISIVE, np.where(is_cleared, _ALL_HARMLESS, some))


def is_cleared(effects: np.ndarray) -> np.ndarray:
    return effects == _ALL_HARMLESS


def is_blocked(effects: np.ndarray) -> np.ndarray:
    return effects == _DECISIVE


def _verdicts(examples: Sequence[Example], is_same: bool, cleared: set[int]) -> set[int]:
    """The words that enough such answers are about. A no is not about those that are `cleared`."""
    products, against = defaultdict(set), defaultdict[int, int](int)
    for example in examples:
        suspects = example.words - cleared
        for word in suspects:
            if example.is_same == is_same and len(suspects) <= MOST_SUSPECTS:
                products[word].add(example.product_id)
            # A yes clears all of its words. A no speaks against each only if there are few.
            against[word] += example.is_same != is_same and (example.is_same or len(suspects) <= MOST_SUSPECTS)
    return {
        word for word, own in products.items() if len(own) >= max(FEWEST_PRODUCTS, _FOR_EACH_AGAINST * against[word])
    }

"""A catalog's distinct listings, in an order that does not depend on its rows, and each one's neighbours."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy import sparse

from offermatch.facts.profile import Profile, parse
from offermatch.ranking.judge import Comparison
from offermatch.ranking.vocabulary import Vocabulary
from offermatch.records import Record, completeness, has_title
from offermatch.retrieval.ngrams import NgramIndex, TermWeights

NEIGHBOURS = 10
_FURTHER_NEIGHBOURS = 64
_FURTHER_STRIDE = 3
_LEAST_COSINE = 0.15
_BY_BARCODE = 5


class Listings:
    """Records with the same words, barcode and category are one listing. Those without a title are in none."""

    def __init__(self, records: Sequence[Record]) -> None:
        groups: dict[tuple[str, ...], list[int]] = defaultdict(list)
        speakers: dict[tuple[str, ...], Profile] = {}
        for row in sorted(range(len(records)), key=lambda row: (-completeness(records[row]), records[row].id)):
            if has_title(records[row]):
                profile = parse(records[row])
                key = listing_key(profile)
                groups[key].append(row)
                speakers.setdefault(key, profile)
        self.rows = [groups[key] for key in sorted(groups)]  # each listing's records, the most complete first
        self.profiles = [speakers[key] for key in sorted(groups)]

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary.of(self.profiles)

    @cached_property
    def _vectors(self) -> sparse.csr_array:
        return TermWeights.fit(self.profiles, []).vectorize(self.profiles)

    @cached_property
    def _index(self) -> NgramIndex:
        return NgramIndex(self._vectors)

    def near_pairs(self) -> np.ndarray:
        """Each listing with its nearest by n-grams, and with a few that have its barcode."""
        if len(self.profiles) < 2:
            return as_pairs([])
        pairs = as_pairs(list(enumerate(self._index.search(self._vectors, NEIGHBOURS + 1))))
        holders = defaultdict(list)
        for listing, profile in enumerate(self.profiles):
            for barcode in profile.barcodes:
                holders[barcode].append(listing)
        shared = [(one, group[n : n + _BY_BARCODE]) for group in holders.values() for n, one in enumerate(group, 1)]
        return union(pairs[self.cosines(pairs) >= _LEAST_COSINE], as_pairs(shared))

    def further_pairs(self, crowded: np.ndarray) -> np.ndarray:
        """A sample of more distant neighbours, for listings whose nearest ones were mostly duplicates."""
        found = self._index.search(self._vectors[crowded], _FURTHER_NEIGHBOURS) if len(crowded) else []
        return as_pairs(
            [(one, near[NEIGHBOURS + 1 :: _FURTHER_STRIDE]) for one, near in zip(crowded, found, strict=True)]
        )

    def cosines(self, pairs: np.ndarray) -> np.ndarray:
        parts = np.array_split(pairs, len(pairs) // 50_000 + 1)
        return np.concatenate([self._vectors[part[:, 0]].multiply(self._vectors[part[:, 1]]).sum(1) for part in parts])

    def compare(self, pairs: np.ndarray) -> list[Comparison]:
        if not len(pairs):
            return []
        return [
            Comparison.of(self.profiles[first], self.profiles[second], cosine, self.vocabulary)
            for (first, second), cosine in zip(pairs.tolist(), self.cosines(pairs).tolist(), strict=True)
        ]


def listing_key(profile: Profile) -> tuple[str, ...]:
    return profile.text, profile.record.category.casefold(), *sorted(profile.barcodes)


def as_pairs(neighbours: Sequence[tuple[int, Sequence[int] | np.ndarray]]) -> np.ndarray:
    """Distinct rows of (lower, higher), sorted."""
    sizes = [len(others) for _, others in neighbours]
    first: np.ndarray = np.repeat([one for one, _ in neighbours], sizes) if neighbours else np.empty(0)
    second = np.concatenate([[], *(others for _, others in neighbours)])
    pairs = np.sort(np.column_stack([first, second]).astype(np.int64), axis=1)
    return union(pairs[pairs[:, 0] != pairs[:, 1]])


def union(*pairs: np.ndarray) -> np.ndarray:
    return np.unique(np.vstack(pairs), axis=0)


def without(pairs: np.ndarray, known: np.ndarray) -> np.ndarray:
    return pairs[~np.isin(pairs[:, 0] << 32 | pairs[:, 1], known[:, 0] << 32 | known[:, 1])]

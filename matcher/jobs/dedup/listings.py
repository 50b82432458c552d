"""A catalog's distinct listings, in an order that does not depend on its rows, and each one's neighbours."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from offermatch.core.records import Record, completeness, has_title
from offermatch.facts.glossary import USUAL, Glossary
from offermatch.facts.parsing import ParsedRecord, listing_key, parse
from offermatch.model.ranking.features import Features, pair_features
from offermatch.model.retrieval.ngrams import IndexArrays
from offermatch.runtime.parallel import batched
from offermatch.runtime.sequences import Computed, Spooled
from offermatch.runtime.workers import LOCAL, Workers

NEIGHBOURS = 10
_FURTHER_NEIGHBOURS = 64
_FURTHER_STRIDE = 3
_LEAST_COSINE = 0.15
_BY_BARCODE = 5
_BATCH = 1_000


class Listings:
    """Records with the same words, barcode and category are one listing. Those without a title are in none."""

    def __init__(self, records: Sequence[Record], workers: Workers = LOCAL, glossary: Glossary = USUAL) -> None:
        self.workers, self.glossary = workers, glossary
        ranked = ((-completeness(one), one.id, row) for row, one in enumerate(records) if has_title(one))
        titled = [row for *_, row in sorted(ranked)]
        groups: dict[str, list[int]] = defaultdict(list)
        packed, places, rows = Spooled[bytes](), np.empty(len(records), np.int64), iter(titled)
        places[titled] = np.arange(len(titled))
        for batch in workers.map(_parsed, glossary, batched(Computed(titled, records.__getitem__), _BATCH)):
            packed.extend([record for _, record in batch])
            for key, _ in batch:
                groups[key].append(next(rows))
        keys = sorted(groups)
        self.rows = [groups[key] for key in keys]  # each listing's records, the most complete first
        firsts = [rows[0] for rows in self.rows]
        self.records = Computed(firsts, records.__getitem__)
        self._holders: dict[str, list[int]] = defaultdict(list)
        for listing, key in enumerate(keys):
            for barcode in key.split("\0")[2:]:
                self._holders[barcode].append(listing)
        self.has_barcode = np.array([key.count("\0") > 1 for key in keys], bool)
        del groups, keys
        self.index = ListingIndex(IndexArrays.of(Computed(places[firsts].tolist(), packed.__getitem__)))

    def __len__(self) -> int:
        return len(self.rows)

    def parsed(self, listing: int) -> ParsedRecord:
        return ParsedRecord.unpacked(self.records[listing], self.index.ngrams.packed(listing))

    def near_pairs(self) -> np.ndarray:
        """Each listing with its nearest by n-grams, and with a few that have its barcode."""
        groups = self._holders.values()
        shared = [(one, group[n : n + _BY_BARCODE]) for group in groups for n, one in enumerate(group, 1)]
        return union(as_pairs(shared), *self.workers.map(_near, self.index, batched(range(len(self)), _BATCH)))

    def further_pairs(self, crowded: np.ndarray) -> np.ndarray:
        """A sample of more distant neighbours, for listings whose nearest ones were mostly duplicates."""
        return union(as_pairs([]), *self.workers.map(_further, self.index, batched(crowded.tolist(), _BATCH)))

    def features(self, pairs: np.ndarray) -> Features:
        return pair_features(pairs, self.index.ngrams)


class ListingIndex:
    """An index that can be sent to another process."""

    def __init__(self, arrays: IndexArrays) -> None:
        self._arrays, self.ngrams = arrays, arrays.opened()

    def __reduce__(self) -> tuple[type, tuple[object]]:
        return ListingIndex, (self._arrays,)


def _parsed(glossary: Glossary, records: list[Record]) -> list[tuple[str, bytes]]:
    return [
        (listing_key(parsed), parsed.packed)
        for parsed in (parse(record, glossary, translates=True) for record in records)
    ]


def _near(index: ListingIndex, listings: list[int]) -> np.ndarray:
    found, cosines = index.ngrams.neighbours(listings, NEIGHBOURS + 1)
    return with_neighbours(listings, np.where(cosines >= _LEAST_COSINE, found, -1))


def _further(index: ListingIndex, listings: list[int]) -> np.ndarray:
    found, _ = index.ngrams.neighbours(listings, _FURTHER_NEIGHBOURS)
    return with_neighbours(listings, found[:, NEIGHBOURS + 1 :: _FURTHER_STRIDE])


def with_neighbours(listings: Sequence[int], neighbours: np.ndarray) -> np.ndarray:
    """`neighbours` has a row a listing, padded with -1."""
    return _distinct(np.repeat(listings, neighbours.shape[1]), neighbours.ravel())


def as_pairs(neighbours: Sequence[tuple[int, Sequence[int]]]) -> np.ndarray:
    pairs = np.array([(one, other) for one, others in neighbours for other in others], np.int64).reshape(-1, 2)
    return _distinct(pairs[:, 0], pairs[:, 1])


def _distinct(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Rows of (lower, higher), sorted."""
    pairs = np.column_stack([np.minimum(first, second), np.maximum(first, second)]).astype(np.int64)
    return union(pairs[(pairs[:, 0] != pairs[:, 1]) & (pairs[:, 0] >= 0)])


def union(*pairs: np.ndarray) -> np.ndarray:
    keys = np.sort(np.concatenate(list(map(_keys, pairs))))
    keys = keys[np.diff(keys, prepend=-1) != 0]
    return np.column_stack([keys >> 32, keys & 0xFFFFFFFF])


def without(pairs: np.ndarray, known: np.ndarray) -> np.ndarray:
    return pairs[~np.isin(_keys(pairs), _keys(known), assume_unique=True)]


def _keys(pairs: np.ndarray) -> np.ndarray:
    return pairs[:, 0] << 32 | pairs[:, 1]

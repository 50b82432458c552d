"""A catalog's distinct listings, in an order that does not depend on its rows, and each one's neighbours."""

from array import array
from collections.abc import Iterable, Sequence
from itertools import chain, compress
from operator import ne
from pathlib import Path

import numpy as np

from offermatch.core.records import Record, completeness
from offermatch.facts.glossary import USUAL, Glossary
from offermatch.facts.parsing import ParsedRecord
from offermatch.jobs.dedup.parses import parse_all
from offermatch.jobs.dedup.parts import Parts
from offermatch.model.ranking.features import Features, pair_features
from offermatch.model.ranking.groups import Groups
from offermatch.model.retrieval.candidates import Candidates, Queries, retrieve
from offermatch.model.retrieval.cells import Vectors, index_of
from offermatch.model.retrieval.ngrams import IndexArrays, NgramIndexes
from offermatch.runtime.parallel import batched
from offermatch.runtime.sequences import Computed
from offermatch.runtime.workers import LOCAL, Workers
from offermatch.store.building import ngrams_through_files

# Set by hand; the `dedup` benchmark shows a change.
NEIGHBOURS = 10
_FURTHER_NEIGHBOURS = 64
_FURTHER_STRIDE = 3
_LEAST_COSINE, _LEAST_ENCODER_COSINE = 0.15, 0.5
_BATCH = 1_000
_SHARD = 500_000  # listings; a larger index is built in shards, and mapped from files
NO_PAIRS = np.empty((0, 2), np.int32)


class Listings:
    """Records with the same words, barcode and category are one listing. Those without a title are in none.

    `rows` gives each listing's records, the most complete first, and `records` and `contents` are of those first ones.
    """

    def __init__(
        self, records: Sequence[Record], workers: Workers = LOCAL, glossary: Glossary = USUAL, work: Path | None = None
    ) -> None:
        self.workers, self.glossary = workers, glossary
        packed, keys, contents = parse_all(records, workers, glossary, work)
        titled = sorted(compress(range(len(keys)), keys), key=keys.__getitem__)
        keys = list(map(keys.__getitem__, titled))
        self.rows = Parts(np.array(titled), np.fromiter(map(ne, keys, chain([""], keys)), bool, len(keys)))
        self.has_barcode = np.array([key.count("\0") > 1 for key in compress(keys, self.rows.is_first)], bool)
        del titled, keys
        self.rows.sort(lambda row: (-completeness(record := records[row]), record.id))
        firsts = self.rows.firsts
        self.records, self.contents = Computed(firsts.data, records.__getitem__), contents[firsts]
        self.index = ListingIndex(self._arrays(Computed(firsts.data, packed.__getitem__)))

    def _arrays(self, packed: Sequence[bytes]) -> IndexArrays:
        if len(packed) <= _SHARD:
            return IndexArrays.of(packed)
        arrays, self._scratch = ngrams_through_files(packed.__getitem__, len(packed), -(-len(packed) // _SHARD))
        return arrays

    def __len__(self) -> int:
        return len(self.rows)

    def parsed(self, listing: int) -> ParsedRecord:
        return ParsedRecord.unpacked(self.records[listing], self.index.ngrams.packed(listing))

    def near_pairs(self, vectors: np.ndarray | None = None) -> np.ndarray:
        """Each listing with its candidates, as an offer finds them. `vectors` are the listings' own, by an encoder."""
        searched = self.index, vectors, None if vectors is None else index_of(vectors)
        return self._union(self.workers.map(_near, searched, batched(range(len(self)), _BATCH)))

    def further_pairs(self, crowded: np.ndarray) -> np.ndarray:
        """A sample of more distant neighbours, for listings whose nearest ones were mostly duplicates."""
        return self._union(self.workers.map(_further, self.index, batched(crowded.tolist(), _BATCH)))

    def _union(self, batches: Iterable[np.ndarray]) -> np.ndarray:
        """Of `pair_keys`, as sorted rows of (lower, higher)."""
        found = array("q")
        for batch in batches:
            found.frombytes(batch.tobytes())
        self.index.let_go()
        (keys := np.frombuffer(found, np.int64)).sort()
        is_new = np.ones(len(keys), bool)
        np.not_equal(keys[1:], keys[:-1], out=is_new[1:])
        keys = keys[is_new]
        del found
        pairs = np.empty((len(keys), 2), np.int32)
        pairs[:, 0], pairs[:, 1] = keys >> 32, keys
        return pairs

    def features(self, pairs: np.ndarray) -> Features:
        return pair_features(pairs, self.index.ngrams)


class ListingIndex:
    """An index that can be sent to another process."""

    def __init__(self, arrays: IndexArrays) -> None:
        self.arrays, self._indexes = arrays, NgramIndexes.build(arrays, [], [])
        self.ngrams = self._indexes.products

    def candidates(
        self, listings: Sequence[int], by_title: int, encoded: np.ndarray | None = None, vectors: Vectors | None = None
    ) -> Candidates:
        """Of these listings, among the others. The nearest by n-grams come first."""
        packed, themselves = list(map(self.ngrams.packed, listings)), [[listing] for listing in listings]
        queries = Queries((), packed, encoded, themselves, [()] * len(listings))
        return retrieve(queries, self._indexes, vectors, by_title=by_title, prune=False)

    def let_go(self) -> None:
        self._indexes.let_go()

    def __reduce__(self) -> tuple[type, tuple[object]]:
        return ListingIndex, (self.arrays,)


def _near(searched: tuple[ListingIndex, np.ndarray | None, Vectors | None], listings: list[int]) -> np.ndarray:
    index, encoded, vectors = searched
    found = index.candidates(
        listings, NEIGHBOURS, None if encoded is None else encoded[listings].astype(np.float32), vectors
    )
    is_near = (found["ngram_cosine"] >= _LEAST_COSINE) | (found.encoder_cosine >= _LEAST_ENCODER_COSINE)
    return _pairs(listings, found.among(is_near | (found["barcode_holders"] > 0)))


def _further(index: ListingIndex, listings: list[int]) -> np.ndarray:
    found = index.candidates(listings, _FURTHER_NEIGHBOURS)
    beyond = Groups.of(found["offer"]).ranks - NEIGHBOURS
    return _pairs(listings, found.among((beyond >= 0) & (beyond % _FURTHER_STRIDE == 0)))


def _pairs(listings: Sequence[int], candidates: Candidates) -> np.ndarray:
    ends = np.column_stack([np.array(listings, np.int64)[candidates["offer"]], candidates["row"]])
    return np.unique(pair_keys(np.sort(ends, 1)))


def without(pairs: np.ndarray, known: np.ndarray) -> np.ndarray:
    known = known[np.isin(known[:, 0], pairs[:, 0])]
    return pairs[~np.isin(pair_keys(pairs), pair_keys(known), assume_unique=True)]


def pair_keys(pairs: np.ndarray) -> np.ndarray:
    """They are in the order of the pairs."""
    keys = pairs[:, 0].astype(np.int64)
    keys <<= 32
    keys |= pairs[:, 1]
    return keys

"""A catalog's distinct listings, in an order that does not depend on its rows, and each one's neighbours."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from offermatch.core.records import Record, completeness, has_title
from offermatch.facts.glossary import USUAL, Glossary
from offermatch.facts.parsing import ParsedRecord, listing_key, parse
from offermatch.model.ranking.features import Features, pair_features
from offermatch.model.ranking.groups import Groups
from offermatch.model.retrieval.candidates import Candidates, Queries, retrieve
from offermatch.model.retrieval.cells import Vectors, index_of
from offermatch.model.retrieval.ngrams import IndexArrays, NgramIndexes
from offermatch.runtime.parallel import batched
from offermatch.runtime.sequences import Computed, Spooled
from offermatch.runtime.workers import LOCAL, Workers

# Set by hand; the `dedup` benchmark shows a change.
NEIGHBOURS = 10
_FURTHER_NEIGHBOURS = 64
_FURTHER_STRIDE = 3
_LEAST_COSINE, _LEAST_ENCODER_COSINE = 0.15, 0.5
_BATCH = 1_000
NO_PAIRS = np.empty((0, 2), np.int64)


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
        self.has_barcode = np.array([key.count("\0") > 1 for key in keys], bool)
        del groups, keys
        self.index = ListingIndex(IndexArrays.of(Computed(places[firsts].tolist(), packed.__getitem__)))

    def __len__(self) -> int:
        return len(self.rows)

    def parsed(self, listing: int) -> ParsedRecord:
        return ParsedRecord.unpacked(self.records[listing], self.index.ngrams.packed(listing))

    def near_pairs(self, vectors: np.ndarray | None = None) -> np.ndarray:
        """Each listing with its candidates, as an offer finds them. `vectors` are the listings' own, by an encoder."""
        searched = self.index, vectors, None if vectors is None else index_of(vectors)
        return union(NO_PAIRS, *self.workers.map(_near, searched, batched(range(len(self)), _BATCH)))

    def further_pairs(self, crowded: np.ndarray) -> np.ndarray:
        """A sample of more distant neighbours, for listings whose nearest ones were mostly duplicates."""
        return union(NO_PAIRS, *self.workers.map(_further, self.index, batched(crowded.tolist(), _BATCH)))

    def features(self, pairs: np.ndarray) -> Features:
        return pair_features(pairs, self.index.ngrams)


class ListingIndex:
    """An index that can be sent to another process."""

    def __init__(self, arrays: IndexArrays) -> None:
        self._arrays, self._indexes = arrays, NgramIndexes.build(arrays, [], [])
        self.ngrams = self._indexes.products

    def candidates(
        self, listings: Sequence[int], by_title: int, encoded: np.ndarray | None = None, vectors: Vectors | None = None
    ) -> Candidates:
        """Of these listings, among the others. The nearest by n-grams come first."""
        packed, themselves = list(map(self.ngrams.packed, listings)), [[listing] for listing in listings]
        queries = Queries((), packed, encoded, themselves, [()] * len(listings))
        return retrieve(queries, self._indexes, vectors, by_title=by_title, prune=False)

    def __reduce__(self) -> tuple[type, tuple[object]]:
        return ListingIndex, (self._arrays,)


def _parsed(glossary: Glossary, records: list[Record]) -> list[tuple[str, bytes]]:
    return [
        (listing_key(parsed), parsed.packed)
        for parsed in (parse(record, glossary, translates=True) for record in records)
    ]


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
    """Rows of (lower, higher), sorted."""
    return union(np.sort(np.column_stack([np.array(listings, np.int64)[candidates["offer"]], candidates["row"]]), 1))


def union(*pairs: np.ndarray) -> np.ndarray:
    keys = np.sort(np.concatenate(list(map(_keys, pairs))))
    keys = keys[np.diff(keys, prepend=-1) != 0]
    return np.column_stack([keys >> 32, keys & 0xFFFFFFFF])


def without(pairs: np.ndarray, known: np.ndarray) -> np.ndarray:
    return pairs[~np.isin(_keys(pairs), _keys(known), assume_unique=True)]


def _keys(pairs: np.ndarray) -> np.ndarray:
    return pairs[:, 0] << 32 | pairs[:, 1]

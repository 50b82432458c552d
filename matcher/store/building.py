"""Building the indexes: from the database, or from older indexes and their changes.

A large or sharded catalog is built one shard at a time and through files, so memory does not grow with it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import compress
from pathlib import Path
from sqlite3 import Connection
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from offermatch._native import Draft
from offermatch.core.errors import FREE_SPACE, ModelError, Remedy
from offermatch.core.records import ConfirmedOffer, Product, Verdict
from offermatch.facts.glossary import Glossary
from offermatch.model.encoding.encoder import Encoder
from offermatch.model.retrieval.arrays import mapped_shards, save_arrays, shard_folder
from offermatch.model.retrieval.cells import LARGEST_GRAPH, CellIndex, Vectors, cell_arrays
from offermatch.model.retrieval.ngrams import NO_OWNER, PRODUCTS, Drafted, IndexArrays, NgramIndexes, packed
from offermatch.model.retrieval.vectors import VectorIndex
from offermatch.runtime.parallel import in_order, turn
from offermatch.runtime.progress import progress_bar
from offermatch.runtime.workers import LOCAL, Workers
from offermatch.store import labels, products
from offermatch.store.database import Database
from offermatch.store.indexes import MEANINGS, VECTORS, Indexes

_USUAL_SHARD = 1_000_000  # products, at most
_BATCH = 2_048
_COUNTS = "counts"


class _Part(NamedTuple):
    """Some rows of a shard."""

    records: list[bytes]  # packed; empty for a row that has no product
    vectors: dict[str, np.ndarray]  # of those that have one, by each encoder


class _Shard(NamedTuple):
    ngrams: Drafted
    rows: np.ndarray  # that have a product
    vectors: dict[str, np.ndarray]


_Read = Callable[[range], _Part]


@dataclass(frozen=True)
class Builder:
    """What a catalog's indexes are built with."""

    encoder: Encoder | None
    glossary: Glossary
    shards: int | None = None  # None for as many as the catalog's size needs
    workers: Workers = LOCAL

    def build(self, database: Database, pooled: Sequence[ConfirmedOffer] | None = None, show: bool = False) -> Indexes:
        """No transaction keeps writers waiting while the products are encoded. What they change is replayed.

        An encoder that pools a product with its confirmed offers takes those in `pooled`, or else all.
        """
        with database.reading() as sql:
            version, decided, size = database.version(), _decided(sql), products.row_count(sql)
        if pooled is None:
            pooled = [ConfirmedOffer(one.offer, one.product_id) for one, owner in decided if owner != NO_OWNER]
        read, shards = partial(self._read, database, pooled), self.shards or max(-(-size // _USUAL_SHARD), 1)
        if shards > 1 or size > LARGEST_GRAPH:
            arrays, vectors, scratch = _through_files(read, size, shards, self.workers, show)
        else:
            shard, scratch = _drafted(read, range(size), show), None
            arrays = IndexArrays.of_drafts([shard.ngrams])
            vectors = {name: VectorIndex.build(own, shard.rows) for name, own in shard.vectors.items()}
        ngrams = NgramIndexes.build(arrays, *self._confirmed(decided))
        return Indexes(ngrams, vectors, version, self.encoder, scratch=scratch)

    def with_labels_of(self, database: Database, built: Indexes) -> Indexes:
        """For a database that has the very products that these indexes were built from, in the same rows."""
        with database.reading() as sql:
            version, decided = database.version(), _decided(sql)
        ngrams = built.ngrams.with_confirmed(*self._confirmed(decided))
        return Indexes(ngrams, built.by_encoder, version, self.encoder, scratch=built.scratch)

    def _confirmed(self, decided: Sequence[tuple[Verdict, int]]) -> tuple[list[bytes], list[int]]:
        offers = (one.offer if one.kind == "confirm" else None for one, _ in decided)
        return packed(offers, self.glossary), [owner for _, owner in decided]

    def _read(self, database: Database, pooled: Sequence[ConfirmedOffer], rows: range) -> _Part:
        with turn(), database.reading() as sql:
            found = products.live_at(sql, rows)
        with turn():
            records = packed(map(found.get, rows), self.glossary)
        return _Part(records, self.vectors_of(list(found.values()), pooled))

    def vectors_of(self, listed: Sequence[Product], pooled: Sequence[ConfirmedOffer] = ()) -> dict[str, np.ndarray]:
        vectors = {}
        if self.encoder:
            vectors[VECTORS] = self.encoder.encode_products(listed, pooled).astype(np.float16)
        if self.encoder and self.encoder.multilingual:
            vectors[MEANINGS] = self.encoder.multilingual.encode(listed).astype(np.float16)
        return vectors


def _decided(sql: Connection) -> list[tuple[Verdict, int]]:
    """Every label, with the row of the product that it confirms."""
    decided = labels.after(sql, 0)
    owners = labels.owners(sql, [one.number for one in decided], [])
    return [(one, NO_OWNER if (owner := owners[one.number]) is None else owner) for one in decided]


def folded(indexes: Indexes) -> Indexes:
    """Without what changes have left behind. A graph may be shared with the old indexes."""
    index = indexes.ngrams.products
    graphs = {name: own for name, own in indexes.by_encoder.items() if isinstance(own, VectorIndex)}

    def read(rows: range) -> _Part:
        records = list(map(index.packed, rows))
        cells, live = ({} if graphs else indexes.by_encoder), np.fromiter(compress(rows, records), int)
        return _Part(records, {name: own.vectors(live).astype(np.float16) for name, own in cells.items()})

    if graphs:
        arrays, scratch = IndexArrays.of_drafts([_drafted(read, range(len(index))).ngrams]), None
        vectors: dict[str, Vectors] = {name: graph.compacted() for name, graph in graphs.items()}
    else:
        arrays, vectors, scratch = _through_files(read, len(index), indexes.ngrams.shards)
    return Indexes(indexes.ngrams.with_products(arrays), vectors, indexes.version, indexes.encoder, scratch=scratch)


def ngrams_through_files(
    packed_at: Callable[[int], bytes], size: int, shards: int
) -> tuple[IndexArrays, TemporaryDirectory[str]]:
    """The arrays are mapped from that folder."""
    arrays, _, scratch = _through_files(lambda rows: _Part(list(map(packed_at, rows)), {}), size, shards)
    return arrays, scratch


def _drafted(read: _Read, rows: range, show: bool = False) -> _Shard:
    draft, live, vectors = Draft(counts_words=True), list[bool](), []
    batches = (rows[start : start + _BATCH] for start in range(0, len(rows) or 1, _BATCH))
    with progress_bar("indexing", len(rows), "product", show) as bar:
        for part in in_order(read, batches):
            draft.add(part.records)
            live += map(bool, part.records)
            vectors.append(part.vectors)
            bar.update(len(part.records))
    joined = {name: np.concatenate([own.pop(name) for own in vectors]) for name in list(vectors[0])}
    return _Shard(draft.finish(), np.fromiter(compress(rows, live), int), joined)


def _through_files(
    read: _Read, size: int, shards: int, workers: Workers = LOCAL, show: bool = False
) -> tuple[IndexArrays, dict[str, Vectors], TemporaryDirectory[str]]:
    try:
        scratch = TemporaryDirectory(prefix="offermatch-", dir=workers.folder, ignore_cleanup_errors=True)
        folder = Path(scratch.name)
        with progress_bar("indexing", shards, "shard", show) as bar:
            for _ in workers.for_each_shard(partial(_write_shard, read, size, shards, folder), shards):
                bar.update()
    except OSError as error:
        # The error itself may name a path.
        remedy = Remedy(f"{error}. {FREE_SPACE.command_line}", f"{error.strerror}. {FREE_SPACE.plain}")
        raise ModelError("The indexes cannot be built in the temporary folder:", remedy) from error
    drafts = zip(mapped_shards(folder, PRODUCTS, shards), mapped_shards(folder, _COUNTS, shards), strict=True)
    arrays = IndexArrays.of_drafts(list(drafts))
    for file in folder.glob(f"*/{_COUNTS}-*"):
        file.unlink()
    names = (name for name in (VECTORS, MEANINGS) if any(folder.glob(f"*/{name}-*")))
    return arrays, {name: CellIndex.load(folder, name, shards) for name in names}, scratch


def _write_shard(read: _Read, size: int, shards: int, folder: Path, number: int) -> None:
    (ngrams, counts), rows, vectors = _drafted(read, range(number, size, shards))
    save_arrays(ngrams, shard_folder(folder, number), PRODUCTS)
    save_arrays(counts, shard_folder(folder, number), _COUNTS)
    del ngrams, counts
    for name, own in vectors.items():
        save_arrays(cell_arrays(own, rows, shards), shard_folder(folder, number), name)

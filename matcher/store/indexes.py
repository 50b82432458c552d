"""The indexes as of one version of the database. They are a cache: one that does not check out is built again."""

import json
import secrets
import shutil
import zlib
from bisect import bisect_left
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np

from offermatch.encoding.encoder import Encoder
from offermatch.facts.glossary import Glossary
from offermatch.parallel import batched
from offermatch.records import ConfirmedOffer
from offermatch.retrieval.candidates import Candidates, Queries, retrieve
from offermatch.retrieval.meanings import Meanings
from offermatch.retrieval.ngrams import NO_OWNER, NgramIndexes, packed
from offermatch.retrieval.vectors import VectorIndex
from offermatch.store import labels, products
from offermatch.store.database import Database, Version

INDEX_VERSION = 3  # raise it when the files, or the packed records in them, change
_STAMP, _MEANINGS = "stamp.json", "meanings"
_BATCH = 50_000


@dataclass
class Indexes:
    """A product's row is the same in the database and in each. A label's row is its number less one."""

    ngrams: NgramIndexes
    vectors: VectorIndex
    version: Version
    meanings: Meanings | None = None  # with a multilingual encoder

    def retrieve(self, queries: Queries, prune: bool = True) -> Candidates:
        return retrieve(queries, self.ngrams, self.vectors, self.meanings, prune=prune)

    @classmethod
    def build(cls, database: Database, encoder: Encoder, glossary: Glossary) -> Self:
        """No transaction keeps writers waiting while the products are encoded. What they change is replayed."""
        with database.reading() as sql:
            version, decided, live = database.version(), labels.after(sql, 0), products.live_rows(sql)
            owners, size = labels.owners(sql, [one.number for one in decided], []), products.row_count(sql)
        confirmed = [ConfirmedOffer(one.offer, one.product_id) for one in decided if owners[one.number] is not None]
        records, vectors = [b""] * size, np.zeros((len(live), encoder.size), np.float16)
        multilingual = encoder.multilingual
        meant = np.zeros((len(live), len(multilingual.mean) if multilingual else 0), np.float16)
        for batch in batched(live, _BATCH):
            with database.reading() as sql:
                found = products.at_rows(sql, batch)
            places = np.searchsorted(batch, list(found)) + bisect_left(live, batch[0])
            vectors[places] = encoder.encode_products(list(found.values()), confirmed)
            if multilingual:
                meant[places] = multilingual.encode(list(found.values()))
            for row, record in zip(found, packed(found.values(), glossary), strict=True):
                records[row] = record
        offers = packed((one.offer if one.kind == "confirm" else None for one in decided), glossary)
        rows = [NO_OWNER if (owner := owners[one.number]) is None else owner for one in decided]
        meanings = Meanings(multilingual, VectorIndex.build(meant, np.array(live, int))) if multilingual else None
        ngrams = NgramIndexes.build(records, offers, rows)
        return cls(ngrams, VectorIndex.build(vectors, np.array(live, int)), version, meanings)

    def remove(self, row: int) -> None:
        if row < len(self.ngrams.products):
            self.ngrams.products.remove(row)
        self.vectors.remove(row)
        if self.meanings:
            self.meanings.products.remove(row)

    def folded(self) -> "Indexes":
        """Without what changes have left behind. It may share its vectors with these."""
        meanings = self.meanings._replace(products=self.meanings.products.compacted()) if self.meanings else None
        return Indexes(self.ngrams.rebuilt(), self.vectors.compacted(), self.version, meanings)

    def save(self, folder: Path, encoder: Encoder) -> None:
        """In place of the older ones. The n-grams must have had no change since they were built."""
        staging, target = folder / f".{secrets.token_hex(4)}", folder / f"{self.version.number}-{self.version.token}"
        try:
            staging.mkdir(parents=True)
            self.ngrams.save(staging)
            self.vectors.save(staging)
            if self.meanings:
                (staging / _MEANINGS).mkdir()
                self.meanings.products.save(staging / _MEANINGS)
            (staging / _STAMP).write_text(json.dumps(_stamp(staging, encoder)))
            shutil.rmtree(target, ignore_errors=True)
            staging.rename(target)
        finally:
            shutil.rmtree(staging, ignore_errors=True)
        for other in folder.iterdir():
            if other != target:
                shutil.rmtree(other, ignore_errors=True)

    @classmethod
    def load(cls, folder: Path, database: Database, encoder: Encoder) -> Self | None:
        for saved in folder.glob("[0-9]*-*"):
            with suppress(OSError, ValueError, RuntimeError, KeyError):  # another process may be clearing it away
                number, token = saved.name.split("-")
                version = Version(int(number), token)
                if database.has_passed(version) and json.loads((saved / _STAMP).read_bytes()) == _stamp(saved, encoder):
                    multilingual = encoder.multilingual
                    meanings = Meanings(multilingual, VectorIndex.load(saved / _MEANINGS)) if multilingual else None
                    return cls(NgramIndexes.load(saved), VectorIndex.load(saved), version, meanings)
        return None


def _stamp(folder: Path, encoder: Encoder) -> dict[str, object]:
    found = (file for file in sorted(folder.rglob("[!.]*")) if file.is_file() and file.name != _STAMP)
    files = {file.relative_to(folder).as_posix(): _checksum(file) for file in found}
    return {"layout": INDEX_VERSION, "encoder": encoder.checksum, "files": files}


def _checksum(file: Path) -> int:
    total = 0
    with file.open("rb", buffering=0) as stream:
        for block in iter(partial(stream.read, 1 << 18), b""):
            total = zlib.crc32(block, total)
    return total

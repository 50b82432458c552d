"""The indexes as of one version of the database. They are a cache: one that does not check out is built again."""

import json
import secrets
import shutil
import zlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

import numpy as np

from offermatch.core.labels import key_of
from offermatch.facts.digest import PARSING_DIGEST
from offermatch.model.encoding.encoder import Encoder
from offermatch.model.retrieval.candidates import Candidates, Queries, retrieve
from offermatch.model.retrieval.cells import CellIndex, Vectors
from offermatch.model.retrieval.meanings import Meanings
from offermatch.model.retrieval.ngrams import NgramIndexes
from offermatch.model.retrieval.vectors import VectorIndex
from offermatch.runtime.parallel import in_order
from offermatch.store.database import Database, Version

INDEX_VERSION = 5  # raise it when Python writes other files; PARSING_DIGEST follows the records and terms in them
VECTORS, MEANINGS = "vectors", "meanings"  # the encoder's and the multilingual encoder's
_STAMP = "stamp.json"
UNREADABLE = OSError, ValueError, RuntimeError, LookupError  # another process may be clearing the files away


@dataclass
class Indexes:
    """A product's row is the same in the database and in each. A label's row is its number less one."""

    ngrams: NgramIndexes
    by_encoder: dict[str, Vectors]
    version: Version
    encoder: Encoder | None
    folder: Path | None = None  # where they were loaded from
    scratch: TemporaryDirectory[str] | None = None  # or where they were built, if they are mapped from there
    outdated: list[int] = field(default_factory=list)  # the rows that were removed or reworded since

    def __post_init__(self) -> None:
        self._built_at, self._search_key = self.version, ((self.version, -1), 0)
        self._put: dict[int, list[int]] = {}  # checksums of what each row was given since

    def search_key(self) -> int:
        """It changes with all that can change what a search finds, also in another process. Prices cannot."""
        state, key = self._search_key
        if state != (now := (self.version, len(self.outdated))):
            rows = [(row, self._put.get(row)) for row in sorted(set(self.outdated))]
            owners = zlib.crc32(self.ngrams.owners[: len(self.ngrams.confirmed)].data)
            key = key_of(repr((self._built_at, self.ngrams.counts_key, rows, owners)))
            self._search_key = now, key
        return key

    @property
    def vectors(self) -> Vectors:
        return self.by_encoder[VECTORS]

    @property
    def meanings(self) -> Meanings | None:
        multilingual = self.encoder and self.encoder.multilingual
        return Meanings(multilingual, self.by_encoder[MEANINGS]) if multilingual else None

    def retrieve(self, queries: Queries, prune: bool = True) -> Candidates:
        return retrieve(queries, self.ngrams, self.by_encoder.get(VECTORS), self.meanings, prune=prune)

    def put(self, row: int, record: bytes, vectors: Mapping[str, np.ndarray]) -> None:
        self.outdated.append(row)
        self._put[row] = list(map(zlib.crc32, (record, *(one.tobytes() for one in vectors.values()))))
        self.ngrams.products.put(row, record)
        for name, index in self.by_encoder.items():
            index.put(row, vectors[name])

    def remove(self, row: int) -> None:
        self.outdated.append(row)
        self._put.pop(row, None)
        self.ngrams.products.remove(row)
        for index in self.by_encoder.values():
            index.remove(row)

    def write(self, folder: Path) -> None:
        """N-grams and cells are written as they were built."""
        folder.mkdir(parents=True)
        self.ngrams.save(folder)
        for name, index in self.by_encoder.items():
            index.save(folder, name)

    def save(self, folder: Path) -> Path:
        """In place of the older ones. They must have had no change since they were built. Returns their folder."""
        staging, target = folder / f".{secrets.token_hex(4)}", folder / f"{self.version.number}-{self.version.token}"
        try:
            self.write(staging)
            (staging / _STAMP).write_text(json.dumps(_stamp(staging, self.encoder)))
            shutil.rmtree(target, ignore_errors=True)
            staging.rename(target)
        finally:
            shutil.rmtree(staging, ignore_errors=True)
        for other in folder.iterdir():
            if other != target:
                shutil.rmtree(other, ignore_errors=True)
        return target

    @classmethod
    def load(cls, folder: Path, database: Database, encoder: Encoder | None) -> Self | None:
        for saved in folder.glob("[0-9]*-*"):
            with suppress(*UNREADABLE):
                number, token = saved.name.split("-")
                version = Version(int(number), token)
                stamp = json.loads((saved / _STAMP).read_bytes())
                if database.has_passed(version) and stamp == _stamp(saved, encoder):
                    shards = len({Path(name).parent for name in stamp["files"] if "/" in name})
                    return cls.opened(saved, shards, version, encoder)
        return None

    @classmethod
    def opened(cls, saved: Path, shards: int, version: Version, encoder: Encoder | None) -> Self:
        vectors: dict[str, Vectors] = {
            name: VectorIndex.load(saved, name)
            if (saved / f"{name}.hnsw").exists()
            else CellIndex.load(saved, name, shards)
            for name in (VECTORS, MEANINGS)[: 1 + bool(encoder.multilingual) if encoder else 0]
        }
        return cls(NgramIndexes.load(saved, shards), vectors, version, encoder, saved.resolve())


def _stamp(folder: Path, encoder: Encoder | None) -> dict[str, object]:
    found = [file for file in sorted(folder.rglob("[!.]*")) if file.is_file() and file.name != _STAMP]
    files = dict(zip((file.relative_to(folder).as_posix() for file in found), in_order(crc_of, found), strict=True))
    return {"layout": INDEX_VERSION, "parsing": PARSING_DIGEST, "encoder": encoder and encoder.checksum, "files": files}


def crc_of(file: Path) -> int:
    total = 0
    with file.open("rb", buffering=0) as stream:
        for block in iter(partial(stream.read, 1 << 18), b""):
            total = zlib.crc32(block, total)
    return total

"""What an actor holds of a sharded model: one shard's files, mapped. It needs no database, encoder or ranker."""

from pathlib import Path

import numpy as np

from offermatch.model.retrieval.arrays import mapped_arrays, shard_folder
from offermatch.model.retrieval.cells import Cells, Found
from offermatch.model.retrieval.ngrams import PRODUCTS, open_shard
from offermatch.runtime.locks import SharedLock


class ShardActor:
    """Every call names the rows that are `outdated`, so a replacement needs no history, nor callers any order."""

    def __init__(self, indexes: Path, number: int, shards: int, encoders: list[str]) -> None:
        folder = shard_folder(indexes, number)
        if not (arrays := mapped_arrays(folder, PRODUCTS)):
            raise FileNotFoundError(f"{folder} is not there")
        self._ngrams = open_shard(arrays, number, shards)
        self._cells = {name: Cells(mapped_arrays(folder, name), shards) for name in encoders}
        self._removed, self._lock = np.empty(0, np.int32), SharedLock()

    def by_ngrams(self, outdated: np.ndarray, requests: bytes) -> bytes:
        self._remove(outdated)
        with self._lock.shared():
            return self._ngrams.answer(requests)

    def by_vectors(self, outdated: np.ndarray, encoder: str, queries: np.ndarray, count: int, scanned: int) -> Found:
        self._remove(outdated)
        with self._lock.shared():
            return self._cells[encoder].search(queries, count, scanned)

    def _remove(self, outdated: np.ndarray) -> None:
        """It waits for other threads' searches, which read the same arrays without the GIL."""
        if not len(rows := np.setdiff1d(outdated, self._removed)):
            return
        with self._lock.exclusive():
            for row in rows.tolist():
                self._ngrams.remove(row)
                for cells in self._cells.values():
                    cells.remove(row)
            self._removed = np.union1d(self._removed, rows)

"""Nearest vectors in a large or sharded catalog, by inverted files that are mapped from disk.

A shard's vectors are sorted into cells by k-means, and a search reads only the cells with the nearest centres. That
takes a byte a dimension, where an HNSW graph takes four and its links, and must be in memory.
"""

import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Self, TypeAlias

import numpy as np

from offermatch._native import nearest_in_cells
from offermatch.model.retrieval.arrays import Arrays, mapped_shards, save_arrays, shard_folder
from offermatch.model.retrieval.vectors import THOROUGH, VectorIndex, beam_for

LARGEST_GRAPH = 250_000  # vectors; more go into cells
_SCANNED = 250  # vectors, for each node that a search of the graph would keep in view
_SAMPLED, _ROUNDS = 30, 5  # vectors a cell that k-means learns from, and how often
_BATCH = 4_096

Found = tuple[np.ndarray, np.ndarray]  # for each query: rows, padded with -1, and their cosines


def cell_arrays(vectors: np.ndarray, rows: np.ndarray, shards: int) -> Arrays:
    """Of one shard. `places` gives each of its rows' place among the vectors, or -1."""
    centres = _centres(vectors)
    cells = _nearest_centres(vectors, centres)
    order = np.argsort(cells, kind="stable")
    places = np.full(rows.max(initial=-1) // shards + 1, -1, np.int32)
    places[rows[order] // shards] = np.arange(len(rows))
    arrays = {f"centre_{name}": array for name, array in _quantised(centres, np.arange(len(centres))).items()}
    starts = np.searchsorted(cells[order], np.arange(len(centres) + 1))
    return (
        arrays | _quantised(vectors, order) | {"starts": starts, "rows": rows[order].astype(np.int32), "places": places}
    )


def _centres(vectors: np.ndarray) -> np.ndarray:
    count = min(round(2 * math.sqrt(len(vectors))), len(vectors))
    sample = vectors[np.random.default_rng(0).permutation(len(vectors))[: _SAMPLED * count]].astype(np.float32)
    centres = sample[:count]
    for _ in range(_ROUNDS):
        sums = 1e-3 * centres  # an empty cell stays where it is
        np.add.at(sums, _nearest_centres(sample, centres), sample)
        centres = sums / (np.linalg.norm(sums, axis=1, keepdims=True) + 1e-9)
    return centres


def _nearest_centres(vectors: np.ndarray, centres: np.ndarray) -> np.ndarray:
    cells = np.empty(len(vectors), np.int32)
    for start in range(0, len(vectors), _BATCH):
        cells[start : start + _BATCH] = (vectors[start : start + _BATCH].astype(np.float32) @ centres.T).argmax(1)
    return cells


def _quantised(vectors: np.ndarray, order: np.ndarray) -> Arrays:
    """As `Quantised` in native/index/cells.hpp. The factors make unit vectors. Doing it again changes nothing."""
    codes, factors = np.empty(vectors.shape, np.int8), np.empty(len(vectors), np.float32)
    words = max(round(vectors.shape[1] / 64), 1)
    signs = np.zeros((len(vectors), 8 * words), np.uint8)
    for span in (slice(start, start + _BATCH) for start in range(0, len(vectors), _BATCH)):
        part = vectors[order[span]].astype(np.float32)
        codes[span] = part = np.rint(part * (127 / (abs(part).max(1, keepdims=True) + 1e-9)))
        factors[span] = 1 / np.maximum(np.linalg.norm(part, axis=1), 1)
        bits = np.packbits(part[:, : 64 * words] > 0, 1, "little")
        signs[span, : bits.shape[1]] = bits
    return {"codes": codes, "factors": factors, "signs": signs.view("<u8").T.copy()}


class Cells:
    """One shard's."""

    def __init__(self, arrays: Arrays, shards: int) -> None:
        self.arrays, self._shards = arrays, shards
        self._live = {**arrays, "factors": np.array(arrays["factors"])}

    def remove(self, row: int) -> None:
        places = self.arrays["places"]
        if row // self._shards < len(places) and (place := places[row // self._shards]) >= 0:
            self._live["factors"][place] = 0

    def vectors(self, rows: np.ndarray) -> np.ndarray:
        places = self.arrays["places"][rows // self._shards]
        return np.asarray(self.arrays["codes"][places] * self.arrays["factors"][places, None])

    def search(self, queries: np.ndarray, count: int, scanned: int) -> Found:
        rows, cosines = nearest_in_cells(queries, self._live, count, scanned)
        rows[rows >= 0] = self.arrays["rows"][rows[rows >= 0]]
        return rows, cosines


class CellIndex:
    """It stands in for a VectorIndex. Rows that were added or reworded since it was built are in a graph beside it."""

    def __init__(self, shards: Sequence[Arrays]) -> None:
        self._shards, self._width = [Cells(arrays, len(shards)) for arrays in shards], shards[0]["codes"].shape[1]
        self._recent = VectorIndex.build(np.empty((0, self._width)))
        self.matching_beam = beam_for(sum(len(arrays["rows"]) for arrays in shards))
        self.remote: Callable[[np.ndarray, int, int], Sequence[Found]] | None = None  # every shard's `search`

    def vectors(self, rows: np.ndarray) -> np.ndarray:
        """The rows must be in the index."""
        found, is_recent = np.empty((len(rows), self._width), np.float32), self._recent.has(rows)
        found[is_recent] = self._recent.vectors(rows[is_recent])
        numbers = np.where(is_recent, -1, rows % len(self._shards))
        for number, shard in enumerate(self._shards):
            found[numbers == number] = shard.vectors(rows[numbers == number])
        return found

    def search(self, queries: np.ndarray, count: int, beam: int = THOROUGH) -> list[list[int]]:
        """For each query up to `count` rows, nearest first."""
        asked = queries, count, _SCANNED * max(beam, count) // len(self._shards) + 1
        found = (
            self.remote(*asked) if self.remote and len(queries) else [shard.search(*asked) for shard in self._shards]
        )
        rows, cosines = map(np.hstack, zip(*found, self._among_recent(queries, count, beam), strict=True))
        order = np.lexsort((rows, -cosines, rows < 0))[:, :count]
        return [[row for row in own if row >= 0] for own in np.take_along_axis(rows, order, 1).tolist()]

    def _among_recent(self, queries: np.ndarray, count: int, beam: int) -> Found:
        rows, cosines = np.full((len(queries), count), -1), np.zeros((len(queries), count), np.float32)
        for place, own in enumerate(self._recent.search(queries, count, beam)):
            rows[place, : len(own)] = own
        at = np.nonzero(rows >= 0)
        cosines[at] = np.einsum("ij,ij->i", self._recent.vectors(rows[at]), queries[at[0]])
        return rows, cosines

    def put(self, row: int, vector: np.ndarray) -> None:
        self._shards[row % len(self._shards)].remove(row)
        self._recent.put(row, vector)

    def remove(self, row: int) -> None:
        self._shards[row % len(self._shards)].remove(row)
        self._recent.remove(row)

    def save(self, folder: Path, name: str) -> None:
        """As it was built."""
        for number, shard in enumerate(self._shards):
            save_arrays(shard.arrays, shard_folder(folder, number), name)

    @classmethod
    def load(cls, folder: Path, name: str, shards: int) -> Self:
        return cls(mapped_shards(folder, name, shards))


Vectors: TypeAlias = VectorIndex | CellIndex


def index_of(vectors: np.ndarray) -> Vectors:
    """In memory, with a row for each."""
    if len(vectors) > LARGEST_GRAPH:
        return CellIndex([cell_arrays(vectors, np.arange(len(vectors)), 1)])
    return VectorIndex.build(vectors)

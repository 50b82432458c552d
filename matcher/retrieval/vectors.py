"""Nearest vectors, by HNSW."""

import math
from collections import defaultdict
from itertools import islice
from pathlib import Path
from typing import Self

import hnswlib
import numpy as np

from offermatch.parallel import cores

THOROUGH = 200  # how many nodes a search keeps in view
QUICK = 24  # enough to find a vector's near copies
_LARGE = 50_000  # from here on the graph is sparser, and built on all cores at the price of varying from run to run
_BATCH = 20_000


class VectorIndex:
    """Each distinct vector is in the graph once, under its first row: copies crowd out links and ruin recall."""

    def __init__(self, vectors: np.ndarray, leaders: np.ndarray, live: np.ndarray, graph: hnswlib.Index) -> None:
        self._built, self._added = vectors, vectors[:0].copy()
        self._leaders, self._live, self._graph = leaders, live, graph
        self._size = len(vectors)
        self._copies: dict[int, list[int]] = defaultdict(list)  # the further live rows of a node
        for row in np.flatnonzero((leaders != np.arange(len(leaders))) & live).tolist():
            self._copies[int(leaders[row])].append(row)
        self._nodes = int(np.count_nonzero(np.bincount(leaders[live])))
        graph.set_ef(1)  # each search sets its own beam, by the number of nodes that it asks for

    @classmethod
    def build(cls, vectors: np.ndarray, live: np.ndarray | None = None) -> Self:
        vectors = vectors.astype(np.float16, copy=False)
        live = np.ones(len(vectors), dtype=bool) if live is None else live
        leaders, seen = np.arange(len(vectors)), dict[int, int]()
        for row in np.flatnonzero(live).tolist():
            leaders[row] = seen.setdefault(hash(vectors[row].tobytes()), row)
        nodes = np.fromiter(seen.values(), np.int64)
        links, beam, threads = (12, 64, cores()) if len(nodes) > _LARGE else (24, 200, 1)
        graph = hnswlib.Index("ip", vectors.shape[1])
        graph.init_index(max(len(nodes), 1), M=links, ef_construction=beam)
        for start in range(0, len(nodes), _BATCH):
            graph.add_items(vectors[nodes[start : start + _BATCH]], nodes[start : start + _BATCH], num_threads=threads)
        return cls(vectors, leaders, live, graph)

    def __len__(self) -> int:
        return self._size

    @property
    def matching_beam(self) -> int:
        """Enough beside the n-gram index. An offer lies off its product, and a larger graph has more false trails."""
        return min(max(math.isqrt(self._nodes) // 7, 16), THOROUGH)

    def vectors(self, rows: np.ndarray) -> np.ndarray:
        is_added = rows >= len(self._built)
        found = self._built[np.where(is_added, 0, rows)]
        found[is_added] = self._added[rows[is_added] - len(self._built)]
        return found.astype(np.float32)

    def search(self, queries: np.ndarray, count: int, beam: int = THOROUGH) -> list[list[int]]:
        """For each query up to `count` rows, nearest first."""
        reachable = min(max(count, beam), self._nodes)
        if not reachable or not len(queries):
            return [[] for _ in queries]
        try:
            found = self._graph.knn_query(queries, reachable, num_threads=1)[0][:, :count].tolist()
        except RuntimeError:  # the graph reaches fewer nodes than it holds
            nodes = np.unique(self._leaders[: self._size][self._live[: self._size]])
            distinct = self.vectors(nodes)
            found = [nodes[np.argsort(-distinct @ query, kind="stable")[:count]].tolist() for query in queries]
        return [list(islice((row for node in nodes for row in self._rows(node, count)), count)) for nodes in found]

    def _rows(self, node: int, most: int) -> list[int]:
        copies = self._copies[node][:most] if node in self._copies else []
        return [node, *copies] if self._live[node] else copies

    def add(self, vector: np.ndarray) -> None:
        vector, row = vector.astype(np.float16), self._size
        if row == len(self._leaders):
            room = len(self._added) + row // 16 + 16
            self._added = np.pad(self._added, ((0, room), (0, 0)))
            self._leaders, self._live = np.pad(self._leaders, (0, room)), np.pad(self._live, (0, room))
        nearest = np.array(self.search(vector[None].astype(np.float32), 4, QUICK)[0], dtype=np.int64)
        twins = nearest[(self.vectors(nearest) == vector).all(1)]
        self._added[row - len(self._built)], self._leaders[row], self._live[row] = vector, row, True
        self._size += 1
        if len(twins):
            self._leaders[row] = self._leaders[twins[0]]
            self._copies[int(self._leaders[row])].append(row)
            return
        if self._graph.element_count == self._graph.max_elements:
            self._graph.resize_index(self._graph.max_elements * 17 // 16 + 16)
        self._graph.add_items(vector[None], [row], num_threads=1)
        self._nodes += 1

    def remove(self, row: int) -> None:
        if not self._live[row]:
            return
        self._live[row], node = False, int(self._leaders[row])
        if node != row:
            self._copies[node].remove(row)
        if not self._rows(node, 1):
            self._graph.mark_deleted(node)
            self._nodes -= 1

    def save(self, folder: Path) -> None:
        added = self._added[: self._size - len(self._built)]
        np.save(folder / "vectors.npy", np.concatenate([self._built, added]) if len(added) else self._built)
        np.save(folder / "leaders.npy", self._leaders[: self._size])
        np.save(folder / "live.npy", self._live[: self._size])
        graph = folder / "graph.hnsw"
        self._graph.save_index(str(graph))
        if not graph.exists() or graph.stat().st_size != self._graph.index_file_size():  # hnswlib reports no error
            raise OSError(0, "the index could not be written in full")

    @classmethod
    def load(cls, folder: Path) -> Self:
        vectors = np.asarray(np.load(folder / "vectors.npy", mmap_mode="r"))
        graph = hnswlib.Index("ip", vectors.shape[1])
        graph.load_index(str(folder / "graph.hnsw"))
        return cls(vectors, np.load(folder / "leaders.npy"), np.load(folder / "live.npy"), graph)

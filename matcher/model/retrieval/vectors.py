"""Nearest vectors, by HNSW."""

import math
from collections import defaultdict
from pathlib import Path
from typing import Self

import hnswlib
import numpy as np

from offermatch.runtime.parallel import cores

# Set by hand; the `scale` benchmark shows a change.
THOROUGH = 200  # how many nodes a search keeps in view
QUICK = 24  # enough to find a vector's near copies
_LARGE = 50_000  # from here on the graph is sparser, and built on all cores at the price of varying from run to run
_BATCH = 20_000
_GONE = -1
_MOST_DEAD = 0.15


def beam_for(vectors: int) -> int:
    """Enough beside the n-gram index. An offer lies off its product, and a larger graph has more false trails."""
    return min(max(math.isqrt(vectors) // 7, 16), THOROUGH)


class VectorIndex:
    """Each distinct vector is one node of the graph: copies crowd out links and ruin recall."""

    def __init__(self, vectors: np.ndarray, nodes: np.ndarray, graph: hnswlib.Index) -> None:
        """`vectors` are the nodes'. `nodes` gives each row's, or _GONE."""
        self._built, self._added, self._graph = vectors, vectors[:0].copy(), graph
        self._node_of, self._size, self._made = nodes, len(nodes), len(vectors)
        rows = np.flatnonzero(nodes != _GONE)
        used, firsts = np.unique(nodes[rows], return_index=True)
        self._first_row, self._nodes = np.full(len(vectors), _GONE, np.int32), len(used)
        self._first_row[used] = rows[firsts]
        self._copies: dict[int, list[int]] = defaultdict(list)  # the further rows of a node
        for row in np.delete(rows, firsts).tolist():
            self._copies[int(nodes[row])].append(row)
        graph.set_ef(1)  # each search sets its own beam, by the number of nodes that it asks for

    @classmethod
    def build(cls, vectors: np.ndarray, rows: np.ndarray | None = None) -> Self:
        """`rows` are the vectors' own, and rise."""
        vectors, seen = vectors.astype(np.float16, copy=False), dict[int, int]()
        rows = np.arange(len(vectors)) if rows is None else rows
        nodes = np.full(rows.max(initial=-1) + 1, _GONE, np.int32)
        nodes[rows] = [seen.setdefault(hash(vector.tobytes()), len(seen)) for vector in vectors]
        distinct = vectors if len(seen) == len(vectors) else vectors[np.unique(nodes[rows], return_index=True)[1]]
        links, beam, threads = (12, 64, cores()) if len(distinct) > _LARGE else (24, 200, 1)
        graph = hnswlib.Index("ip", vectors.shape[1])
        graph.init_index(max(len(distinct), 1), M=links, ef_construction=beam)
        for start in range(0, len(distinct), _BATCH):
            part = distinct[start : start + _BATCH]
            graph.add_items(part, np.arange(start, start + len(part)), num_threads=threads)
        return cls(distinct, nodes, graph)

    def compacted(self) -> Self:
        """Itself, until more than a few of its nodes have no row any more."""
        if self._made <= self._nodes * (1 + _MOST_DEAD):
            return self
        rows = np.flatnonzero(self._node_of[: self._size] != _GONE)
        return self.build(self._of_nodes(self._node_of[rows]), rows)

    @property
    def matching_beam(self) -> int:
        return beam_for(self._nodes)

    def has(self, rows: np.ndarray) -> np.ndarray:
        is_held = rows < self._size
        is_held[is_held] = self._node_of[rows[is_held]] != _GONE
        return is_held

    def vectors(self, rows: np.ndarray) -> np.ndarray:
        """The rows must be in the index."""
        return self._of_nodes(self._node_of[rows]).astype(np.float32)

    def _of_nodes(self, nodes: np.ndarray) -> np.ndarray:
        if self._made == len(self._built):
            return self._built[nodes]
        found, is_added = np.empty((len(nodes), self._built.shape[1]), np.float16), nodes >= len(self._built)
        found[~is_added], found[is_added] = (
            self._built[nodes[~is_added]],
            self._added[nodes[is_added] - len(self._built)],
        )
        return found

    def search(self, queries: np.ndarray, count: int, beam: int = THOROUGH) -> list[list[int]]:
        """For each query up to `count` rows, nearest first."""
        found = self._nearest_nodes(queries, count, beam)
        return [self._rows(nodes, count) for nodes in found]

    def _nearest_nodes(self, queries: np.ndarray, count: int, beam: int) -> list[list[int]]:
        reachable = min(max(count, beam), self._nodes)
        if not reachable or not len(queries):
            return [[] for _ in queries]
        try:
            return list(self._graph.knn_query(queries, reachable, num_threads=1)[0][:, :count].tolist())
        except RuntimeError:  # the graph reaches fewer nodes than it holds
            nodes = np.flatnonzero(self._first_row[: self._made] != _GONE)
            distinct = self._of_nodes(nodes).astype(np.float32)
            return [nodes[np.argsort(-distinct @ query, kind="stable")[:count]].tolist() for query in queries]

    def _rows(self, nodes: list[int], most: int) -> list[int]:
        rows = []
        for node in nodes:
            rows.append(self._first_row.item(node))
            if node in self._copies:
                rows += self._copies[node][:most]
        return rows[:most]

    def put(self, row: int, vector: np.ndarray) -> None:
        """In place of what the row had, or as a new row."""
        vector, self._node_of = vector.astype(np.float16), _with_room(self._node_of, row)
        self._size = max(self._size, row + 1)
        nearest = np.array(self._nearest_nodes(vector[None].astype(np.float32), 4, QUICK)[0], dtype=np.int64)
        twins = nearest[(self._of_nodes(nearest) == vector).all(1)].tolist()
        if self._node_of[row] in twins:
            return
        self.remove(row)
        self._node_of[row] = node = twins[0] if twins else self._made
        if twins:
            self._copies[node].append(row)
            return
        self._added = _with_room(self._added, node - len(self._built))
        self._first_row = _with_room(self._first_row, node)
        self._added[node - len(self._built)], self._first_row[node] = vector, row
        if self._graph.element_count == self._graph.max_elements:
            self._graph.resize_index(self._graph.max_elements * 17 // 16 + 16)
        self._graph.add_items(vector[None], [node], num_threads=1)
        self._nodes, self._made = self._nodes + 1, self._made + 1

    def remove(self, row: int) -> None:
        if row >= self._size or (node := int(self._node_of[row])) == _GONE:
            return
        self._node_of[row] = _GONE
        if self._first_row[node] != row:
            self._copies[node].remove(row)
        elif self._copies.get(node):
            self._first_row[node] = self._copies[node].pop(0)
        else:
            self._graph.mark_deleted(node)
            self._first_row[node], self._nodes = _GONE, self._nodes - 1

    def save(self, folder: Path, name: str) -> None:
        added = self._added[: self._made - len(self._built)]
        np.save(folder / f"{name}.npy", np.concatenate([self._built, added]) if len(added) else self._built)
        np.save(folder / f"{name}-nodes.npy", self._node_of[: self._size])
        graph = folder / f"{name}.hnsw"
        self._graph.save_index(str(graph))
        if not graph.exists() or graph.stat().st_size != self._graph.index_file_size():  # hnswlib reports no error
            raise OSError(0, "the index could not be written in full")

    @classmethod
    def load(cls, folder: Path, name: str) -> Self:
        vectors = np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r"))
        graph = hnswlib.Index("ip", vectors.shape[1])
        graph.load_index(str(folder / f"{name}.hnsw"))
        return cls(vectors, np.load(folder / f"{name}-nodes.npy"), graph)


def _with_room(array: np.ndarray, place: int) -> np.ndarray:
    if place < len(array):
        return array
    return np.concatenate([array, np.full((place * 17 // 16 + 16 - len(array), *array.shape[1:]), _GONE, array.dtype)])

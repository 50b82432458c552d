"""Nearest vectors, by HNSW."""

from pathlib import Path
from typing import Self

import hnswlib
import numpy as np

_LINKS = 24
_BUILD_BEAM = 200
_SEARCH_BEAM = 200


class VectorIndex:
    """Each distinct vector is in the graph once, because copies crowd out its links and ruin recall."""

    def __init__(self, vectors: np.ndarray, nodes: np.ndarray, graph: hnswlib.Index) -> None:
        self.vectors = vectors
        self._nodes = nodes  # for each row, the graph node that stands for it
        self._rows = np.argsort(nodes, kind="stable")
        self._starts = np.searchsorted(nodes[self._rows], np.arange(graph.element_count + 1))
        self._graph = graph
        graph.set_ef(_SEARCH_BEAM)

    @classmethod
    def build(cls, vectors: np.ndarray) -> Self:
        seen: dict[bytes, int] = {}
        nodes = np.array([seen.setdefault(vector.tobytes(), len(seen)) for vector in vectors], dtype=np.int64)
        graph = hnswlib.Index("ip", vectors.shape[1])
        graph.init_index(max(len(seen), 1), M=_LINKS, ef_construction=_BUILD_BEAM)
        if seen:  # one thread gives the same graph every time
            graph.add_items(vectors[np.unique(nodes, return_index=True)[1]], num_threads=1)
        return cls(vectors, nodes, graph)

    def search(self, queries: np.ndarray, count: int) -> list[np.ndarray]:
        """For each query up to `count` rows, nearest first."""
        reachable = min(count, self._graph.element_count)
        if not reachable or not len(queries):
            return [np.empty(0, dtype=np.int64) for _ in queries]
        try:
            found = self._graph.knn_query(queries, reachable)[0].astype(np.int64)
        except RuntimeError:  # the graph reaches fewer nodes than it holds
            distinct = self.vectors[self._rows[self._starts[:-1]]]
            found = np.array([np.argsort(-distinct @ query, kind="stable")[:reachable] for query in queries])
        return [
            np.concatenate([self._rows[self._starts[node] : self._starts[node + 1]][:count] for node in nodes])[:count]
            for nodes in found
        ]

    def save(self, folder: Path) -> None:
        np.save(folder / "vectors.npy", self.vectors)
        np.save(folder / "nodes.npy", self._nodes)
        graph = folder / "graph.hnsw"
        self._graph.save_index(str(graph))
        if not graph.exists() or graph.stat().st_size != self._graph.index_file_size():  # hnswlib reports no error
            raise OSError(0, "the index could not be written in full")

    @classmethod
    def load(cls, folder: Path) -> Self:
        vectors = np.load(folder / "vectors.npy")
        graph = hnswlib.Index("ip", vectors.shape[1])
        graph.load_index(str(folder / "graph.hnsw"))
        return cls(vectors, np.load(folder / "nodes.npy"), graph)

"""Groups and lookups in arrays. A list or a dict would take more memory than all else that is known of a record."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from scipy import sparse


class Parts(Sequence[list[int]]):
    def __init__(self, rows: np.ndarray, is_first: np.ndarray) -> None:
        """Each part's rows lie together, and `is_first` flags where one begins."""
        self.rows, self.is_first = rows.astype(np.int32), is_first
        self.starts = np.append(np.flatnonzero(is_first), len(rows)).astype(np.int32)

    @classmethod
    def by(cls, names: np.ndarray) -> Self:
        """`names` tells each row's part."""
        rows = np.argsort(names, kind="stable")
        return cls(rows, np.diff(names[rows], prepend=-1) != 0)

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, number: Any) -> Any:
        return self.rows[self.span(number)].tolist()

    def span(self, number: int) -> slice:
        """Where a part lies among `rows`."""
        return slice(self.starts.item(number), self.starts.item(number + 1))

    @property
    def sizes(self) -> np.ndarray:
        return np.diff(self.starts)

    @property
    def firsts(self) -> np.ndarray:
        return np.asarray(self.rows[self.starts[:-1]])

    def holders(self, size: int) -> np.ndarray:
        """For each of so many rows, which part has it, or -1."""
        holders = np.full(size, -1, np.int32)
        holders[self.rows] = np.cumsum(self.is_first, dtype=np.int32) - 1
        return holders

    def sort(self, key: Any) -> None:
        """Within each part."""
        for number in np.flatnonzero(self.sizes > 1).tolist():
            self.rows[self.span(number)] = sorted(self[number], key=key)


def components(size: int, firsts: np.ndarray, seconds: np.ndarray) -> np.ndarray:
    """For each of so many nodes, the number of the group that these links put it in."""
    graph = sparse.coo_array((np.ones(len(firsts), bool), (firsts, seconds)), (size, size))
    return np.asarray(sparse.csgraph.connected_components(graph, directed=False)[1])


def places_in(keys: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Of each wanted one among the sorted keys, or -1."""
    if not len(keys):
        return np.full(wanted.shape, -1)
    places = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
    return np.where(keys[places] == wanted, places, -1)

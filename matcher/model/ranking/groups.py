"""Rows that lie end to end, a group for each offer."""

from typing import NamedTuple, Self

import numpy as np


class Groups(NamedTuple):
    keys: np.ndarray  # for each group, its offer. An offer without rows has no group.
    starts: np.ndarray  # for each group, its first row
    owner: np.ndarray  # for each row, its group

    @classmethod
    def of(cls, offers: np.ndarray) -> Self:
        """`offers` gives each row's."""
        is_first = np.empty(len(offers), dtype=bool)
        is_first[:1], is_first[1:] = True, offers[1:] != offers[:-1]
        return cls(offers[is_first], is_first.nonzero()[0], is_first.cumsum() - 1)

    @property
    def ends(self) -> np.ndarray:
        return np.concatenate((self.starts, [len(self.owner)]))[1:]

    @property
    def ranks(self) -> np.ndarray:
        """For each row, its place in its group."""
        return np.arange(len(self.owner)) - self.starts[self.owner]

    def sum(self, values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, self.starts)

    def max(self, values: np.ndarray) -> np.ndarray:
        return np.maximum.reduceat(values, self.starts)

    def order(self, values: np.ndarray) -> np.ndarray:
        """The rows, with each group's highest first."""
        return np.lexsort((-values, self.owner))

    def softmax(self, scores: np.ndarray) -> np.ndarray:
        """Each group has the further answer "none", whose score is 0."""
        odds = np.exp(scores.clip(-50, 50))
        return odds / (1 + self.sum(odds))[self.owner]

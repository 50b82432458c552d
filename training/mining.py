"""Choosing the wrong product of each triplet."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from offermatch.training.config import Mining

NO_NEGATIVE = -1


@dataclass(frozen=True)
class Groups:
    """For each catalog row, a number for its category and one for its text.

    Products with one text may be unlabelled duplicates, so they never serve as each other's negatives.
    """

    category: np.ndarray
    text: np.ndarray

    @classmethod
    def of(
        cls, categories: Sequence[str], tokens: Sequence[Sequence[int]], duplicates: Sequence[tuple[int, int]] = ()
    ) -> Self:
        """Rows that are known `duplicates` count as having one text."""
        texts = _numbered([tuple(row) for row in tokens])
        ends = texts[np.array(duplicates, dtype=np.int64).reshape(-1, 2).T]
        links = sparse.coo_array((np.ones(len(duplicates)), tuple(ends)), shape=(len(texts), len(texts)))
        return cls(_numbered(categories), sparse.csgraph.connected_components(links, directed=False)[1][texts])

    def negatives(self, right: np.ndarray) -> np.ndarray:
        """A mask over the catalog for each right row: its category, or everything where it has no sibling there."""
        different = self.text[right, None] != self.text
        within = different & (self.category[right, None] == self.category)
        return np.where(within.any(1, keepdims=True), within, different)


@dataclass(frozen=True)
class Batch:
    offer_vectors: Tensor
    right_vectors: Tensor
    right: np.ndarray  # catalog rows


class Miner(Protocol):
    def wrong_products(self, batch: Batch, step: int, rng: np.random.Generator) -> np.ndarray:
        """A catalog row for each offer, or NO_NEGATIVE."""


@dataclass
class CategoryRandom:
    groups: Groups

    def wrong_products(self, batch: Batch, step: int, rng: np.random.Generator) -> np.ndarray:
        choices = map(np.flatnonzero, self.groups.negatives(batch.right))
        return np.array([rng.choice(rows) if len(rows) else NO_NEGATIVE for rows in choices])


@dataclass
class BatchHard:
    groups: Groups

    def wrong_products(self, batch: Batch, step: int, rng: np.random.Generator) -> np.ndarray:
        texts = self.groups.text[batch.right]
        found = closest(batch.offer_vectors, batch.right_vectors, texts[:, None] != texts)
        return np.where(found == NO_NEGATIVE, NO_NEGATIVE, batch.right[found])


@dataclass
class CategoryHard:
    groups: Groups
    embed_catalog: Callable[[], tuple[Tensor, Tensor]]  # the catalog's vectors, and the basis they are written in
    reembed_every: int
    embedded: tuple[Tensor, Tensor] | None = None

    def wrong_products(self, batch: Batch, step: int, rng: np.random.Generator) -> np.ndarray:
        if self.embedded is None or step % self.reembed_every == 0:
            self.embedded = self.embed_catalog()
        catalog, basis = self.embedded
        return closest(batch.offer_vectors.detach() @ basis, catalog, self.groups.negatives(batch.right))


def create_miner(
    name: Mining, groups: Groups, embed_catalog: Callable[[], tuple[Tensor, Tensor]], reembed_every: int
) -> Miner:
    if name == "category-hard":
        return CategoryHard(groups, embed_catalog, reembed_every)
    return BatchHard(groups) if name == "batch-hard" else CategoryRandom(groups)


@torch.no_grad()
def closest(queries: Tensor, vectors: Tensor, allowed: np.ndarray) -> np.ndarray:
    """The nearest allowed vector to each query, or NO_NEGATIVE."""
    cosines = (queries @ vectors.T).masked_fill_(torch.from_numpy(~allowed).to(queries.device), -torch.inf)
    return np.where(allowed.any(1), cosines.cpu().numpy().argmax(1), NO_NEGATIVE)


def _numbered(values: Sequence[object]) -> np.ndarray:
    numbers: dict[object, int] = {}
    return np.array([numbers.setdefault(value, len(numbers)) for value in values], dtype=np.int32)

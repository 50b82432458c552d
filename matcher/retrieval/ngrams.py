"""Nearest texts, by TF-IDF over character n-grams and whole words."""

import zlib
from collections.abc import Iterable, Sequence
from typing import Self

import numpy as np
from scipy import sparse

from offermatch.facts.profile import Kind, Profile

_POSTINGS_BUDGET = 12_000  # a query uses its rarest terms up to this many postings, whatever the catalog's size
_RESCORED = 4  # times the number asked for
_BATCH = 256


class TermWeights:
    """Profiles to unit vectors of TF-IDF weights."""

    def __init__(self, terms: np.ndarray, weights: np.ndarray) -> None:
        self.terms = terms  # sorted hashes
        self.weights = weights  # one a term, and last the weight of an unknown term

    @classmethod
    def fit(cls, products: Sequence[Profile], offers: Sequence[Profile]) -> Self:
        """Offers add terms, but only products make a term common."""
        hashes, starts = _hashes([*products, *offers])
        terms, columns = np.unique(hashes, return_inverse=True)
        frequency = np.bincount(columns[: starts[len(products)]], minlength=len(terms) + 1)
        return cls(terms, (np.log((1 + len(products)) / (1 + frequency)) + 1).astype(np.float32))

    def vectorize(self, profiles: Sequence[Profile]) -> sparse.csr_array:
        """An unknown term has no column, but still counts towards its row's length."""
        if not profiles:
            return sparse.csr_array((0, len(self.terms)), dtype=np.float32)
        hashes, starts = _hashes(profiles)
        columns = np.searchsorted(self.terms, hashes).clip(max=len(self.terms) - 1).astype(np.int32)
        known = self.terms[columns] == hashes
        weights = self.weights[np.where(known, columns, -1)]
        weights *= known / np.repeat(np.sqrt(np.add.reduceat(weights**2, starts[:-1])), np.diff(starts))
        vectors = sparse.csr_array((weights, columns, starts), shape=(len(profiles), len(self.terms)))
        vectors.eliminate_zeros()
        return vectors

    def cosine(self, first: Profile, second: Profile) -> float:
        """For two records from outside, whose unknown terms may still be each other's."""
        hashes, starts = _hashes([first, second])
        columns = np.searchsorted(self.terms, hashes).clip(max=len(self.terms) - 1)
        squares = self.weights[np.where(self.terms[columns] == hashes, columns, -1)] ** 2
        mine, theirs = slice(starts[1]), slice(starts[1], None)
        shared = squares[mine][np.isin(hashes[mine], hashes[theirs])].sum()
        return float(shared / np.sqrt(squares[mine].sum() * squares[theirs].sum()))


class NgramIndex:
    def __init__(self, documents: sparse.csr_array) -> None:
        self.documents = documents
        self._postings = documents.T.tocsr()
        self._frequency = np.diff(self._postings.indptr)

    def search(self, queries: sparse.csr_array, count: int) -> list[np.ndarray]:
        """For each query up to `count` documents, nearest first."""
        found = []
        for start in range(0, queries.shape[0], _BATCH):
            batch = queries[start : start + _BATCH]
            rough = self._rarest_terms(batch) @ self._postings
            shortlists = [
                _best(rough.indices[first:last], rough.data[first:last], count * _RESCORED)
                for first, last in zip(rough.indptr, rough.indptr[1:], strict=False)
            ]
            for rows, cosines in zip(shortlists, self.cosines(batch, shortlists), strict=True):
                found.append(rows[np.lexsort((rows, -cosines))[:count]])
        return found

    def cosines(self, queries: sparse.csr_array, documents: Sequence[np.ndarray]) -> list[np.ndarray]:
        """The cosine of each query with each of its documents."""
        sizes = [len(rows) for rows in documents]
        repeated = queries[np.repeat(np.arange(len(sizes)), sizes)]
        products = self.documents[np.concatenate(documents)].multiply(repeated).sum(1)
        return np.split(products, np.cumsum(sizes)[:-1])

    def _rarest_terms(self, queries: sparse.csr_array) -> sparse.csr_array:
        queries = queries.copy()
        for first, last in zip(queries.indptr, queries.indptr[1:], strict=False):
            frequency = self._frequency[queries.indices[first:last]]
            order = np.argsort(frequency, kind="stable")
            beyond = np.cumsum(frequency[order]) > _POSTINGS_BUDGET
            queries.data[first + order[1:][beyond[1:]]] = 0
        queries.eliminate_zeros()
        return queries


def _hashes(profiles: Iterable[Profile]) -> tuple[np.ndarray, np.ndarray]:
    """Each profile's distinct terms, sorted and laid end to end, and where each begins."""
    rows = [np.array(sorted({zlib.crc32(term.encode()) for term in _terms(p)}), dtype=np.uint32) for p in profiles]
    return np.concatenate(rows), np.cumsum([0, *map(len, rows)], dtype=np.int32)


def _terms(profile: Profile) -> list[str]:
    text = profile.squeezed
    terms = [text[start : start + 3] for start in range(len(text) - 2)]
    for atom in profile.atoms:
        if atom.kind != Kind.MEASURE:
            terms.append(f" {atom.key}")
        if atom.kind == Kind.GLYPH:
            terms.append(text[atom.start : atom.end + 1])
        elif atom.kind == Kind.CODE:  # longer n-grams, where one character makes another product
            terms += [text[start : start + 5] for start in range(atom.start, atom.end)]
    terms += [f"{quantity.dimension} {quantity.value:g}" for quantity in profile.quantities]
    return terms or [""]


def _best(rows: np.ndarray, scores: np.ndarray, count: int) -> np.ndarray:
    return rows if len(rows) <= count else rows[np.argpartition(-scores, count)[:count]]

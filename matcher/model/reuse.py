"""Doing no work twice: an offer that a feed has scored keeps its scores, while nothing that they rest on has changed.

An entry names all that it rests on, so an old or a foreign one is passed over, and a lost one costs only time.
"""

import marshal
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from offermatch.core.labels import content_key, key_of
from offermatch.core.records import Offer
from offermatch.model.catalog import LiveCatalog, Searchable
from offermatch.model.labels.scope import OfferLabels
from offermatch.model.ranking.groups import Groups
from offermatch.model.reasons import worded
from offermatch.model.retrieval.candidates import Candidates
from offermatch.model.scored import Case, Scored, ToKeep
from offermatch.runtime.parallel import turn


class KeptScores(Protocol):
    @property
    def scorer(self) -> str:
        """Names the weights and the code that score."""

    def find(self, keys: Sequence[int]) -> Mapping[int, bytes]: ...


class _Basis(NamedTuple):
    """What an offer's scores rest on. All but the rows are keys."""

    search: int  # of all that a search of the indexes depends on
    found: int  # of what the search found, and of the word counts
    records: int  # of the candidates, with their prices
    rows: bytes  # of the candidates


class _Entry(NamedTuple):
    basis: _Basis
    first: tuple[int, int]  # the row of the first candidate, and a key of its text as the reasons quote it
    arrays: bytes
    cases: list[tuple[int, tuple[bytes, str, int, tuple[str, ...]]]]  # by column

    def saved(self) -> bytes:
        return marshal.dumps((tuple(self.basis), *self[1:]))

    @classmethod
    def of(cls, saved: bytes) -> "_Entry":
        basis, *rest = marshal.loads(saved)
        return cls(_Basis(*basis), *rest)


class Reuse:
    """Of one batch. The indexes must stay as they are until `to_compare` has been called."""

    def __init__(self, kept: KeptScores, catalog: LiveCatalog, indexes: Searchable, keys: Mapping[int, int]) -> None:
        """`keys` are the `offer_keys`."""
        self._catalog, self._indexes, self._keys, self._search = catalog, indexes, keys, indexes.search_key()
        found = kept.find(list(keys.values()))
        entries = {place: _Entry.of(found[key]) for place, key in keys.items() if key in found}
        records = self._records([one.basis.rows for one in entries.values()])
        entries = {n: one for (n, one), key in zip(entries.items(), records, strict=True) if one.basis.records == key}
        firsts = catalog.at_rows({one.first[0] for one in entries.values()})
        wordings = {(row, content_key(product)) for row, product in firsts.items()}
        self._entries = {place: one for place, one in entries.items() if one.first in wordings}
        self._bases: dict[int, _Basis] = {}  # of the offers that were searched for

    def to_search(self) -> np.ndarray:
        """Their places. After any change but of prices, a product may have come nearer to any offer."""
        kept = {place for place, one in self._entries.items() if one.basis.search == self._search}
        return np.array([place for place in self._keys if place not in kept], int)

    def to_compare(self, places: np.ndarray, candidates: Candidates) -> Candidates:
        """Those of the offers whose search has not found the very same as before."""
        groups, ngrams, table = Groups.of(candidates["offer"]), self._indexes.ngrams, candidates.table.copy()
        table["offer"] = 0
        cosines = candidates.encoder_cosine.astype(np.float16)  # their last digits depend on the batch
        unknown, found_rows = ngrams.products.unknown_shares(candidates.queries.packed), table["row"].copy()
        spans = list(map(slice, groups.starts.tolist(), groups.ends.tolist()))
        rows = [found_rows[span].tobytes() for span in spans]
        for number, span, own, records in zip(groups.keys.tolist(), spans, rows, self._records(rows), strict=True):
            found = f"{table[span].tobytes().hex()} {cosines[span].tobytes().hex()} {unknown[number]}"
            self._bases[places.item(number)] = _Basis(
                self._search, key_of(f"{found} {ngrams.counts_key}"), records, own
            )
        for place in self._entries.keys() & places.tolist():
            if place not in self._bases or self._bases[place].found != self._entries[place].basis.found:
                del self._entries[place]
        return candidates.among(~np.isin(places[candidates["offer"]], list(self._entries)))

    def _records(self, rows: Sequence[bytes]) -> list[int]:
        starts = np.cumsum([0, *map(len, rows)])[:-1] // 4
        checksums = self._indexes.ngrams.products.checksums(np.frombuffer(b"".join(rows), np.int32))
        return list(np.add.reduceat(checksums, starts).tolist())

    def completed(self, scored: Scored, offers: Sequence[Offer], plain: Sequence[Offer]) -> Scored:
        """With the kept offers filled in, and with what to keep for the next feed."""
        views = [array.reshape(len(offers), -1).view(np.uint8) for array in scored.of_comparing]
        fresh = self._fresh(scored, np.hstack(views), offers, plain)
        edges = np.cumsum([view.shape[1] for view in views])
        kept = np.frombuffer(b"".join(one.arrays for one in self._entries.values()), np.uint8).reshape(-1, edges[-1])
        for view, own in zip(views, np.hsplit(kept, edges[:-1]), strict=True):
            view[list(self._entries)] = own
        fresh |= {n: one._replace(basis=self._bases[n]) for n, one in self._entries.items() if n in self._bases}
        entries = self._entries | fresh
        to_keep: list[ToKeep] = [
            (self._keys[place], scored.sellers.item(place), one.saved() if place in fresh else b"")
            for place, one in entries.items()
        ]
        cases = {(place, column): Case(*case) for place, one in entries.items() for column, case in one.cases}
        return scored._replace(cases=cases, to_keep=to_keep)

    def _fresh(
        self, scored: Scored, arrays: np.ndarray, offers: Sequence[Offer], plain: Sequence[Offer]
    ) -> dict[int, _Entry]:
        """A feed stores the first candidate's reasons, so they are worded here, where a cluster shares the work."""
        firsts = {place: scored.rows.item(place, 0) for place in self._bases if place not in self._entries}
        products, cases = self._catalog.at_rows(set(firsts.values())), defaultdict(list)
        with turn():
            for (place, column), case in scored.cases.items():
                if not column:
                    pair = plain[place], products[firsts[place]]
                    said = worded(case.grounds, *pair, full_title=offers[place].title)
                    case = case._replace(grounds=b"", sentences=tuple(said))
                cases[place].append((column, case[:]))
            return {
                place: _Entry(
                    self._bases[place], (row, content_key(products[row])), arrays[place].tobytes(), cases[place]
                )
                for place, row in firsts.items()
            }


def offer_keys(
    kept: KeptScores,
    offers: Mapping[int, Offer],
    titles: Mapping[int, str],
    said: Mapping[int, OfferLabels],
    decoyed: Sequence[int],
) -> dict[int, int]:
    """By place, of all that each offer brings to its scores. `titles` are those without boilerplate."""
    labels = {place: (sorted(one.rejected), one.own_rows) for place, one in said.items()}
    have_decoys = set(decoyed)
    return {
        n: content_key(one, kept.scorer, one.seller, titles.get(n), labels.get(n), n in have_decoys)
        for n, one in offers.items()
    }

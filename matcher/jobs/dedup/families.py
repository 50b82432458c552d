"""Families: the records that are variants of one model, such as its sizes, colours and flavours."""

import sys
from array import array
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import lru_cache

import numpy as np

from offermatch._native import Kind
from offermatch.core.records import Product
from offermatch.facts.parsing import ParsedRecord, parse
from offermatch.facts.tokens import squeeze
from offermatch.jobs.dedup.identity import hashed_id
from offermatch.jobs.dedup.listings import Listings
from offermatch.jobs.dedup.parts import Parts, components
from offermatch.runtime.sequences import Computed

_SHORTEST_NAME = 2  # words
_SIZE_SYSTEMS = frozenset({"eu", "uk", "us"})


class Families:
    """A record with a shop's own parent goes by that alone."""

    def __init__(self, records: Sequence[Product], listings: Listings) -> None:
        named = lru_cache(10_000)(lambda brand, title: parse(Product(brand=brand, title=title), listings.glossary))
        keys, rows, self._parents = array("q"), array("i"), [""] * len(records)
        for row, (record, listing) in enumerate(zip(records, listings.rows.holders(len(records)).data, strict=True)):
            own: Iterable[Hashable] = ()
            if record.family_id:
                own = [record.family_id]
                self._parents[row] = sys.intern(str(record.family_id))
            elif listing >= 0:
                # Where the variant has columns of its own, the title is the model's name.
                has_columns = record.attributes or record.mpn
                parsed = named(record.brand, record.title) if has_columns else listings.parsed(listing, record)
                own = _keys(parsed, record.price)
            keys.extend(map(hash, own))
            rows.extend([row] * (len(keys) - len(rows)))
        order = np.argsort(keys)
        is_shared, sorted_rows = np.diff(np.asarray(keys)[order]) == 0, np.asarray(rows)[order]
        self._of_variants = components(len(records), sorted_rows[:-1][is_shared], sorted_rows[1:][is_shared])

    def ids(self, record_ids: Sequence[str], clusters: Parts) -> Sequence[str]:
        """For each record. Duplicates are in one family, which has its most common parent's id if it has a parent."""
        variants, later = self._of_variants, np.flatnonzero(~clusters.is_first)
        families = components(len(variants), *variants[clusters.rows[[later - 1, later]]])[variants]
        firsts, parents = [""] * len(variants), defaultdict(list)
        for family, id_, parent in zip(families.data, record_ids, self._parents, strict=True):
            firsts[family] = min(firsts[family] or id_, id_)
            if parent:
                parents[family].append(parent)
        usual = {family: Counter(sorted(own)).most_common(1)[0][0] for family, own in parents.items()}
        return Computed(families.data, lambda family: usual.get(family) or hashed_id("f", firsts[family]))


def _keys(parsed: ParsedRecord, price: float | None) -> Iterator[Hashable]:
    """Variants share one of these: the name without its variant values, perhaps without its last word too.

    A bare number or an unknown word may as well name another model, so it counts only between records of one price.
    """
    tokens, counts = parsed.tokens, Counter(token.key for token in parsed.tokens)
    if not tokens:
        return
    # A colour that stands twice was written into the name, and then each colour is the shop's model of its own.
    values = {colour for colour in parsed.colours if counts[colour] == 1} | {*parsed.sizes}
    rest = [token for token in tokens if token.kind != Kind.MEASURE and token.key not in values]
    if len(rest) >= _SHORTEST_NAME:
        yield tuple(token.key for token in rest)
    first = 0 if price else tokens[-3:][0].start  # without a price to go by, a size is known by standing near the end
    name = [one.key for one in rest if one.start < first or not (one.kind == Kind.NUMBER or one.key in _SIZE_SYSTEMS)]
    shortest = _SHORTEST_NAME + 1 if not price else _SHORTEST_NAME + bool(squeeze(parsed.record.brand))
    if len(name) >= shortest:
        yield price, *name
    if len(name) > shortest and counts[name[-1]] == 1 and name[-1].isalpha():
        yield price, *name[:-1]

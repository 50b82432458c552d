"""Families: the records that are variants of one model, such as its sizes, colours and flavours."""

import sys
from array import array
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from offermatch._native import family_keys
from offermatch.core.records import Product
from offermatch.facts.parsing import pack
from offermatch.facts.tokens import squeeze
from offermatch.jobs.dedup.identity import hashed_id
from offermatch.jobs.dedup.listings import Listings
from offermatch.jobs.dedup.parts import Parts, components
from offermatch.runtime.sequences import Computed


class Families:
    """A record with a shop's own parent goes by that alone."""

    def __init__(self, records: Sequence[Product], listings: Listings) -> None:
        named = lru_cache(10_000)(lambda brand, title: pack(Product(brand=brand, title=title), listings.glossary))
        keys, rows, self._parents = array("q"), array("i"), [""] * len(records)
        for row, (record, listing) in enumerate(zip(records, listings.rows.holders(len(records)).data, strict=True)):
            if record.family_id:
                keys.append(hash(record.family_id))
                self._parents[row] = sys.intern(str(record.family_id))
            elif listing >= 0:
                # Where the variant has columns of its own, the title is the model's name.
                has_columns = record.attributes or record.mpn
                packed = named(record.brand, record.title) if has_columns else listings.index.ngrams.packed(listing)
                keys.extend(family_keys(packed, record.price or 0.0, bool(squeeze(record.brand))))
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

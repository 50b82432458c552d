"""Families: the records that are variants of one model, such as its sizes, colours and flavours."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from functools import lru_cache

import numpy as np
from scipy import sparse

from offermatch._native import Kind
from offermatch.core.records import Product
from offermatch.facts.parsing import ParsedRecord, parse
from offermatch.facts.tokens import squeeze
from offermatch.jobs.dedup.listings import Listings

_SHORTEST_NAME = 2  # words
_SIZE_SYSTEMS = frozenset({"eu", "uk", "us"})


def variant_links(records: Sequence[Product], listings: Listings) -> np.ndarray:
    """Pairs of rows that are in one family. A record with a shop's own parent goes by that alone."""
    named = lru_cache(10_000)(lambda brand, title: parse(Product(brand=brand, title=title), listings.glossary))
    firsts: dict[int, int] = {}
    links = []
    for listing, rows in enumerate(listings.rows):
        for row in rows:
            record = records[row]
            if record.family_id:
                continue
            # Where the variant has columns of its own, the title is the model's name.
            parsed = named(record.brand, record.title) if record.attributes or record.mpn else listings.parsed(listing)
            links += [(firsts.setdefault(hash(key), row), row) for key in _keys(parsed, record.price)]
    parents: dict[str, int] = {}
    links += [(parents.setdefault(one.family_id, row), row) for row, one in enumerate(records) if one.family_id]
    return np.array([link for link in links if link[0] != link[1]], np.int64).reshape(-1, 2)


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


def family_ids(records: Sequence[Product], links: np.ndarray, clusters: Sequence[Sequence[int]]) -> list[str]:
    """For each record. Duplicates are in one family, which has its most common parent's id if it has a parent."""
    same = np.array([(rows[0], row) for rows in clusters for row in rows[1:]], np.int64).reshape(-1, 2)
    ends = np.vstack([links, same]).T
    graph = sparse.coo_array((np.ones(ends.shape[1]), tuple(ends)), (len(records),) * 2)
    families = sparse.csgraph.connected_components(graph, directed=False)[1].tolist()
    firsts: dict[int, str] = {}
    parents = defaultdict(list)
    for record, family in zip(records, families, strict=True):
        firsts[family] = min(firsts.get(family, record.id), record.id)
        if record.family_id:
            parents[family].append(record.family_id)
    ids = {family: _id(first, parents.get(family, [])) for family, first in firsts.items()}
    return [ids[family] for family in families]


def _id(first: str, parents: Sequence[str]) -> str:
    if parents:
        return Counter(sorted(parents)).most_common(1)[0][0]
    return "f" + hashlib.sha256(first.encode()).hexdigest()[:12]

"""Pairs of catalog records that a person marked "same" or "different", as training data."""

import random
from typing import NamedTuple

from offermatch.core.errors import InputError
from offermatch.core.records import Product, has_title
from offermatch.io.sources import Source, source_name
from offermatch.jobs.dedup.marks import read_marks
from offermatch.store.store import Store

_HELD_OUT = 0.2


class MarkedPair(NamedTuple):
    first: Product
    second: Product
    same: bool
    held_out: bool  # from the encoder, to show what its cosine is worth


def read_marked_pairs(source: Source, store: Store, seed: int) -> list[MarkedPair]:
    """A review file outlives records, so marks on those that have left the catalog are passed over."""
    marks, rng = read_marks(source), random.Random(seed)
    named = store.latest({id_ for mark in marks for id_ in (mark.first, mark.second)})
    titled = {id_: product for id_, product in named.items() if has_title(product)}
    pairs = [
        MarkedPair(titled[mark.first], titled[mark.second], mark.same, rng.random() < _HELD_OUT)
        for mark in marks
        if mark.first in titled and mark.second in titled and mark.first != mark.second
    ]
    if not pairs:
        raise InputError(
            f"{source_name(source, 'marks')} marks no two records of this catalog. Write same or different in the "
            "column 'mark', check the ids in id_a and id_b, or train without marks."
        )
    return pairs

"""Evidence to sentences that a person can check. native/reasons.hpp writes them."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

import numpy as np

from offermatch._native import REASON_TOPICS, Evidence
from offermatch.core.records import Record, text_of
from offermatch.facts.parsing import MAX_CHARACTERS
from offermatch.facts.tokens import squeeze
from offermatch.runtime.parallel import turn

_squeezed_word = lru_cache(30_000)(squeeze)


def reasons(
    evidence: Evidence,
    rows: Sequence[int],
    records: Iterable[tuple[Record, Record]],
    contributions: Mapping[str, np.ndarray],
    by_id: bool = False,
) -> list[list[str]]:
    """For each of these rows, whose `records` are the one in the offer's part and the other.

    They are called "the offer" and "the product", unless they go `by_id`.
    """
    with turn():
        titles = [
            (_title(one, one.id if by_id else "the offer"), _title(other, other.id if by_id else "the product"))
            for one, other in records
        ]
    return evidence.reasons(rows, titles, np.column_stack([contributions[topic] for topic in REASON_TOPICS]))


def _title(record: Record, name: str) -> tuple[str, str, list[str]]:
    """As Title in native/quoting.hpp has it."""
    words = text_of(record)[:MAX_CHARACTERS].split()
    text = " ".join(words)
    return name, text, [] if text.isascii() else [_squeezed_word(word) for word in words if not word.isascii()]

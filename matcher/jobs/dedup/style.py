"""How unlike the rest of its catalog a record is written. In a clean one, a duplicate mostly came from elsewhere."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np
import regex

from offermatch.core.records import Record
from offermatch.facts.parsing import MAX_CHARACTERS

_SAMPLED = 5_000  # records
_SHAPES = tuple(
    (regex.compile(kind), sign) for kind, sign in ((r"\p{Lu}{2,}", "B"), (r"[\p{Ll}\p{Lo}\p{M}]+", "a"), (r"\d+", "9"))
)
_FIELDS = ("brand", "category", "gtin", "mpn", "price", "description", "attributes")


def style_features(records: Sequence[Record]) -> Callable[[np.ndarray], dict[str, np.ndarray]]:
    """A function that gives them for pairs of these records."""
    sample = [_marks(record) for record in records[:: 1 + len(records) // _SAMPLED]]
    counts = Counter(mark for marks in sample for mark in marks)

    @lru_cache(10_000)
    def style(row: int) -> tuple[frozenset[str], float, float, float]:
        """Its marks; and the surprise of the rarest, of them on average, and of its filled fields."""
        marks = _marks(record := records[row])
        surprises = [-math.log(max(counts[mark], 1) / len(sample)) for mark in marks]
        return (
            marks,
            max(surprises),
            sum(surprises) / len(surprises),
            -math.log(max(counts[_filled(record)], 1) / len(sample)),
        )

    def compared(first: int, second: int) -> tuple[float, ...]:
        (marks, *own), (other_marks, *other) = style(first), style(second)
        surprises = (one for both in zip(own, other, strict=True) for one in (max(both), max(both) - min(both)))
        return len(marks ^ other_marks) / len(marks | other_marks), *surprises

    def features(pairs: np.ndarray) -> dict[str, np.ndarray]:
        table = np.array([compared(*pair) for pair in pairs.tolist()], np.float32).reshape(len(pairs), 7)
        names = [f"{name}_{way}" for name in ("rarest_mark", "marks", "fields") for way in ("surprise", "gap")]
        return dict(zip(["other_marks", *names], table.T, strict=True))

    return features


def _marks(record: Record) -> frozenset[str]:
    """The shapes of its words, such as "Aa" and "9a,", those that open and end it, and which fields it fills."""
    shapes = list(map(_shape, record.title[:MAX_CHARACTERS].split())) or [""]
    return frozenset((*shapes, f"^{shapes[0]}", f"{shapes[-1]}$", f"{len(shapes).bit_length()} words", _filled(record)))


@lru_cache(50_000)
def _shape(word: str) -> str:
    word = regex.sub(r"(?<!\p{Lu})\p{Lu}(?!\p{Lu})", "\0", word)
    for pattern, sign in _SHAPES:
        word = pattern.sub(sign, word)
    return word.replace("\0", "A")[:6]


def _filled(record: Record) -> str:
    return " ".join(name for name in _FIELDS if getattr(record, name))

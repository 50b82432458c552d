"""How two titles are worded. One author's variants share a frame around one change; two authors' copies seldom do."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import regex

from offermatch.facts.parsing import MAX_CHARACTERS
from offermatch.records import Record
from offermatch.tokenizer import fold
from offermatch.tokenizer.scripts import UNSPACED

_WORD = regex.compile(rf"[{UNSPACED}]|[^\s{UNSPACED}]+")

Words = tuple[list[str], set[str], set[tuple[str, str]]]  # in order, as a set, and in twos


class _Wording(NamedTuple):
    frame_of_longer: float
    frame_of_shorter: float
    frame_of_shared: float
    shared_in_order: float
    fewer_own_words: int
    more_own_words: int


def wording_features(records: Sequence[Record], pairs: np.ndarray) -> dict[str, np.ndarray]:
    @lru_cache(10_000)
    def words(row: int) -> Words:
        title = fold(records[row].title[:MAX_CHARACTERS])
        found = (title.split() if title.isascii() else _WORD.findall(title)) or [""]
        return found, set(found), set(pairwise(found))

    rows = (_compared(words(first), words(second)) for first, second in pairs)
    table = np.fromiter(rows, np.dtype((np.float32, len(_Wording._fields))), len(pairs))
    return dict(zip(_Wording._fields, table.T, strict=True))


def _compared(first: Words, second: Words) -> _Wording:
    (one, one_set, one_twos), (other, other_set, other_twos) = first, second
    shorter, longer = sorted((len(one), len(other)))
    head = next((n for n in range(shorter) if one[n] != other[n]), shorter)
    frame = head + next((n for n in range(shorter - head) if one[-1 - n] != other[-1 - n]), shorter - head)
    shared = len(one_set & other_set)
    in_order = len(one_twos & other_twos) / max(shared - 1, 1)
    own = sorted((len(one_set) - shared, len(other_set) - shared))
    return _Wording(frame / longer, frame / shorter, frame / max(shared, 1), in_order, *own)

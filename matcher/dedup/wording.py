"""How two titles are worded. One author's variants share a frame around one change; two authors' copies seldom do."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np
import regex

from offermatch.facts.atoms import UNSPACED
from offermatch.facts.profile import MAX_CHARACTERS
from offermatch.records import Record
from offermatch.tokenizer import fold

WORDING_FEATURES = (
    "frame_of_longer",
    "frame_of_shorter",
    "frame_of_shared",
    "shared_in_order",
    "fewer_own_words",
    "more_own_words",
)
_WORD = regex.compile(rf"[{UNSPACED}]|[^\s{UNSPACED}]+")

Words = tuple[list[str], set[str], set[tuple[str, str]]]  # in order, as a set, and in twos


def wording_features(records: Sequence[Record], pairs: np.ndarray) -> np.ndarray:
    @lru_cache(10_000)
    def words(row: int) -> Words:
        title = fold(records[row].title[:MAX_CHARACTERS])
        found = (title.split() if title.isascii() else _WORD.findall(title)) or [""]
        return found, set(found), set(pairwise(found))

    rows = (_compared(words(first), words(second)) for first, second in pairs)
    return np.fromiter(rows, np.dtype((np.float32, len(WORDING_FEATURES))), len(pairs))


def _compared(first: Words, second: Words) -> tuple[float, ...]:
    (one, one_set, one_twos), (other, other_set, other_twos) = first, second
    shorter, longer = sorted((len(one), len(other)))
    head = next((n for n in range(shorter) if one[n] != other[n]), shorter)
    frame = head + next((n for n in range(shorter - head) if one[-1 - n] != other[-1 - n]), shorter - head)
    shared = len(one_set & other_set)
    in_order = len(one_twos & other_twos) / max(shared - 1, 1)
    own = sorted((len(one_set) - shared, len(other_set) - shared))
    return frame / longer, frame / shorter, frame / max(shared, 1), in_order, *own

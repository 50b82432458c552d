"""How two titles are worded. One author's variants share a frame around one change; two authors' copies seldom do."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import regex

from offermatch.core.records import Record, text_of
from offermatch.facts.parsing import MAX_CHARACTERS
from offermatch.tokenizer import fold
from offermatch.tokenizer.scripts import UNSPACED

_WORD = regex.compile(rf"[{UNSPACED}]|[^\s{UNSPACED}]+")


class _Words(NamedTuple):
    in_order: list[str]
    written: dict[str, str]  # each word, with its own capitals and accents
    twos: set[tuple[str, str]]
    places: dict[str, int]  # of what stands between spaces, in any script
    filled: tuple[bool, ...]  # which fields the record has
    letters: str  # without digits, spaces and signs, sorted


class _Wording(NamedTuple):
    frame_of_longer: float
    frame_of_shorter: float
    frame_of_shared: float
    shared_in_order: float
    fewer_own_words: int
    more_own_words: int
    written_otherwise: float
    other_fields: int
    reordered: int  # how often the shared words change their order
    stretches: int  # in how many places the titles differ
    other_letters: bool


WORDING = _Wording._fields


def wording_features(records: Sequence[Record], pairs: np.ndarray) -> dict[str, np.ndarray]:
    @lru_cache(10_000)
    def words(row: int) -> _Words:
        record = records[row]
        title = (text_of(record) if record.attributes else record.title)[:MAX_CHARACTERS]
        written = (title.split() if title.isascii() else _WORD.findall(title)) or [""]
        found = fold("\n".join(written)).split("\n")
        filled = record.brand, record.category, record.gtin, record.mpn, record.price, record.description
        spaced = found if title.isascii() else fold(title).split()
        places = {word: place for place, word in enumerate(dict.fromkeys(spaced))}
        spellings = dict(zip(found, written, strict=False))
        return _Words(
            found,
            spellings,
            set(pairwise(found)),
            places,
            tuple(map(bool, filled)),
            "".join(sorted(filter(str.isalpha, "".join(found)))),
        )

    rows = (_compared(words(first), words(second)) for first, second in pairs.tolist())
    table = np.fromiter(rows, np.dtype((np.float32, len(_Wording._fields))), len(pairs))
    return dict(zip(_Wording._fields, table.T, strict=True))


def _compared(first: _Words, second: _Words) -> _Wording:
    one, other = first.in_order, second.in_order
    shorter, longer = sorted((len(one), len(other)))
    head = next((n for n in range(shorter) if one[n] != other[n]), shorter)
    frame = head + next((n for n in range(shorter - head) if one[-1 - n] != other[-1 - n]), shorter - head)
    shared = len(first.written.keys() & second.written.keys())
    in_order = len(first.twos & second.twos) / max(shared - 1, 1)
    fewer, more = sorted((len(first.written) - shared, len(second.written) - shared))
    otherwise = (shared - len(first.written.items() & second.written.items())) / max(shared, 1)
    fields = sum(mine != theirs for mine, theirs in zip(first.filled, second.filled, strict=True))
    places = [(place, second.places[word]) for word, place in first.places.items() if word in second.places]
    steps = list(pairwise([(-1, -1), *places, (len(first.places), len(second.places))]))
    reordered = sum(later[1] < earlier[1] for earlier, later in steps)
    stretches = sum(later != (earlier[0] + 1, earlier[1] + 1) for earlier, later in steps)
    frames = frame / longer, frame / shorter, frame / max(shared, 1)
    return _Wording(
        *frames, in_order, fewer, more, otherwise, fields, reordered, stretches, first.letters != second.letters
    )

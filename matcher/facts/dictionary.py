"""Offers' words in the catalog's words, as training/dictionary.py learned them from confirmed matches."""

from collections.abc import Mapping
from typing import NamedTuple

from offermatch import _native

Dictionary = Mapping[str, Mapping[str, float]]  # for a headword, the catalog's words and their probabilities


class Headword(NamedTuple):
    """What can be looked up, with its first and last token: a word, its stem, or a few glyphs."""

    text: str
    first: int
    last: int
    is_whole: bool  # it is the key of its first token, as native/parse/record.hpp keys them


def headwords(packed: bytes) -> list[Headword]:
    return list(map(Headword._make, _native.headwords(packed)))

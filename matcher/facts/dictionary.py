"""Offers' words in the catalog's words, as training/dictionary.py learned them from confirmed matches."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from offermatch._native import Kind
from offermatch.facts.tokens import Token

Dictionary = Mapping[str, Mapping[str, float]]  # for a headword, the catalog's words and their probabilities

_STEM = 5  # letters


class Headword(NamedTuple):
    """What can be looked up, with its first and last token."""

    text: str
    first: int
    last: int
    is_whole: bool = True  # it is the key of its first token, as native/record.hpp keys them


class Gloss(NamedTuple):
    first: int
    last: int
    key: str
    probability: float


def headwords(tokens: Sequence[Token]) -> Iterator[Headword]:
    """A word also counts by its stem, for its other endings. Without spaces, any few glyphs may be a word."""
    for row, token in enumerate(tokens):
        if token.kind == Kind.WORD and len(token.key) > 1:
            yield Headword(token.key, row, row)
            if len(token.key) >= _STEM:
                yield Headword(f"{token.key[:_STEM]}-", row, row, False)
        elif token.kind == Kind.GLYPH:
            whole = 3 if token.key < "\u3000" else 1  # Thai and its neighbours spell their words
            for size in (whole, 2):
                if len(run := tokens[row : row + size]) == size and all(map(_runs_on, pairwise(run))):
                    yield Headword("".join(one.key for one in run), row, row + size - 1, size == whole)


def _runs_on(neighbours: tuple[Token, Token]) -> bool:
    one, following = neighbours
    return following.kind == Kind.GLYPH and following.position == one.position + one.end - one.start


def glosses(tokens: Sequence[Token], dictionary: Dictionary) -> list[Gloss]:
    return [
        Gloss(first, last, key, probability)
        for text, first, last, _ in (headwords(tokens) if dictionary else ())
        if text in dictionary
        for key, probability in dictionary[text].items()
    ]

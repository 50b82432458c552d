"""Folded text to atoms: its words, numbers and glyphs, and the tokens that they form."""

from collections.abc import Iterable
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

import regex

from offermatch.facts.patterns import Pattern
from offermatch.facts.quantities import Quantity
from offermatch.facts.variants import ACCESSORIES, COLOURS, EDITIONS, LONE_COLOURS, NUMERALS

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー"
_ATOM = Pattern(
    r"(?P<number>\p{N}+(?:[.,][0-9]{1,3}(?![0-9]|[.,][0-9]))?)"
    rf"|(?P<colour>\L<colours>)|(?P<glyph>[{UNSPACED}]\p{{M}}*)"
    rf"|(?P<word>[[\p{{L}}\p{{M}}]--[{UNSPACED}]]+|(?<=[\p{{L}}\p{{N}}])\+(?![\p{{L}}\p{{N}}+]))",
    flags=regex.V1,
    colours=[colour for colour in COLOURS if regex.match(f"[{UNSPACED}]", colour)],
)
_JOINTS = frozenset(["", "-", ".", "_", "‐", "–"])  # what may lie between the atoms of one token
_LONGEST_REMEMBERED = 16  # a longer word seldom comes twice


class Kind(IntEnum):
    WORD = 0
    NUMBER = 1
    GLYPH = 2  # one character of a script that has no spaces
    MEASURE = 3  # part of a quantity
    CODE = 4  # part of a model code


class Atom(NamedTuple):
    """A run of letters, a number or a glyph."""

    key: str  # the same for "III" and "3", or "schwarz" and "black"
    kind: Kind
    start: int  # in the squeezed text
    end: int
    position: int  # in the text
    token: int  # atoms that no space separates share this
    is_edition: bool
    is_accessory: bool


Piece = tuple[str, Kind, str, int, bool, bool]  # an atom's key, kind, squeezed text, place in its word, and flags


def tokens_of(text: str, quantities: Iterable[Quantity]) -> tuple[list[list[Atom]], str]:
    """The atoms by token, and the text squeezed to its letters and digits."""
    measured = 0  # a bit a character
    for quantity in quantities:
        measured |= (1 << quantity.end) - (1 << quantity.start)
    tokens: list[list[Atom]] = []
    squeezed, position, end = "", 0, 0
    for word in text.split(" "):
        read = _remembered_pieces if len(word) <= _LONGEST_REMEMBERED else _pieces
        for pieces in read(word, measured and (measured >> position) % (1 << len(word)), not tokens):
            token = []
            for key, kind, piece, place, is_edition, is_accessory in pieces:
                start, end, squeezed = end, end + len(piece), squeezed + piece
                fields = key, kind, start, end, position + place, len(tokens), is_edition, is_accessory
                token.append(tuple.__new__(Atom, fields))  # skips the constructor, which is Python code
            tokens.append(token)
        position += len(word) + 1
    return tokens, squeezed


def _pieces(word: str, measured: int, opens: bool) -> tuple[tuple[Piece, ...], ...]:
    """The tokens of what stands between two spaces. `opens` says that no token comes before it."""
    tokens: list[list[regex.Match[str]]] = []
    end = 0
    for found in _ATOM.finditer(word):
        if word[end : found.start()] in _JOINTS and tokens and _continues(tokens[-1][-1], found, measured):
            tokens[-1].append(found)
        else:
            tokens.append([found])
        end = found.end()

    read = []
    for number, token in enumerate(tokens):
        is_code, alone, pieces = _is_code(token), len(token) == 1 and (number > 0 or not opens), []
        for found in token:
            piece, place = found[0], found.start()
            key, kind = _key(piece, found.lastgroup, alone)
            if piece in LONE_COLOURS and word[max(place - 1, 0) : found.end() + 1].strip("()/,") == piece:
                key, kind = LONE_COLOURS[piece], Kind.WORD
            if measured >> place & 1:
                kind = Kind.MEASURE
            elif is_code:
                key, kind = key if kind == Kind.NUMBER else piece, Kind.CODE
            pieces.append(
                (key, kind, piece.replace(".", "").replace(",", ""), place, key in EDITIONS, key in ACCESSORIES)
            )
        read.append(tuple(pieces))
    return tuple(read)


_remembered_pieces = lru_cache(30_000)(_pieces)


def _continues(previous: regex.Match[str], found: regex.Match[str], measured: int) -> bool:
    return (
        {previous.lastgroup, found.lastgroup} <= {"word", "number"}
        and measured >> previous.start() & 1 == measured >> found.start() & 1
        and found[0] != "+"
    )


def _is_code(token: list[regex.Match[str]]) -> bool:
    if len(token) == 1:
        return token[0].lastgroup == "number" and len(token[0][0]) > 2 and token[0][0].isdigit()
    return "number" in [found.lastgroup for found in token]


@lru_cache(50_000)
def _key(text: str, group: str, alone: bool) -> tuple[str, Kind]:
    if group == "number":
        whole, _, decimals = text.replace(",", ".").partition(".")
        return f"{whole.lstrip('0') or 0}.{decimals.rstrip('0')}".rstrip("."), Kind.NUMBER
    if group == "glyph" and text not in COLOURS:
        return text, Kind.GLYPH
    if alone and text in NUMERALS:
        return NUMERALS[text], Kind.NUMBER
    return COLOURS.get(text) or EDITIONS.get(text, text), Kind.WORD

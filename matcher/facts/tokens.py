"""Folded text to tokens: its words, numbers and glyphs, and the compounds that they form."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import regex

from offermatch._native import Kind
from offermatch.facts.patterns import Pattern
from offermatch.facts.quantities import Quantity
from offermatch.facts.variants import ACCESSORIES, COLOURS, EDITIONS, LONE_COLOURS, NUMERALS
from offermatch.tokenizer.scripts import UNSPACED

_TOKEN = Pattern(
    r"(?P<number>\p{N}+(?:[.,][0-9]{1,3}(?![0-9]|[.,][0-9]))?)"
    rf"|(?P<colour>\L<colours>)|(?P<glyph>[{UNSPACED}]\p{{M}}*)"
    rf"|(?P<word>[[\p{{L}}\p{{M}}]--[{UNSPACED}]]+|(?<=[\p{{L}}\p{{N}}])\+(?![\p{{L}}\p{{N}}+]))",
    flags=regex.V1,
    colours=[colour for colour in COLOURS if regex.match(f"[{UNSPACED}]", colour)],
)
_JOINTS = frozenset(["", "-", ".", "_", "‐", "–"])  # what may lie between the tokens of one compound
_LONGEST_REMEMBERED = 16  # a longer word seldom comes twice


class Token(NamedTuple):
    """A run of letters, a number or a glyph."""

    key: str  # the same for "III" and "3", or "schwarz" and "black"
    kind: Kind
    start: int  # in the squeezed text
    end: int
    position: int  # in the text
    compound: int  # tokens that no space separates share this
    is_edition: bool
    is_accessory: bool


Piece = tuple[str, Kind, str, int, bool, bool]  # a token's key, kind, squeezed text, place in its word, and flags


def compounds_of(text: str, quantities: Iterable[Quantity]) -> tuple[list[list[Token]], str]:
    """The tokens by compound, and the text squeezed to its letters and digits."""
    measured = 0  # a bit a character
    for quantity in quantities:
        measured |= (1 << quantity.end) - (1 << quantity.start)
    compounds: list[list[Token]] = []
    squeezed, position, end = "", 0, 0
    for word in text.split(" "):
        read = _remembered_pieces if len(word) <= _LONGEST_REMEMBERED else _pieces
        for pieces in read(word, measured and (measured >> position) % (1 << len(word)), not compounds):
            compound = []
            for key, kind, piece, place, is_edition, is_accessory in pieces:
                start, end, squeezed = end, end + len(piece), squeezed + piece
                fields = key, kind, start, end, position + place, len(compounds), is_edition, is_accessory
                compound.append(tuple.__new__(Token, fields))  # skips the constructor, which is Python code
            compounds.append(compound)
        position += len(word) + 1
    return compounds, squeezed


def _pieces(word: str, measured: int, opens: bool) -> tuple[tuple[Piece, ...], ...]:
    """The compounds of what stands between two spaces. `opens` says that no compound comes before it."""
    compounds: list[list[regex.Match[str]]] = []
    end = 0
    for found in _TOKEN.finditer(word):
        if word[end : found.start()] in _JOINTS and compounds and _continues(compounds[-1][-1], found, measured):
            compounds[-1].append(found)
        else:
            compounds.append([found])
        end = found.end()

    read = []
    for number, compound in enumerate(compounds):
        is_code, alone, pieces = _is_code(compound), len(compound) == 1 and (number > 0 or not opens), []
        for found in compound:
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


def _is_code(compound: list[regex.Match[str]]) -> bool:
    if len(compound) == 1:
        return compound[0].lastgroup == "number" and len(compound[0][0]) > 2 and compound[0][0].isdigit()
    return "number" in [found.lastgroup for found in compound]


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

"""A record, parsed once into everything that can be compared."""

from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

import regex

from offermatch._native import pack
from offermatch.facts.barcodes import parse_barcodes
from offermatch.facts.labels import extra_sizes, parse_labels
from offermatch.facts.patterns import Pattern
from offermatch.facts.quantities import Quantity, parse_quantities
from offermatch.facts.variants import (
    ACCESSORIES,
    ACCESSORY_NOUN,
    BUNDLED,
    COLOURS,
    EDITIONS,
    FOR_WHAT_FOLLOWS,
    FOR_WHAT_PRECEDES,
    LONE_COLOURS,
    NOT_A_COLOUR,
    NUMERALS,
    SIZES,
)
from offermatch.lazy import lazy
from offermatch.records import Record, text_of
from offermatch.tokenizer import fold

MAX_CHARACTERS = 400  # of a title with its attributes; what follows is boilerplate
_MAX_DESCRIPTION = 1_000
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー"
_ATOM = Pattern(
    r"(?P<number>\p{N}+(?:[.,][0-9]{1,3}(?![0-9]|[.,][0-9]))?)"
    rf"|(?P<colour>\L<colours>)|(?P<glyph>[{UNSPACED}]\p{{M}}*)"
    rf"|(?P<word>[[\p{{L}}\p{{M}}]--[{UNSPACED}]]+|(?<=[\p{{L}}\p{{N}}])\+(?![\p{{L}}\p{{N}}+]))",
    flags=regex.V1,
    colours=[colour for colour in COLOURS if regex.match(f"[{UNSPACED}]", colour)],
)
_NOT_ALPHANUMERIC = Pattern(r"[^\p{L}\p{M}\p{N}]+")
_ASCII_SIGNS = bytes(code for code in range(128) if not chr(code).isalnum())
_OTHER_DIGIT = Pattern(r"[\p{Arabic}\p{Devanagari}\p{Bengali}\p{Thai}](?<=\d)")
_JOINTS = frozenset(["", "-", ".", "_", "‐", "–"])  # what may lie between the atoms of one token
_SHORT_PART = 3  # "BLF 8121 W" is one code, "LG 8121 Washer" is not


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
    start: int  # in Profile.squeezed
    end: int
    position: int  # in Profile.text
    token: int  # atoms that no space separates share this


class Code(NamedTuple):
    """A model code, as a span of Profile.squeezed."""

    text: str
    start: int
    end: int
    reach: int  # the end, with a suffix that stands apart: the W of "BLF 8121 W"


class Written(NamedTuple):
    """The words as their author wrote them."""

    words: list[str]
    squeezed: str
    starting: dict[int, int]  # the word that starts at each place in `squeezed`
    ending: dict[int, int]


@dataclass
class Profile:
    record: Record
    text: str
    squeezed: str  # the letters and digits alone, so that punctuation and spaces cannot matter
    atoms: list[Atom]
    tokens: list[list[Atom]]  # the same atoms, by token
    quantities: list[Quantity]
    barcodes: frozenset[str]

    @property
    def packed(self) -> bytes:
        """For the compiled code. The order is that of `fields` in native/profile.hpp."""
        record, noun, target = self.record, self.accessory, self.target
        atoms = [(*atom, atom.key in EDITIONS, atom.key in ACCESSORIES) for atom in self.atoms]
        labels = [
            (scale, value, values[value])
            for scale, values in self.labels.items()
            for value in sorted(values, key=values.__getitem__)
        ]
        sets = map(sorted, (self.barcodes, self.colours, map(str.upper, self.sizes), self.category))
        words = noun, self.brand, self.mpn, self.description, record.gtin, record.category, record.currency.casefold()
        is_bundle = bool(noun and BUNDLED.search(self.text[: self.text.find(noun)]))
        numbers = is_bundle, target.start, target.stop, record.price or 0.0
        return pack((self.text, self.squeezed, atoms, self.quantities, self.codes, labels, *sets, *words, *numbers))

    @lazy
    def codes(self) -> list[Code]:
        """Longest first."""
        codes: dict[str, Code] = {}
        for token, atoms in enumerate(self.tokens):
            if atoms[0].kind == Kind.CODE:
                start, end = atoms[0].start, atoms[-1].end
                after = self.tokens[token + 1] if token + 1 < len(self.tokens) else []
                is_suffix = len(after) == 1 and after[0].kind == Kind.WORD and after[0].end - end < _SHORT_PART
                is_suffix = is_suffix and not self.text.startswith("/", after[0].position + 1)  # A/V, w/
                text = self.squeezed[start:end]
                codes.setdefault(text, Code(text, start, end, after[0].end if is_suffix else end))
        return sorted(codes.values(), key=lambda code: -len(code.text))

    @lazy
    def colours(self) -> frozenset[str]:
        return frozenset(
            atom.key
            for atom in self.atoms
            if atom.key in COLOURS and atom.kind == Kind.WORD and not NOT_A_COLOUR.match(self.text, atom.position)
        )

    @lazy
    def sizes(self) -> frozenset[str]:
        extra = extra_sizes(self.text)
        return frozenset(extra.values()) | frozenset(
            SIZES[atom.key]
            for atom in self.atoms
            if atom.key in SIZES
            and atom.kind == Kind.WORD
            and len(self.tokens[atom.token]) == 1
            and self.text[atom.position - 1] not in ("'", "’")
            and not any(atom.position in span for span in extra)
        )

    @lazy
    def labels(self) -> dict[str, dict[str, str]]:
        return parse_labels(self.text)

    @lazy
    def accessory(self) -> str:
        noun = ACCESSORY_NOUN.search(self.text)
        return noun[0] if noun else ""

    @lazy
    def target(self) -> range:
        """The part of the text that names what this record is *for*; empty if there is none."""
        if (marker := FOR_WHAT_FOLLOWS.search(self.text)) and marker.start():
            return range(marker.start(), len(self.text))
        if marker:  # "For Nuvexa N7: case" does not say where the name ends
            return range(0, len(self.text) - len(self.text.rpartition(" ")[2]))
        marker = FOR_WHAT_PRECEDES.search(self.text)
        return range(marker.end() if marker else 0)

    @lazy
    def written(self) -> Written:
        words = text_of(self.record)[:MAX_CHARACTERS].split()
        joined, starting, ending = "", {}, {}
        for number, piece in enumerate(map(squeeze, words)):
            if piece:
                starting[len(joined)] = ending[len(joined) + len(piece)] = number
                joined += piece
        return Written(words, joined, starting, ending)

    @lazy
    def brand(self) -> str:
        return squeeze(self.record.brand)

    @lazy
    def mpn(self) -> str:
        return squeeze(self.record.mpn)

    @lazy
    def category(self) -> frozenset[str]:
        return _category_words(self.record.category)

    @lazy
    def description(self) -> str:
        return squeeze(self.record.description[:_MAX_DESCRIPTION])

    def spelled(self, atoms: list[Atom]) -> str:
        """The text from the first of these atoms to the last; of a code, all of it."""
        if atoms[0].kind == Kind.CODE:
            atoms = self.tokens[atoms[0].token]
        last = atoms[-1]
        return self.text[atoms[0].position : last.position + last.end - last.start + ("." in last.key)]


@lru_cache(4_096)
def _category_words(category: str) -> frozenset[str]:
    return frozenset(_NOT_ALPHANUMERIC.split(fold(category))) - {""}


def listing_key(profile: Profile) -> str:
    """Records with one key are the same beyond doubt."""
    return "\0".join((profile.text, profile.record.category.casefold(), *sorted(profile.barcodes)))


def squeeze(text: str) -> str:
    if text.isascii():
        return text.encode().translate(None, _ASCII_SIGNS).lower().decode()
    return str(_NOT_ALPHANUMERIC.sub("", fold(text)))


def parse(record: Record) -> Profile:
    text = fold(text_of(record)[:MAX_CHARACTERS])[:MAX_CHARACTERS]
    if not text.isascii():
        text = _OTHER_DIGIT.sub(lambda digit: str(int(digit[0])), text)
    quantities = parse_quantities(text)
    measured = {position for quantity in quantities for position in range(quantity.start, quantity.end)}
    tokens: list[list[regex.Match[str]]] = []
    end = 0
    for found in _ATOM.finditer(text):
        if text[end : found.start()] in _JOINTS and tokens and _continues(tokens[-1][-1], found, measured):
            tokens[-1].append(found)
        else:
            tokens.append([found])
        end = found.end()

    atoms: list[Atom] = []
    grouped, squeezed = [], ""
    for number, token in enumerate(tokens):
        is_code, alone = _is_code(token), len(token) == 1 and number > 0
        for found in token:
            piece, position = found[0], found.start()
            key, kind = _key(piece, found.lastgroup, alone)
            if piece in LONE_COLOURS and text[max(position - 1, 0) : found.end() + 1].strip(" ()/,") == piece:
                key, kind = LONE_COLOURS[piece], Kind.WORD
            if position in measured:
                kind = Kind.MEASURE
            elif is_code:
                key, kind = key if kind == Kind.NUMBER else piece, Kind.CODE
            start = len(squeezed)
            squeezed += piece.replace(".", "").replace(",", "")
            atoms.append(Atom(key, kind, start, len(squeezed), position, number))
        grouped.append(atoms[-len(token) :])
    return Profile(record, text, squeezed, atoms, grouped, quantities, parse_barcodes(record.gtin))


def _continues(previous: regex.Match[str], found: regex.Match[str], measured: set[int]) -> bool:
    return (
        {previous.lastgroup, found.lastgroup} <= {"word", "number"}
        and (previous.start() in measured) == (found.start() in measured)
        and found[0] != "+"
    )


def _is_code(token: list[regex.Match[str]]) -> bool:
    if len(token) == 1:
        return token[0].lastgroup == "number" and len(token[0][0]) > 2 and token[0][0].isdigit()
    return any(found.lastgroup == "number" for found in token)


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

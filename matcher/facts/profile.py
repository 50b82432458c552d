"""A record, parsed once into everything that can be compared."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, groupby, repeat
from operator import attrgetter
from typing import NamedTuple, Self

from offermatch._native import pack, unpack
from offermatch.facts.atoms import Atom, Kind, tokens_of
from offermatch.facts.barcodes import parse_barcodes
from offermatch.facts.labels import extra_sizes, parse_labels
from offermatch.facts.patterns import Pattern
from offermatch.facts.quantities import Quantity, parse_quantities
from offermatch.facts.variants import (
    ACCESSORY_NOUN,
    ACCESSORY_SIGN,
    BUNDLED,
    COLOURS,
    FOR_WHAT_FOLLOWS,
    FOR_WHAT_PRECEDES,
    NOT_A_COLOUR,
    SIZES,
)
from offermatch.lazy import lazy
from offermatch.records import Record, text_of
from offermatch.tokenizer import fold

MAX_CHARACTERS = 400  # of a title with its attributes; what follows is boilerplate
_MAX_DESCRIPTION = 1_000
_NOT_ALPHANUMERIC = Pattern(r"[^\p{L}\p{M}\p{N}]+")
_ASCII_SIGNS = bytes(code for code in range(128) if not chr(code).isalnum())
_OTHER_DIGIT = Pattern(r"[\p{Arabic}\p{Devanagari}\p{Bengali}\p{Thai}](?<=\d)")
_SHORT_PART = 3  # "BLF 8121 W" is one code, "LG 8121 Washer" is not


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
        record, noun, target, texts = self.record, self.accessory, self.target, (self.text, self.squeezed)
        labels = [
            (scale, value, values[value])
            for scale, values in self.labels.items()
            for value in sorted(values, key=values.__getitem__)
        ]
        sets = map(sorted, (self.barcodes, self.colours, map(str.upper, self.sizes), self.category))
        words = noun, self.brand, self.mpn, self.description, record.gtin, record.category, record.currency.casefold()
        is_bundle = bool(noun and BUNDLED.search(self.text[: self.text.find(noun)]))
        numbers = is_bundle, target.start, target.stop, record.price or 0.0
        return pack((*texts, self.atoms, self.quantities, self.codes, labels, *sets, *words, *numbers))

    @classmethod
    def unpacked(cls, record: Record, packed: bytes) -> Self:
        """The same as parsing the record again, and quicker."""
        text, squeezed, atom_fields, quantities, codes, labels, barcodes, *_ = unpack(packed)
        atoms = list(map(tuple.__new__, repeat(Atom), atom_fields))
        tokens = [list(token) for _, token in groupby(atoms, attrgetter("token"))]
        profile = cls(record, text, squeezed, atoms, tokens, list(map(Quantity._make, quantities)), frozenset(barcodes))
        scales: dict[str, dict[str, str]] = {}
        for scale, value, words in labels:
            scales.setdefault(scale, {})[value] = words
        vars(profile).update(codes=list(map(Code._make, codes)), labels=scales)
        return profile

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
        noun = ACCESSORY_SIGN.search(self.text) and ACCESSORY_NOUN.search(self.text)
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
    tokens, squeezed = tokens_of(text, quantities)
    atoms = list(chain.from_iterable(tokens))
    return Profile(record, text, squeezed, atoms, tokens, quantities, parse_barcodes(record.gtin))

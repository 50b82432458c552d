"""A record, parsed once into everything that can be compared."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, chain, compress, count, groupby, repeat
from operator import attrgetter
from typing import NamedTuple, Self

from anyascii import anyascii

from offermatch._native import CONDITION, Kind, pack, unpack
from offermatch.facts.barcodes import parse_barcodes
from offermatch.facts.conditions import without_condition
from offermatch.facts.dictionary import Gloss, glosses
from offermatch.facts.glossary import USUAL, Glossary, Scales
from offermatch.facts.notations import in_usual_notation
from offermatch.facts.patterns import Pattern
from offermatch.facts.quantities import Quantity, parse_quantities
from offermatch.facts.scales import extra_sizes, parse_scales, without_size_labels
from offermatch.facts.tokens import Token, compounds_of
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
_ASCII_SIGNS_BUT_SPACE = _ASCII_SIGNS.replace(b" ", b"")
_HAN = Pattern(r"\p{Han}")
_SHORT_PART = 3  # "BLF 8121 W" is one code, "LG 8121 Washer" is not


class Code(NamedTuple):
    """A model code, as a span of ParsedRecord.squeezed."""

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
class ParsedRecord:
    record: Record
    text: str
    squeezed: str  # the letters and digits alone, so that punctuation and spaces cannot matter
    tokens: list[Token]
    quantities: list[Quantity]
    scales: Scales  # for each scale, its values and the words for them
    barcodes: frozenset[str]
    ignores_condition: bool = False
    glosses: Sequence[Gloss] = ()

    @lazy
    def packed(self) -> bytes:
        """For the compiled code. The order is that of `fields` in native/record.hpp."""
        record, noun, target, texts = self.record, self.accessory, self.target, (self.text, self.squeezed)
        scales = [
            (scale, value, values[value])
            for scale, values in self.scales.items()
            for value in sorted(values, key=values.__getitem__)
        ]
        sets = map(sorted, (self.barcodes, self.colours, map(str.upper, self.sizes), self.category))
        words = noun, self.brand, self.mpn, self.description, record.gtin, record.category, record.currency.casefold()
        last = self.tokens[-1] if self.tokens else None
        at = self.text.find(noun) if noun else last.position if last and last.is_accessory else 0
        is_bundle = bool(at and BUNDLED.search(self.text[:at]))
        numbers = is_bundle, self.ignores_condition, target.start, target.stop, record.price or 0.0
        latin = [] if self.text.isascii() else [_in_latin(self.squeezed[one.start : one.end]) for one in self.tokens]
        lists = self.tokens, self.quantities, self.codes, scales, *sets, latin if any(latin) else [], self.glosses
        return pack((*texts, *lists, *words, *numbers))

    @classmethod
    def unpacked(cls, record: Record, packed: bytes) -> Self:
        """The same as parsing the record again, and quicker."""
        text, squeezed, token_fields, quantities, codes, values, barcodes, *_ = unpack(packed)
        tokens = list(map(tuple.__new__, repeat(Token), token_fields))
        scales: Scales = {}
        for scale, value, words in values:
            scales.setdefault(scale, {})[value] = words
        parsed = cls(record, text, squeezed, tokens, list(map(Quantity._make, quantities)), scales, frozenset(barcodes))
        vars(parsed).update(codes=list(map(Code._make, codes)), packed=packed)
        return parsed

    @lazy
    def compounds(self) -> list[list[Token]]:
        """The same tokens, by compound."""
        return [list(compound) for _, compound in groupby(self.tokens, attrgetter("compound"))]

    @property
    def condition(self) -> str:
        """Empty for a new item."""
        return next(iter(self.scales.get(CONDITION, ())), "")

    @lazy
    def codes(self) -> list[Code]:
        """Longest first."""
        codes: dict[str, Code] = {}
        for compound, tokens in enumerate(self.compounds):
            if tokens[0].kind == Kind.CODE:
                start, end = tokens[0].start, tokens[-1].end
                after = self.compounds[compound + 1] if compound + 1 < len(self.compounds) else []
                is_suffix = len(after) == 1 and after[0].kind == Kind.WORD and after[0].end - end < _SHORT_PART
                is_suffix = is_suffix and not self.text.startswith("/", after[0].position + 1)  # A/V, w/
                text = self.squeezed[start:end]
                codes.setdefault(text, Code(text, start, end, after[0].end if is_suffix else end))
        return sorted(codes.values(), key=lambda code: -len(code.text))

    @lazy
    def colours(self) -> frozenset[str]:
        return frozenset(
            token.key
            for token in self.tokens
            if token.key in COLOURS and token.kind == Kind.WORD and not NOT_A_COLOUR.match(self.text, token.position)
        )

    @lazy
    def sizes(self) -> frozenset[str]:
        extra = extra_sizes(self.text)
        return frozenset(extra.values()) | frozenset(
            token.key
            for token in self.tokens
            if token.key in SIZES
            and token.kind == Kind.WORD
            and len(self.compounds[token.compound]) == 1
            and self.text[token.position - 1] not in ("'", "’")
            and not any(token.position in span for span in extra)
        )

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
        spaced = " ".join(words)
        if spaced.isascii():  # all at once is far quicker
            pieces = spaced.encode().translate(None, _ASCII_SIGNS_BUT_SPACE).lower().decode().split(" ")
        else:
            pieces = list(map(squeeze, words))
        edges, numbers = [0, *accumulate(filter(None, map(len, pieces)))], list(compress(count(), pieces))
        return Written(
            words, "".join(pieces), dict(zip(edges, numbers, strict=False)), dict(zip(edges[1:], numbers, strict=True))
        )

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

    def spelled(self, tokens: list[Token]) -> str:
        """The text from the first of these tokens to the last; of a code, all of it."""
        if tokens[0].kind == Kind.CODE:
            tokens = self.compounds[tokens[0].compound]
        last = tokens[-1]
        return self.text[tokens[0].position : last.position + last.end - last.start + ("." in last.key)]


@lru_cache(4_096)
def _category_words(category: str) -> frozenset[str]:
    return frozenset(_NOT_ALPHANUMERIC.split(fold(category))) - {""}


def listing_key(parsed: ParsedRecord) -> str:
    """Records with one key are the same beyond doubt."""
    return "\0".join(
        (f"{parsed.text}\n{parsed.condition}", parsed.record.category.casefold(), *sorted(parsed.barcodes))
    )


def squeeze(text: str) -> str:
    if text.isascii():
        return text.encode().translate(None, _ASCII_SIGNS).lower().decode()
    return str(_NOT_ALPHANUMERIC.sub("", fold(text)))


@lru_cache(50_000)
def _in_latin(word: str) -> str:
    """Chinese is left out: its sounds are no guide to a word."""
    return "" if word.isascii() or _HAN.match(word) else squeeze(anyascii(word))


def parse(record: Record, glossary: Glossary = USUAL) -> ParsedRecord:
    text = in_usual_notation(fold(text_of(record)[:MAX_CHARACTERS])[:MAX_CHARACTERS])
    text, condition, condition_words = without_condition(record, text)
    scales, text = parse_scales(text), without_size_labels(text)
    quantities = parse_quantities(text)
    compounds, squeezed = compounds_of(text, quantities)
    tokens, stated = glossary.applied(list(chain.from_iterable(compounds)))
    for scale, first, last in stated:
        scales.setdefault(scale, {})[first.key] = text[first.position : last.position + last.end - last.start]
    if condition:
        scales[CONDITION] = {condition: condition_words}
    barcodes = parse_barcodes(record.gtin)
    return ParsedRecord(record, text, squeezed, tokens, quantities, scales, barcodes, glossary.ignore_condition)


def parse_translated(record: Record, glossary: Glossary) -> ParsedRecord:
    """With what the dictionary gives for its words. A catalog's indexes hold none of that."""
    parsed = parse(record, glossary)
    parsed.glosses = glosses(parsed.tokens, glossary.dictionary)
    return parsed

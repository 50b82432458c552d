"""A record, parsed once into everything that can be compared."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import repeat
from typing import Self

from offermatch._native import CONDITION, Kind, listing_fields, unpack
from offermatch.core.records import Record, text_of
from offermatch.facts.barcodes import parse_barcodes
from offermatch.facts.conditions import without_condition
from offermatch.facts.glossary import USUAL, Glossary
from offermatch.facts.notations import in_usual_notation
from offermatch.facts.quantities import Quantity, parse_quantities, with_mega
from offermatch.facts.scales import Scales, extra_sizes, parse_scales, without_size_labels
from offermatch.facts.tokens import NOT_ALPHANUMERIC, PARSER, Token, squeeze
from offermatch.facts.variants import ACCESSORY_NOUN, FOR_WHAT_FOLLOWS, FOR_WHAT_PRECEDES
from offermatch.tokenizer import fold

# No tuning of these is on record; the `accuracy` and `speed` benchmarks would show a change.
MAX_CHARACTERS = 400  # of a title with its attributes; what follows is boilerplate
_MAX_DESCRIPTION = 1_000


def pack(record: Record, glossary: Glossary = USUAL, translates: bool = False) -> bytes:
    """The parsed record, as the compiled code takes it.

    If it `translates`, it has what the dictionary gives for its words. A catalog's indexes hold none of that.
    """
    text = in_usual_notation(fold(with_mega(text_of(record)[:MAX_CHARACTERS]))[:MAX_CHARACTERS])
    text, condition, condition_words = without_condition(record, text)
    scales = [(scale, *value) for scale, values in parse_scales(text).items() for value in values.items()]
    text = without_size_labels(text)
    noun = ACCESSORY_NOUN.search(text)
    findings = (  # in the order of Findings in native/parse/parser.hpp
        text,
        parse_quantities(text),
        scales,
        [(CONDITION, condition, condition_words)] if condition else (),
        extra_sizes(text),
        noun[0] if noun else "",
        *_target(text),
        sorted(parse_barcodes(record.gtin)) if record.gtin else (),
        _category_words(record.category),
        squeeze(record.brand),
        squeeze(record.mpn),
        squeeze(record.description[:_MAX_DESCRIPTION]),
        record.gtin,
        record.category,
        record.currency.casefold(),
        record.price or 0.0,
    )
    return PARSER.pack(findings, glossary.compiled, translates)


def _target(text: str) -> tuple[int, int]:
    """The part of the text that names what this record is *for*; empty if there is none."""
    if (marker := FOR_WHAT_FOLLOWS.search(text)) and marker.start():
        return marker.start(), len(text)
    if marker:  # "For Nuvexa N7: case" does not say where the name ends
        return 0, len(text) - len(text.rpartition(" ")[2])
    marker = FOR_WHAT_PRECEDES.search(text)
    return 0, marker.end() if marker else 0


@lru_cache(4_096)
def _category_words(category: str) -> tuple[str, ...]:
    return tuple(sorted(set(NOT_ALPHANUMERIC.split(fold(category))) - {""}))


@dataclass(frozen=True)
class ParsedRecord:
    """What Python needs to know of a packed record."""

    record: Record
    packed: bytes
    text: str
    squeezed: str
    tokens: list[Token]
    quantities: list[Quantity]
    scales: Scales
    barcodes: frozenset[str]
    colours: frozenset[str]
    sizes: frozenset[str]
    accessory: str  # a noun that names one
    has_target: bool

    @classmethod
    def unpacked(cls, record: Record, packed: bytes) -> Self:
        text, squeezed, token_fields, quantities, values, barcodes, colours, sizes, *rest = unpack(packed)
        tokens = list(map(tuple.__new__, repeat(Token), token_fields))  # skips the constructor, which is Python code
        scales: Scales = {}
        for scale, value, words in values:
            scales.setdefault(scale, {})[value] = words
        sets = frozenset(barcodes), frozenset(colours), frozenset(map(str.lower, sizes))
        return cls(record, packed, text, squeezed, tokens, list(map(Quantity._make, quantities)), scales, *sets, *rest)

    @property
    def condition(self) -> str:
        """Empty for a new item."""
        return next(iter(self.scales.get(CONDITION, ())), "")

    def spelled(self, token: Token) -> str:
        """As the text has it; of a code, all of it."""
        whole = [one for one in self.tokens if one.compound == token.compound] if token.kind == Kind.CODE else [token]
        first, last = whole[0], whole[-1]
        return self.text[first.position : last.position + last.end - last.start + ("." in last.key)]


def parse(record: Record, glossary: Glossary = USUAL, translates: bool = False) -> ParsedRecord:
    return ParsedRecord.unpacked(record, pack(record, glossary, translates))


def listing_key(record: Record, packed: bytes) -> str:
    """Records with one key are the same beyond doubt."""
    text, condition, barcodes = listing_fields(packed)
    return "\0".join((f"{text}\n{condition}", record.category.casefold(), *barcodes))

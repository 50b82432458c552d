"""Tokens: a text's words, numbers and glyphs. native/parse/tokens.cpp finds them, with the word lists given here."""

from functools import lru_cache
from typing import NamedTuple

from anyascii import anyascii

from offermatch._native import Kind, Parser
from offermatch.facts import variants
from offermatch.facts.patterns import Pattern
from offermatch.tokenizer import fold
from offermatch.tokenizer.scripts import UNSPACED

NOT_ALPHANUMERIC = Pattern(r"[^\p{L}\p{M}\p{N}]+")
_ASCII_SIGNS = bytes(code for code in range(128) if not chr(code).isalnum())
_CLASSES = [Pattern(own) for own in (r"\p{N}", r"\p{L}", r"\p{M}", f"[{UNSPACED}]")]  # as in CharacterClass
_HAN = Pattern(r"\p{Han}")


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


def squeeze(text: str) -> str:
    """The letters and digits alone, folded, so that punctuation and spaces cannot matter."""
    if text.isascii():
        return text and text.encode().translate(None, _ASCII_SIGNS).lower().decode()
    return NOT_ALPHANUMERIC.sub("", fold(text))


@lru_cache(50_000)
def _classes(character: str) -> str:
    return chr(sum(1 << bit for bit, pattern in enumerate(_CLASSES) if pattern.match(character)))


@lru_cache(50_000)
def _in_latin(word: str) -> str:
    """Chinese is left out: its sounds are no guide to a word."""
    return "" if _HAN.match(word) else squeeze(anyascii(word))


def _listed_words() -> list[tuple[object, ...]]:
    """As ListedWord has them."""
    meanings = variants.COLOURS, variants.LONE_COLOURS, variants.NUMERALS, variants.EDITIONS
    sets = variants.ACCESSORIES, variants.SIZES
    return [
        (word, *[own.get(word, "") for own in meanings], *[word in own for own in sets])
        for word in set[str]().union(*meanings, *sets)
    ]


PARSER = Parser(
    _listed_words(),
    variants.NOT_COLOURS,
    classes_of=lambda text: "".join(map(_classes, text)),
    in_latin=_in_latin,
    is_bundled=lambda text: bool(variants.BUNDLED.search(text)),
)

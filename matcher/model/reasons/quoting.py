"""A record's words as their author wrote them, with their own capitals and accents."""

from bisect import bisect_right
from collections.abc import Iterable
from functools import lru_cache
from itertools import accumulate

from offermatch._native import CitedRecord, CitedToken
from offermatch.core.records import Record, text_of
from offermatch.facts.parsing import MAX_CHARACTERS
from offermatch.facts.tokens import squeeze

_MOST_WORDS = 6  # in one quote
_PUNCTUATION = ",;:!()[]"
_ASCII_SIGNS = bytes(code for code in range(128) if not chr(code).isalnum() and chr(code) != " ")
_squeezed_word = lru_cache(30_000)(squeeze)

_Stretch = tuple[CitedToken, CitedToken]  # from the compound of one token to that of another


class Speaker:
    """One side of a pair that is being explained."""

    __slots__ = ("_bounds", "_letters", "_words", "cited", "name", "record")

    def __init__(self, name: str, record: Record, cited: CitedRecord) -> None:
        self.name, self.record, self.cited = name, record, cited
        self._words = text_of(record)[:MAX_CHARACTERS].split()
        if (text := " ".join(self._words)).isascii():  # in one go, which is several times quicker
            squeezed = text.encode().translate(None, _ASCII_SIGNS).lower().decode().split(" ")
        else:
            squeezed = list(map(_squeezed_word, self._words))
        self._letters, self._bounds = "".join(squeezed), [0, *accumulate(map(len, squeezed))]

    def squeeze(self, folded: str) -> str:
        """The letters and digits of some of the record's folded text."""
        if folded.isascii():
            return squeeze(folded)
        own = self.cited.squeezed  # which has the marks on its letters
        return "".join([one for one in folded.lower() if one.isalnum() or (not one.isascii() and one in own)])

    def as_written(self, folded: str) -> str:
        return self._whole_words(self.squeeze(folded)) or folded

    def quote(self, tokens: Iterable[CitedToken]) -> str:
        """These tokens' words, or the rarest stretch of them, each once and in the order of the title."""
        squeezed, quotes = self.cited.squeezed, []
        for first, last in _rarest(_stretches(tokens)):
            words = self._whole_words(squeezed[first.compound_start : last.compound_end])
            words = words or self.cited.text[first.text_start : (first if first.in_code else last).text_end]
            if words not in quotes:
                quotes.append(words)
        return " ".join(quotes)

    def _whole_words(self, squeezed: str) -> str:
        """The first of the title's words that squeeze to this. Empty if there are none."""
        bounds, start = self._bounds, -1
        while squeezed and (start := self._letters.find(squeezed, start + 1)) >= 0:
            if start in bounds and (end := start + len(squeezed)) in bounds:
                return " ".join(self._words[bisect_right(bounds, start) - 1 : bounds.index(end)]).strip(_PUNCTUATION)
        return ""


def _stretches(tokens: Iterable[CitedToken]) -> list[_Stretch]:
    """Whole compounds. Glyphs run on, and so does a glossary's phrase, which has one key."""
    stretches: list[_Stretch] = []
    end, key = -1, ""
    for token in tokens:
        if end > token.compound_start or (end == token.start and (token.is_glyph or token.key == key)):
            stretches[-1] = stretches[-1][0], token
        else:
            stretches.append((token, token))
        end, key = token.compound_end, token.key
    return stretches


def _rarest(stretches: list[_Stretch]) -> list[_Stretch]:
    if len(stretches) <= _MOST_WORDS:
        return stretches
    rarities = [first.rarity for first, _ in stretches]
    sums = [sum(rarities[start : start + _MOST_WORDS]) for start in range(len(rarities) - _MOST_WORDS + 1)]
    start = sums.index(max(sums))
    return stretches[start : start + _MOST_WORDS]

"""A record's words as their author wrote them, with their own capitals and accents."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import accumulate

from offermatch._native import CitedRecord, CitedToken
from offermatch.core.records import Record, text_of
from offermatch.facts.parsing import MAX_CHARACTERS
from offermatch.facts.tokens import NOT_ALPHANUMERIC, squeeze
from offermatch.tokenizer import fold

_MOST_WORDS = 6  # in one quote
_SHORT_PIECE = 2  # letters, as the s of "Baker's"
# Thai, Lao, Burmese and Khmer do not show where a word ends, so only a space is a safe place to cut.
_RUNS_ON = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]")
_CHINESE = re.compile("[\u3400-\u9fff]+")
_SIGNED_NAME = re.compile(r"\w(?:\+\+|#)")  # C is not C++
_PUNCTUATION = ",;:!()[]"
_ASCII_SIGNS = bytes(code for code in range(128) if not chr(code).isalnum() and chr(code) != " ")
_squeezed_word = lru_cache(30_000)(squeeze)

_Stretch = tuple[CitedToken, CitedToken]  # from the compound of one token to that of another


class Speaker:
    """One side of a pair that is being explained."""

    __slots__ = ("_bounds", "_full_title", "_letters", "_words", "cited", "name", "record")

    def __init__(self, name: str, record: Record, cited: CitedRecord, full_title: str = "") -> None:
        self.name, self.record, self.cited = name, record, cited
        self._full_title = full_title if full_title != record.title else ""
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
        return self._quote(tokens, lambda _: True)

    def quote_own(self, tokens: Iterable[CitedToken], other: "Speaker") -> str:
        """Without the words that the other has as they are written, though the comparison did not find them."""
        if other._full_title:
            stripped = set(NOT_ALPHANUMERIC.split(fold(other._full_title)))
            tokens = [token for token in tokens if self.cited.squeezed[token.start : token.end] not in stripped]
        return self._quote(tokens, lambda word: not other._has(word))

    def quote_shared(self, tokens: Iterable[CitedToken], other: "Speaker") -> str:
        """Without the pieces of words that the other does not have in full."""
        return self._quote(tokens, other._has)

    def _has(self, word: str) -> bool:
        if _SIGNED_NAME.search(word):
            return fold(word) in self.cited.text
        return _squeezed_word(word) in self._letters

    def _quote(self, tokens: Iterable[CitedToken], fits: Callable[[str], bool]) -> str:
        """A piece is quoted by the whole word around it, if that `fits`, and otherwise only if it can be read alone."""
        squeezed, quotes = self.cited.squeezed, dict[str, None]()
        for first, last in _rarest(_stretches(tokens)):
            piece = squeezed[first.compound_start : last.compound_end]
            words, runs_on = self._whole_words(piece), _RUNS_ON.search(piece)
            if not first.is_glyph and _CHINESE.fullmatch(own := squeezed[first.start : last.end]):
                found = [own]  # a glossary's word, among others with no space between
            elif words and not runs_on and not _SIGNED_NAME.search(words):
                found = [words]
            elif first.is_glyph and not runs_on:  # a Chinese character is a word
                found = [self.cited.text[first.text_start : last.text_end]]
            else:
                found = list(filter(fits, self._words_around(piece, first.compound_start)))
                is_readable = len(piece) > _SHORT_PIECE or (piece.isalnum() and piece not in self._letters)
                if not found and not runs_on and is_readable:
                    found = [self.cited.text[first.text_start : (first if first.in_code else last).text_end]]
            quotes |= dict.fromkeys(found)
        return " ".join(quotes)

    def _words_around(self, piece: str, start: int) -> list[str]:
        """The title's words that hold the piece at `start` of the squeezed text, or else its nearest repeat."""
        piece, letters, bounds = piece.replace("+", ""), self._letters, self._bounds
        start -= self.cited.squeezed.count("+", 0, start)
        if not piece:  # the sign ends the word before it
            piece, start = letters[start - 1 : start], start - 1
        places = letters.find(piece, start), letters.rfind(piece, 0, start + len(piece))
        if (at := min((one for one in places if one >= 0), key=lambda one: abs(one - start), default=-1)) < 0:
            return []
        words = self._words[bisect_right(bounds, at) - 1 : bisect_right(bounds, at + len(piece) - 1)]
        return [word.strip(_PUNCTUATION) for word in words if _squeezed_word(word)]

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

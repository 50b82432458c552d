"""What a seller adds to many titles, such as "- free delivery" or the shop's name."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import regex

from offermatch.core.records import Offer
from offermatch.facts.parsing import parse
from offermatch.facts.tokens import squeeze
from offermatch.facts.units import UNITS
from offermatch.tokenizer import fold

_SEPARATOR = regex.compile(r"\s[-–—/]+\s|[|•·*!()\[\]【】]|[:,]\s")
_EDGE = " -–—/|•·*!:,"
# No tuning of these is on record; the `feeds` benchmark would show a change.
_SET_OFF_SHARE, _PLAIN_SHARE = 0.1, 0.6  # of the titles, for a phrase that punctuation sets off and for one that not
_FEWEST, _MOST_WORDS, _ROUNDS = 5, 8, 3


@dataclass(frozen=True)
class Boilerplate:
    """Phrases as the seller writes them, in lower case."""

    openings: tuple[str, ...] = ()
    endings: tuple[str, ...] = ()

    @classmethod
    def learn(cls, titles: Sequence[str], seller: str, is_in_catalog: Callable[[str], bool]) -> Self:
        """A phrase that the catalog uses too, or that states a fact, is about the products however common it is."""
        learned = cls()
        for _ in range(_ROUNDS):  # one phrase may stand behind another
            rest = [learned.stripped(title).lower() for title in titles]
            found = [
                tuple(one for one in phrases if not _states_a_fact(one) and not is_in_catalog(one))
                for phrases in (_openings(rest, seller), _endings(rest, is_in_catalog))
            ]
            if not any(found):
                break
            learned += cls(*found)
        return learned

    def __add__(self, other: "Boilerplate") -> Self:
        openings, endings = self.openings + other.openings, self.endings + other.endings
        return type(self)(tuple(dict.fromkeys(openings)), tuple(dict.fromkeys(endings)))

    def stripped(self, title: str) -> str:
        for _ in range(_ROUNDS if self.openings or self.endings else 0):
            before, lower = title, title.lower()
            if len(lower) != len(title):
                lower = "".join(character.lower()[0] for character in title)
            start = max((_past(lower, phrase) for phrase in self.openings), default=0)
            end = len(title) - max((_past(lower[::-1], phrase[::-1]) for phrase in self.endings), default=0)
            if (start, end) != (0, len(title)) and any(map(str.isalnum, rest := title[start:end])):
                title = rest
            if title == before:
                break
        return title


def _past(text: str, phrase: str) -> int:
    """Where the text goes on after opening with this phrase and the punctuation around it; 0 if it does not."""
    brackets = "()[]【】"
    opened = len(text) - len(text.lstrip(_EDGE + brackets))
    end = opened + len(phrase)
    if not text.startswith(phrase, opened) or text[end : end + 1].isalnum():
        return 0
    end += bool(set(text[:opened]) & set(brackets)) and text[end : end + 1] in brackets
    return len(text) - len(text[end:].lstrip(_EDGE))


def _openings(titles: Sequence[str], seller: str) -> list[str]:
    """Without punctuation, a common first word is a brand, unless it is the seller's name."""
    own = seller.lower()
    is_named = own and sum(title.startswith(f"{own} ") for title in titles) >= max(_PLAIN_SHARE * len(titles), _FEWEST)
    return [*_set_off(titles, 0), *([own] if is_named else [])]


def _endings(titles: Sequence[str], is_in_catalog: Callable[[str], bool]) -> list[str]:
    if found := [phrase for phrase in _set_off(titles, -1) if not is_in_catalog(phrase)]:
        return found
    phrase, least = "", max(_PLAIN_SHARE * len(titles), _FEWEST)
    for length in range(1, _MOST_WORDS + 1):
        counts = Counter(" ".join(words[-length:]) for words in map(str.split, titles) if len(words) > length)
        longer, count = counts.most_common(1)[0] if counts else ("", 0)
        if count < least or _states_a_fact(longer) or _names_a_product(longer.split()[0], phrase, is_in_catalog):
            break
        phrase = longer
    return [phrase.strip(_EDGE)] if squeeze(phrase) else []


def _names_a_product(word: str, following: str, is_in_catalog: Callable[[str], bool]) -> bool:
    """The second word from the end may be a common one, as "free" is."""
    return fold(word) in UNITS or (len(following.split()) != 1 and is_in_catalog(word))


def _set_off(titles: Sequence[str], end: int) -> Iterator[str]:
    parts = ([part.strip(_EDGE) for part in _SEPARATOR.split(title) if squeeze(part)] for title in titles)
    counts = Counter(segments[end] for segments in parts if len(segments) > 1)
    return (phrase for phrase, count in counts.items() if count >= max(_SET_OFF_SHARE * len(titles), _FEWEST))


def _states_a_fact(phrase: str) -> bool:
    parsed = parse(Offer(title=phrase))
    if parsed.condition:
        return True
    amounts = [one for one in parsed.quantities if one.dimension != "percentage"]
    return bool(
        amounts
        or parsed.colours
        or parsed.sizes
        or parsed.scales
        or parsed.accessory
        or not any(map(str.isalpha, phrase))
    )

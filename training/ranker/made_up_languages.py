"""Real offers in a made-up language, which teach the general ranker that an unknown word is no different word."""

import random
import string
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import regex

from offermatch.core.records import ConfirmedOffer, Offer, Product
from offermatch.facts.units import UNITS
from offermatch.facts.variants import COLOURS
from offermatch.tokenizer import fold

_WORD = regex.compile(r"\b[a-z]{3,}\b")
_CYRILLIC = str.maketrans(string.ascii_lowercase, "абкдефгхийклмнопкрстуввсиз")
_CONSONANTS, _VOWELS = "bdfghjklmnprstvz", "aeiou"


class Language(NamedTuple):
    """The rest of the names are spelled in its script, and the rest of the other words have nothing in common."""

    script: str
    names_kept: float
    words_kept: float
    related: float


LANGUAGES = (Language("latin", 0.95, 0.15, 0.35), Language("cyrillic", 0.6, 0.1, 0.25), Language("han", 0.3, 0.07, 0))


def translated(
    matches: Iterable[ConfirmedOffer], products: Sequence[Product], language: Language
) -> list[ConfirmedOffer]:
    """Those in Latin letters. A word that begins a product's title counts as a name."""
    names = {word for one in products for word in (*fold(one.title).split()[:1], *fold(one.brand).split())}

    def word_for(found: regex.Match[str]) -> str:
        word, rng = found[0], random.Random(f"{language.script} {found[0]}")
        if word in UNITS or rng.random() < (language.names_kept if word in names else language.words_kept):
            return word
        if word in COLOURS and rng.random() < 0.5:  # the usual ones are known in many languages
            return word
        if language.script == "han":
            return "".join(chr(rng.randrange(0x5200, 0x5600)) for _ in range(rng.randint(2, 3)))
        if word in names or rng.random() < language.related:
            word = _related(word, rng)
        else:
            word = _syllables(rng.randint(3, 5), rng)
        return word.translate(_CYRILLIC) if language.script == "cyrillic" else word

    def offer_for(offer: Offer) -> Offer:
        rng, words = random.Random(offer.title), fold(offer.title).split()
        for _ in range(rng.choice((0, 0, 1, 2))):  # another country's shops say other things
            places = [place for place, word in enumerate(words) if word not in UNITS]
            words.insert(rng.choice([*places, len(words)]), _syllables(3, rng))
        return replace(offer, title=_WORD.sub(word_for, " ".join(words)), description="", category="", brand="")

    return [match._replace(offer=offer_for(match.offer)) for match in matches if fold(match.offer.title).isascii()]


def _related(word: str, rng: random.Random) -> str:
    """With other vowels, and perhaps another ending or as part of a compound."""
    letters = (rng.choice(_VOWELS) if letter in _VOWELS and rng.random() < 0.25 else letter for letter in word)
    return "".join(letters)[: rng.randint(5, 12)] + _syllables(rng.choice((0, 0, 1, 1, 3)), rng)


def _syllables(count: int, rng: random.Random) -> str:
    return "".join(rng.choice(_CONSONANTS) + rng.choice(_VOWELS) for _ in range(count))

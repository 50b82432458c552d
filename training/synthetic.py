"""Synthetic offers, made from the catalog: dropped words, seller noise and respelled codes."""

import random
from collections import Counter, defaultdict
from collections.abc import Sequence

import regex

from offermatch.core.records import ConfirmedOffer, Offer, Product, text_of
from offermatch.facts.tokens import squeeze
from offermatch.tokenizer import fold
from offermatch.tokenizer.scripts import UNSPACED

# Scripts without spaces are cut into pairs of characters, so that there is something to drop and to move.
_WORD = regex.compile(rf"[{UNSPACED}]{{1,2}}|[^\s{UNSPACED}]+")
_RUN = regex.compile(r"\p{L}+|\p{N}+")
_SELLER_PHRASES = ("new", "original", "free shipping", "sale", "top", "oem", "24h", "-20%")
_SMALLEST_VALIDATION = 200
_SUFFIX_LETTERS = "abcdefghijklmnopqrstuvwxyz"


class OfferGenerator:
    """Noise comes from the user's own text: what real offers add to their products, else the catalog's words."""

    def __init__(self, products: Sequence[Product], matches: Sequence[ConfirmedOffer] = ()) -> None:
        self._products = products
        self._words = [_words(text_of(product)) for product in products]
        self._frequency = Counter(word for words in self._words for word in set(words))
        rows = {product.id: row for row, product in enumerate(products)}
        self._seller_noise: dict[str, list[list[str]]] = defaultdict(list)
        for offer, product_id in matches:
            row = rows[product_id]
            known = squeeze(" ".join(self._words[row]))
            added = [word for word in _words(text_of(offer)) if not _belongs(word, known)]
            self._seller_noise[products[row].category].append(added)

    def make(self, row: int, rng: random.Random) -> str:
        words = [self._respelled(word, rng) for word in self._kept(self._words[row], rng)]
        if len(words) > 2 and rng.random() < 0.3:
            start, end = sorted(rng.sample(range(len(words) + 1), 2))
            words = words[:start] + words[end:] + words[start:end]
        noise = self._noise(row, rng)
        cut = rng.randint(0, len(noise)) if rng.random() < 0.4 else 0
        place = rng.randint(0, min(len(words), 2))
        return " ".join(words[:place] + noise[:cut] + words[place:] + noise[cut:])

    def _kept(self, words: list[str], rng: random.Random) -> list[str]:
        """The rarest word stays, and numbers mostly do: without them the offer could be any sibling."""
        rarest = min(words, key=self._frequency.__getitem__, default="")
        rate = rng.choice((0.1, 0.25, 0.5))
        return [word for word in words if word == rarest or rng.random() > (rate / 3 if _has_digit(word) else rate)]

    def _respelled(self, word: str, rng: random.Random) -> str:
        chance = rng.random()
        if _is_code(word):
            if chance < 0.15:
                return word + "".join(rng.choices(_SUFFIX_LETTERS, k=rng.randint(1, 3)))  # a regional suffix
            if chance < 0.4:
                return rng.choice(("", "-", " ")).join(_RUN.findall(word))
            if chance < 0.47:
                cut = rng.randrange(1, len(word))
                return f"{word[:cut]} {word[cut:]}"
        elif word.isalpha() and len(word) > 4:
            if chance < 0.04:
                return word[: rng.randrange(3, len(word))]
            if chance < 0.06:
                lost = rng.randrange(1, len(word))
                return word[:lost] + word[lost + 1 :]
        return word

    def _noise(self, row: int, rng: random.Random) -> list[str]:
        product = self._products[row]
        seller_noise = self._seller_noise.get(product.category)
        if seller_noise and rng.random() < len(seller_noise) / (len(seller_noise) + 20):
            return rng.choice(seller_noise)
        noise = []
        if rng.random() < 0.3:
            noise += _words(product.category)[-3:]
        if product.description and rng.random() < 0.4:
            described = _words(product.description[:300])
            start = rng.randint(0, len(described))
            noise += described[start : start + rng.randint(1, 5)]
        if rng.random() < 0.4:
            common = [word for word in rng.choice(self._words) if self._frequency[word] > 3 and not _has_digit(word)]
            noise += rng.sample(common, min(len(common), rng.randint(1, 3)))
        if rng.random() < 0.15:
            noise.append(rng.choice(_SELLER_PHRASES))
        return noise


def synthetic_offers(products: Sequence[Product], count: int, seed: int) -> list[ConfirmedOffer]:
    if count <= 0:
        return []
    maker, rng = OfferGenerator(products), random.Random(seed)
    rows = [rng.randrange(len(products)) for _ in range(count)]
    return [ConfirmedOffer(Offer(title=maker.make(row, rng)), products[row].id) for row in rows]


def validation_offers(products: Sequence[Product], real: Sequence[ConfirmedOffer], seed: int) -> list[ConfirmedOffer]:
    """The real offers, and synthetic ones where those are too few to measure anything."""
    return [*real, *synthetic_offers(products, _SMALLEST_VALIDATION - len(real), seed)]


def _words(text: str) -> list[str]:
    return list(_WORD.findall(fold(text)))


def _has_digit(word: str) -> bool:
    return any(map(str.isdigit, word))


def _is_code(word: str) -> bool:
    return len(word) > 4 and _has_digit(word) and any(map(str.isalpha, word))


def _belongs(word: str, known: str) -> bool:
    """Whether a word of an offer restates its product, whose letters and digits are `known`."""
    squeezed = squeeze(word)
    return squeezed in known or (_is_code(word) and len(squeezed) > 6)

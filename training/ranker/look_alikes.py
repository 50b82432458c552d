"""Synthetic look-alikes, made from real titles: offers that are nearly a product, beside offers that are it."""

import math
import random
from collections.abc import Sequence
from dataclasses import replace

from offermatch.core.records import ConfirmedOffer, Offer, Product

# These were set by hand, to resemble bundles, parts, editions and namesakes.
_KINDS = {"added": 10, "swapped": 5, "respelled": 2, "shortened": 2, "cheap": 0.5}
_HARMLESS = 0.1  # of the true offers, how many have a word of their own
_USUAL_PRICE = 0.25  # of the look-alikes, how many cost what the product does


class LookAlikes:
    def __init__(self, products: Sequence[Product], rng: random.Random) -> None:
        self._rng = rng
        self._words = sorted({word for one in products for word in one.title.split() if _is_content(word)})

    def __bool__(self) -> bool:
        return len(self._words) > 100

    def of(self, offer: Offer) -> ConfirmedOffer | None:
        """An absent offer that is nearly this one; None if its title is too short for the kind that was drawn."""
        rng, words = self._rng, offer.title.split()
        [kind] = rng.choices(list(_KINDS), list(_KINDS.values()))
        content = [place for place, word in enumerate(words) if _is_content(word)]
        is_priced_alike = rng.random() < (0.6 if kind in ("swapped", "respelled") else _USUAL_PRICE)
        factor = 1 if is_priced_alike else math.exp(rng.choice((-1, -1, 1)) * rng.uniform(0.15, rng.choice((0.6, 2.5))))
        if kind == "added":
            place = rng.choice((len(words), len(words), rng.randint(0, len(words))))
            words[place:place] = rng.sample(self._words, rng.choice((1, 1, 1, 2, 2, 3, 4)))
        elif kind == "cheap" and offer.price:
            factor = 1 / rng.uniform(12, 100)
        elif len(content) < 3 or kind == "cheap" or (kind == "shortened" and not offer.price):
            return None
        elif kind == "swapped":
            words[rng.choice(content)] = rng.choice(self._words)
        elif kind == "respelled":
            place = max(content, key=lambda place: len(words[place]) + 4 * rng.random())
            words[place] = self._respelled(words[place])
        else:
            del words[rng.choice(content[1:])]
            factor = rng.uniform(0.3, 0.8)
        other = replace(offer, title=" ".join(words), price=offer.price and offer.price * factor)
        return ConfirmedOffer(other, "") if other != offer else None

    def reworded(self, product: Product, ratio: float, spread: float) -> Offer:
        """The product as a tidy seller would list it, at about `ratio` times its price."""
        rng, words = self._rng, product.title.split()
        for _ in range(rng.randint(0, 2)):
            cuts = [place for place, word in enumerate(words) if _is_content(word)] or [0]
            cut = rng.choice(cuts)
            words = words[cut:] + words[:cut]
        content = [place for place, word in enumerate(words) if _is_content(word)]
        if len(content) > 3 and rng.random() < 2 * _HARMLESS:
            del words[rng.choice(content)]
        if rng.random() < _HARMLESS:
            words.append(rng.choice(self._words))
        price = product.price and product.price * ratio * math.exp(rng.gauss(0, spread))
        return Offer(
            title=" ".join(words), brand=product.brand, mpn=product.mpn, price=price, attributes=product.attributes
        )

    def _respelled(self, word: str) -> str:
        other, place = self._rng.choice(self._words), self._rng.randrange(len(word))
        return word[:place] + other[: self._rng.randint(1, 2)].lower() + word[place + self._rng.randint(0, 1) :]


def _is_content(word: str) -> bool:
    return len(word) > 3 and word.isalpha()

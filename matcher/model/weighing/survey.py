"""A first reading of a file: its sellers, and how each of them writes."""

import random
from array import array
from collections.abc import Iterable, Mapping
from itertools import count

import numpy as np

from offermatch.core.records import Offer
from offermatch.facts.boilerplate import Boilerplate
from offermatch.model.catalog import LiveCatalog
from offermatch.model.weighing.profiles import LONG_FILE

_TITLES_SAMPLED = 1_000  # of each seller


class Survey:
    def __init__(self) -> None:
        self.titles: dict[str, list[str]] = {}  # a random sample of each seller's, in the order that they first came
        self._sellers: dict[str, tuple[int, count[int]]] = {}
        self._numbers, self._rng = array("i"), random.Random(0)

    def __len__(self) -> int:
        return len(self._numbers)

    def add(self, offers: Iterable[Offer]) -> None:
        for offer in offers:
            if offer.seller not in self._sellers:
                self._sellers[offer.seller], self.titles[offer.seller] = (len(self._sellers), count(1)), []
            (number, counter), sample = self._sellers[offer.seller], self.titles[offer.seller]
            self._numbers.append(number)
            if (seen := next(counter)) <= _TITLES_SAMPLED:
                sample.append(offer.title)
            elif (slot := self._rng.randrange(seen)) < _TITLES_SAMPLED:
                sample[slot] = offer.title

    def places(self) -> dict[str, np.ndarray]:
        """Of each seller's offers."""
        numbers = np.array(self._numbers, np.int32)
        order, ends = np.argsort(numbers, kind="stable").astype(np.int32), np.cumsum(np.bincount(numbers))
        return dict(zip(self._sellers, np.split(order, ends)[:-1], strict=True))

    def boilerplate(self, catalog: LiveCatalog, stored: Mapping[str, Boilerplate]) -> dict[str, Boilerplate]:
        """A short file may not show a phrase often enough, so it keeps those of its seller's stored feed."""
        return {
            seller: Boilerplate.learn(titles, seller, catalog.has_phrase)
            + (stored.get(seller, Boilerplate()) if len(titles) < LONG_FILE else Boilerplate())
            for seller, titles in self.titles.items()
        }

"""A sample of sellers' offers beside their best candidates. native/weigh/habits.cpp counts their habits from it."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np

from offermatch import _native
from offermatch._native import SIGHTING
from offermatch.core.labels import key_of
from offermatch.core.records import Offer
from offermatch.model.calibration.odds import sigmoid
from offermatch.model.weighing.clues import Clues

NO_SIGHTINGS = np.empty(0, SIGHTING)
# These were set by hand. The stage's trees learned from them, so rebuild those after a change.
MOST_SIGHTINGS = 30_000
_SURE, _LEAST_SURENESS = 1.0, 0.05  # the log-odds at which a pair counts half


@lru_cache(10_000)
def seller_key(seller: str) -> int:
    return key_of(f"seller {seller}") % 2**64


def seller_keys(offers: Sequence[Offer]) -> np.ndarray:
    return np.array([seller_key(offer.seller) for offer in offers], np.uint64)


def sightings(
    sellers: np.ndarray, texts: np.ndarray, rows: np.ndarray, log_odds: np.ndarray, clues: Clues
) -> np.ndarray:
    """Of the offers whose first candidate has any chance."""
    found, odds = np.empty(len(rows), SIGHTING), log_odds[:, 0] - np.logaddexp(0, log_odds[:, 1])
    found["seller"], found["text"], found["row"], found["sureness"] = sellers, texts, rows[:, 0], sigmoid(odds - _SURE)
    found["ratio"], found["price"] = clues.feature("price_ratio")[:, 0], clues.prices
    found["words"], found["explained"] = clues.words[:, 0], clues.explained
    found["load"] = clues.weights[:, 0].clip(min=0).sum(-1)
    return np.asarray(found[found["sureness"] > _LEAST_SURENESS])


def of_seller(saved: bytes, seller: str) -> bytes:
    """One seller's stored sightings, under this name."""
    seen = np.frombuffer(saved, SIGHTING).copy()
    seen["seller"] = seller_key(seller)
    return seen.tobytes()


def merged(parts: Iterable[np.ndarray], most: int = MOST_SIGHTINGS) -> np.ndarray:
    """Each seller's text once, from the first part that has it. The sample does not depend on the order of the rows."""
    joined = np.concatenate([NO_SIGHTINGS, *parts])
    return np.asarray(joined[np.unique(joined["text"].view(np.uint64) ^ joined["seller"], return_index=True)[1][:most]])


class Habits(_native.Habits):
    def __init__(self, seen: np.ndarray = NO_SIGHTINGS) -> None:
        super().__init__(seen)
        self.seen = seen

    def __reduce__(self) -> tuple[type, tuple[np.ndarray]]:
        return Habits, (self.seen,)

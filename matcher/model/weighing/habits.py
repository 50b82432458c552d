"""How sellers write and price, counted from a sample of their offers beside the best candidates."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from offermatch._native import EXPLAINED_WORDS, UNEXPLAINED_WORDS, find_hashes
from offermatch.core.labels import key_of
from offermatch.core.records import Offer
from offermatch.model.calibration.odds import sigmoid
from offermatch.model.weighing.clues import Clues

# One offer with its best candidate. Stored feeds hold these as bytes.
SIGHTING = np.dtype(
    [("seller", "<u8"), ("text", "<i8"), ("row", "<i4"), ("sureness", "<f4"), ("ratio", "<f4"), ("price", "<f4")]
    + [("words", "<u4", (2, UNEXPLAINED_WORDS)), ("load", "<f4", 2), ("explained", "<u4", EXPLAINED_WORDS)]
)
NO_SIGHTINGS = np.empty(0, SIGHTING)
# These were set by hand. The stage's trees learned from them, so rebuild those after a change.
MOST_SIGHTINGS = 30_000
_SURE, _LEAST_SURENESS = 1.0, 0.05  # the log-odds at which a pair counts half
_CLEAN = 0.45  # the most weight of unexplained words on a clean side
_PRIOR_PAIRS, _USUAL_SPREAD, _PRICE_ROUNDS = 2, 0.3, 4
_SIDES = np.array([[0], [1 << 32]], np.uint64)
_SPREAD = np.uint64(0x9E3779B97F4A7C15)  # multiplying by it spreads numbers evenly, and keeps them apart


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


class _Sums:
    """Columns of numbers, added up by key."""

    def __init__(self, keys: np.ndarray, *columns: np.ndarray) -> None:
        self._keys, groups = np.unique(keys * _SPREAD, return_inverse=True)
        sums = (np.bincount(groups.ravel(), one.ravel(), len(self._keys) + 1) for one in columns)
        self._sums = np.array(list(sums), np.float32)

    def __getitem__(self, keys: np.ndarray) -> np.ndarray:
        """The first axis is the column."""
        return self._sums.take(find_hashes(self._keys, keys * _SPREAD), 1)


class WordCounts(NamedTuple):
    """Of the sure pairs with other products: how many leave the word unexplained, and how many explain it."""

    own: np.ndarray  # this seller's
    unexplained: np.ndarray  # all sellers'
    explained: np.ndarray


class Manner(NamedTuple):
    """Of a seller's sure pairs."""

    pairs: np.ndarray
    offer_clean: np.ndarray  # the share whose offer has no unexplained word
    product_clean: np.ndarray
    offer_load: np.ndarray  # the mean weight of such words
    product_load: np.ndarray
    ratio: np.ndarray  # of the offer's price to the product's, as a log
    spread: np.ndarray


class Rivals(NamedTuple):
    """Of the other sellers' offers whose best candidate is the same."""

    count: np.ndarray  # type: ignore[assignment]
    twins: np.ndarray  # that add the very same words
    price: np.ndarray  # their mean, as a log


class Habits:
    def __init__(self, seen: np.ndarray = NO_SIGHTINGS) -> None:
        self.seen = seen
        sellers, rows, sure = seen["seller"], _row_keys(seen["row"]), seen["sureness"]
        words, is_word = seen["words"] + _SIDES, seen["words"] > 0
        at = np.nonzero(is_word)[0]
        own, own_by_row = _once_a_product(words[is_word] ^ sellers[at], rows[at], sure[at])
        pooled, pooled_by_row = _once_a_product(words[is_word], rows[at], sure[at])
        self._words = _Sums(*map(np.concatenate, zip(own, own_by_row, pooled, pooled_by_row, strict=True)))
        at = np.nonzero(is_word := seen["explained"] > 0)[0]
        self._explained = _Sums(*_once_a_product(seen["explained"][is_word].astype(np.uint64), rows[at], sure[at])[0])

        twins, is_priced = _twin_keys(rows, seen["words"]), sure * ~np.isnan(seen["price"])
        keys, columns = (
            [rows, rows ^ sellers, twins, twins ^ sellers],
            (sure, is_priced, is_priced * np.nan_to_num(seen["price"])),
        )
        self._products = _Sums(np.concatenate(keys), *(np.tile(one, len(keys)) for one in columns))
        self._sellers = _Sums(
            sellers, sure, *(sure * (seen["load"] <= _CLEAN).T), *(sure * seen["load"].T), *_prices(seen)
        )

    def words(self, sellers: np.ndarray, rows: np.ndarray, clues: Clues) -> WordCounts:
        """Shaped as `clues.words`."""
        at = np.nonzero(clues.words)
        plain = clues.words[at].astype(np.uint64)
        words, row_keys, own = plain + _SIDES[at[2], 0], _row_keys(rows[at[:2]]), sellers[at[0]]
        [found] = self._words[np.array([words ^ own, words ^ own ^ row_keys, words, words ^ row_keys])]
        counts = np.zeros((3, *clues.words.shape), np.float32)
        counts[:, at[0], at[1], at[2], at[3]] = found[0] - found[1], found[2] - found[3], self._explained[plain][0]
        return WordCounts(*counts.clip(min=0))

    def unexplained(self, words: np.ndarray) -> np.ndarray:
        """For each of these `sided` keys, the products whose sure pairs leave it unexplained."""
        return np.asarray(self._words[words.astype(np.uint64)][0])

    def manner(self, sellers: np.ndarray) -> Manner:
        """A share or a mean is NaN where next to no pair shows it."""
        pairs, *sums, priced, ratios, distances = self._sellers[sellers]
        means = np.where(pairs > _PRIOR_PAIRS, sums / np.maximum(pairs, 1), np.nan)
        spread = (distances + _PRIOR_PAIRS * _USUAL_SPREAD) / (priced + _PRIOR_PAIRS)
        return Manner._make((pairs, *means, ratios / (priced + _PRIOR_PAIRS), spread))

    def rivals(self, sellers: np.ndarray, rows: np.ndarray, clues: Clues) -> Rivals:
        keys = np.array([row_keys := _row_keys(rows), _twin_keys(row_keys, clues.words)])
        (count, twins), (priced, _), (prices, _) = self._products[keys] - self._products[keys ^ sellers[:, None]]
        return Rivals(count, twins, np.where(priced > 0.5, prices / np.maximum(priced, 0.5), np.nan))


def _row_keys(rows: np.ndarray) -> np.ndarray:
    return (rows + 2).astype(np.uint64) * _SPREAD


def _twin_keys(row_keys: np.ndarray, words: np.ndarray) -> np.ndarray:
    return np.asarray(row_keys + words[..., 0, :].sum(-1, np.uint64) + np.uint64(1))


def _once_a_product(keys: np.ndarray, rows: np.ndarray, sure: np.ndarray) -> Sequence[tuple[np.ndarray, np.ndarray]]:
    """Keys and weights in which each product counts once for a word; and the same under keys that name the product."""
    order = np.argsort(-sure, kind="stable")
    both, firsts = np.unique((keys ^ rows)[order], return_index=True)
    return (keys[order[firsts]], sure[order[firsts]]), (both, sure[order[firsts]])


def _prices(seen: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Weights, and weighted ratios and distances. Clean pairs near their seller's usual ratio count most."""
    groups, ratios = np.unique(seen["seller"], return_inverse=True)[1], np.nan_to_num(seen["ratio"])
    weights = first = seen["sureness"] * ~np.isnan(seen["ratio"]) / (1 + seen["load"].sum(1))
    for _ in range(_PRICE_ROUNDS):
        means = np.bincount(groups, weights * ratios) / np.maximum(np.bincount(groups, weights), 1e-9)
        distances = np.abs(ratios - means[groups])
        weights = first / (1 + (distances / _USUAL_SPREAD) ** 2)
    return weights, weights * ratios, weights * distances

"""The learned stage: trees that correct each candidate's log-odds by what the file, and the stored feeds, show."""

from typing import NamedTuple

import numpy as np

from offermatch.model.ranking.features import WEIGHING_FEATURES
from offermatch.model.ranking.trees import Trees
from offermatch.model.weighing.clues import KEPT_FEATURES, Clues
from offermatch.model.weighing.habits import Habits

ADAPTED_WEIGHT = 0.5  # chosen with the constants of calibration/decoys.py
_OTHER_SELLERS = 0.3  # how far a word of theirs counts as this seller's; set by hand
_LARGE_CATALOG = 500  # products; in a smaller one, neither rare words nor siblings show how fine its distinctions are
# Of the floor, in log-odds. They were set by hand, and cost no average precision on the catalogs' matches.csv.
_SURE, _BY_OFFER, _BY_PRODUCT, _BY_PRICE = 5.5, 8.0, 0.5, 3.0
_USUAL_SALE = 0.7  # half or double the usual price, as a log
FAR_PRICE, _EVEN_PRICE = 2.0, 2.7  # about 7 and 15 times; at the second, a match is at best as likely as not
_SCORE = WEIGHING_FEATURES.columns["score"]
_BARCODE = WEIGHING_FEATURES.columns["barcode_agrees"]


class Stage(NamedTuple):
    trees: Trees
    weight: float = 1.0  # less for a ranker that has learned this catalog's words from labels

    def corrections(self, features: np.ndarray, log_odds: np.ndarray) -> np.ndarray:
        """For candidates with these `file_features`, and these log-odds. A barcode that agrees outweighs any word."""
        features[..., _SCORE] = log_odds
        is_moved = (log_odds > -12) & ~(features[..., _BARCODE] > 0)
        moved = np.zeros(log_odds.shape, np.float32)
        own = features[is_moved]
        learned = np.maximum(self.weight * self.trees.scores(own), _floor(own) - own[:, _SCORE])
        moved[is_moved] = np.minimum(learned, _ceiling(own) - own[:, _SCORE])
        return moved


def _floor(features: np.ndarray) -> np.ndarray:
    """The log-odds below which a pair is not moved, since too little about it is in doubt.

    Public catalogs hold duplicates and wrong labels, so the trees would doubt even a title that is the product's own.
    """
    known = np.where(np.isnan(features), 0, features)

    def column(name: str) -> np.ndarray:
        return known[:, WEIGHING_FEATURES.columns[name]]

    words = column("offer_missing") + column("offer_respelled") + column("product_respelled")
    price = (column("cheaper") + column("dearer") - _USUAL_SALE).clip(min=0)
    doubt = _BY_OFFER * words + _BY_PRODUCT * column("product_missing") + _BY_PRICE * price
    return np.asarray(np.minimum(column("score"), _SURE) - doubt)


def _ceiling(features: np.ndarray) -> np.ndarray:
    """The log-odds that a price far from the seller's usual one leaves. The trees have seen too few to know."""
    distance = features[:, [WEIGHING_FEATURES.columns[name] for name in ("cheaper", "dearer")]].sum(1)
    return np.where(distance > FAR_PRICE, _BY_PRICE * (_EVEN_PRICE - distance).clip(min=-0.5), np.inf)


def file_features(
    habits: Habits, sellers: np.ndarray, rows: np.ndarray, clues: Clues, competition: np.ndarray, products: int
) -> np.ndarray:
    """The WEIGHING_FEATURES of each offer's candidates, but for the score. The catalog has so many `products`."""
    counts, manner, rivals = (
        habits.words(sellers, rows, clues),
        habits.manner(sellers),
        habits.rivals(sellers, rows, clues),
    )
    missing, respelled = clues.weights.clip(min=0), -clues.weights.clip(max=0)
    novelty = 1 / (1 + (1 - _OTHER_SELLERS) * counts.own + _OTHER_SELLERS * counts.unexplained)
    telling = missing * counts.explained / (counts.explained + 3 * counts.unexplained + 1)
    by_side = {
        "missing": missing.sum(-1),
        "novel": (missing * novelty).sum(-1),
        "most_novel": (missing * novelty).max(-1),
        "habitual": (missing * (1 - novelty)).sum(-1),
        "telling": telling.sum(-1),
        "most_telling": telling.max(-1),
        "respelled": (respelled * novelty).max(-1),
    }
    features = np.empty((*rows.shape, len(WEIGHING_FEATURES.columns)), np.float32)
    deviation = clues.feature("price_ratio") - manner.ratio[:, None]
    columns = {
        f"{side}_{name}": one[..., n] for name, one in by_side.items() for n, side in enumerate(("offer", "product"))
    }
    columns |= {name: clues.features[..., n] for n, name in enumerate(KEPT_FEATURES[1:], 1)}
    columns |= {f"seller_{name}": one[:, None] for name, one in manner._asdict().items() if name != "ratio"}
    columns |= {
        "competition": competition,
        "products": np.array(min(products, _LARGE_CATALOG)),
        "novel_swap": by_side["most_novel"].min(-1),
        "cheaper": -deviation.clip(max=0),
        "dearer": deviation.clip(min=0),
        "price_surprise": np.abs(deviation) / manner.spread[:, None],
        "rivals": rivals.count,
        "twins": rivals.twins,
        "price_against_rivals": np.abs(clues.prices[:, None] - rivals.price),
    }
    for name, column in columns.items():
        features[..., WEIGHING_FEATURES.columns[name]] = column
    return features

"""All that is known about one offer's candidates: each pair by itself, and each against its rivals."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from offermatch.facts.profile import Profile
from offermatch.ranking.alignment import FOUND
from offermatch.ranking.conflicts import Conflict, conflicts
from offermatch.ranking.features import PAIR_FEATURES, pair_features
from offermatch.ranking.pair import Pair
from offermatch.ranking.vocabulary import Vocabulary
from offermatch.retrieval.catalog import Catalog, Found

# For these, the better of the product and its nearest confirmed offer. They may only ever help, and there is no
# feature that says whether a product has confirmed offers: a ranker would learn to prefer products that do.
_KNOWN = (
    "offer_cover",
    "product_cover",
    "offer_pair_cover",
    "offer_missing_words",
    "product_missing_words",
    "offer_missing_numbers",
    "product_missing_numbers",
    "offer_code_similarity",
    "shared_code",
    "sorted_similarity",
    "description_similarity",
    "price_distance",
    "plain_conflicts",
)
_ALONE = {
    **PAIR_FEATURES,
    "ngrams": ("words", 1),
    "barcode_agrees": ("barcode", 1),
    "known_ngrams": ("confirmed", 1),
    **{f"known_{name}": PAIR_FEATURES[name] for name in _KNOWN},
}
# For these, also the lead over the best rival.
_LEADS = (
    "known_ngrams",
    "known_offer_cover",
    "known_product_cover",
    "known_offer_pair_cover",
    "known_shared_code",
    "known_offer_code_similarity",
    "known_price_distance",
    "known_plain_conflicts",
    "known_product_missing_words",
    "product_code_similarity",
    "product_head_cover",
    "shared_weight",
    "shared_numbers",
    "barcode_agrees",
)
FEATURES = {
    **_ALONE,
    **{f"lead_{name}": (_ALONE[name][0], 1) for name in _LEADS},
    "explained_cover": ("words", 1),
    "only_here": ("words", 1),
    "rival_has": ("missing", -1),
    "rival_has_most": ("missing", -1),
    "rival_gain": ("missing", -1),
    "distinct_missing": ("missing", -1),
    "distinct_found": ("words", 1),
    "sibling_overlap": ("words", 0),
    "offer_overlap_lead": ("words", 1),
}

_COLUMN = {name: column for column, name in enumerate(_ALONE)}
_KNOWN_COLUMNS, _LEAD_COLUMNS = ([_COLUMN[name] for name in names] for names in (_KNOWN, _LEADS))
_KNOWN_SIGNS, _LEAD_SIGNS = (np.array([_ALONE[name][1] for name in names]) for names in (_KNOWN, _LEADS))
_RIVALS = 4
_CONFIRMED_READ = 4


@dataclass
class Evidence:
    found: list[Found]
    pairs: list[Pair]
    conflicts: list[list[Conflict]]
    alone: np.ndarray  # a row for each candidate
    explained: np.ndarray  # how well each candidate, with its confirmed offers, has each atom of the offer
    weights: np.ndarray  # of the offer's atoms
    vocabulary: Vocabulary

    @classmethod
    def gather(cls, offer: Profile, found: list[Found], catalog: Catalog, vocabulary: Vocabulary) -> Self:
        pairs = [Pair.of(offer, catalog.profile(candidate.row)) for candidate in found]
        clashes = [conflicts(pair, vocabulary) for pair in pairs]
        own = np.array([pair_features(*both, vocabulary) for both in zip(pairs, clashes, strict=True)], np.float32)
        own = own.reshape(len(found), len(PAIR_FEATURES))
        known = own[:, _KNOWN_COLUMNS]
        explained = np.array([pair.offer.qualities for pair in pairs]).reshape(len(found), len(offer.atoms))
        retrieval = np.zeros((len(found), 3), np.float32)
        for row, (_, cosine, confirmed, holders) in enumerate(found):
            nearest = max(cosine, confirmed[0][1]) if confirmed else cosine
            retrieval[row] = cosine, holders and 1 / holders, nearest
            if nearest > cosine:
                pair = Pair.of(offer, catalog.confirmed_profile(confirmed[0][0]))
                other = np.array(pair_features(pair, conflicts(pair, vocabulary), vocabulary))[_KNOWN_COLUMNS]
                known[row] = np.fmax(known[row] * _KNOWN_SIGNS, other * _KNOWN_SIGNS) * _KNOWN_SIGNS
            for confirmed_row, _ in confirmed[:_CONFIRMED_READ]:
                keys = catalog.confirmed_profile(confirmed_row).keys
                explained[row, [column for column, atom in enumerate(offer.atoms) if atom.key in keys]] = 1
        weights = np.array([vocabulary.stats(atom.key).rarity for atom in offer.atoms])
        return cls(found, pairs, clashes, np.hstack([own, retrieval, known]), explained, weights, vocabulary)

    @property
    def rows(self) -> list[int]:
        return [candidate.row for candidate in self.found]

    def features(self, among: Sequence[int] | None = None) -> np.ndarray:
        """A row of FEATURES for each candidate, or for those in `among` as if the others did not exist."""
        rows = list(range(len(self.found)) if among is None else among)
        if not rows:
            return np.empty((0, len(FEATURES)), np.float32)
        alone, explained = self.alone[rows], self.explained[rows]
        values = alone[:, _LEAD_COLUMNS] * _LEAD_SIGNS
        leads = values - _best_other(np.nan_to_num(values, nan=-np.inf))
        leads[np.isinf(leads)] = np.nan
        # Without a rival, the lead is over a product that shares nothing.
        leads = np.where(np.isnan(leads) & (_LEAD_SIGNS > 0), values, leads)

        has = explained >= FOUND
        closest = np.argsort(-alone[:, _COLUMN["known_ngrams"]], kind="stable")[: _RIVALS + 1]
        is_close = np.isin(np.arange(len(rows)), closest)
        rivals_having = has[closest].sum(0) - has * is_close[:, None]
        lacking = ~has * self.weights
        trades = lacking @ has[closest].T - (has * self.weights) @ ~has[closest].T
        trades[closest, np.arange(len(closest))] = -5
        against_rivals = np.column_stack(
            [
                explained @ self.weights / max(explained.max(0) @ self.weights, 1e-9),
                (has & (rivals_having == 0)) @ self.weights,
                (lacking * (rivals_having > 0)).sum(1),
                (lacking * (rivals_having > 0)).max(1, initial=0),
                trades.max(1),
                self._distinct(rows, [rows[row] for row in closest]),
            ]
        )
        return np.hstack([alone, leads, against_rivals], dtype=np.float32)

    def _distinct(self, rows: list[int], closest: list[int]) -> list[tuple[float, ...]]:
        """Each product against its nearest rival.

        The weight of what sets it apart, absent from the offer and present; how alike the two are; and whether the
        offer is any nearer to the product than its sibling is, which says how fine the distinctions are here.
        """
        distinct = []
        for row in rows:
            side = self.pairs[row].product
            rivals = [self.pairs[other].product.profile.keys for other in closest if other != row]
            sibling = max(rivals, key=lambda keys: len(keys & side.profile.keys) / (len(keys) + 1), default=frozenset())
            weights = [0.0, 0.0]
            for atom, quality in zip(side.profile.atoms, side.qualities, strict=True):
                if atom.key not in sibling:
                    weights[quality >= FOUND] += self.vocabulary.stats(atom.key).rarity
            total = self.alone[row, _COLUMN["product_atoms"]]
            overlap = max(1 - sum(weights) / total, 0) if total else 0
            distinct.append((*weights, overlap, self.alone[row, _COLUMN["known_product_cover"]] - overlap))
        return distinct


def _best_other(values: np.ndarray) -> np.ndarray:
    """For each row, the largest value of each column among the other rows."""
    ordered = np.sort(np.vstack([values, np.full(values.shape[1], -np.inf)]), axis=0)
    return np.where(values == ordered[-1], ordered[-2], ordered[-1])

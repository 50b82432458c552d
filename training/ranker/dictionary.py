"""Learning from confirmed matches which of the offers' words stand for which of the catalog's.

This is IBM Model 1 (Brown et al. 1993), on the words of each match that nothing else explains.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from offermatch._native import FOUND
from offermatch.core.records import Product
from offermatch.facts.dictionary import Dictionary, headwords
from offermatch.facts.glossary import Glossary
from offermatch.facts.parsing import ParsedRecord
from offermatch.model.ranking.pair import Pair
from offermatch.training.ranker.ranking_data import LabelledCatalog, fold_of

# Set by hand; the `languages` benchmark shows a change.
_FOLDS, _ROUNDS = 5, 5
_UNEXPLAINED = 0.02  # the weight of "this word of the product has no counterpart"
_DOUBT = 0.5  # matches that count against every entry, so that one meeting proves little
_LEAST_PROBABILITY, _MOST_WORDS = 0.04, 4
_PRIOR_MATCHES = 10
_MOST_MEETINGS = 600  # titles that differ in more words say nothing about any of them

ByRow = Sequence[Product] | Mapping[int, Product]


class _Difference(NamedTuple):
    fold: int
    weight: float  # a product counts once, however many offers it has
    unknown: list[str]  # the offer's headwords that no product has
    lacking: list[str]  # the product's words that the offer does not have


def with_dictionary(catalog: LabelledCatalog, products: ByRow) -> tuple[Glossary, LabelledCatalog]:
    """The glossary with what all matches teach, and the catalog with one for each fold.

    An offer must not be read by words that its own product taught, or the ranker would trust them too far.
    """
    glossary, differences = catalog.glossaries[0], list(_differences(catalog, products))
    folds = [_aligned([one for one in differences if one.fold != fold]) for fold in range(_FOLDS)]
    glossaries = [replace(glossary, dictionary=dictionary) for dictionary in folds]
    return replace(glossary, dictionary=_aligned(differences)), catalog._replace(glossaries=glossaries)


def _differences(catalog: LabelledCatalog, products: ByRow) -> Iterator[_Difference]:
    index, offers = catalog.ngrams.products, Counter(match.product_id for match in catalog.labelled)
    for number, match in enumerate(catalog.labelled):
        if (row := catalog.rows.get(match.product_id)) is None:
            continue
        packed = catalog.ngrams.confirmed.packed(number), index.packed(row)
        mine, theirs, *_ = Pair.aligned(index, *map(ParsedRecord.unpacked, (match.offer, products[row]), packed))
        unknown = {
            word.text
            for word in headwords(mine.parsed.packed)
            if mine.qualities[word.first] < FOUND and mine.rarities[word.first] == 1
        }
        lacking = {
            word.text
            for word in headwords(theirs.parsed.packed)
            if theirs.qualities[word.first] < FOUND and word.is_whole
        }
        if unknown and len(unknown) * len(lacking) <= _MOST_MEETINGS:
            weight = 1 / offers[match.product_id]
            yield _Difference(fold_of(match, _FOLDS), weight, sorted(unknown), sorted(lacking))


def _aligned(differences: Sequence[_Difference]) -> Dictionary:
    words: dict[str, int] = {}
    entries: dict[tuple[str, str], int] = {}
    seen, lacked = defaultdict[str, float](float), defaultdict[str, float](float)
    total = sum(one.weight for one in differences) + _PRIOR_MATCHES
    meetings, slots, weights = list[int](), list[int](), list[float]()  # a slot is a lacking word of one match
    for _, weight, unknown, lacking in differences:
        for word in unknown:
            seen[word] += weight
        for key in lacking:
            meetings += (entries.setdefault((word, key), len(entries)) for word in unknown)
            slots += [len(weights)] * len(unknown)
            weights.append(weight)
            lacked[key] += weight
    if not entries:
        return {}
    headword = np.array([words.setdefault(word, len(words)) for word, _ in entries])
    entry, slot, occurrences = np.array(meetings), np.array(slots), np.array([seen[word] for word in words])
    probability = np.ones(len(entries))
    for _ in range(_ROUNDS):
        shares = probability[entry] * (weights / (np.bincount(slot, probability[entry]) + _UNEXPLAINED))[slot]
        counts = np.bincount(entry, shares)
        probability = counts / (np.maximum(np.bincount(headword, counts), occurrences) + _DOUBT)[headword]
    dictionary: dict[str, dict[str, float]] = defaultdict(dict)
    for (word, key), value in sorted(zip(entries, probability.tolist(), strict=True), key=lambda row: -row[1]):
        # A word that the offers lack anyway, such as the only brand, is nothing's translation.
        if value >= max(_LEAST_PROBABILITY, lacked[key] / total) and len(dictionary[word]) < _MOST_WORDS:
            dictionary[word][key] = round(value, 3)
    return dict(sorted(dictionary.items()))

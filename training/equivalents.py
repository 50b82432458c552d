"""Learning from confirmed matches which of the offers' words stand for which of the catalog's."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from offermatch._native import Kind
from offermatch.facts.glossary import Glossary
from offermatch.facts.parsing import ParsedRecord
from offermatch.ranking.pair import Pair, Side
from offermatch.records import Product
from offermatch.training.ranker.ranking_data import LabelledCatalog, fold_of

_FOLDS = 5
_LEAST_SHARE = 0.6  # of the products whose offers have the word
_LEAST_SURPRISE = 9.0  # the log of how unlikely so many meetings are by chance


class _Difference(NamedTuple):
    product: str
    fold: int
    unknown: set[str]  # the offer's words that no product has
    lacking: set[str]  # the product's words that the offer does not have


def with_equivalents(catalog: LabelledCatalog, products: Sequence[Product]) -> tuple[Glossary, LabelledCatalog]:
    """The glossary with what all matches teach, and the catalog with one for each fold.

    An offer must not be read by words that its own product taught, or the ranker would trust them too far.
    """
    glossary, index, differences = catalog.glossaries[0], catalog.ngrams.products, []
    for number, match in enumerate(catalog.labelled):
        if (row := catalog.rows.get(match.product_id)) is not None:
            packed = catalog.ngrams.confirmed.packed(number), index.packed(row)
            offer, product = map(ParsedRecord.unpacked, (match.offer, products[row]), packed)
            pair = Pair.of(offer, product, index.align(*packed))
            unknown, lacking = _unmatched(pair.offer, least_rarity=1), _unmatched(pair.product, least_rarity=0)
            differences.append(_Difference(match.product_id, fold_of(match, _FOLDS), unknown, lacking))
    folds = [_learned(one for one in differences if one.fold != fold) for fold in range(_FOLDS)]
    glossaries = [replace(glossary, learned=learned) for learned in folds]
    return replace(glossary, learned=_learned(differences)), catalog._replace(glossaries=glossaries)


def _unmatched(side: Side, least_rarity: float) -> set[str]:
    tokens = zip(side.parsed.tokens, side.qualities, side.rarities, strict=True)
    return {
        token.key
        for token, quality, rarity in tokens
        if token.kind == Kind.WORD and len(token.key) > 1 and quality < 1 and rarity >= least_rarity
    }


def _learned(differences: Iterable[_Difference]) -> dict[str, str]:
    """A product counts once, however many offers it has."""
    met: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    lacked: dict[str, set[str]] = defaultdict(set)
    for product, _, unknown, lacking in differences:
        lacked[product] |= lacking
        for word in unknown:
            met[word][product] |= lacking
    usual = Counter(word for words in lacked.values() for word in words)
    learned = {}
    for word, by_product in met.items():
        counts = Counter(other for others in by_product.values() for other in others)
        surprises = [
            ((count - 1) * math.log(len(lacked) / usual[other]), other)
            for other, count in counts.items()
            if count >= _LEAST_SHARE * len(by_product) and count >= usual[other] / 4
        ]
        if surprises and max(surprises)[0] >= _LEAST_SURPRISE:
            learned[word] = max(surprises)[1]
    return dict(sorted(learned.items()))

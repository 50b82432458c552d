"""The evidence about one pair, as numbers. None of them names a word, so a ranker carries over to other catalogs."""

import math
from collections.abc import Sequence

from rapidfuzz import fuzz

from offermatch.facts.profile import Kind, Profile
from offermatch.facts.quantities import restates
from offermatch.facts.units import AMOUNTS
from offermatch.ranking.alignment import FOUND
from offermatch.ranking.conflicts import KINDS, Conflict
from offermatch.ranking.pair import Pair, Side
from offermatch.ranking.vocabulary import Vocabulary

UNKNOWN = math.nan

# name: (the topic under which it is explained, whether more of it can only help (1) or only hurt (-1))
_SIDE = {
    "cover": ("words", 1),
    "word_cover": ("words", 1),
    "pair_cover": ("words", 1),
    "head_cover": ("words", 1),
    "lead_found": ("brand", 1),
    "atoms": ("words", 0),
    "missing_words": ("missing", -1),
    "missing_rarest": ("missing", -1),
    "missing_known": ("missing", -1),
    "missing_separator": ("missing", -1),
    "missing_brand": ("brand", -1),
    "missing_inside": ("missing", -1),
    "missing_numbers": ("numbers", -1),
    "missing_code_numbers": ("code", -1),
    "missing_code_letters": ("code", -1),
    "missing_measures": ("amount", -1),
    "missing_described": ("words", 1),
    "undescribed_digits": ("numbers", -1),
    "missing_colours": ("variant", -1),
    "code_length": ("code", 0),
    "code_similarity": ("code", 1),
    "worst_code_similarity": ("code", 1),
    "code_contained": ("code", 1),
    "code_described": ("code", 1),
    "mpn_similarity": ("code", 1),
    "brand_similarity": ("brand", 1),
}
_BOTH = {
    "shared_weight": ("words", 1),
    "shared_rarest": ("words", 1),
    "shared_numbers": ("numbers", 1),
    "sorted_similarity": ("words", 1),
    "description_similarity": ("words", 1),
    "shared_code": ("code", 1),
    "offer_prefix": ("code", 0),
    "product_prefix": ("code", 0),
    "offer_suffix": ("code", 0),
    "product_suffix": ("code", 0),
    "leftover_digits": ("code", -1),
    "amount_agrees": ("amount", 1),
    "price_distance": ("price", -1),
    "price_ratio": ("price", 0),
    "same_currency": ("price", 0),
    "category_overlap": ("category", 1),
    "plain_conflicts": ("conflict", -1),
}
PAIR_FEATURES = {
    **{f"{side}_{name}": about for side in ("offer", "product") for name, about in _SIDE.items()},
    **_BOTH,
    **{f"{kind}_conflict": ("conflict", -1) for kind in KINDS},
}


def pair_features(pair: Pair, conflicts: Sequence[Conflict], vocabulary: Vocabulary) -> list[float]:
    """In the order of PAIR_FEATURES."""
    offer, product = pair.offer.profile, pair.product.profile
    shared = [vocabulary.stats(key).rarity for key in offer.keys & product.keys]
    levels = dict.fromkeys(KINDS, 0)
    for conflict in conflicts:
        levels[conflict.kind] = max(levels[conflict.kind], 1 + conflict.plain)
    amounts = [quantity for quantity in offer.quantities if quantity.dimension in AMOUNTS]
    return [
        *_side_features(pair.offer, product, vocabulary),
        *_side_features(pair.product, offer, vocabulary),
        math.fsum(shared),
        max(shared, default=0),
        sum(len(key) for key in offer.keys & product.keys if key[0].isdigit()),
        fuzz.token_sort_ratio(offer.text, product.text),
        fuzz.ratio(offer.description[:200], product.description[:200])
        if offer.description and product.description
        else UNKNOWN,
        *_code_features(pair),
        any(restates(amount, product.quantities) for amount in amounts),
        *_price_features(offer, product),
        len(offer.category & product.category) / len(offer.category | product.category)
        if offer.category and product.category
        else UNKNOWN,
        sum(conflict.plain for conflict in conflicts),
        *levels.values(),
    ]


def _side_features(side: Side, other: Profile, vocabulary: Vocabulary) -> list[float]:
    mine, qualities = side.profile, side.qualities
    total = found = word_total = word_found = head_total = head_found = 0.0
    words = rarest = known = separator = brand = inside = described = 0.0
    numbers = code_numbers = code_letters = measures = undescribed = 0
    last_found = max((row for row, quality in enumerate(qualities) if quality >= FOUND), default=-1)
    counted = set()
    for row, (atom, quality) in enumerate(zip(mine.atoms, qualities, strict=True)):
        key, kind = atom.key, atom.kind
        if key in counted:
            continue
        counted.add(key)
        weight, separates, leads = vocabulary.stats(key)
        rarity = weight
        if kind == Kind.GLYPH:
            weight *= 0.5
        total += weight
        found += weight * quality
        head_total += weight / (row + 2)
        head_found += weight * quality / (row + 2)
        is_word = kind == Kind.WORD or kind == Kind.GLYPH
        if is_word:
            word_total += weight
            word_found += weight * quality
        if quality >= FOUND:
            continue
        if key[0].isdigit() and mine.squeezed[atom.start : atom.end + 1] not in other.description:
            undescribed += 1
        if is_word:
            words += weight
            rarest = max(rarest, rarity)
            known += weight * (rarity < 1)
            separator = max(separator, min(separates, 1))
            brand = max(brand, leads)
            inside += weight * (row < last_found)
            described += weight * (len(key) > 2 and key in other.description)
        elif kind == Kind.NUMBER:
            numbers += 1
        elif kind == Kind.MEASURE:
            measures += key[0].isdigit()
        elif key[0].isdigit():
            code_numbers += len(key)
        else:
            code_letters += len(key)
    return [
        found / total if total else 0,
        word_found / word_total if word_total else 1,
        len(mine.key_pairs & other.key_pairs) / (len(mine.key_pairs) or 1),
        head_found / head_total if total else 0,
        qualities[0] if qualities else 0,
        total,
        words,
        rarest,
        known,
        separator,
        brand,
        inside,
        numbers,
        code_numbers,
        code_letters,
        measures,
        described / words if words and other.description else UNKNOWN,
        undescribed,
        len(mine.colours - other.colours),
        *_own_code_features(mine, other),
        _contained(mine.mpn, other.squeezed),
        _contained(mine.brand, other.squeezed),
    ]


def _own_code_features(mine: Profile, other: Profile) -> list[float]:
    if not mine.codes:
        return [0, UNKNOWN, UNKNOWN, 0, 0]
    codes = [code.text for code in mine.codes[:4]]
    similarities = [_contained(code, other.squeezed) for code in codes]
    return [
        len(codes[0]),
        similarities[0],
        min(similarities),
        max((len(code) for code in codes if code in other.squeezed), default=0),
        max((len(code) for code in codes if code in other.description or code in other.squeezed), default=0),
    ]


def _contained(part: str, text: str) -> float:
    if not part:
        return UNKNOWN
    return 100 if part in text else fuzz.partial_ratio(part, text.ljust(len(part)))


def _code_features(pair: Pair) -> list[float]:
    code = pair.code
    if code is None:
        return [0, *[UNKNOWN] * 5]
    leftovers = (code.first_prefix, code.second_prefix, code.first_suffix, code.second_suffix)
    return [code.length, *map(len, leftovers), sum(map(str.isdigit, "".join(leftovers)))]


def _price_features(offer: Profile, product: Profile) -> list[float]:
    mine, theirs = offer.record, product.record
    if not mine.price or not theirs.price:
        return [UNKNOWN] * 3
    if mine.currency and theirs.currency and mine.currency.casefold() != theirs.currency.casefold():
        return [UNKNOWN] * 3
    ratio = math.log(mine.price / theirs.price)
    return [abs(ratio), ratio, mine.currency.casefold() == theirs.currency.casefold()]

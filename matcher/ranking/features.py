"""The names of the numbers that the trees read, in the order in which native/ computes them.

None of them names a word, so a ranker carries over to other catalogs.
"""

from collections.abc import Mapping

from offermatch._native import Layout

# name: (the topic under which it is explained, whether more of it can only help (1) or only hurt (-1))
FeatureTable = Mapping[str, tuple[str, int]]

CONFLICT_KINDS = [
    "barcode",
    "amount",
    "measure",
    "pack",
    "code",
    "number",
    "colour",
    "size",
    "edition",
    "word",
    "accessory",
    "brand",
]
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
    **{f"{kind}_conflict": ("conflict", -1) for kind in CONFLICT_KINDS},
}
JUDGE_FEATURES = {**PAIR_FEATURES, "ngrams": ("words", 1), "barcode_agrees": ("barcode", 1)}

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
LAYOUT = Layout(
    [(_COLUMN[name], _ALONE[name][1]) for name in _KNOWN],
    [(_COLUMN[name], _ALONE[name][1]) for name in _LEADS],
    _COLUMN["known_ngrams"],
    _COLUMN["product_atoms"],
    _COLUMN["known_product_cover"],
)

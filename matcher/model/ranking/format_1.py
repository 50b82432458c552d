"""Format 1 saved its trees' features and its blends' terms by position. These are their names; they never change."""

PAIR_FEATURES = """
    offer_cover offer_word_cover offer_pair_cover offer_head_cover offer_lead_found offer_weight offer_missing_words
    offer_missing_rarest offer_missing_known offer_missing_separator offer_missing_brand offer_missing_inside
    offer_missing_numbers offer_missing_code_numbers offer_missing_code_letters offer_missing_measures
    offer_missing_described offer_undescribed_digits offer_missing_colours offer_code_length offer_code_similarity
    offer_worst_code_similarity offer_code_contained offer_code_described offer_mpn_similarity
    offer_brand_similarity product_cover product_word_cover product_pair_cover product_head_cover product_lead_found
    product_weight product_missing_words product_missing_rarest product_missing_known product_missing_separator
    product_missing_brand product_missing_inside product_missing_numbers product_missing_code_numbers
    product_missing_code_letters product_missing_measures product_missing_described product_undescribed_digits
    product_missing_colours product_code_length product_code_similarity product_worst_code_similarity
    product_code_contained product_code_described product_mpn_similarity product_brand_similarity shared_weight
    shared_rarest shared_numbers sorted_similarity description_similarity shared_code offer_prefix product_prefix
    offer_suffix product_suffix leftover_digits amount_agrees price_distance price_ratio same_currency
    category_overlap hard_conflicts barcode_conflict amount_conflict measure_conflict pack_conflict code_conflict
    number_conflict colour_conflict size_conflict edition_conflict word_conflict accessory_conflict brand_conflict
    ngrams barcode_agrees
"""
MATCH_FEATURES = (
    PAIR_FEATURES
    + """
    known_ngrams known_offer_cover known_product_cover known_offer_pair_cover known_offer_missing_words
    known_product_missing_words known_offer_missing_numbers known_product_missing_numbers
    known_offer_code_similarity known_shared_code known_sorted_similarity known_description_similarity
    known_price_distance known_hard_conflicts lead_known_ngrams lead_known_offer_cover lead_known_product_cover
    lead_known_offer_pair_cover lead_known_shared_code lead_known_offer_code_similarity lead_known_price_distance
    lead_known_hard_conflicts lead_known_product_missing_words lead_product_code_similarity lead_product_head_cover
    lead_shared_weight lead_shared_numbers lead_barcode_agrees explained_cover only_here others_have
    others_have_most others_gain distinct_missing distinct_found sibling_overlap offer_overlap_lead
"""
)
RANKER_BLEND = "score constant encoder_gap encoder_best"
PAIR_BLEND = "score constant encoder_cosine"

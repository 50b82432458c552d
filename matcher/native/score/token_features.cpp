#include "score/token_features.hpp"

// No tuning of the limits here is on record. Saved rankers learned from them, so give a changed feature a new name; the
// `accuracy` benchmark would show its worth.

namespace {

struct PlacedToken {
    const Side& side;
    const ParsedRecord &mine, &other;
    const Token& token;
    size_t row;
    bool is_products;
    double nearest_has, others_have;  // of the offer's other candidates
    double foreignness;

    double quality(int step = 0) const { return row + step < mine.tokens.size() ? side.qualities[row + step] : 1; }
    const Token* before() const { return row ? &token - 1 : nullptr; }
};

constexpr Feature<PlacedToken> TOKEN_FEATURES[] = {
    {"is_products", "", EITHER, VALUE(it.is_products)},
    {"quality", "", EITHER, VALUE(it.quality())},
    {"is_exact", "", EITHER, VALUE(it.quality() == 1)},
    {"is_missing", "", EITHER, VALUE(it.quality() < FOUND)},
    {"previous_missing", "", EITHER, VALUE(it.quality(-1) < FOUND)},
    {"next_missing", "", EITHER, VALUE(it.quality(1) < FOUND)},
    {"follows_alike", "", EITHER,
     VALUE(it.row && std::binary_search(it.other.key_pairs.begin(), it.other.key_pairs.end(),
                                        it.before()->hash * 3 + it.token.hash))},
    {"is_described", "", EITHER,
     VALUE(it.quality() < FOUND && it.token.key.size() > 2 && contains(it.other.description, it.token.key))},
    {"nearest_has", "", EITHER, VALUE(it.nearest_has)},
    {"others_have", "", EITHER, VALUE(it.others_have)},
    {"rarity", "", EITHER, VALUE(it.token.stats.rarity)},
    {"is_unknown", "", EITHER, VALUE(it.token.stats.rarity == 1)},
    {"separates", "", EITHER, VALUE(std::min(it.token.stats.separates, 1.0))},
    {"leads", "", EITHER, VALUE(it.token.stats.leads)},
    {"place_separates", "", EITHER, VALUE(it.row ? it.before()->stats.precedes : 0)},
    {"is_word", "", EITHER, VALUE(it.token.kind == WORD)},
    {"is_glyph", "", EITHER, VALUE(it.token.kind == GLYPH)},
    {"is_measure", "", EITHER, VALUE(it.token.kind == MEASURE)},
    {"is_code", "", EITHER, VALUE(it.token.kind == CODE)},
    {"is_number", "", EITHER, VALUE(it.token.is_number())},
    {"is_colour", "", EITHER, VALUE(holds(it.mine.colours, it.token.key))},
    {"is_latin_amid_other", "", EITHER, VALUE(!it.mine.latin.empty() && it.token.key[0] < 128)},
    {"is_other_script", "", EITHER, VALUE(it.token.script && !(it.token.script & it.other.scripts))},
    {"trace", "", EITHER, VALUE(it.quality() < FOUND ? trace(it.token, it.mine, it.other) : 0)},
    {"foreignness", "", EITHER, VALUE(it.foreignness)},
    {"is_repeat", "", EITHER, VALUE(it.token.is_repeat)},
    {"in_target", "", EITHER, VALUE(it.mine.in_target(it.token))},
    {"length", "", EITHER, VALUE(std::sqrt(float(it.token.key.size())) - 1)},
    {"place", "", EITHER, VALUE(double(it.row) / double(it.mine.tokens.size()))},
    {"earliness", "", EITHER, VALUE(1.0 / double(it.row + 1))},
    {"is_last", "", EITHER, VALUE(it.row + 1 == it.mine.tokens.size())},
    {"is_set_off", "", EITHER,
     VALUE(it.token.position > 1 && it.mine.text[it.token.position - 1] == U' ' &&
           !is_alphanumeric(it.mine.text[it.token.position - 2]))},
    {"is_joined", "", EITHER, VALUE(it.row && it.before()->compound == it.token.compound)},
};

// The products of the same offer that are nearest to it, nearest first. Dedup's pairs have none.
std::vector<const ParsedRecord*> other_candidates(const Evidence& evidence, size_t row) {
    std::vector<const ParsedRecord*> products;
    if (evidence.nearest.empty()) return products;
    products.reserve(NEIGHBOURS);
    for (const ParsedRecord* other : evidence.nearest[row])
        if (other && other != evidence.comparison(row).product.get() && products.size() < NEIGHBOURS)
            products.push_back(other);
    return products;
}

}  // namespace

Matrix token_features(const Evidence& evidence, size_t row) {
    constexpr size_t MOST = 40;  // a side
    const Pair& pair = evidence.comparison(row).pair;
    std::vector<const ParsedRecord*> others = other_candidates(evidence, row);
    Matrix tokens(std::min(pair.offer.qualities.size(), MOST) + std::min(pair.product.qualities.size(), MOST),
                  std::size(TOKEN_FEATURES));
    float* next = tokens[0];
    for (auto [side, other] : {std::pair(&pair.offer, &pair.product), std::pair(&pair.product, &pair.offer)})
        for (size_t at = 0, count = 0; at < side->parsed.tokens.size() && count < MOST; ++at) {
            const Token& token = side->parsed.tokens[at];
            if (token.is_letter_glyph() && at % 3) continue;  // each stands for three
            auto has = [&](const ParsedRecord* product) { return product->has(token.hash); };
            PlacedToken placed{*side,
                               side->parsed,
                               other->parsed,
                               token,
                               at,
                               side == &pair.product,
                               double(!others.empty() && has(others[0])),
                               how_many(others, has) / double(NEIGHBOURS),
                               pair.foreignness};
            next = put_values<TOKEN_FEATURES>(next, placed), ++count;
        }
    tokens.values.resize(next - tokens[0]);
    return tokens;
}

FeatureNames token_feature_names() {
    FeatureNames names;
    add_names(names, TOKEN_FEATURES);
    return names;
}

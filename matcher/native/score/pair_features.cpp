#include "score/pair_features.hpp"

#include "compare/spelling.hpp"
#include "parse/quantities.hpp"
#include "text/similarity.hpp"

// No tuning of the limits here is on record. Saved rankers learned from them, so give a changed feature a new name; the
// `accuracy` benchmark would show its worth.

namespace {

double contained(View part, View text) {
    if (part.empty()) return UNKNOWN;
    if (contains(text, part)) return 100;
    part = part.substr(0, 63);
    if (part.size() < text.size()) return partial_similarity(part, text);
    Text padded = Text(text).append(part.size() - text.size(), U' ');
    return std::max(partial_similarity(part, padded), partial_similarity(padded, part));
}

// What the other record has, and lacks, of one side. Weights are the tokens' rarities.
struct SideSummary {
    const Side& side;
    const ParsedRecord &mine, &other;
    double foreignness, traced = 0, translated = 0;
    double total = 0, found = 0, word_total = 0, word_found = 0, head_total = 0, head_found = 0, respelled = 0;
    struct {
        double words = 0, rarest = 0, known = 0, separator = 0, brand = 0, inside = 0, described = 0, place = 0,
               latin = 0, leading = 0;
        int count = 0, unknown = 0, numbers = 0, code_numbers = 0, code_letters = 0, measures = 0, undescribed = 0;
    } missing;
    struct {
        double first = UNKNOWN, worst = UNKNOWN;  // similarities
        size_t inside = 0, described = 0;         // lengths
    } code;

    SideSummary(const Side& side, const ParsedRecord& other, double foreignness)
        : side(side), mine(side.parsed), other(other), foreignness(foreignness) {
        int last_found = count_of(mine.tokens) - 1;
        while (last_found >= 0 && side.qualities[last_found] < FOUND) --last_found;
        for (int row = 0; row < count_of(mine.tokens); ++row) {
            const Token& token = mine.tokens[row];
            if (token.is_repeat) continue;
            double quality = side.qualities[row], weight = token.stats.rarity * (token.kind == GLYPH ? 0.5 : 1);
            total += weight, found += weight * quality;
            head_total += weight / (row + 2), head_found += weight * quality / (row + 2);
            if (token.is_word()) word_total += weight, word_found += weight * quality;
            if (quality < FOUND) traced += weight * std::max(trace(token, mine, other) - quality, 0.0);
            translated += weight * side.translation_of(row);
            if (quality < FOUND) add_missing(token, weight, row < last_found);
            if (quality < FOUND && token.is_word()) add_place(row, weight);
            if (quality >= FOUND && quality < 1 && token.kind == WORD) respelled = std::max(respelled, weight);
        }
        for (size_t n = 0; n < std::min<size_t>(mine.codes.size(), 4); ++n) add_code(mine.codes[n].text, !n);
    }

    // How sure the dictionary is of the words that it gives for this side and that the other lacks.
    double untranslated() const {
        if (mine.glosses.empty()) return UNKNOWN;
        double sum = 0;
        for (const Gloss& gloss : mine.glosses)
            if (side.qualities[gloss.first] < FOUND && !other.has(gloss.hash) && needs_gloss(gloss, mine, other))
                sum += gloss.probability * gloss.probability;
        return sum;
    }

  private:
    void add_place(int row, double weight) {
        const Token& token = mine.tokens[row];
        if (row && side.qualities[row - 1] == 1)
            missing.place = std::max(missing.place, mine.tokens[row - 1].stats.precedes);
        if (!mine.latin.empty() && token.key[0] < 128) missing.latin += weight;
        if (!found) missing.leading += weight;
        if (is_long_word(token)) ++missing.count, missing.unknown += token.stats.rarity == 1;
    }

    void add_missing(const Token& token, double weight, bool is_inside) {
        missing.undescribed +=
            token.is_number() && !contains(other.description, slice(mine.squeezed, token.start, token.end + 1));
        if (token.is_word()) {
            missing.words += weight;
            missing.rarest = std::max(missing.rarest, token.stats.rarity);
            missing.known += weight * (token.stats.rarity < 1);
            missing.separator = std::max(missing.separator, std::min(token.stats.separates, 1.0));
            missing.brand = std::max(missing.brand, token.stats.leads);
            missing.inside += weight * is_inside;
            missing.described += weight * (token.key.size() > 2 && contains(other.description, token.key));
        } else if (token.kind == NUMBER)
            ++missing.numbers;
        else if (token.kind == MEASURE)
            missing.measures += token.is_number();
        else
            (token.is_number() ? missing.code_numbers : missing.code_letters) += count_of(token.key);
    }

    void add_code(const Text& text, bool is_first) {
        double similarity = contained(text, other.squeezed);
        if (is_first) code.first = similarity;
        code.worst = std::fmin(code.worst, similarity);
        if (similarity == 100) code.inside = std::max(code.inside, text.size());
        if (similarity == 100 || contains(other.description, text))
            code.described = std::max(code.described, text.size());
    }
};

// Each comes twice, as offer_NAME and product_NAME.
constexpr Feature<SideSummary> SIDE_FEATURES[] = {
    {"cover", "words", HELPS, VALUE(it.total ? it.found / it.total : 0)},
    {"word_cover", "words", HELPS, VALUE(it.word_total ? it.word_found / it.word_total : 1)},
    {"pair_cover", "words", HELPS,
     VALUE(double(overlap_of_sorted(it.mine.key_pairs, it.other.key_pairs)) /
           std::max(count_of(it.mine.key_pairs), 1))},
    {"head_cover", "words", HELPS, VALUE(it.total ? it.head_found / it.head_total : 0)},
    {"lead_found", "brand", HELPS, VALUE(it.side.qualities.empty() ? 0 : it.side.qualities[0])},
    {"weight", "words", EITHER, VALUE(it.total)},
    {"missing_words", "missing", HURTS, VALUE(it.missing.words)},
    {"missing_rarest", "missing", HURTS, VALUE(it.missing.rarest)},
    {"missing_known", "missing", HURTS, VALUE(it.missing.known)},
    {"missing_separator", "missing", HURTS, VALUE(it.missing.separator)},
    {"missing_brand", "brand", HURTS, VALUE(it.missing.brand)},
    {"missing_inside", "missing", HURTS, VALUE(it.missing.inside)},
    {"missing_count", "missing", HURTS, VALUE(it.missing.count)},
    {"missing_unknown", "missing", EITHER, VALUE(it.missing.unknown)},
    {"missing_leading", "missing", HURTS, VALUE(it.missing.leading)},
    {"missing_place", "missing", HURTS, VALUE(it.missing.place)},
    {"missing_latin", "missing", HURTS, VALUE(it.mine.latin.empty() ? UNKNOWN : it.missing.latin)},
    {"missing_comparable", "missing", HURTS, VALUE(it.missing.words * (1 - it.foreignness))},
    {"missing_figures", "numbers", HURTS, VALUE((it.missing.measures + it.missing.numbers) * it.foreignness)},
    {"missing_translations", "missing", HURTS, VALUE(it.untranslated())},
    {"other_script", "words", EITHER, VALUE(other_script(it.mine, it.other))},
    {"traced", "words", HELPS, VALUE(it.traced)},
    {"traced_cover", "words", HELPS, VALUE(it.total ? (it.found + it.traced) / it.total : 0)},
    {"translated", "words", HELPS, VALUE(it.translated)},
    {"respelled", "words", HURTS, VALUE(it.respelled)},
    {"missing_numbers", "numbers", HURTS, VALUE(it.missing.numbers)},
    {"missing_code_numbers", "code", HURTS, VALUE(it.missing.code_numbers)},
    {"missing_code_letters", "code", HURTS, VALUE(it.missing.code_letters)},
    {"missing_measures", "amount", HURTS, VALUE(it.missing.measures)},
    {"missing_described", "words", HELPS,
     VALUE(it.missing.words && !it.other.description.empty() ? it.missing.described / it.missing.words : UNKNOWN)},
    {"undescribed_digits", "numbers", HURTS, VALUE(it.missing.undescribed)},
    {"missing_colours", "variant", HURTS,
     VALUE(count_of(it.mine.colours) - overlap(it.mine.colours, it.other.colours))},
    {"code_length", "code", EITHER, VALUE(it.mine.codes.empty() ? 0 : it.mine.codes[0].text.size())},
    {"code_similarity", "code", HELPS, VALUE(it.code.first)},
    {"worst_code_similarity", "code", HELPS, VALUE(it.code.worst)},
    {"code_contained", "code", HELPS, VALUE(it.code.inside)},
    {"code_described", "code", HELPS, VALUE(it.code.described)},
    {"mpn_similarity", "code", HELPS, VALUE(contained(it.mine.mpn, it.other.squeezed))},
    {"brand_similarity", "brand", HELPS, VALUE(contained(it.mine.brand, it.other.squeezed))},
};

// What the two records have in common.
struct PairSummary {
    const Comparison& comparison;
    const ParsedRecord &offer, &product;
    const std::optional<SharedCode>& code;
    double ngram_cosine, barcode_share;
    double weight = 0, rarest = 0, price_ratio = UNKNOWN;
    size_t digits = 0;

    PairSummary(const Comparison& compared, double ngram_cosine, double barcode_share)
        : comparison(compared),
          offer(*compared.offer),
          product(*compared.product),
          code(compared.pair.code),
          ngram_cosine(ngram_cosine),
          barcode_share(barcode_share) {
        for (const Token& token : offer.tokens) {
            if (token.is_repeat || !product.has(token.hash)) continue;
            weight += token.stats.rarity, rarest = std::max(rarest, token.stats.rarity);
            digits += token.is_number() * token.key.size();
        }
        bool comparable = offer.currency == product.currency || offer.currency.empty() || product.currency.empty();
        if (offer.price && product.price && comparable) price_ratio = std::log(offer.price) - std::log(product.price);
    }

    // The share of the shorter title that both begin and end with. One author's variants share such a frame.
    double frame() const {
        const auto &mine = offer.tokens, &theirs = product.tokens;
        size_t shorter = std::min(mine.size(), theirs.size()), head = 0, tail = 0;
        while (head < shorter && mine[head].hash == theirs[head].hash) ++head;
        while (head + tail < shorter && mine.rbegin()[tail].hash == theirs.rbegin()[tail].hash) ++tail;
        return double(head + tail) / double(std::max<size_t>(shorter, 1));
    }
    // Where each has a word that the other lacks: the lesser of the two sides' highest values.
    double swapped(double WordStats::* stat) const {
        double highest[2] = {0, 0};
        for (bool is_offer : {false, true})
            for (const Token* token : (is_offer ? comparison.pair.offer : comparison.pair.product).missing)
                if (token->is_word()) highest[is_offer] = std::max(highest[is_offer], token->stats.*stat);
        return std::min(highest[0], highest[1]);
    }
    // Numbers that differ before one word, which may be a unit that no list has.
    int other_numbers() const {
        int count = 0;
        auto label = [](const ParsedRecord& parsed, const Token* number) {
            bool has_one = number->is_number() && number != &parsed.tokens.back() && number[1].is_word();
            return has_one ? number[1].hash : 0;
        };
        for (const Token* mine : comparison.pair.offer.missing)
            if (Hash word = label(offer, mine))
                count +=
                    any(comparison.pair.product.missing, [&](auto theirs) { return label(product, theirs) == word; });
        return count;
    }
    double description_similarity() const {
        if (offer.description.empty() || product.description.empty()) return UNKNOWN;
        return Pattern(slice(offer.description, 0, 200)).similarity(slice(product.description, 0, 200));
    }
    double leftover_digits() const {
        if (!code) return UNKNOWN;
        int count = 0;
        for (View leftover : {code->first_prefix, code->second_prefix, code->first_suffix, code->second_suffix})
            count += how_many(leftover, is_digit);
        return count;
    }
    bool amount_agrees() const {
        return any(offer.quantities, [&](auto& one) { return one.is_amount() && restates(one, product.quantities); });
    }
    double category_overlap() const {
        if (offer.category.empty() || product.category.empty()) return UNKNOWN;
        int common = overlap(offer.category, product.category);
        return double(common) / (count_of(offer.category) + count_of(product.category) - common);
    }
};

constexpr Feature<PairSummary> SHARED_FEATURES[] = {
    {"shared_weight", "words", HELPS, VALUE(it.weight)},
    {"shared_rarest", "words", HELPS, VALUE(it.rarest)},
    {"shared_numbers", "numbers", HELPS, VALUE(it.digits)},
    {"sorted_similarity", "words", HELPS, VALUE(Pattern(it.product.sorted_text).similarity(it.offer.sorted_text))},
    {"foreignness", "words", EITHER, VALUE(it.comparison.pair.foreignness)},
    {"frame", "words", EITHER, VALUE(it.frame())},
    {"swapped_rarity", "missing", HURTS, VALUE(it.swapped(&WordStats::rarity))},
    {"swapped_separator", "missing", HURTS, VALUE(it.swapped(&WordStats::separates))},
    {"other_numbers", "numbers", HURTS, VALUE(it.other_numbers())},
    {"description_similarity", "words", HELPS, VALUE(it.description_similarity())},
    {"shared_code", "code", HELPS, VALUE(it.code ? it.code->length : 0)},
    {"offer_prefix", "code", EITHER, VALUE(it.code ? it.code->first_prefix.size() : UNKNOWN)},
    {"product_prefix", "code", EITHER, VALUE(it.code ? it.code->second_prefix.size() : UNKNOWN)},
    {"offer_suffix", "code", EITHER, VALUE(it.code ? it.code->first_suffix.size() : UNKNOWN)},
    {"product_suffix", "code", EITHER, VALUE(it.code ? it.code->second_suffix.size() : UNKNOWN)},
    {"leftover_digits", "code", HURTS, VALUE(it.leftover_digits())},
    {"amount_agrees", "amount", HELPS, VALUE(it.amount_agrees())},
    {"price_distance", "price", HURTS, VALUE(std::abs(it.price_ratio))},
    {"price_ratio", "price", EITHER, VALUE(it.price_ratio)},
    {"same_currency", "price", EITHER,
     VALUE(std::isnan(it.price_ratio) ? UNKNOWN : it.offer.currency == it.product.currency)},
    {"category_overlap", "category", HELPS, VALUE(it.category_overlap())},
    {"hard_conflicts", "conflict", HURTS, VALUE(it.comparison.hard_conflicts())},
    {"ngrams", "words", HELPS, VALUE(it.ngram_cosine)},
    {"barcode_agrees", "barcode", HELPS, VALUE(it.barcode_share)},
};

}  // namespace

float* put_pair_features(float* row, const Comparison& comparison, double ngram_cosine, double barcode_share) {
    PairSummary summary(comparison, ngram_cosine, barcode_share);
    const Pair& pair = comparison.pair;
    row = put_values<SIDE_FEATURES>(row, SideSummary(pair.offer, summary.product, pair.foreignness));
    row = put_values<SIDE_FEATURES>(row, SideSummary(pair.product, summary.offer, pair.foreignness));
    row = put_values<SHARED_FEATURES>(row, summary);
    for (size_t kind = 0; kind < SCORED_CONFLICTS; ++kind)
        *row++ = float(comparison.conflict_level(ConflictKind(kind)));
    return row;
}

FeatureNames pair_feature_names() {
    FeatureNames names;
    add_names(names, SIDE_FEATURES, "offer_"), add_names(names, SIDE_FEATURES, "product_");
    add_names(names, SHARED_FEATURES);
    for (size_t kind = 0; kind < SCORED_CONFLICTS; ++kind)
        names.push_back({std::string(CONFLICT_NAMES[kind]) + "_conflict", "conflict", HURTS});
    return names;
}

#include "score/list_features.hpp"

// No tuning of the limits here is on record. Saved rankers learned from them, so give a changed feature a new name; the
// `accuracy` benchmark would show its worth.

namespace {

// Adds PREFIX_NAME for each of these features, and returns the columns that they are derived from.
std::vector<Column> derive(FeatureNames& names, const std::string& prefix, bool keeps_direction,
                           std::initializer_list<const char*> sources) {
    std::vector<Column> columns;
    for (const char* name : sources) {
        FeatureName source = names[columns.emplace_back(Column{column_of(names, name), 0}).at];
        columns.back().sign = source.direction;
        names.push_back({prefix + name, source.topic, keeps_direction ? source.direction : HELPS});
    }
    return columns;
}

// A candidate beside the few that are closest to the offer by n-grams.
struct ListSummary {
    static constexpr size_t CLOSEST = 5;
    double cover = 0, only_here = 0, others_have = 0, others_have_most = 0, others_gain = -INFINITY;
    // The weight of what sets the product apart from its nearest sibling, absent from the offer and present; how alike
    // the two are; and whether the offer is any nearer than the sibling, which says how fine the distinctions are here.
    double distinct[2] = {0, 0}, sibling_overlap = 0, overlap_lead = 0;

    void against_others(const ComparedCandidate& own, const std::vector<const ComparedCandidate*>& closest,
                        double explainable) {
        const auto& tokens = own.comparison.offer->tokens;
        std::array<double, CLOSEST> gains{};
        for (size_t token = 0; token < tokens.size(); ++token) {
            double weight = tokens[token].stats.rarity;
            bool has = own.explained[token] >= FOUND, another_has = false;
            for (size_t n = 0; n < closest.size(); ++n) {
                bool theirs = closest[n]->explained[token] >= FOUND;
                another_has |= theirs && closest[n] != &own;
                gains[n] += weight * (theirs - has);
            }
            cover += own.explained[token] * weight;
            if (has && !another_has) only_here += weight;
            if (!has && another_has) others_have += weight, others_have_most = std::max(others_have_most, weight);
        }
        cover /= std::max(explainable, 1e-9);
        for (size_t n = 0; n < closest.size(); ++n)
            others_gain = std::max(others_gain, closest[n] == &own ? -5 : gains[n]);
    }

    void against_sibling(const ComparedCandidate& own, const std::vector<const ComparedCandidate*>& closest,
                         double product_weight, double product_cover) {
        const Side& side = own.comparison.pair.product;
        const ParsedRecord* sibling = nullptr;
        double best = -1;
        for (const ComparedCandidate* other : closest) {
            const ParsedRecord& theirs = *other->comparison.product;
            if (other == &own) continue;
            double share = overlap_of_sorted(theirs.keys, side.parsed.keys) / double(theirs.keys.size() + 1);
            if (share > best) best = share, sibling = &theirs;
        }
        for (const Token& token : side.parsed.tokens)
            if (!sibling || !sibling->has(token.hash)) distinct[side.quality_of(token) >= FOUND] += token.stats.rarity;
        sibling_overlap = product_weight ? std::max(1 - (distinct[0] + distinct[1]) / product_weight, 0.0) : 0;
        overlap_lead = product_cover - sibling_overlap;
    }
};

constexpr Feature<ListSummary> LIST_FEATURES[] = {
    {"explained_cover", "words", HELPS, VALUE(it.cover)},
    {"only_here", "words", HELPS, VALUE(it.only_here)},
    {"others_have", "missing", HURTS, VALUE(it.others_have)},
    {"others_have_most", "missing", HURTS, VALUE(it.others_have_most)},
    {"others_gain", "missing", HURTS, VALUE(it.others_gain)},
    {"distinct_missing", "missing", HURTS, VALUE(it.distinct[0])},
    {"distinct_found", "words", HELPS, VALUE(it.distinct[1])},
    {"sibling_overlap", "words", EITHER, VALUE(it.sibling_overlap)},
    {"offer_overlap_lead", "words", HELPS, VALUE(it.overlap_lead)},
};

// What retrieval found out about a candidate.
struct Retrieved {
    const Candidate& candidate;
    double unknown_share;
};

constexpr Feature<Retrieved> RETRIEVAL_FEATURES[] = {
    {"known_ngrams", "confirmed", HELPS, VALUE(it.candidate.nearness())},
    {"unknown_share", "words", EITHER, VALUE(it.unknown_share)},
    {"bridge", "words", HELPS, VALUE(it.candidate.bridge)},
    // The multilingual encoder counts as far as the offer's words are unknown.
    {"meaning", "words", HELPS, VALUE(it.unknown_share * it.candidate.meaning)},
    {"meaning_weight", "words", EITHER, VALUE(std::isnan(it.candidate.meaning) ? UNKNOWN : it.unknown_share)},
};

}  // namespace

std::vector<const ComparedCandidate*> closest_by(size_t column, const std::vector<ComparedCandidate>& list,
                                                 size_t count) {
    std::vector<const ComparedCandidate*> closest;
    closest.reserve(count + 1);
    auto is_higher = [&](auto one, auto other) { return one->features[column] > other->features[column]; };
    for (const ComparedCandidate& one : list) {
        closest.insert(std::upper_bound(closest.begin(), closest.end(), &one, is_higher), &one);
        closest.resize(std::min(closest.size(), count));
    }
    return closest;
}

MatchFeatures::MatchFeatures() {
    add_names(names, RETRIEVAL_FEATURES);
    // known_NAME is the better of the product's value and its nearest confirmed offer's. These may only ever help,
    // and no feature says whether a product has confirmed offers: a ranker would learn to prefer those that do.
    known_ = derive(names, "known_", true,
                    {"offer_cover", "product_cover", "offer_pair_cover", "offer_missing_words", "product_missing_words",
                     "offer_missing_numbers", "product_missing_numbers", "offer_code_similarity", "shared_code",
                     "sorted_similarity", "description_similarity", "price_distance", "hard_conflicts"});
    own_width = names.size();
    // lead_NAME is the lead over the best of the other candidates.
    leads_ = derive(
        names, "lead_", false,
        {"known_ngrams", "known_offer_cover", "known_product_cover", "known_offer_pair_cover", "known_shared_code",
         "known_offer_code_similarity", "known_price_distance", "known_hard_conflicts", "known_product_missing_words",
         "product_code_similarity", "product_head_cover", "shared_weight", "shared_numbers", "barcode_agrees", "bridge",
         "meaning", "offer_traced_cover", "product_traced_cover", "product_translated"});
    add_names(names, LIST_FEATURES);
    nearness_ = column_of(names, "known_ngrams"), product_weight_ = column_of(names, "product_weight");
    product_cover_ = column_of(names, "known_product_cover");
}

void MatchFeatures::put_own(float* row, const Comparison& comparison, const Candidate& candidate,
                            const float* confirmed) const {
    double barcode_share = candidate.barcode_holders ? 1.0 / candidate.barcode_holders : 0;
    float* next = put_pair_features(row, comparison, candidate.ngram_cosine, barcode_share);
    next = put_values<RETRIEVAL_FEATURES>(next, Retrieved{candidate, comparison.offer->unknown_share});
    for (auto [at, sign] : known_)
        *next++ = confirmed ? std::fmax(row[at] * sign, confirmed[at] * sign) * sign : row[at];
}

void MatchFeatures::put_list(const std::vector<ComparedCandidate>& list) const {
    std::vector<const ComparedCandidate*> closest = closest_by(nearness_, list, ListSummary::CLOSEST);
    const auto& tokens = list[0].comparison.offer->tokens;
    double explainable = 0;
    for (size_t token = 0; token < tokens.size(); ++token) {
        double best = 0;
        for (auto& candidate : list) best = std::max(best, candidate.explained[token]);
        explainable += best * tokens[token].stats.rarity;
    }
    put_leads(list);
    for (auto& own : list) {
        if (!own.row) continue;
        float* next = std::copy_n(own.features, own_width, own.row) + leads_.size();
        ListSummary summary;
        summary.against_others(own, closest, explainable);
        summary.against_sibling(own, closest, own.features[product_weight_], own.features[product_cover_]);
        put_values<LIST_FEATURES>(next, summary);
    }
}

void MatchFeatures::put_leads(const std::vector<ComparedCandidate>& list) const {
    for (size_t n = 0; n < leads_.size(); ++n) {
        auto [at, sign] = leads_[n];
        float best = -INFINITY, second = -INFINITY;
        for (auto& one : list) {
            float value = std::max(-INFINITY, one.features[at] * sign);  // also in place of an unknown one
            second = std::max(second, std::min(best, value)), best = std::max(best, value);
        }
        for (auto& one : list) {
            float mine = one.features[at] * sign, other = mine == best ? second : best;
            // Without another candidate, the lead is over a product that shares nothing.
            if (one.row) one.row[own_width + n] = other > -INFINITY ? mine - other : sign > 0 ? mine : float(UNKNOWN);
        }
    }
}

const MatchFeatures& match_features() {
    static const MatchFeatures features;
    return features;
}

// The learned stage: trees that correct each candidate's log-odds by what the file, and the stored feeds, show.
#pragma once
#include "score/feature.hpp"
#include "score/trees.hpp"
#include "weigh/habits.hpp"

constexpr double FAR_PRICE = 2;  // about 7 times the usual one, as a log; set by hand

// The features of a match that are kept for this stage. It reads all but the first as they are.
constexpr const char* KEPT_FEATURES[] = {
    "price_ratio",
    "barcode_agrees",
    "shared_code",
    "offer_cover",
    "product_cover",
    "offer_weight",
    "product_weight",
    "frame",
    "foreignness",
    "sibling_overlap",
    "swapped_rarity",
    "offer_missing_separator",
    "product_missing_separator",
    "others_gain",
};

// The arrays of `Clues` in weighing/clues.py, with each offer's seller, and each candidate's row and what competition
// takes off it.
template <template <class> class Array>
struct ClueArrays {
    Array<uint64_t> sellers;
    Array<int32_t> rows;
    Array<uint32_t> words;
    Array<float> weights, features, prices, competition;

    template <class Visit>
    void each(Visit visit) {
        visit("sellers", sellers), visit("rows", rows), visit("words", words), visit("weights", weights);
        visit("features", features), visit("prices", prices), visit("competition", competition);
    }
};

const FeatureNames& weighing_feature_names();

// A row for each candidate, without its score. The catalog has so many `products`.
Matrix weighing_features(const Habits& habits, const ClueArrays<Span>& clues, size_t products);

// For candidates with these features and these log-odds. The trees count by the `weight`.
std::vector<float> corrections(const Trees& trees, double weight, Span<float> features, Span<float> log_odds);

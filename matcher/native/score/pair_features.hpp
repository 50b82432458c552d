// The features of one pair by itself. None of them names a word, so a ranker carries over to other catalogs.
#pragma once
#include "compare/comparison.hpp"
#include "score/feature.hpp"

// Which of two hashes is lower cannot be predicted, so this does without a branch on it.
inline int overlap_of_sorted(const std::vector<Hash>& mine, const std::vector<Hash>& theirs) {
    int count = 0;
    for (size_t at = 0, other = 0; at < mine.size() && other < theirs.size();) {
        Hash one = mine[at], another = theirs[other];
        count += one == another, at += one <= another, other += another <= one;
    }
    return count;
}

FeatureNames pair_feature_names();

// Returns the place after the last value. `barcode_share` is 1 over the number of products with the offer's barcode.
float* put_pair_features(float* row, const Comparison& comparison, double ngram_cosine, double barcode_share);

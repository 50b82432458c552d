// A batch of compared pairs with a row of features each: offers with their candidates, or dedup's pairs of records.
#pragma once
#include "compare/comparison.hpp"
#include "index/candidate.hpp"
#include "score/feature.hpp"
#include "span.hpp"

class NgramIndex;

// The costly part, which every selection from a batch shares.
struct Compared {
    std::vector<Comparison> comparisons;
    std::vector<bool> swapped;  // of dedup's pairs
    // Of candidates:
    std::vector<int> offers;
    std::vector<std::vector<double>> explained;
    Matrix own_features{0, 1};
};

struct Evidence {
    std::shared_ptr<const Compared> compared;
    std::vector<size_t> pairs;   // for each row, its place in `compared`
    std::vector<size_t> starts;  // of each offer's rows, and then their end; empty for dedup's pairs
    Matrix features;

    const Comparison& comparison(size_t row) const { return compared->comparisons[pairs.at(row)]; }
};

// The features of these candidates, as if the others did not exist.
Evidence ranked_among(std::shared_ptr<const Compared> compared, std::vector<size_t> pairs);

// `candidates` are in the order of their offers.
Evidence candidate_evidence(const std::vector<std::string_view>& offers, Span<Candidate> candidates,
                            const NgramIndex& products, const NgramIndex& confirmed);

struct RecordPair {
    RecordPointer first, second;
    float ngram_cosine;
};

// The same whichever record of a pair comes first.
Evidence pair_evidence(std::vector<RecordPair> pairs);

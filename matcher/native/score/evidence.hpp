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

// The products of an offer that are nearest to it by n-grams, nearest first; then null. One is not its own neighbour,
// so there is one to spare.
constexpr size_t NEIGHBOURS = 4;
using NearestProducts = std::array<const ParsedRecord*, NEIGHBOURS + 1>;

struct Evidence {
    std::shared_ptr<const Compared> compared;
    std::vector<size_t> pairs;             // for each row, its place in `compared`
    std::vector<size_t> starts;            // of each offer's rows, and then their end; empty for dedup's pairs
    std::vector<NearestProducts> nearest;  // for each row of an offer
    Matrix features;

    const Comparison& comparison(size_t row) const { return compared->comparisons[pairs.at(row)]; }
};

struct Entrant {
    size_t pair;     // its place in `Compared`
    bool is_wanted;  // or else it gets no row, and only stands beside the others
};

// The features of these candidates, as if no others existed.
Evidence ranked_among(std::shared_ptr<const Compared> compared, const std::vector<Entrant>& entrants);

// `candidates` are in the order of their offers.
Evidence candidate_evidence(const std::vector<std::string_view>& offers, Span<Candidate> candidates,
                            const NgramIndex& products, const NgramIndex& confirmed);

struct RecordPair {
    RecordPointer first, second;
    float ngram_cosine;
};

// The same whichever record of a pair comes first.
Evidence pair_evidence(std::vector<RecordPair> pairs);

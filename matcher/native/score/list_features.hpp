// The features of a candidate beyond its pair: with its product's confirmed offers, and against the other candidates.
#pragma once
#include "index/candidate.hpp"
#include "score/pair_features.hpp"

struct Column {
    size_t at;
    int sign;
};

// A product that an index proposed for an offer.
struct ComparedCandidate {
    const Comparison& comparison;
    const float* features;                 // those that need no other candidate
    const std::vector<double>& explained;  // how well it, with its confirmed offers, has each of the offer's tokens
    float* row;                            // where all of its features go, or null
};

// Those with the highest values in this column, highest first.
std::vector<const ComparedCandidate*> closest_by(size_t column, const std::vector<ComparedCandidate>& list,
                                                 size_t count);

class MatchFeatures {
  public:
    FeatureNames names = pair_feature_names();
    size_t own_width;  // the first columns, which need no other candidate

    MatchFeatures();

    // `confirmed` holds the pair features of the offer and a confirmed one that is nearer than the product, or is null.
    void put_own(float* row, const Comparison& comparison, const Candidate& candidate, const float* confirmed) const;

    // Fills the rows of one offer's candidates.
    void put_list(const std::vector<ComparedCandidate>& list) const;

  private:
    void put_leads(const std::vector<ComparedCandidate>& list) const;

    std::vector<Column> known_, leads_;
    size_t nearness_, product_weight_, product_cover_;
};

const MatchFeatures& match_features();

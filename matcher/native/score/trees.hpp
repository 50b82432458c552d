// LightGBM's trees, evaluated without it: no import, no thread pool, and no branch to mispredict.
#pragma once
#include <cmath>
#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "dispatch.hpp"

// The lines of one tree in LightGBM's text. A child below zero is the leaf ~child.
using TreeLines = std::unordered_map<std::string, std::vector<double>>;

class Trees {
  public:
    const size_t width;  // of the rows that are scored

    // `columns` says where in a row each of the trees' own features stands.
    Trees(size_t width, std::vector<int> columns, const std::vector<TreeLines>& trees);

    // Every split is tested, on many rows at once. Going right rules out the leaves to its left, and a row ends in the
    // first leaf that remains (QuickScorer, Lucchese et al. 2015).
    std::vector<double> scores(const std::vector<const float*>& rows) const;

    // Each step down a tree changes the expected score, and its feature's group is credited with the change.
    // `moved` has a row of `group_count` for each row of `features`.
    void add_contributions(const float* features, size_t rows, const int* groups, size_t group_count,
                           double* moved) const;

  private:
    static constexpr size_t MOST_LEAVES = 32, LANES = 16;

    struct Split {
        int column;  // twice the feature, plus one where an unknown value goes right
        float threshold;
        int32_t left_leaves;  // a bit a leaf, from the left
    };
    struct Fork {
        double change[2];  // of the expected score, to the left and to the right
        size_t right;      // where the splits to the right begin; those to the left come straight after this one
    };
    struct Tree {
        std::vector<Split> splits;
        std::vector<Fork> forks;  // one a split
        std::vector<double> leaves;
    };
    struct Reached {
        double rows, mean;  // in training
    };

    static float known(float value, bool goes_right) {
        return !std::isnan(value) ? value : goes_right ? INFINITY : -INFINITY;
    }

    WIDE void add_scores(const float* const* rows, size_t count, double* sums) const;
    Reached place(const TreeLines& lines, int source, Tree& tree) const;

    std::vector<int> columns_;
    std::vector<Tree> trees_;
};

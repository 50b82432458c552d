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
    struct Step {
        float change;      // of the expected score
        uint16_t column;   // of the split that it comes down from
        int16_t previous;  // its place among the tree's steps, or -1
    };
    // Where its own begin in the arrays below, which a single row then reads straight through.
    struct Tree {
        size_t splits, leaves, steps;
    };
    struct Reached {
        double rows, mean;  // in training
    };

    static float known(float value, bool goes_right) {
        return !std::isnan(value) ? value : goes_right ? INFINITY : -INFINITY;
    }

    template <class Visit>
    void each_tree(const float* const* rows, size_t count, Visit visit) const;
    WIDE void add_scores(const float* const* rows, size_t count, double* sums) const;
    WIDE void add_steps(const float* const* rows, size_t count, const int* groups, size_t group_count,
                        double* moved) const;
    Reached place(const TreeLines& lines, int source, int step);

    std::vector<int> columns_;
    std::vector<Tree> trees_;  // and then the ends of the last one's
    std::vector<Split> splits_;
    std::vector<double> leaves_;
    std::vector<Step> steps_;
    std::vector<int16_t> last_steps_;  // for each leaf
};

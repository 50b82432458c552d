// General trees and a general network, then corrections learned from one catalog: weights of named differences, and
// trees on top of both.
#pragma once
#include "score/network.hpp"
#include "score/trees.hpp"

// No tuning of it is on record; the `labels` benchmark would show a change.
constexpr size_t TOP_CANDIDATES = 14;

class Scorer {
  public:
    Scorer(std::shared_ptr<Trees> general, std::shared_ptr<Network> network,
           std::vector<std::pair<size_t, double>> linear, const std::unordered_map<Text, double>& sparse_weights,
           std::shared_ptr<Trees> local);

    std::vector<double> scores(const Evidence& evidence) const;

  private:
    static void choose_by_meaning(const Evidence& evidence, size_t first, size_t end, std::vector<double>& scores);
    void correct(const Evidence& evidence, std::vector<double>& scores) const;
    void add_local(const Evidence& evidence, const std::vector<size_t>& rows, std::vector<double>& scores) const;
    void add_named(const Comparison& comparison, double& score) const;

    std::shared_ptr<Trees> general_, local_;
    std::shared_ptr<Network> network_;
    std::vector<std::pair<size_t, double>> linear_;  // columns and their weights
    std::vector<Hash> names_;                        // sorted
    std::bitset<1 << 18> marks_;  // of their last bits, which tell of most other names that they are absent
    std::vector<double> weights_;
};

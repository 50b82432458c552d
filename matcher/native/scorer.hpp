// General trees, then corrections learned from one catalog: weights of named differences, and trees on top of both.
#pragma once
#include <map>
#include <numeric>

#include "comparison.hpp"
#include "span.hpp"
#include "trees.hpp"

constexpr size_t CONTENDERS = 14;

class Scorer {
  public:
    Scorer(std::shared_ptr<Trees> general, const std::unordered_map<Text, double>& lexicon,
           std::shared_ptr<Trees> local)
        : general_(general), local_(local) {
        std::map<Hash, double> sorted;
        for (auto& [name, weight] : lexicon) sorted[hash_of(name)] = weight;
        for (auto [name, weight] : sorted) names_.push_back(name), weights_.push_back(weight);
    }

    // Corrections are learned on the `contenders` best by the general trees, and hold only for those.
    std::vector<double> scores(const std::vector<Features>& rows, const std::vector<Comparison>& comparisons,
                               size_t contenders) const {
        std::vector<double> scores = general_->scores(checked(rows, *general_));
        std::vector<size_t> order(rows.size());
        std::iota(order.begin(), order.end(), 0);
        if (order.size() > contenders)
            std::stable_sort(order.begin(), order.end(), [&](size_t a, size_t b) { return scores[a] > scores[b]; });
        contenders = std::min(contenders, order.size());
        for (size_t place = 0; place < contenders; ++place) add_named(comparisons[order[place]], scores[order[place]]);
        if (local_) {
            std::vector<Features> extended;
            extended.reserve(contenders);
            for (size_t place = 0; place < contenders; ++place)
                put(extended.emplace_back(rows[order[place]]), scores[order[place]]);
            std::vector<double> changes = local_->scores(checked(extended, *local_));
            for (size_t place = 0; place < contenders; ++place) scores[order[place]] += changes[place];
        }
        double lowest = INFINITY;
        for (size_t place = 0; place < order.size(); ++place) {
            double& score = scores[order[place]];
            (place < contenders ? lowest : score) = std::min(score, lowest);
        }
        return scores;
    }

  private:
    static std::vector<const float*> checked(const std::vector<Features>& rows, const Trees& trees) {
        std::vector<const float*> starts;
        starts.reserve(rows.size());
        for (const Features& row : rows) {
            if (count_of(row) != trees.width) throw std::invalid_argument("the trees read other features");
            starts.push_back(row.begin());
        }
        return starts;
    }

    void add_named(const Comparison& comparison, double& score) const {
        if (names_.empty()) return;
        comparison.each_difference([&](Words name) {
            if (size_t at = Span(names_).find(hash_of_joined(name)); at < names_.size()) score += weights_[at];
        });
    }

    std::shared_ptr<Trees> general_, local_;
    std::vector<Hash> names_;  // sorted
    std::vector<double> weights_;
};

// LightGBM's trees, evaluated without it: no import, no thread pool, and no branch to mispredict.
#pragma once
#include <cfloat>
#include <numeric>
#include <unordered_map>

#include "comparison.hpp"

// The lines of one tree in LightGBM's text. A child below zero is the leaf ~child.
using TreeLines = std::unordered_map<std::string, std::vector<double>>;

class Trees {
  public:
    const int width;

    Trees(int width, const std::vector<TreeLines>& trees) : width(width) {
        for (const TreeLines& tree : trees) {
            int root = add_nodes(1), depth = 0;
            place(tree, tree.at("split_feature").empty() ? ~0 : 0, root, 0, depth);
            roots_.push_back({depth, root});
        }
        int idle = add_nodes(1);
        while (roots_.size() % TOGETHER) roots_.push_back({0, idle});
        std::sort(roots_.begin(), roots_.end());
    }

    double score(const float* features) const {
        const float* row = prepared(features);
        double sum = 0;
        for (size_t first = 0; first < roots_.size(); first += TOGETHER) {
            int at[TOGETHER];
            for (int n = 0; n < TOGETHER; ++n) at[n] = roots_[first + n].second;
            for (int depth = roots_[first + TOGETHER - 1].first; depth; --depth)
#pragma GCC unroll 8
                for (int& node : at) node = next(node, row);
            for (int node : at) sum += values_[node];
        }
        return sum;
    }

    // Each step down a tree changes the expected score, and its feature is credited with the change.
    void add_influence(const float* features, double* moved) const {
        const float* row = prepared(features);
        for (auto [depth, node] : roots_)
            for (int child; (child = next(node, row)) != node; node = child)
                moved[nodes_[node].feature / 2] += values_[child] - values_[node];
    }

  private:
    static constexpr int TOGETHER = 8;
    struct Node {
        int feature;  // twice the column, plus one where an unknown value goes right
        float threshold;
        int left;  // the right child follows it; a leaf leads to itself
    };

    int next(int node, const float* row) const {
        return nodes_[node].left + (row[nodes_[node].feature] > nodes_[node].threshold);
    }

    const float* prepared(const float* features) const {
        thread_local std::vector<float> doubled;
        doubled.resize(2 * width);
        float* row = doubled.data();
        for (int n = 0; n < width; ++n) {
            bool unknown = std::isnan(features[n]);
            row[2 * n] = unknown ? -INFINITY : features[n], row[2 * n + 1] = unknown ? INFINITY : features[n];
        }
        return row;
    }

    int add_nodes(int count) {
        int first = count_of(nodes_);
        for (int node = first; node < first + count; ++node)
            nodes_.push_back({0, INFINITY, node}), values_.push_back(0);
        return first;
    }

    // Returns how many training rows came this way.
    double place(const TreeLines& tree, int source, int node, int level, int& depth) {
        depth = std::max(depth, level);
        if (source < 0) {
            values_[node] = tree.at("leaf_value").at(~source);
            return tree.at("leaf_count").empty() ? 1 : tree.at("leaf_count").at(~source) + 1e-9;
        }
        auto read = [&](const char* line) { return tree.at(line).at(source); };
        int decision = int(read("decision_type")), feature = int(read("split_feature")), left = add_nodes(2);
        if (feature < 0 || feature >= width || level > 1000)
            throw std::invalid_argument("not a tree over these features");
        double limit = std::clamp<double>(read("threshold"), -FLT_MAX, FLT_MAX);
        bool unknown_left = decision >> 2 == 2 ? decision & 2 : 0 <= limit;  // if it never met one, it counts as zero
        nodes_[node] = {2 * feature + !unknown_left,
                        float(limit) > limit ? std::nextafter(float(limit), -INFINITY) : float(limit), left};
        double lower = place(tree, int(read("left_child")), left, level + 1, depth);
        double upper = place(tree, int(read("right_child")), left + 1, level + 1, depth);
        values_[node] = (lower * values_[left] + upper * values_[left + 1]) / (lower + upper);
        return lower + upper;
    }

    std::vector<Node> nodes_;
    std::vector<double> values_;
    std::vector<std::pair<int, int>> roots_;  // with their depths first
};

constexpr size_t CONTENDERS = 14;

// General trees, then corrections learned from one catalog: weights of named differences, and trees on top of both.
class Scorer {
  public:
    Scorer(std::shared_ptr<Trees> general, const std::unordered_map<Text, double>& lexicon,
           std::shared_ptr<Trees> local)
        : general_(general), local_(local) {
        for (auto& [name, weight] : lexicon) lexicon_[hash_of(name)] = weight;
    }

    double score(const Features& features, const Comparison& comparison) const {
        return corrected(general_score(features), features, comparison);
    }

    // One offer's candidates. Corrections are learned on the best few by the general trees, and hold only for those.
    std::vector<double> scores(const std::vector<Features>& rows, const std::vector<Comparison>& comparisons) const {
        std::vector<double> scores;
        for (const Features& row : rows) scores.push_back(general_score(row));
        std::vector<size_t> order(rows.size());
        std::iota(order.begin(), order.end(), 0);
        std::stable_sort(order.begin(), order.end(),
                         [&](size_t one, size_t other) { return scores[one] > scores[other]; });
        double lowest = INFINITY;
        for (size_t place = 0; place < order.size(); ++place) {
            size_t n = order[place];
            if (place < CONTENDERS)
                scores[n] = corrected(scores[n], rows[n], comparisons[n]), lowest = std::min(lowest, scores[n]);
            else
                scores[n] = std::min(scores[n], lowest);
        }
        return scores;
    }

  private:
    double general_score(const Features& features) const {
        if (count_of(features) != general_->width || (local_ && local_->width != general_->width + 1))
            throw std::invalid_argument("the trees read other features");
        return general_->score(features.data());
    }

    double corrected(double score, Features features, const Comparison& comparison) const {
        if (!lexicon_.empty())
            comparison.each_difference([&](Words name) {
                if (auto found = lexicon_.find(hash_of_joined(name)); found != lexicon_.end()) score += found->second;
            });
        put(features, score);
        return local_ ? score + local_->score(features.data()) : score;
    }

    std::shared_ptr<Trees> general_, local_;
    std::unordered_map<Hash, double> lexicon_;
};

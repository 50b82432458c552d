#include "score/trees.hpp"

#include <algorithm>
#include <cfloat>
#include <stdexcept>

Trees::Trees(size_t width, std::vector<int> columns, const std::vector<TreeLines>& trees)
    : width(width), columns_(std::move(columns)) {
    for (int column : columns_)
        if (size_t(column) >= width) throw std::invalid_argument("a feature lies outside the row");
    for (const TreeLines& lines : trees)
        place(lines, lines.at("split_feature").empty() ? ~0 : 0, trees_.emplace_back());
}

std::vector<double> Trees::scores(const std::vector<const float*>& rows) const {
    std::vector<double> sums(rows.size());
    for (size_t first = 0; first < rows.size(); first += LANES)
        add_scores(&rows[first], std::min(rows.size() - first, LANES), &sums[first]);
    return sums;
}

void Trees::add_contributions(const float* features, size_t rows, const int* groups, size_t group_count,
                              double* moved) const {
    for (const Tree& tree : trees_)  // the outer loop, so that a tree is fetched once
        for (size_t row = 0; row < rows; ++row)
            for (size_t at = 0, end = tree.splits.size(); at < end;) {
                const Split& split = tree.splits[at];
                const Fork& fork = tree.forks[at];
                int column = columns_[split.column / 2];
                bool right = known(features[row * width + column], split.column % 2) > split.threshold;
                moved[row * group_count + groups[column]] += fork.change[right];
                (right ? at : end) = fork.right, at += !right;
            }
}

WIDE void Trees::add_scores(const float* const* rows, size_t count, double* sums) const {
    struct alignas(4 * LANES) Column {
        float values[LANES];
    };
    thread_local std::vector<Column> buffer;
    buffer.resize(std::max(buffer.size(), 2 * columns_.size()));
    Column* columns = buffer.data();
    for (size_t row = 0; row < count; ++row)
        for (size_t feature = 0; feature < columns_.size(); ++feature)
            columns[2 * feature].values[row] = rows[row][columns_[feature]];
    for (Column *left = columns, *end = left + 2 * columns_.size(); left != end; left += 2)
        for (size_t row = 0; row < LANES; ++row) {
            float value = left[0].values[row];
            left[0].values[row] = known(value, false), left[1].values[row] = known(value, true);
        }
    double totals[LANES] = {};
    for (const Tree& tree : trees_) {
        int32_t ruled_out[LANES] = {};
        for (Split split : tree.splits)
#pragma GCC unroll 1  // or it is unrolled in place of being vectorised
            for (size_t row = 0; row < LANES; ++row)
                ruled_out[row] |= -int32_t(columns[split.column].values[row] > split.threshold) & split.left_leaves;
        const double* leaves = tree.leaves.data();
#pragma GCC unroll 16
        for (size_t row = 0; row < LANES; ++row) totals[row] += leaves[__builtin_ctz(~ruled_out[row])];
    }
    std::copy_n(totals, count, sums);
}

Trees::Reached Trees::place(const TreeLines& lines, int source, Tree& tree) const {
    if (tree.leaves.size() == MOST_LEAVES || tree.splits.size() == MOST_LEAVES)
        throw std::invalid_argument("a tree has too many leaves");
    if (source < 0) {
        double rows = lines.at("leaf_count").empty() ? 1 : lines.at("leaf_count").at(~source) + 1e-9;
        return {rows, tree.leaves.emplace_back(lines.at("leaf_value").at(~source))};
    }
    auto read = [&](const char* line) { return lines.at(line).at(source); };
    int decision = int(read("decision_type")), feature = int(read("split_feature"));
    if (size_t(feature) >= columns_.size()) throw std::invalid_argument("a tree reads a feature that has no name");
    if (decision & 1) throw std::invalid_argument("a tree has a categorical split");
    if (decision >> 2 == 1) throw std::invalid_argument("a tree was grown with zero_as_missing");
    double limit = std::clamp<double>(read("threshold"), -FLT_MAX, FLT_MAX);
    bool unknown_left = decision >> 2 == 2 ? decision & 2 : 0 <= limit;  // if it never met one, it counts as zero
    size_t at = tree.splits.size(), first_leaf = tree.leaves.size();
    tree.splits.push_back({2 * feature + !unknown_left,
                           float(limit) > limit ? std::nextafter(float(limit), -INFINITY) : float(limit), 0});
    tree.forks.emplace_back();
    Reached left = place(lines, int(read("left_child")), tree);
    tree.splits[at].left_leaves = int32_t((uint64_t(1) << tree.leaves.size()) - (uint64_t(1) << first_leaf));
    size_t right_splits = tree.splits.size();
    Reached right = place(lines, int(read("right_child")), tree);
    double rows = left.rows + right.rows, mean = (left.rows * left.mean + right.rows * right.mean) / rows;
    tree.forks[at] = {{left.mean - mean, right.mean - mean}, right_splits};
    return {rows, mean};
}

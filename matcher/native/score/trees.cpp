#include "score/trees.hpp"

#include <algorithm>
#include <cfloat>
#include <stdexcept>

#include "span.hpp"

Trees::Trees(size_t width, std::vector<int> columns, const std::vector<TreeLines>& trees)
    : width(width), columns_(std::move(columns)) {
    for (int column : columns_)
        if (size_t(column) >= width) throw std::invalid_argument("a feature lies outside the row");
    trees_.push_back({0, 0, 0});
    for (const TreeLines& lines : trees) {
        place(lines, lines.at("split_feature").empty() ? ~0 : 0, -1);
        trees_.push_back({splits_.size(), leaves_.size(), steps_.size()});
    }
}

std::vector<double> Trees::scores(const std::vector<const float*>& rows) const {
    std::vector<double> sums(rows.size());
    for (size_t first = 0; first < rows.size(); first += LANES)
        add_scores(&rows[first], std::min(rows.size() - first, LANES), &sums[first]);
    return sums;
}

void Trees::add_contributions(const float* features, size_t rows, const int* groups, size_t group_count,
                              double* moved) const {
    for (size_t first = 0; first < rows; first += LANES) {
        size_t count = std::min(rows - first, LANES);
        const float* starts[LANES];
        for (size_t row = 0; row < count; ++row) starts[row] = features + (first + row) * width;
        add_steps(starts, count, groups, group_count, moved + first * group_count);
    }
}

// Calls `visit` with each tree, and the leaves that it rules out for each of up to LANES rows.
template <class Visit>
void Trees::each_tree(const float* const* rows, size_t count, Visit visit) const {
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
    for (const Tree* tree = trees_.data(); tree != &trees_.back(); ++tree) {
        int32_t ruled_out[LANES] = {};
        for (Split split : Span(splits_.data() + tree->splits, splits_.data() + tree[1].splits))
#pragma GCC unroll 1  // or it is unrolled in place of being vectorised
            for (size_t row = 0; row < LANES; ++row)
                ruled_out[row] |= -int32_t(columns[split.column].values[row] > split.threshold) & split.left_leaves;
        visit(*tree, ruled_out);
    }
}

WIDE void Trees::add_scores(const float* const* rows, size_t count, double* sums) const {
    double totals[LANES] = {};
    each_tree(rows, count, [&](const Tree& tree, const int32_t* ruled_out) {
        const double* leaves = &leaves_[tree.leaves];
#pragma GCC unroll 16
        for (size_t row = 0; row < LANES; ++row) totals[row] += leaves[__builtin_ctz(~ruled_out[row])];
    });
    std::copy_n(totals, count, sums);
}

WIDE void Trees::add_steps(const float* const* rows, size_t count, const int* groups, size_t group_count,
                           double* moved) const {
    each_tree(rows, count, [&](const Tree& tree, const int32_t* ruled_out) {
        const Step* steps = steps_.data() + tree.steps;
        for (size_t row = 0; row < count; ++row)
            for (int at = last_steps_[tree.leaves + __builtin_ctz(~ruled_out[row])]; at >= 0; at = steps[at].previous)
                moved[row * group_count + groups[steps[at].column]] += steps[at].change;
    });
}

// Adds a node to the last tree, with all that lies below it. `step` leads to it.
Trees::Reached Trees::place(const TreeLines& lines, int source, int step) {
    const Tree& tree = trees_.back();
    auto leaves_so_far = [&] { return leaves_.size() - tree.leaves; };
    if (leaves_so_far() == MOST_LEAVES || splits_.size() - tree.splits == MOST_LEAVES)
        throw std::invalid_argument("a tree has too many leaves");
    if (source < 0) {
        double rows = lines.at("leaf_count").empty() ? 1 : lines.at("leaf_count").at(~source) + 1e-9;
        last_steps_.push_back(int16_t(step));
        return {rows, leaves_.emplace_back(lines.at("leaf_value").at(~source))};
    }
    auto read = [&](const char* line) { return lines.at(line).at(source); };
    int decision = int(read("decision_type")), feature = int(read("split_feature"));
    if (size_t(feature) >= columns_.size()) throw std::invalid_argument("a tree reads a feature that has no name");
    if (decision & 1) throw std::invalid_argument("a tree has a categorical split");
    if (decision >> 2 == 1) throw std::invalid_argument("a tree was grown with zero_as_missing");
    double limit = std::clamp<double>(read("threshold"), -FLT_MAX, FLT_MAX);
    bool unknown_left = decision >> 2 == 2 ? decision & 2 : 0 <= limit;  // if it never met one, it counts as zero
    size_t at = splits_.size(), first_leaf = leaves_so_far(), steps = steps_.size();
    splits_.push_back({2 * feature + !unknown_left,
                       float(limit) > limit ? std::nextafter(float(limit), -INFINITY) : float(limit), 0});
    int to_left = int(steps - tree.steps);
    steps_.resize(steps + 2, {0, uint16_t(columns_[feature]), int16_t(step)});
    Reached left = place(lines, int(read("left_child")), to_left);
    splits_[at].left_leaves = int32_t((uint64_t(1) << leaves_so_far()) - (uint64_t(1) << first_leaf));
    Reached right = place(lines, int(read("right_child")), to_left + 1);
    double rows = left.rows + right.rows, mean = (left.rows * left.mean + right.rows * right.mean) / rows;
    steps_[steps].change = float(left.mean - mean), steps_[steps + 1].change = float(right.mean - mean);
    return {rows, mean};
}

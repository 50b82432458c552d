#include "score/scorer.hpp"

#include <numeric>

#include "compare/named_differences.hpp"
#include "score/list_features.hpp"

namespace {

// No tuning of it is on record; the `accuracy` and `speed` benchmarks would show a change.
constexpr double HOPELESS = -5;  // the network is not asked about a pair that the trees score lower

}  // namespace

Scorer::Scorer(std::shared_ptr<Trees> general, std::shared_ptr<Network> network,
               std::vector<std::pair<size_t, double>> linear, const std::unordered_map<Text, double>& sparse_weights,
               std::shared_ptr<Trees> local)
    : general_(general), local_(local), network_(network), linear_(linear) {
    if (any(linear_, [&](auto& term) { return term.first >= general_->width; }))
        throw std::invalid_argument("a weighted feature lies outside the row");
    std::vector<std::pair<Hash, double>> sorted;
    for (auto& [name, weight] : sparse_weights) sorted.emplace_back(hash_of_name({name}), weight);
    std::sort(sorted.begin(), sorted.end());
    for (auto [name, weight] : sorted)
        names_.push_back(name), weights_.push_back(weight), marks_.set(name % marks_.size());
}

std::vector<double> Scorer::scores(const Evidence& evidence) const {
    size_t width = evidence.features.width, rows = evidence.pairs.size();
    if (general_->width != width || (local_ && local_->width != width + 1) || (network_ && network_->width != width))
        throw std::invalid_argument("the trees read other features");
    std::vector<const float*> starts(rows);
    for (size_t row = 0; row < rows; ++row) starts[row] = evidence.features[row];
    std::vector<double> scores = general_->scores(starts);
    for (size_t row = 0; network_ && row < rows; ++row)
        if (scores[row] > HOPELESS) scores[row] = (scores[row] + network_->score(evidence, row)) / 2;
    for (size_t n = 1; n < evidence.starts.size(); ++n)
        choose_by_meaning(evidence, evidence.starts[n - 1], evidence.starts[n], scores);
    for (auto [column, weight] : linear_)
        for (size_t row = 0; row < rows; ++row)
            if (!std::isnan(starts[row][column])) scores[row] += weight * starts[row][column];
    if (!names_.empty() || local_) correct(evidence, scores);
    return scores;
}

// The general ranker knows no multilingual encoder, nor how well one reads these languages. So the encoder shares
// the odds out among an offer's candidates, and leaves their sum as it was. Only matches can make it count for
// more.
void Scorer::choose_by_meaning(const Evidence& evidence, size_t first, size_t end, std::vector<double>& scores) {
    // Chosen on the confirmed matches of the `languages` benchmark.
    constexpr double WEIGHT = 0.7;  // for each standard deviation of nearness
    static const size_t MEANING = column_of(match_features().names, "meaning");
    if (std::isnan(evidence.features[first][MEANING])) return;
    double before = 0, after = 0;
    for (size_t row = first; row < end; ++row) {
        before += std::exp(scores[row]);
        after += std::exp(scores[row] += WEIGHT * evidence.features[row][MEANING]);
    }
    for (size_t row = first; row < end; ++row) scores[row] += std::log(before / after);
}

// Corrections are learned on an offer's best candidates by the general trees, and hold only for those. The others stay
// below them.
void Scorer::correct(const Evidence& evidence, std::vector<double>& scores) const {
    std::vector<size_t> order(scores.size()), corrected;
    std::iota(order.begin(), order.end(), 0);
    if (evidence.starts.empty()) corrected = order;
    for (size_t n = 1; n < evidence.starts.size(); ++n) {
        size_t *first = order.data() + evidence.starts[n - 1], count = evidence.starts[n] - evidence.starts[n - 1];
        if (count > TOP_CANDIDATES)
            std::stable_sort(first, first + count, [&](size_t a, size_t b) { return scores[a] > scores[b]; });
        corrected.insert(corrected.end(), first, first + std::min(count, TOP_CANDIDATES));
    }
    for (size_t row : corrected) add_named(evidence.comparison(row), scores[row]);
    if (local_) add_local(evidence, corrected, scores);
    for (size_t n = 1; n < evidence.starts.size(); ++n) {
        double lowest = INFINITY;
        for (size_t first = evidence.starts[n - 1], at = first; at < evidence.starts[n]; ++at) {
            double& score = scores[order[at]];
            (at - first < TOP_CANDIDATES ? lowest : score) = std::min(score, lowest);
        }
    }
}

void Scorer::add_local(const Evidence& evidence, const std::vector<size_t>& rows, std::vector<double>& scores) const {
    constexpr size_t AT_ONCE = 32;
    Matrix extended(AT_ONCE, local_->width);  // the features, and then the score so far
    for (size_t first = 0; first < rows.size(); first += AT_ONCE) {
        std::vector<const float*> starts(std::min(rows.size() - first, AT_ONCE));
        for (size_t n = 0; n < starts.size(); ++n) {
            size_t row = rows[first + n];
            *std::copy_n(evidence.features[row], evidence.features.width, extended[n]) = float(scores[row]);
            starts[n] = extended[n];
        }
        std::vector<double> changes = local_->scores(starts);
        for (size_t n = 0; n < changes.size(); ++n) scores[rows[first + n]] += changes[n];
    }
}

void Scorer::add_named(const Comparison& comparison, double& score) const {
    if (names_.empty()) return;
    each_difference(comparison, [&](Name name) {
        Hash hash = hash_of_name(name);
        if (!marks_[hash % marks_.size()]) return;
        if (size_t at = Span(names_).find(hash); at < names_.size()) score += weights_[at];
    });
}

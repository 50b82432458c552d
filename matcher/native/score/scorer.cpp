#include "score/scorer.hpp"

#include <map>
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
    std::map<Hash, double> sorted;
    for (auto& [name, weight] : sparse_weights) sorted[hash_of_name({name})] = weight;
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
    if (names_.empty() && !local_) return scores;
    if (evidence.starts.empty()) correct(evidence, 0, rows, rows, scores);
    for (size_t n = 1; n < evidence.starts.size(); ++n)
        correct(evidence, evidence.starts[n - 1], evidence.starts[n], TOP_CANDIDATES, scores);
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

// Corrections are learned on the `top` best by the general trees, and hold only for those.
void Scorer::correct(const Evidence& evidence, size_t first, size_t end, size_t top,
                     std::vector<double>& scores) const {
    std::vector<size_t> order(end - first);
    std::iota(order.begin(), order.end(), first);
    if (order.size() > top)
        std::stable_sort(order.begin(), order.end(), [&](size_t a, size_t b) { return scores[a] > scores[b]; });
    top = std::min(top, order.size());
    for (size_t place = 0; place < top; ++place) add_named(evidence.comparison(order[place]), scores[order[place]]);
    if (local_) {
        Matrix extended(top, local_->width);  // the features, and then the score so far
        std::vector<const float*> starts(top);
        for (size_t place = 0; place < top; ++place) {
            starts[place] = extended[place];
            *std::copy_n(evidence.features[order[place]], evidence.features.width, extended[place]) =
                float(scores[order[place]]);
        }
        std::vector<double> changes = local_->scores(starts);
        for (size_t place = 0; place < top; ++place) scores[order[place]] += changes[place];
    }
    double lowest = INFINITY;
    for (size_t place = 0; place < order.size(); ++place) {
        double& score = scores[order[place]];
        (place < top ? lowest : score) = std::min(score, lowest);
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

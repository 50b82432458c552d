#include "weigh/habits.hpp"

#include <numeric>

#include "score/feature.hpp"

namespace {

// These were set by hand. The stage's trees learned from them, so rebuild those after a change.
constexpr float CLEAN = 0.45f;  // the most weight of unexplained words on a clean side
constexpr double PRIOR_PAIRS = 2, USUAL_SPREAD = 0.3;
constexpr int PRICE_ROUNDS = 4;

uint64_t row_key(int32_t row) { return uint64_t(row + 2) * SPREAD; }

uint64_t twin_key(int32_t row, const uint32_t* words) {
    return std::accumulate(words, words + UNEXPLAINED_WORDS, row_key(row) + 1);
}

}  // namespace

Habits::Habits(Span<Sighting> seen) {
    count_words(seen), count_prices(seen);
    for (const Sighting& one : seen) {
        double sure = one.sureness;
        bool is_priced = !std::isnan(one.price);
        for (uint64_t key : {row_key(one.row), twin_key(one.row, one.words[0])})
            for (uint64_t whose : {uint64_t(0), one.seller})
                products_.add(key ^ whose, {sure, sure * is_priced, is_priced ? sure * one.price : 0});
        sellers_.add(one.seller, {sure, sure * (one.load[0] <= CLEAN), sure * (one.load[1] <= CLEAN),
                                  sure * one.load[0], sure * one.load[1]});
    }
}

// Each product counts once for a word, by its surest pair. That share also stands under a key that names the product.
void Habits::count_words(Span<Sighting> seen) {
    std::vector<const Sighting*> falling;
    for (const Sighting& one : seen) falling.push_back(&one);
    std::stable_sort(falling.begin(), falling.end(), [](auto a, auto b) { return a->sureness > b->sureness; });
    Sums<0> met;
    for (const Sighting* one : falling) {
        uint64_t product = row_key(one->row);
        for (size_t side : {0, 1})
            for (uint32_t word : one->words[side])
                for (uint64_t key : {sided(word, side), sided(word, side) ^ one->seller})
                    if (word && !words_[key ^ product][0])
                        words_.add(key ^ product, {one->sureness}), words_.add(key, {one->sureness});
        for (uint32_t word : one->explained)
            if (word && met.add(word ^ product, {})) explained_.add(word, {one->sureness});
    }
}

// Clean pairs near their seller's usual ratio count most.
void Habits::count_prices(Span<Sighting> seen) {
    for (int round = 0; round <= PRICE_ROUNDS; ++round) {
        Sums<3> sums;
        for (const Sighting& one : seen) {
            if (std::isnan(one.ratio)) continue;
            auto [weights, ratios, _] = prices_[one.seller];
            double distance = round ? std::abs(one.ratio - ratios / weights) : 0, far = distance / USUAL_SPREAD;
            double weight = one.sureness / (1.0 + one.load[0] + one.load[1]) / (1 + far * far);
            sums.add(one.seller, {weight, weight * one.ratio, weight * distance});
        }
        prices_ = std::move(sums);
    }
}

WordUses Habits::uses(uint32_t word, size_t side, uint64_t seller, int32_t row) const {
    auto with_others = [&](uint64_t key) { return std::max(words_[key][0] - words_[key ^ row_key(row)][0], 0.0); };
    return {with_others(sided(word, side) ^ seller), with_others(sided(word, side)), explained_[word][0]};
}

Manner Habits::manner(uint64_t seller) const {
    const auto& sums = sellers_[seller];
    auto mean = [&](size_t column) { return sums[0] > PRIOR_PAIRS ? sums[column] / sums[0] : UNKNOWN; };
    auto [weights, ratios, distances] = prices_[seller];
    return {sums[0],
            {mean(1), mean(2)},
            {mean(3), mean(4)},
            ratios / (weights + PRIOR_PAIRS),
            (distances + PRIOR_PAIRS * USUAL_SPREAD) / (weights + PRIOR_PAIRS)};
}

Rivals Habits::rivals(uint64_t seller, int32_t row, const uint32_t* words) const {
    auto of_others = [&](uint64_t key, size_t n) { return products_[key][n] - products_[key ^ seller][n]; };
    uint64_t product = row_key(row);
    double priced = of_others(product, 1);
    return {of_others(product, 0), of_others(twin_key(row, words), 0),
            priced > 0.5 ? of_others(product, 2) / priced : UNKNOWN};
}

#include "score/network.hpp"

#include "score/token_features.hpp"

Network::Network(size_t width, std::vector<int> columns, std::vector<int> token_columns, const NetworkWeights& weights)
    : width(width),
      columns_(std::move(columns)),
      token_columns_(std::move(token_columns)),
      side_column_(column_of(token_feature_names(), "is_products")),
      mean_(weights.at("mean")),
      spread_(weights.at("spread")),
      unknown_(weights.at("unknown")),
      token_1_(weights, "token_1", token_columns_.size()),
      token_2_(weights, "token_2", 32),
      pair_1_(weights, "pair_1", columns_.size() + 2 * POOLED),
      pair_2_(weights, "pair_2", 48),
      pair_3_(weights, "pair_3", 32) {
    if (mean_.size() != columns_.size() || spread_.size() != columns_.size() || unknown_.size() != columns_.size())
        throw std::invalid_argument("the network does not scale each of its features");
    auto is_outside = [](size_t size) { return [size](int column) { return size_t(column) >= size; }; };
    if (any(columns_, is_outside(width)) || any(token_columns_, is_outside(token_feature_names().size())))
        throw std::invalid_argument("the network reads a feature that lies outside the row");
}

WIDE float Network::score(const float* features, const Matrix& tokens) const {
    std::vector<float> inputs(columns_.size() + 2 * POOLED), read(token_columns_.size());
    for (size_t n = 0; n < columns_.size(); ++n) {
        float value = features[columns_[n]], scaled = (damped(value) - mean_[n]) / spread_[n], unknown = unknown_[n];
        scaled = scaled < -5 ? -5 : scaled, scaled = scaled > 5 ? 5 : scaled;
        inputs[n] = std::isnan(value) ? unknown : scaled;
    }
    float* pooled = &inputs[columns_.size()];
    for (size_t token = 0; token < tokens.rows(); ++token) {
        for (size_t n = 0; n < read.size(); ++n) read[n] = tokens[token][token_columns_[n]];
        auto outputs = token_2_(token_1_(read.data()).data());
        float* sums = tokens[token][side_column_] ? pooled + POOLED : pooled;
        for (size_t n = 0; n < POOLED; ++n) sums[n] += outputs[n];
    }
    std::transform(pooled, pooled + 2 * POOLED, pooled, damped);
    return pair_3_.linear(pair_2_(pair_1_(inputs.data()).data()).data())[0];
}

double Network::score(const Evidence& evidence, size_t row) const {
    return score(evidence.features[row], token_features(evidence, row));
}

// A small neural pair scorer. Two layers read each token, their outputs are summed for each side, and three more read
// those sums with the pair's own features. training/ranker/network.py defines and trains the same network.
#pragma once
#include <unordered_map>

#include "dispatch.hpp"
#include "token_features.hpp"

using NetworkWeights = std::unordered_map<std::string, std::vector<float>>;

template <size_t OUTPUTS>
class Layer {
  public:
    using Outputs = std::array<float, OUTPUTS>;

    // The weights are an input's for every output, and then the next input's.
    Layer(const NetworkWeights& all, const std::string& name, size_t inputs)
        : weights_(all.at(name + ".weight")), bias_(all.at(name + ".bias")) {
        if (bias_.size() != OUTPUTS || weights_.size() != inputs * OUTPUTS)
            throw std::invalid_argument("the network's layer " + name + " has another size");
    }

    Outputs linear(const float* inputs) const {
        Lanes sums[VECTORS] = {};
        std::memcpy(sums, bias_.data(), sizeof(Outputs));
        for (const float *row = weights_.data(), *end = row + weights_.size(); row != end; row += OUTPUTS, ++inputs)
#pragma GCC unroll 8
            for (size_t n = 0; n < VECTORS; ++n) {
                Lanes weights = {};
                std::memcpy(&weights, row + 8 * n, sizeof(Outputs) / VECTORS);
                sums[n] += *inputs * weights;
            }
        Outputs outputs;
        std::memcpy(outputs.data(), sums, sizeof outputs);
        return outputs;
    }
    Outputs operator()(const float* inputs) const {
        Outputs sums = linear(inputs);
        for (float& sum : sums) sum = sum < 0 ? 0 : sum;
        return sums;
    }

  private:
    using Lanes = float __attribute__((vector_size(8 * sizeof(float))));
    static constexpr size_t VECTORS = (OUTPUTS + 7) / 8;
    static_assert(OUTPUTS < 8 || OUTPUTS % 8 == 0);

    std::vector<float> weights_, bias_;
};

class Network {
  public:
    const size_t width;  // of the rows that are scored

    // The columns say where each of its own features stands, in a pair's row and in a token's.
    Network(size_t width, std::vector<int> columns, std::vector<int> token_columns, const NetworkWeights& weights)
        : width(width),
          columns_(std::move(columns)),
          token_columns_(std::move(token_columns)),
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
    }

    double score(const Evidence& evidence, size_t row) const {
        return score(evidence.features[row], token_features(evidence, row));
    }

  private:
    WIDE float score(const float* features, const Matrix& tokens) const {
        std::vector<float> inputs(columns_.size() + 2 * POOLED), read(token_columns_.size());
        for (size_t n = 0; n < columns_.size(); ++n) {
            float value = features[columns_[n]], scaled = (damped(value) - mean_[n]) / spread_[n],
                  unknown = unknown_[n];
            scaled = scaled < -5 ? -5 : scaled, scaled = scaled > 5 ? 5 : scaled;
            inputs[n] = std::isnan(value) ? unknown : scaled;
        }
        float* pooled = &inputs[columns_.size()];
        for (size_t token = 0; token < tokens.rows(); ++token) {
            for (size_t n = 0; n < read.size(); ++n) read[n] = tokens[token][token_columns_[n]];
            auto outputs = token_2_(token_1_(read.data()).data());
            float* sums = pooled + POOLED * size_t(tokens[token][0]);
            for (size_t n = 0; n < POOLED; ++n) sums[n] += outputs[n];
        }
        std::transform(pooled, pooled + 2 * POOLED, pooled, damped);
        return pair_3_.linear(pair_2_(pair_1_(inputs.data()).data()).data())[0];
    }

    static constexpr size_t POOLED = 16;

    static float damped(float value) { return std::copysign(std::sqrt(1 + std::abs(value)) - 1, value); }

    std::vector<int> columns_, token_columns_;
    std::vector<float> mean_, spread_, unknown_;
    Layer<32> token_1_;
    Layer<POOLED> token_2_;
    Layer<48> pair_1_;
    Layer<32> pair_2_;
    Layer<1> pair_3_;
};

// A small neural pair scorer. Two layers read each token, their outputs are summed for each side, and three more read
// those sums with the pair's own features. training/ranker/network.py defines and trains the same network.
#pragma once
#include "dispatch.hpp"
#include "score/evidence.hpp"
#include "score/layer.hpp"

class Network {
  public:
    const size_t width;  // of the rows that are scored

    // The columns say where each of its own features stands, in a pair's row and in a token's.
    Network(size_t width, std::vector<int> columns, std::vector<int> token_columns, const NetworkWeights& weights);

    double score(const Evidence& evidence, size_t row) const;

  private:
    WIDE float score(const float* features, const Matrix& tokens) const;

    static constexpr size_t POOLED = 16;

    static float damped(float value) { return std::copysign(std::sqrt(1 + std::abs(value)) - 1, value); }

    std::vector<int> columns_, token_columns_;
    size_t side_column_;  // of a token's row, whether or not the network reads it
    std::vector<float> mean_, spread_, unknown_;
    Layer<32> token_1_;
    Layer<POOLED> token_2_;
    Layer<48> pair_1_;
    Layer<32> pair_2_;
    Layer<1> pair_3_;
};

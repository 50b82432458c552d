// A dense layer of the network.
#pragma once
#include <array>
#include <cstring>
#include <stdexcept>
#include <string>
#include <unordered_map>
#include <vector>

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

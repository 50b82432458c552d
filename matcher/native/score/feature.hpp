// How a feature is declared, and the matrix that holds the values.
#pragma once
#include <cmath>
#include <stdexcept>
#include <string>
#include <vector>

constexpr double UNKNOWN = NAN;
enum Direction { HURTS = -1, EITHER = 0, HELPS = 1 };  // what more of it can do to a score

// Saved trees read a feature by its name, so a name keeps its meaning for ever. The topic groups it for the reasons.
struct FeatureName {
    std::string name, topic;
    Direction direction;
};
using FeatureNames = std::vector<FeatureName>;

template <class Source>
struct Feature {
    const char *name, *topic;
    Direction direction;
    double (*value)(const Source&);
};
// A feature's value, from its source `it`.
#define VALUE(...) [](const auto& it) -> double { return __VA_ARGS__; }

template <class Features>
void add_names(FeatureNames& names, const Features& features, const std::string& prefix = "") {
    for (auto& feature : features) names.push_back({prefix + feature.name, feature.topic, feature.direction});
}

// Returns the place after the last value.
template <auto& FEATURES, size_t AT = 0, class Source>
__attribute__((always_inline)) inline float* put_values(float* row, const Source& source) {
    if constexpr (AT == std::size(FEATURES))
        return row;
    else {
        constexpr auto value = FEATURES[AT].value;  // known when compiling, so it costs no call
        *row = float(value(source));
        return put_values<FEATURES, AT + 1>(row + 1, source);
    }
}

inline size_t column_of(const FeatureNames& names, const std::string& name) {
    for (size_t column = 0; column < names.size(); ++column)
        if (names[column].name == name) return column;
    throw std::logic_error("there is no feature " + name);
}

struct Matrix {
    size_t width;
    std::vector<float> values;

    Matrix(size_t rows, size_t width) : width(width), values(rows * width) {}
    size_t rows() const { return values.size() / width; }
    float* operator[](size_t row) { return values.data() + row * width; }
    const float* operator[](size_t row) const { return values.data() + row * width; }
};

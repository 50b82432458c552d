// For each position of an index, one over its record's length; or 0 if it is empty, removed or replaced.
#pragma once
#include "span.hpp"

class InverseNorms {
  public:
    static constexpr size_t GROUP = 16;  // positions that share a bound

    InverseNorms() = default;
    explicit InverseNorms(Span<float> values) {
        values_.reserve(values.size());
        for (float value : values) push_back(value);
    }

    size_t size() const { return values_.size(); }
    const float& operator[](size_t position) const { return values_[position]; }

    // One a group, none of whose positions is higher. They stay in the cache, and rule out most of a large index.
    const float* bounds_from(size_t position) const { return &bounds_[position / GROUP]; }

    void push_back(float value) {
        if (size() % GROUP == 0) bounds_.push_back(0);
        values_.push_back(value), bounds_.back() = std::max(bounds_.back(), value);
    }
    void remove(size_t position) { values_[position] = 0; }

  private:
    std::vector<float> values_, bounds_;
};

// The rows with the largest sums over some lists of postings.
#pragma once
#include <cfloat>
#include <functional>

#include "index/norms.hpp"
#include "index/postings.hpp"

struct Hit {
    int row;
    float cosine;

    bool operator<(const Hit& other) const {
        return (cosine > other.cosine) | ((cosine == other.cosine) & (row < other.row));
    }
};

// The best few of many hits.
class Shortlist {
  public:
    explicit Shortlist(size_t count, float least = FLT_MIN) : count_(count), least_(least) {
        hits_.reserve(2 * std::min(count, USUAL) + 1);
    }

    float least() const { return least_; }  // a lower hit cannot be among them

    void add(Hit hit) {
        hits_.push_back(hit);
        if (hits_.size() > 2 * count_) trim();
    }

    // Each position by the weights of its lists, which must be positive, times its inverse norm.
    void add(std::vector<Postings> lists, const InverseNorms& norms, const std::function<int(size_t)>& row_at);

    // In no order.
    std::vector<Hit> hits() {
        if (hits_.size() > count_) trim();
        return std::move(hits_);
    }

  private:
    static constexpr size_t BLOCK = 1 << 16;  // positions that are summed at a time: they fit the cache, and 16 bits
    static constexpr size_t USUAL = 256;      // hits that are asked for, at most

    static Span<uint16_t> add_up(std::vector<Postings>& lists, uint32_t start, float* sums, uint16_t* touched);
    void trim();

    size_t count_;
    float least_;
    std::vector<Hit> hits_;
};

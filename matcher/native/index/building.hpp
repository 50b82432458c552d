// Building an n-gram index: a draft of each shard by itself, and then the statistics of all drafts together.
#pragma once
#include "index/shard.hpp"
#include "index/statistics.hpp"

template <class Item>
using Owned = std::vector<Item>;

// What a draft has besides its shard's arrays. Each is sorted by its hashes.
template <template <class> class Array>
struct CountArrays : StatisticsArrays<Array> {
    Array<Remainder> remainders;

    template <class Visit>
    void each(Visit visit) {
        StatisticsArrays<Array>::each(visit), visit("remainders", remainders);
    }
};

class Draft {
  public:
    ShardArrays<Owned> shard;
    CountArrays<Owned> counts;

    explicit Draft(bool counts_words) : counts_words_(counts_words) {
        shard.packed_starts = shard.term_starts = {0}, counts.filled = {0};
    }

    // An empty record keeps a row's place.
    void add(std::string_view packed);

    void finish();

  private:
    void list(Term term, uint64_t position) { entries_[term >> 22].push_back(uint64_t(term) << 32 | position); }

    bool counts_words_;
    WordCounts words_;
    std::array<std::vector<uint64_t>, 1 << 10> entries_;  // a term and then its position, by the term's first bits
};

// The drafts are read in parts, each a range of the hashes, so that they need never be in memory whole.
class Tally {
  public:
    // The parts must come in their order.
    void add(const std::vector<CountArrays<Span>>& drafts, size_t part, size_t parts);

    StatisticsArrays<Owned> finish();

  private:
    StatisticsArrays<Owned> all_;
    WordCounts words_;
    uint32_t filled_ = 0;
};

std::vector<float> inverse_norms(ShardArrays<Span> shard, const Statistics& statistics);

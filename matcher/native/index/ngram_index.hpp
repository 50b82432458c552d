// Packed records, searchable by TF-IDF over character n-grams and whole words, and by barcode.
// Most lie in shards. Those added or changed since lie beside them, under the same weights.
#pragma once
#include <functional>
#include <memory>
#include <mutex>

#include "index/recent.hpp"
#include "index/shard.hpp"

// Up to `count` rows, nearest first: a shortlist by the terms that are read, then cosines with `exact` if there is one.
struct Search {
    WeightedTerms read;
    size_t listed = 0, count = 0;
    const TermVector* exact = nullptr;
};

// Reading is safe from many threads. Changing it is not safe beside anything else.
class NgramIndex {
  public:
    size_t postings_budget = 12'000;  // a query uses its rarest terms up to this many postings
    // If it is set, other processes search the shards. It takes packed requests, and gives each shard's `answer`.
    std::function<std::vector<std::string>(const std::string&)> remote;

    // Only products make a term common, so an index of offers takes the products' weights and words.
    NgramIndex(Statistics own, std::vector<std::shared_ptr<Shard>> shards, const NgramIndex* products);

    int size() const { return size_; }
    bool is_live(int row) const { return is_built(row) || recent_.position_of(row) != NO_POSITION; }

    void remove(int row);

    // In place of what the row had, or as a new row.
    void put(int row, std::string_view packed);

    void reprice(int row, double price, const Text& currency);

    // Empty for a row that has no record.
    std::string packed(int row) const;

    // With this catalog's statistics for its words.
    std::shared_ptr<ParsedRecord> open(std::string_view packed) const;

    // Also with the share of its words that no product has, of those added since too.
    RecordPointer open_offer(std::string_view packed) const;

    RecordPointer parsed(int row) const;

    TermVector weighted(Span<Term> terms) const;
    TermVector weighted(int row) const;

    float inverse_norm(Span<Term> terms) const { return weights_.inverse_norm(terms); }

    float cosine(const TermVector& query, int row) const;

    // When pruning, the postings that are read and the shortlist follow the index's size.
    Search by_terms(const TermVector& query, size_t count, bool prune = false) const;

    // By `bridging_terms`. A term that no row has takes nothing from the others.
    Search across(const ParsedRecord& offer, size_t count) const;

    std::vector<Hit> search(const Search& search) const { return search_all({search})[0]; }

    std::vector<std::vector<Hit>> search_all(const std::vector<Search>& searches) const;

    // Rows that have gone since the index was built still count.
    size_t having(Term term) const { return own_.having(term) + recent_.having(term); }

    // The rows that have one of these barcodes, in order.
    std::vector<int> holders(const ParsedRecord& parsed) const;

  private:
    Shard& shard_of(int row) const { return *shards_[row % shards_.size()]; }
    bool is_built(int row) const {
        return row >= 0 && row < built_ && shard_of(row).inverse_norms[row / shards_.size()];
    }

    void prefetch_terms(const std::vector<Hit>& hits) const;
    size_t matching_budget() const;
    WeightedTerms rarest(const WeightedTerms& terms, size_t budget) const;
    std::vector<Answers> asked(const std::vector<Search>& searches) const;

    Statistics own_, weights_;
    std::vector<std::shared_ptr<Shard>> shards_;
    int size_ = 0, built_;
    Recent recent_;
    std::unordered_map<int, std::pair<double, Text>> prices_;  // and currencies, where they have changed
    mutable std::vector<std::pair<int, RecordPointer>> cache_;
    mutable std::mutex mutex_;
};

// The records that were added or reworded since an index was built. Each takes the next position.
#pragma once
#include <unordered_map>

#include "index/norms.hpp"
#include "index/postings.hpp"
#include "index/statistics.hpp"

class Recent {
  public:
    struct Record {
        int row;
        std::string packed;
        std::vector<Term> terms;
    };
    std::vector<Record> records;
    InverseNorms inverse_norms;

    void put(int row, std::string_view packed, const Statistics& weights);

    void remove(int row);

    uint32_t position_of(int row) const {
        auto found = positions_.find(row);
        return found == positions_.end() ? NO_POSITION : found->second;
    }
    int row_at(size_t position) const { return records[position].row; }
    size_t having(Term term) const { return list_of(term).count; }
    Span<uint16_t> postings(Term term) const { return list_of(term).gaps; }

  private:
    struct List {
        std::vector<uint16_t> gaps;
        uint32_t last = NO_POSITION, count = 0;
    };

    const List& list_of(Term term) const {
        static const List none;
        auto found = lists_.empty() ? lists_.end() : lists_.find(term);
        return found == lists_.end() ? none : found->second;
    }

    std::unordered_map<int, uint32_t> positions_;
    std::unordered_map<Term, List> lists_;
};

// The records that were added or reworded since an index was built. Each takes the next position.
#pragma once
#include <unordered_map>

#include "postings.hpp"
#include "statistics.hpp"

class Recent {
  public:
    struct Record {
        int row;
        std::string packed;
        std::vector<Term> terms;
    };
    std::vector<Record> records;
    std::vector<float> inverse_norms;  // 0 for one that was removed or replaced

    void put(int row, std::string_view packed, const Statistics& weights) {
        ParsedRecord parsed = unpack(packed);
        uint32_t position = positions_[row] = uint32_t(records.size());
        const Record& record = records.emplace_back(Record{row, std::string(packed), terms_of(parsed)});
        inverse_norms.push_back(weights.inverse_norm(record.terms));
        for (auto& terms : {record.terms, further_terms(parsed)})
            for (Term term : terms)
                if (List& list = lists_[term]; list.last != position)
                    append_posting(list.gaps, std::exchange(list.last, position), position), ++list.count;
    }

    void remove(int row) {
        if (auto gone = positions_.extract(row)) inverse_norms[gone.mapped()] = 0, records[gone.mapped()] = {};
    }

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

#include "index/recent.hpp"

void Recent::put(int row, std::string_view packed, const Statistics& weights) {
    ParsedRecord parsed = unpack(packed);
    uint32_t position = positions_[row] = uint32_t(records.size());
    const Record& record = records.emplace_back(Record{row, std::string(packed), terms_of(parsed)});
    inverse_norms.push_back(weights.inverse_norm(record.terms));
    for (auto& terms : {record.terms, further_terms(parsed)})
        for (Term term : terms)
            if (List& list = lists_[term]; list.last != position)
                append_posting(list.gaps, std::exchange(list.last, position), position), ++list.count;
}

void Recent::remove(int row) {
    if (auto gone = positions_.extract(row)) inverse_norms.remove(gone.mapped()), records[gone.mapped()] = {};
}

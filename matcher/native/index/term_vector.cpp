#include "index/term_vector.hpp"

#include <cmath>

WeightedTerms normalised(WeightedTerms squares) {
    double total = 0;
    for (auto [term, square] : squares) total += square;
    double length = std::sqrt(total);
    for (WeightedTerm& one : squares) one.weight = float(one.weight / length);
    return squares;
}

TermVector::TermVector(WeightedTerms weighted) : terms(std::move(weighted)) {
    for (shift_ = 22; (size_t(1) << (32 - shift_)) < 8 * terms.size();) --shift_;
    for (int tries = 1; !fill(); ++tries) scramble_ = scramble_ * 0x2c9277b5 + 2, shift_ -= tries % 4 == 0;
}

bool TermVector::fill() {
    table_.assign((size_t(1) << (32 - shift_)) + 1, {});
    for (WeightedTerm one : terms) {
        WeightedTerm* own = &table_[slot(one.term)];
        if ((own += own->weight != 0)->weight) return false;
        *own = one;
    }
    return true;
}

// A text's terms with their weights.
#pragma once
#include <cstring>

#include "span.hpp"
#include "terms.hpp"

struct WeightedTerm {
    Term term;
    float weight;

    template <class Visit>
    void fields(Visit& visit) {
        visit(term, weight);
    }
};
using WeightedTerms = std::vector<WeightedTerm>;

// Each squared weight over the text's length.
inline WeightedTerms normalised(WeightedTerms squares) {
    double total = 0;
    for (auto [term, square] : squares) total += square;
    double length = std::sqrt(total);
    for (WeightedTerm& one : squares) one.weight = float(one.weight / length);
    return squares;
}

class TermVector {
  public:
    WeightedTerms terms;

    explicit TermVector(WeightedTerms weighted) : terms(std::move(weighted)) {
        for (shift_ = 22; (size_t(1) << (32 - shift_)) < 8 * terms.size();) --shift_;
        for (int tries = 1; !fill(); ++tries) scramble_ = scramble_ * 0x2c9277b5 + 2, shift_ -= tries % 4 == 0;
    }

    // A term lies in its own slot or the next, so there is no branch to mispredict.
    float dot(Span<Term> others) const {
        using Slots = uint32_t __attribute__((vector_size(16)));
        using Halves = uint64_t __attribute__((vector_size(16)));
        using Weights = float __attribute__((vector_size(16)));
        Weights sums = {};
        for (Term term : others) {
            Slots slots;  // a term, its weight, the next term and its weight
            std::memcpy(&slots, &table_[slot(term)], sizeof slots);
            sums += Weights(Halves(slots == term) << 32 & Halves(slots));
        }
        return sums[1] + sums[3];
    }

  private:
    size_t slot(Term term) const { return term * scramble_ >> shift_; }

    bool fill() {
        table_.assign((size_t(1) << (32 - shift_)) + 1, {});
        for (WeightedTerm one : terms) {
            WeightedTerm* own = &table_[slot(one.term)];
            if ((own += own->weight != 0)->weight) return false;
            *own = one;
        }
        return true;
    }

    WeightedTerms table_;
    uint32_t scramble_ = 1, shift_;
};

// A text's terms with their weights.
#pragma once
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
        float sum = 0;
        for (Term term : others) {
            const WeightedTerm* own = &table_[slot(term)];
            own += own->term != term;
            sum += own->weight * float(own->term == term);
        }
        return sum;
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

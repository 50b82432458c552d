// A text's terms with their weights.
#pragma once
#include <cstring>

#include "index/terms.hpp"
#include "span.hpp"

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
WeightedTerms normalised(WeightedTerms squares);

class TermVector {
  public:
    WeightedTerms terms;

    explicit TermVector(WeightedTerms weighted);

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

    bool fill();

    WeightedTerms table_;
    uint32_t scramble_ = 1, shift_;
};

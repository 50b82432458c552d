// What a whole catalog, over all of its shards, tells about its terms and words.
#pragma once
#include <cmath>

#include "index/terms.hpp"
#include "index/vocabulary.hpp"
#include "span.hpp"

template <template <class> class Array>
struct StatisticsArrays {
    Array<Term> known_terms;
    Array<Hash> words;
    Array<uint32_t> term_counts, word_counts, filled;  // the last is one number: how many records there are

    template <class Visit>
    void each(Visit visit) {
        visit("known_terms", known_terms), visit("term_counts", term_counts);
        visit("words", words), visit("word_counts", word_counts), visit("filled", filled);
    }
};

struct Statistics : StatisticsArrays<Span> {
    size_t having(Term term) const {
        size_t at = known_terms.find(term);
        return at < known_terms.size() ? term_counts[at] : 0;
    }

    float square(Term term) const {
        double weight = std::log(double(1 + size_t(filled[0])) / double(1 + having(term))) + 1;
        return float(weight * weight);
    }

    float inverse_norm(Span<Term> terms) const {
        double total = 0;
        for (Term term : terms) total += square(term);
        return total ? float(1 / std::sqrt(total)) : 0;
    }

    WordStats of_word(Hash word) const {
        size_t at = words.find(word);
        return at < words.size() ? word_stats(&word_counts[WORD_COUNTS * at], filled[0]) : WordStats();
    }
};

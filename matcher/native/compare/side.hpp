// One record beside another: how well the other has each of its tokens.
#pragma once
#include "parse/record.hpp"

// A token of at least this quality counts as present. No tuning of it is on record, nor of the qualities that side.cpp,
// spelling.cpp and abbreviations.cpp give. The general ranker learned from them, so rebuild it after a change, and then
// run the `accuracy` and `feeds` benchmarks.
constexpr double FOUND = 0.6;

struct Side {
    const ParsedRecord& parsed;
    std::vector<double> qualities;
    Tokens missing;
    std::vector<double> translated;  // for each token, the quality that the dictionary gave it; empty if it gave none

    Side(const ParsedRecord& mine, const ParsedRecord& other);

    void list_missing() {
        for (const Token& token : parsed.tokens)
            if (quality_of(token) < FOUND) missing.push_back(&token);
    }
    void explain(const Token* first, const Token* last, double quality) {
        for (; first <= last; ++first) qualities[first - parsed.tokens.data()] = std::max(quality_of(*first), quality);
    }
    bool lacks_word(const Token& token) const { return token.kind == WORD && quality_of(token) < FOUND; }
    double quality_of(const Token& token) const { return qualities[&token - parsed.tokens.data()]; }
    double translation_of(size_t row) const { return translated.empty() ? 0 : translated[row]; }
};

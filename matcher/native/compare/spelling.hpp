// When two spellings are one word: a typo, or another ending.
#pragma once
#include "parse/record.hpp"

inline bool is_prefix_apart(View longer, View word) {
    int extra = count_of(longer) - count_of(word);
    return (extra == 2 || extra == 3) && ends_with(longer, word);
}

// Long enough for a near spelling to mean something.
inline bool is_long_word(const Token& token) { return token.kind == WORD && token.key.size() > 2; }

double spelling_quality(const Token& word_of_mine, const ParsedRecord& mine, const ParsedRecord& other);

// What two records have in common across scripts and languages: sounds, related words, and the dictionary's words.
#pragma once
#include "compare/side.hpp"

// A run of one record's tokens that stands for a run of the other's.
struct Bridge {
    const Token *first, *last, *other_first, *other_last;
};
using Bridges = std::vector<Bridge>;

// The share of a record's words that are in a script which the other record does not use.
inline double other_script(const ParsedRecord& mine, const ParsedRecord& other) {
    if (!(mine.scripts & ~other.scripts)) return 0;
    return mine.share_of_words([&](const Token& token) { return !(token.script & other.scripts); });
}

// The share of a word's runs of four sounds that the other record has. Related languages and compounds share some.
inline double trace(const Token& token, const ParsedRecord& mine, const ParsedRecord& other) {
    if (token.first_gram == token.end_gram) return 0;
    int found = 0;
    for (int at = token.first_gram; at < token.end_gram; ++at) found += other.gram_marks[mine.grams[at]];
    return double(found) / (token.end_gram - token.first_gram);
}

// A word that the catalog has stands for itself.
inline bool needs_gloss(const Gloss& gloss, const ParsedRecord& mine, const ParsedRecord& other) {
    const Token& token = mine.tokens[gloss.first];
    return token.stats.rarity == 1 || !(token.script & other.scripts);
}

// Several of a side's glosses may name one word, and then their probabilities add up.
void read_glosses(Side& side, Side& other, Bridges& bridges);

// Words of `foreign` that are in another script, and sound like Latin words of `side`.
void read_sounds(Side& foreign, Side& side, Bridges& bridges);

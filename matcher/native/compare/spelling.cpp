#include "compare/spelling.hpp"

#include <cmath>
#include <optional>

#include "parse/sounds.hpp"
#include "text/similarity.hpp"

namespace {

int common_start(View one, View other) {
    return int(std::mismatch(one.begin(), one.end(), other.begin(), other.end()).first - one.begin());
}

// The letters of both words that lie outside their longest common subsequence. `similarity` is from 0 to 1.
int letters_apart(View one, View other, double similarity) {
    return int(std::lround((1 - similarity) * double(one.size() + other.size())));
}

// From 0 to 1, for two words that are spelled alike. Below 0.6 they count as different words.
double likeness(const Token& mine, const Token& theirs, double similarity) {
    View key = mine.key, word = theirs.key;
    int shorter = std::min(count_of(key), count_of(word)), start = common_start(key, word);
    // Three letters begin too many other words: "salada" is no form of "sal".
    bool is_stem = starts_with(key, word) && (shorter > 3 || count_of(key) - shorter < 3);
    bool is_ending = is_stem || (start >= 5 && shorter - start < 4) || (start >= 4 && shorter - start < 2);
    if (is_ending) return std::max(0.9 * similarity, 0.65);
    // A word that the catalog has is no misspelling of another, and more than a slip or two make another name.
    bool are_known = mine.stats.rarity < 1 && theirs.stats.rarity < 1;
    int apart = letters_apart(key, word, similarity), grown = std::abs(count_of(key) - count_of(word));
    bool is_slip = apart <= (shorter >= 12 && !are_known ? 4 : 2) && grown <= 1;
    if (similarity >= 0.8 && is_slip && !(are_known && mine.stats.separates > 0 && theirs.stats.separates > 0))
        return 0.9 * similarity;
    bool is_latin = key[0] < 128 && shorter > 4;
    if (similarity >= 0.7 && grown == 1 && is_latin && !are_known && sounds_of(key) == sounds_of(word))
        return 0.65;  // "extra" for "ekstra"
    return (similarity >= 0.8 || start >= 5 ? 0.55 : 0.4) * similarity;
}

}  // namespace

double spelling_quality(const Token& word_of_mine, const ParsedRecord& mine, const ParsedRecord& other) {
    const Text& key = word_of_mine.key;
    std::optional<Pattern> pattern;  // most words have too few letters in common with any other to need it
    const Token* nearest = nullptr;
    double similarity = 0.55 - 1e-9;
    for (const Token& token : other.tokens) {
        if (!is_long_word(token)) continue;
        int most = std::min(count_of(key) - bit_count(word_of_mine.letters & ~token.letters),
                            count_of(token.key) - bit_count(token.letters & ~word_of_mine.letters));
        if (4 * most <= count_of(key) + count_of(token.key)) continue;
        if (!pattern) pattern.emplace(key);
        if (double share = pattern->similarity(token.key) / 100; share > similarity)
            similarity = share, nearest = &token;
    }
    if (!nearest) return 0;
    const Text& word = nearest->key;
    if (ends_with(key, word) || ends_with(word, key))  // "decaf", "unsalted", "niegazowana": a prefix turns the meaning
        return (is_prefix_apart(key, word) || is_prefix_apart(word, key)) && !mine.has(nearest->hash) ? 0.3 : 0.65;
    // A word that I have myself is no stand-in for another of mine, unless only its ending differs.
    double alike = likeness(word_of_mine, *nearest, similarity);
    return mine.has(nearest->hash) && common_start(key, word) < 4 ? std::min(alike, 0.4) : alike;
}

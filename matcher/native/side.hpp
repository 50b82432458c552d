// One record beside another: how well the other has each of its tokens.
#pragma once
#include <optional>

#include "quantities.hpp"
#include "spelling.hpp"

constexpr double FOUND = 0.6;  // a token of at least this quality counts as present

// Long enough for a near spelling to mean something.
inline bool is_long_word(const Token& token) { return token.kind == WORD && token.key.size() > 2; }

inline double spelling_quality(const Token& word_of_mine, const ParsedRecord& mine, const ParsedRecord& other) {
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

// How well the other record has one of my tokens: 1 for exactly, 0 for not at all.
inline double quality(const Token& token, const ParsedRecord& mine, const ParsedRecord& other) {
    auto in_context = [&](int reach) {
        return contains(other.squeezed, slice(mine.squeezed, token.start - reach, token.end)) ||
               contains(other.squeezed, slice(mine.squeezed, token.start, token.end + reach));
    };
    if (token.is_letter_glyph()) {  // any three glyphs in a row that hold it
        const Token* first = std::max(&token, mine.tokens.data() + 2) - 2;
        return std::any_of(first, &token + 1, [&](auto& one) { return one.is_letter_glyph() && other.has(one.hash); });
    }
    if (other.has(token.hash)) return token.kind != GLYPH || in_context(1) ? 1 : 0.7;
    if (token.kind == GLYPH) return 0;
    bool is_phrase = token.is_repeat || (&token != &mine.tokens.back() && (&token)[1].hash == token.hash);
    View piece = is_phrase && token.kind == WORD ? View(token.key) : mine.piece(token);  // of a glossary's phrase, all
    if (size_t found = find_in(other.squeezed, piece); found != Text::npos) {
        int start = int(found), size = count_of(piece);
        if (other.has_written(piece)) return 1;  // "blu ray" for "bluray", "3 5" for "3.5"
        if (token.is_number()) return size > 3 ? 0.5 : 0;
        auto negates = [&](const Token& theirs) {
            return is_long_word(theirs) && is_prefix_apart(theirs.key, token.key);
        };
        if (token.kind == WORD && !other.is_edge(start) && any(other.tokens, negates)) return 0.3;
        if (size > 3 || (size > 1 && in_context(3))) return 0.9;
    }
    return token.kind == WORD && token.key.size() > 3 ? spelling_quality(token, mine, other) : 0;
}

struct Side {
    const ParsedRecord& parsed;
    std::vector<double> qualities;
    Tokens missing;
    std::vector<double> translated;  // for each token, the quality that the dictionary gave it; empty if it gave none

    Side(const ParsedRecord& mine, const ParsedRecord& other) : parsed(mine) {
        qualities.reserve(mine.tokens.size()), missing.reserve(mine.tokens.size());
        for (const Token& token : mine.tokens) qualities.push_back(quality(token, mine, other));
        for (const Quantity& quantity : mine.quantities)
            if (restates(quantity, other.quantities))
                for (size_t row = 0; row < mine.tokens.size(); ++row)
                    if (int at = mine.tokens[row].position; quantity.start <= at && at < quantity.end)
                        qualities[row] = 1;
    }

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

// Two records side by side: which parts of each the other one also has.
#pragma once
#include <optional>
#include <tuple>

#include "quantities.hpp"

constexpr double FOUND = 0.6;  // a token of at least this quality counts as present

// Long enough for a near spelling to mean something.
inline bool is_long_word(const Token& token) { return token.kind == WORD && token.key.size() > 2; }

inline bool is_prefix_apart(View longer, View word) {
    int extra = count_of(longer) - count_of(word);
    return (extra == 2 || extra == 3) && ends_with(longer, word);
}

inline double spelling_quality(const Text& key, const ParsedRecord& mine, const ParsedRecord& other) {
    Pattern pattern(key);
    const Token* nearest = nullptr;
    double similarity = 0.55 - 1e-9;
    for (const Token& token : other.tokens)
        if (is_long_word(token))
            if (double share = pattern.similarity(token.key) / 100; share > similarity)
                similarity = share, nearest = &token;
    if (!nearest) return 0;
    const Text& word = nearest->key;
    if (ends_with(key, word) || ends_with(word, key))  // "decaf", "unsalted", "niegazowana": a prefix turns the meaning
        return (is_prefix_apart(key, word) || is_prefix_apart(word, key)) && !mine.has(nearest->hash) ? 0.3 : 0.65;
    if (similarity >= 0.8 || slice(word, 0, 5) == slice(key, 0, 5) || starts_with(key, word))
        return std::max(0.9 * similarity, 0.65);  // a typo, an ending or an abbreviation
    return 0.4 * similarity;
}

// How well the other record has one of my tokens: 1 for exactly, 0 for not at all.
inline double quality(const Token& token, const ParsedRecord& mine, const ParsedRecord& other) {
    auto in_context = [&](int reach) {
        return contains(other.squeezed, slice(mine.squeezed, token.start - reach, token.end)) ||
               contains(other.squeezed, slice(mine.squeezed, token.start, token.end + reach));
    };
    if (other.has(token.hash)) return token.kind != GLYPH || in_context(1) ? 1 : 0.7;
    if (token.kind == GLYPH) return 0;
    View piece = slice(mine.squeezed, token.start, token.end);
    if (size_t found = other.squeezed.find(piece); found != Text::npos) {
        int start = int(found), size = count_of(piece);
        if (other.is_edge(start) && other.is_edge(start + size)) return 1;  // "blu ray" for "bluray", "3 5" for "3.5"
        if (token.is_number()) return size > 3 ? 0.5 : 0;
        auto negates = [&](const Token& theirs) {
            return is_long_word(theirs) && is_prefix_apart(theirs.key, token.key);
        };
        if (token.kind == WORD && !other.is_edge(start) && any(other.tokens, negates)) return 0.3;
        if (size > 3 || (size > 1 && in_context(3))) return 0.9;
    }
    return token.kind == WORD && token.key.size() > 3 ? spelling_quality(token.key, mine, other) : 0;
}

struct Side {
    const ParsedRecord& parsed;
    std::vector<double> qualities;
    std::vector<const Token*> missing;

    Side(const ParsedRecord& mine, const ParsedRecord& other) : parsed(mine) {
        qualities.reserve(mine.tokens.size()), missing.reserve(mine.tokens.size());
        for (const Token& token : mine.tokens) qualities.push_back(quality(token, mine, other));
        for (const Quantity& quantity : mine.quantities)
            if (restates(quantity, other.quantities))
                for (size_t row = 0; row < mine.tokens.size(); ++row)
                    if (int at = mine.tokens[row].position; quantity.start <= at && at < quantity.end)
                        qualities[row] = 1;
        for (const Token& token : mine.tokens)
            if (quality_of(token) < FOUND) missing.push_back(&token);
    }

    double quality_of(const Token& token) const { return qualities[&token - parsed.tokens.data()]; }
};

// Two codes laid side by side on a number that they share, and what each has left over.
struct SharedCode {
    const Code *first, *second;
    int length;
    View first_prefix, second_prefix, first_suffix, second_suffix;

    int leftover() const {
        return count_of(first_prefix) + count_of(second_prefix) + count_of(first_suffix) + count_of(second_suffix);
    }
    // A title that gives both "AB57" and "AB57S" has named its suffix, and AB57B contradicts it.
    auto telling() const {
        return std::make_tuple(length, !leftover(), !first_suffix.empty() && !second_suffix.empty(), -leftover());
    }
};

inline const Code* code_at(const ParsedRecord& parsed, const Token& token) {
    for (const Code& code : parsed.codes)
        if (code.start <= token.start && token.start < code.end) return &code;
    return nullptr;  // a repeat of a code that stands elsewhere in the text
}

inline std::optional<SharedCode> extended(const ParsedRecord& first, const Token& mine, const ParsedRecord& second,
                                          const Token& theirs) {
    const Code *one = code_at(first, mine), *other = code_at(second, theirs);
    if (!one || !other) return {};
    View a = first.squeezed, b = second.squeezed;
    int left = 0, right = 0;
    int limit = std::min({std::max(mine.start - one->start, theirs.start - other->start), mine.start, theirs.start});
    while (left < limit && a[mine.start - left - 1] == b[theirs.start - left - 1]) ++left;
    limit = std::max(one->reach - mine.end, other->reach - theirs.end);
    limit = std::min({limit, count_of(a) - mine.end, count_of(b) - theirs.end});
    while (right < limit && a[mine.end + right] == b[theirs.end + right]) ++right;
    View my_suffix = slice(a, mine.end + right, one->end), their_suffix = slice(b, theirs.end + right, other->end);
    // Only against a suffix is a short word after the code taken for one.
    if (my_suffix.empty() && !their_suffix.empty())
        my_suffix = slice(a, mine.end + right, one->reach);
    else if (their_suffix.empty() && !my_suffix.empty())
        their_suffix = slice(b, theirs.end + right, other->reach);
    return SharedCode{one,
                      other,
                      left + mine.end - mine.start + right,
                      slice(a, one->start, mine.start - left),
                      slice(b, other->start, theirs.start - left),
                      my_suffix,
                      their_suffix};
}

// The pair of codes with the longest common part, however each is punctuated.
inline std::optional<SharedCode> shared_code(const ParsedRecord& first, const ParsedRecord& second) {
    std::optional<SharedCode> best;
    for (const Token& theirs : second.tokens)
        if (theirs.kind == CODE && (theirs.is_number() || theirs.key.size() > 2))
            for (const Token& mine : first.tokens)
                if (mine.kind == CODE && mine.hash == theirs.hash)
                    if (auto code = extended(first, mine, second, theirs);
                        code && (!best || code->telling() > best->telling()))
                        best = code;
    return best;
}

struct Pair {
    Side offer, product;
    std::optional<SharedCode> code;

    Pair(const ParsedRecord& first, const ParsedRecord& second)
        : offer(first, second), product(second, first), code(shared_code(first, second)) {}

    bool has_long_code() const { return code && code->length > 3; }
};

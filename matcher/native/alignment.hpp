// Two records side by side: which parts of each the other one also has.
#pragma once
#include <optional>
#include <tuple>

#include "quantities.hpp"
#include "spelling.hpp"

constexpr double FOUND = 0.6;  // a token of at least this quality counts as present

// Long enough for a near spelling to mean something.
inline bool is_long_word(const Token& token) { return token.kind == WORD && token.key.size() > 2; }

inline double spelling_quality(const Token& word_of_mine, const ParsedRecord& mine, const ParsedRecord& other) {
    const Text& key = word_of_mine.key;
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
    if (size_t found = other.squeezed.find(piece); found != Text::npos) {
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
    std::vector<const Token*> missing;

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

// A till's abbreviation, initials, or a title that is cut off, for words that nothing else explains.
inline void read_abbreviations(Side& side, Side& other) {
    constexpr double ABBREVIATED = 0.85;
    const auto& theirs = other.parsed.tokens;
    for (const Token& token : side.parsed.tokens) {
        if (token.kind != WORD || side.quality_of(token) == 1 || token.key.size() < 2) continue;
        View letters = token.key;
        bool has_open_end =
            letters.back() == 'y' || (letters.back() == 'e' && letters.size() > 2 && token.stats.rarity == 1);
        int vowels = how_many(letters.substr(1, letters.size() - 1 - has_open_end), is_vowel);
        size_t end = token.position + letters.size();
        // A word of the catalog stands for itself, unless it shows that it was cut.
        bool is_last = &token == &side.parsed.tokens.back();
        bool is_cut = is_last || slice(side.parsed.text, int(end), int(end) + 1) == U".";
        bool is_unknown = token.stats.rarity == 1;
        for (const Token* first = theirs.data(); first != theirs.data() + theirs.size(); ++first) {
            if (first->key[0] != letters[0] || first->kind != WORD || other.quality_of(*first) == 1) continue;
            size_t size = 0;
            for (const Token* last = first; last != theirs.data() + theirs.size() && last < first + 3; ++last) {
                if (last->kind != WORD || other.quality_of(*last) == 1) break;
                size += last->key.size();
                bool is_initials = size_t(last - first + 1) == letters.size();
                bool is_start = last == first && starts_with(first->key, letters) &&
                                (letters.size() > 2 ? is_unknown || is_cut : is_unknown && is_last);
                bool has_shape = is_start || is_initials || (!vowels && letters.size() >= 2) ||
                                 (is_unknown && vowels == 1 && letters.size() > 4 && 2 * letters.size() > size);
                // The last letter may stand for an ending: "hdy" for "hoodie", "mns" for "men's".
                bool has_ending = !vowels && letters.size() > 2 && (letters.back() == 'y' || letters.back() == 's');
                View stem = letters.substr(0, letters.size() - has_ending);
                if (has_shape && size > stem.size() &&
                    (abbreviates(letters, first, last) || (is_unknown && abbreviates(stem, first, last)))) {
                    while (last != &theirs.back() && last[1].hash == last->hash) ++last;
                    side.explain(&token, &token, ABBREVIATED), other.explain(first, last, ABBREVIATED);
                    first = &theirs.back();
                    break;
                }
            }
        }
    }
}

// Words of `foreign` that are in another script, and sound like Latin words of `side`.
inline void read_sounds(Side& foreign, Side& side) {
    constexpr double SPELLED = 0.9, SOUNDED = 0.7;
    if (foreign.parsed.latin.empty()) return;
    std::vector<std::pair<Spoken, Text>> own;
    for (Spoken& word : spoken_words(side.parsed))
        if (!word.is_foreign && side.lacks_word(*word.first) && word.latin.size() > 2)
            own.emplace_back(word, sounds_of(word.latin));
    if (own.empty()) return;
    for (const Spoken& word : spoken_words(foreign.parsed)) {
        if (!word.is_foreign) continue;
        Text sounds = sounds_of(word.latin);
        for (auto& [mine, my_sounds] : own) {
            if (sounds == my_sounds || word.first == word.last) {
                double alike = Pattern(mine.latin).similarity(word.latin) / 100;
                if (alike < 0.8 && (sounds != my_sounds || alike < (sounds.size() > 2 ? 0.3 : 0.6))) continue;
                double quality = alike < 0.8 ? SOUNDED : SPELLED;
                foreign.explain(word.first, word.last, quality), side.explain(mine.first, mine.last, quality);
            } else if (size_t at = sounds.find(my_sounds); my_sounds.size() > 3 && at != Text::npos) {
                // Among glyphs that run on. Its place in the sounds gives about its place among them.
                size_t glyphs = word.last - word.first + 1;
                foreign.explain(word.first + at * glyphs / sounds.size(),
                                word.first + ((at + my_sounds.size()) * glyphs - 1) / sounds.size(), SOUNDED);
                side.explain(mine.first, mine.last, SOUNDED);
            }
        }
    }
}

struct Pair {
    Side offer, product;
    std::optional<SharedCode> code;

    Pair(const ParsedRecord& first, const ParsedRecord& second)
        : offer(first, second), product(second, first), code(shared_code(first, second)) {
        read_abbreviations(offer, product), read_abbreviations(product, offer);
        read_sounds(offer, product), read_sounds(product, offer);
        offer.list_missing(), product.list_missing();
    }

    bool has_long_code() const { return code && code->length > 3; }
};

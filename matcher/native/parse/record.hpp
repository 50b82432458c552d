// A record as facts/parsing.py parsed it, and its packed form in the indexes.
#pragma once
#include <bitset>
#include <memory>
#include <utility>

#include "text/text.hpp"

enum Kind {
    WORD,
    NUMBER,
    GLYPH,    // one character of a script that has no spaces
    MEASURE,  // part of a quantity
    CODE,     // part of a model code
};

constexpr View COUNT = U"count";
// A scale's name begins with one of these, or else it is a size. A marker is a word that the other record must have
// too.
constexpr View NUMBERS = U"numbers", CONTRAST = U"contrast", CONDITION = U"condition", MARKER = U"marker",
               STATED_MARKER = U"marker, stated";
// What a pack can hold several of. With a length, "4 x 6" is a size and not a pack.
constexpr View AMOUNTS[] = {U"volume", U"weight", U"capacity"};

struct WordStats {
    double rarity = 1;     // 1 for a word that no product has, near 0 for one that all have
    double separates = 0;  // the share of its products that have a sibling which differs in little but this word
    double leads = 0;      // the share of its products whose name it begins, as a brand does
    double precedes = 0;   // the share of its products in which a word that separates comes next
};

struct Token {
    Text key;
    int kind, start, end, position, compound, is_edition, is_accessory;
    Hash hash = 0;
    uint64_t letters = 0;  // of its key
    bool is_repeat = false;
    WordStats stats;
    uint32_t script = 0;               // of a word, as a bit
    int first_gram = 0, end_gram = 0;  // its place in the record's `grams`

    int end_position() const { return position + end - start; }  // in the text, unless it has a decimal point
    int spelled_end() const { return end_position() + contains(key, U"."); }
    bool is_number() const { return is_digit(key[0]); }
    // Thai, Lao, Burmese and Khmer spell their words, so that one glyph means nothing by itself.
    bool is_letter_glyph() const {
        return kind == GLYPH && (key[0] >> 8 == 0x0e || key[0] >> 8 == 0x10 || key[0] >> 8 == 0x17);
    }
    bool is_word() const { return kind == WORD || kind == GLYPH; }
    template <class Visit>
    void fields(Visit& visit) {
        visit(key, kind, start, end, position, compound, is_edition, is_accessory);
    }
};

using Tokens = std::vector<const Token*>;

struct Quantity {
    Text dimension;
    double value;
    Text text;
    int start, end, count, rounded, multiplied, total;

    bool is_count() const { return dimension == COUNT; }
    bool is_amount() const { return holds(AMOUNTS, dimension); }
    template <class Visit>
    void fields(Visit& visit) {
        visit(dimension, value, text, start, end, count, rounded, multiplied, total);
    }
};

struct Code {
    Text text;
    int start, end, reach;

    template <class Visit>
    void fields(Visit& visit) {
        visit(text, start, end, reach);
    }
};

struct ScaleValue {
    Text scale, value, words;

    template <class Visit>
    void fields(Visit& visit) {
        visit(scale, value, words);
    }
};

// A catalog's word that the dictionary gives for some of an offer's tokens.
struct Gloss {
    int first, last;
    Text key;
    double probability;
    Hash hash = 0;

    template <class Visit>
    void fields(Visit& visit) {
        visit(first, last, key, probability);
    }
};

// Scripts that one language mixes count as one.
inline uint32_t script_of(char32_t letter) {
    if (letter < 0x370 || letter >> 8 == 0x1e) return 1;                              // Latin
    if (letter >= 0x3000) return letter >> 12 >= 0xa && letter >> 12 <= 0xd ? 2 : 4;  // Hangul; kana and Han
    return 8u << (letter >> 7) % 29;
}

struct ParsedRecord {
    Text text, squeezed;
    std::vector<Token> tokens;
    std::vector<Quantity> quantities;
    std::vector<Code> codes;
    std::vector<ScaleValue> scales;
    std::vector<Text> barcodes, colours, sizes, category;
    std::vector<Text> latin;  // for each token of another script, its Latin spelling; empty if there is no such token
    std::vector<Gloss> glosses;
    Text accessory, brand, mpn, description, gtin, category_name, currency;
    int is_bundle, ignores_condition, target_start, target_end;
    double price;

    std::vector<Hash> keys, key_pairs;  // sorted
    std::bitset<256> key_marks;         // of the keys' last bytes, which tell of most other keys that they are absent
    Text sorted_text;
    uint32_t scripts = 0;
    // Set by `add_sounds` and by the index.
    std::vector<uint16_t> grams;
    std::bitset<4096> gram_marks;
    double unknown_share = 0;  // of an offer's words, those that no product has

    template <class Visit>
    void fields(Visit& visit) {
        visit(text, squeezed, tokens, quantities, codes, scales, barcodes, colours, sizes, category, latin, glosses,
              accessory, brand, mpn, description, gtin, category_name, currency, is_bundle, ignores_condition,
              target_start, target_end, price);
    }

    void prefetch() const {
        ::prefetch(tokens), ::prefetch(keys), ::prefetch(key_pairs), ::prefetch(squeezed), ::prefetch(sorted_text);
        ::prefetch(quantities), ::prefetch(codes), ::prefetch(grams), ::prefetch(category), ::prefetch(category_name);
    }

    bool has(Hash key) const { return key_marks[key % 256] && std::count(keys.begin(), keys.end(), key); }
    bool has_written(View piece) const {
        for (size_t at = find_in(squeezed, piece); at != Text::npos; at = find_in(squeezed, piece, at + 1))
            if (is_edge(int(at)) && is_edge(int(at + piece.size()))) return true;
        return false;
    }
    View piece(const Token& token) const { return slice(squeezed, token.start, token.end); }
    View in_latin(const Token& token) const { return latin.empty() ? View() : View(latin[&token - tokens.data()]); }
    const ScaleValue* condition() const {
        auto found = std::find_if(scales.begin(), scales.end(), [](auto& one) { return one.scale == CONDITION; });
        return found == scales.end() ? nullptr : &*found;
    }
    bool same_condition(const ParsedRecord& other) const {
        const ScaleValue *mine = condition(), *theirs = other.condition();
        return mine && theirs ? mine->value == theirs->value : mine == theirs;
    }
    // Chosen on the confirmed matches of the `languages` benchmark.
    bool is_foreign() const { return unknown_share >= 0.45; }  // perhaps in another language than the catalog
    bool has_target() const { return target_start < target_end; }
    bool in_target(const Token& token) const { return target_start <= token.position && token.position < target_end; }
    bool is_edge(int at) const {
        return !at || any(tokens, [&](auto& token) { return token.end == at; });
    }
    bool shares_barcode(const ParsedRecord& other) const {
        return any(barcodes, [&](auto& barcode) { return holds(other.barcodes, barcode); });
    }

    // By their lengths. A Chinese character says as much as three letters, and a lone letter is in no language.
    template <class Test>
    double share_of_words(Test test) const {
        double total = 0, found = 0;
        for (const Token& token : tokens) {
            if (!token.script) continue;
            double weight = token.kind == WORD ? token.end - token.start : token.is_letter_glyph() ? 1 : 3;
            total += weight, found += weight * test(token);
        }
        return total ? found / total : 0;
    }

    // Its first and last token.
    std::pair<const Token*, const Token*> compound_of(const Token* token) const {
        const Token *first = token, *last = token;
        while (last != &tokens.back() && last[1].compound == token->compound) ++last;
        while (first != &tokens.front() && first[-1].compound == token->compound) --first;
        return {first, last};
    }
    // From one token to another; of a code, all of it.
    std::pair<const Token*, const Token*> extent(const Token* first, const Token* last) const {
        return first->kind == CODE ? compound_of(first) : std::pair(first, last);
    }
    View spelled(const Token* from, const Token* to) const {
        auto [first, last] = extent(from, to);
        return slice(text, first->position, last->spelled_end());
    }
    View squeezed_part(const Token* from, const Token* to) const {
        auto [first, last] = extent(from, to);
        return slice(squeezed, first->start, last->end);
    }

    // Each such glyph gets the key of the three that begin with it, or of the last three of its run.
    void key_by_threes();

    void derive();
};

using RecordPointer = std::shared_ptr<const ParsedRecord>;

std::string pack(ParsedRecord& parsed);
ParsedRecord unpack_fields(std::string_view bytes);  // without what `derive` adds
ParsedRecord unpack(std::string_view bytes);

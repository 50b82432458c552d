// Differences by name, such as "offer refurbished", "swap lemon lime" or "suffix uk", so that confirmed matches can
// teach which ones matter in this catalog.
#pragma once
#include "compare/comparison.hpp"

// A part of a difference's name. A token brings its hash along, which spares reading its letters.
struct NamePart {
    View text;
    Hash known = 0;

    template <class Letters>
    NamePart(const Letters& letters) : text(letters) {}
    template <size_t SIZE>  // one word
    constexpr NamePart(const char32_t (&word)[SIZE]) : text(word), known(hash_of(word)) {}
    NamePart(const Token* token) : text(token->key), known(token->hash) {}
};
using Name = std::initializer_list<NamePart>;

// The same as for the parts joined by spaces.
inline Hash hash_of_name(Name name) {
    Hash hash = 0;
    auto add = [&](Hash word) { hash = (hash ^ hash >> 29) * 0x9e3779b97f4a7c15 + word; };
    for (auto [text, known] : name)
        if (known)
            add(known);
        else
            for (size_t start = 0, end; start <= text.size(); start = end + 1)
                add(hash_of(text.substr(start, (end = std::min(text.find(U' ', start), text.size())) - start)));
    return hash;
}

template <class Take>
void each_difference(const Comparison& comparison, Take take) {
    const Pair& pair = comparison.pair;
    const ParsedRecord &offer = *comparison.offer, &product = *comparison.product;
    // No tuning of it is on record; the `labels` benchmark would show a change.
    constexpr size_t CROSSED = 24;  // with more differing words than this, pairs of them say nothing
    static constexpr NamePart OFFER = U"offer", PRODUCT = U"product", SWAP = U"swap";
    auto say = [&](Name name) { take(name); };
    auto lacking = [](const Side& side) {
        Tokens words;
        words.reserve(side.missing.size());
        for (const Token* token : side.missing)
            if ((token->kind != CODE || token->key.size() < 4) &&
                !any(words, [&](auto other) { return other->hash == token->hash; }))
                words.push_back(token);
        return words;
    };
    auto mine = lacking(pair.offer), theirs = lacking(pair.product);
    for (const Token* word : mine) say({OFFER, word});
    for (const Token* word : theirs) say({PRODUCT, word});
    if (mine.size() * theirs.size() <= CROSSED)
        for (const Token* one : mine)
            for (const Token* other : theirs) say({SWAP, one, other});
    if (auto& code = pair.code) {
        say({U"suffix", code->first_suffix, code->second_suffix});
        say({U"prefix", code->first_prefix, code->second_prefix});
        say({U"suffix-length", product.tokens[0].key, ascii(std::to_string(code->first_suffix.size())),
             ascii(std::to_string(code->second_suffix.size()))});
    }
    if (!offer.category_name.empty() && !product.category_name.empty())
        say({U"category", offer.category_name, U"|", product.category_name});
    if (offer.brand != product.brand) say({U"brand", offer.brand, product.brand});
}

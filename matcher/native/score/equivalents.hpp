// Words that count as the same though two records write them otherwise, in sentences.
#pragma once
#include <map>
#include <set>

#include "score/differences.hpp"

// The offer's words, and the product's that they stand for.
struct Equivalent {
    Tokens mine, theirs;
};
using Equivalents = std::vector<Equivalent>;

// Words that have one key, which only one of the two writes in Latin letters.
inline void add_in_two_scripts(Equivalents& found, const ParsedRecord& offer, const ParsedRecord& product) {
    auto with_key = [](const ParsedRecord& parsed, Hash key) {
        Tokens tokens;
        for (const Token& token : parsed.tokens)
            if (token.hash == key) tokens.push_back(&token);
        return tokens;
    };
    for (const Token& token : offer.tokens) {
        if (token.kind != WORD || token.is_repeat || !product.has(token.hash)) continue;
        Tokens theirs = with_key(product, token.hash);
        if ((offer.squeezed[token.start] < 128) != (product.squeezed[theirs[0]->start] < 128))
            found.push_back({with_key(offer, token.hash), theirs});
    }
}

// By sound, by the dictionary or by the glossary. Overlapping runs for one word of the product are joined.
inline Equivalents equivalents(const Pair& pair) {
    std::map<std::pair<const Token*, const Token*>, std::set<const Token*>> by_products_run;
    auto add = [&](const Token* first, const Token* last, const Token* their_first, const Token* their_last) {
        if (pair.offer.quality_of(*first) < FOUND || pair.product.quality_of(*their_first) < FOUND) return;
        while (first <= last) by_products_run[{their_first, their_last}].insert(first++);
    };
    for (Bridge one : pair.from_offer) add(one.first, one.last, one.other_first, one.other_last);
    for (Bridge one : pair.from_product) add(one.other_first, one.other_last, one.first, one.last);
    Equivalents found;
    for (auto& [run, tokens] : by_products_run) {
        Tokens mine(tokens.begin(), tokens.end());
        auto same = std::find_if(found.begin(), found.end(), [&](auto& one) { return one.mine == mine; });
        Equivalent& equivalent = same != found.end() ? *same : found.emplace_back(Equivalent{mine, {}});
        for (const Token* token = run.first; token <= run.second; ++token) equivalent.theirs.push_back(token);
    }
    if (!is_ascii(pair.offer.parsed.text) || !is_ascii(pair.product.parsed.text))
        add_in_two_scripts(found, pair.offer.parsed, pair.product.parsed);
    return found;
}

inline Text equivalents_in_words(const Equivalents& found, const Speaker& offer, const Speaker& product) {
    constexpr size_t MOST = 4;
    std::vector<Text> said;
    for (size_t n = 0; n < std::min(found.size(), MOST); ++n)
        said.push_back(sentence(offer.words(found[n].mine), U" is ", product.words(found[n].theirs)));
    return joined(said, U", ");
}

// The other words that are spelled nearly alike. It is empty unless each side has some.
inline Text respelled_in_words(const Equivalents& found, const Speaker& offer, const Speaker& product) {
    auto near = [&](const Side& side, Tokens Equivalent::* own) {
        Tokens tokens;
        for (const Token& token : side.parsed.tokens)
            if (token.kind == WORD && side.quality_of(token) >= FOUND && side.quality_of(token) < 1 &&
                !any(found, [&](auto& one) { return holds(one.*own, &token); }))
                tokens.push_back(&token);
        return tokens;
    };
    Tokens mine = near(offer.side, &Equivalent::mine), theirs = near(product.side, &Equivalent::theirs);
    if (mine.empty() || theirs.empty()) return {};
    return sentence(U"\"", offer.words(mine), U"\" is read as \"", product.words(theirs), U"\"");
}

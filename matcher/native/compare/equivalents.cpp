#include "compare/equivalents.hpp"

#include <map>
#include <set>

namespace {

// Words that have one key, which only one of the two writes in Latin letters.
void add_in_two_scripts(Equivalents& found, const ParsedRecord& offer, const ParsedRecord& product) {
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

}  // namespace

Equivalents equivalents_of(const Pair& pair) {
    std::map<std::pair<const Token*, const Token*>, std::set<const Token*>> by_products_run;
    auto add = [&](const Token* first, const Token* last, const Token* their_first, const Token* their_last) {
        if (pair.offer.quality_of(*first) < FOUND || pair.product.quality_of(*their_first) < FOUND) return;
        // In the catalog's own language, a seller's extra word also meets the words that the seller leaves out.
        constexpr double SURE = 0.78;  // the quality of a translation with a probability of 0.75
        double translation = pair.product.translation_of(their_first - pair.product.parsed.tokens.data());
        bool is_same_language = first->script == their_first->script && !pair.offer.parsed.is_foreign();
        if (is_same_language && translation > 0 && translation < SURE) return;
        while (first <= last) by_products_run[{their_first, their_last}].insert(first++);
    };
    for (Bridge one : pair.from_offer) add(one.first, one.last, one.other_first, one.other_last);
    for (Bridge one : pair.from_product) add(one.other_first, one.other_last, one.first, one.last);
    Equivalents found;
    for (auto& [run, tokens] : by_products_run) {
        Tokens mine(tokens.begin(), tokens.end());
        auto same = std::find_if(found.begin(), found.end(), [&](auto& one) { return one.offer == mine; });
        Equivalent& equivalent = same != found.end() ? *same : found.emplace_back(Equivalent{mine, {}});
        for (const Token* token = run.first; token <= run.second; ++token) equivalent.product.push_back(token);
    }
    if (!is_ascii(pair.offer.parsed.text) || !is_ascii(pair.product.parsed.text))
        add_in_two_scripts(found, pair.offer.parsed, pair.product.parsed);
    return found;
}

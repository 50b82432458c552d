#include "compare/accessories.hpp"

#include "compare/languages.hpp"

// No tuning of the limits here is on record; the `feeds` and `dedup` benchmarks would show a change.

namespace {

// Both call themselves the same kind of accessory, or both end in one article number.
bool same_article(const ParsedRecord& mine, const ParsedRecord& theirs) {
    if (any(mine.tokens,
            [&](auto& token) { return token.is_accessory && theirs.has(token.hash) && !mine.in_target(token); }))
        return true;
    return any(mine.codes, [&](const Code& code) {
        bool is_article = any(mine.codes, [&](auto& earlier) { return earlier.start < code.start; }) ||
                          how_many(code.text, is_digit) == count_of(code.text);
        return is_article && code.text.size() > 5 && ends_with(theirs.squeezed, code.text) &&
               code.end == count_of(mine.squeezed);
    });
}

// The other is only what this side is *for*: its name is missing there, and its target is not.
View made_for(const Side& side, const ParsedRecord& other) {
    const ParsedRecord& mine = side.parsed;
    if (!mine.has_target()) return {};
    Tokens lacking, shared;
    std::vector<Hash> wanted;
    int own = 0, shared_own = 0, shared_size = 0;
    for (const Token& token : mine.tokens) {
        double quality = side.quality_of(token);
        if (mine.in_target(token)) {
            if (quality == 1) wanted.push_back(token.hash);
            continue;
        }
        ++own;
        if (quality >= FOUND)
            shared_own += token.end - token.start;
        else if (token.is_word())
            lacking.push_back(&token);
    }
    if (!own || 2 * count_of(lacking) < own) return {};
    // The other side is the target only if it has those words in its own name, and not after a "for" of its own.
    for (const Token& token : other.tokens)
        if (holds(wanted, token.hash) && !other.in_target(token))
            shared.push_back(&token), shared_size += token.end - token.start;
    // A brand and a model name the target, however long the rest of its title is.
    int lead = std::min(count_of(other.tokens), 2);
    bool is_named = !shared_own && any(shared, [](auto token) { return token->kind == CODE; }) &&
                    count_of(shared) >= lead && shared[lead - 1] == &other.tokens[lead - 1];
    double least = is_named ? 0 : std::max<double>(shared_own, 0.25 * count_of(other.squeezed));
    // In another script, "for washing dishes" before a brand cannot be told from "for" that brand, but by a known noun.
    auto is_unread = [&](auto& token) { return mine.in_target(token) && side.lacks_word(token); };
    if (!is_named && other_script(mine, other) >= 0.5 && how_many(mine.tokens, is_unread) > 1 &&
        !any(lacking, [](auto token) { return token->is_accessory; }))
        return {};
    return shared_size > least ? mine.spelled(lacking.front(), lacking.back()) : View();
}

// The other's brand and model, then a word such as "case" in place of the rest of its title.
View named_accessory(const Side& side, const Side& other) {
    const ParsedRecord &mine = side.parsed, &theirs = other.parsed;
    const Text& noun = mine.accessory;
    if (noun.empty() || mine.is_bundle || !theirs.accessory.empty() || theirs.has_target() || other.missing.empty() ||
        any(theirs.tokens, [](auto& token) { return token.is_accessory; }) || contains(theirs.squeezed, noun) ||
        contains(theirs.description, noun))
        return {};
    int before = int(mine.text.find(noun));
    bool has_model = any(mine.tokens, [&](auto& token) {
        return token.position < before && theirs.has(token.hash) && (token.kind == CODE || token.kind == NUMBER);
    });
    // A title that goes on to give the product's measures describes the product: "Watch 5, steel case, 44 mm".
    bool is_brief = side.missing.size() <= 6 && mine.quantities.empty();
    return has_model && is_brief && other.missing[0] - theirs.tokens.data() >= 2 ? View(noun) : View();
}

}  // namespace

View trailing_accessory(const Side& side, const Side& other) {
    const auto& missing = side.missing;
    const Token* last = &side.parsed.tokens.back();
    if (!other.missing.empty() || missing.empty() || missing.size() > 3 || !last->is_accessory ||
        missing[0] + missing.size() - 1 != last || side.parsed.is_bundle ||
        contains(other.parsed.description, last->key) ||
        any(other.parsed.tokens, [](auto& token) { return token.is_accessory; }))
        return {};
    return side.parsed.spelled(missing[0], last);
}

View accessory_name(const Side& side, const Side& other) {
    if ((!side.parsed.has_target() && side.parsed.accessory.empty()) || same_article(side.parsed, other.parsed))
        return {};
    View name = made_for(side, other.parsed);
    return name.empty() ? named_accessory(side, other) : name;
}

View accessory_word(const Side& side) {
    for (const Token* token : side.missing)
        if (token->is_accessory && token->kind == WORD) return token->key;
    return {};
}

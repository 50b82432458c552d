#include "compare/families.hpp"

namespace {

constexpr size_t SHORTEST_NAME = 2;  // words
constexpr View SIZE_SYSTEMS[] = {U"eu", U"uk", U"us"};

Hash key_of_name(const Tokens& name, size_t words, Hash seed) {
    for (size_t n = 0; n < words; ++n) seed = hash_of(name[n]->key, seed);
    return seed;
}

bool names_size(const Token& token, View capitals) {
    auto is_same = [](char32_t own, char32_t capital) { return unicode::capital(own) == capital; };
    return std::equal(token.key.begin(), token.key.end(), capitals.begin(), capitals.end(), is_same);
}

}  // namespace

// They are of the name without its variant values, and perhaps without its last word too. A bare number or an unknown
// word may as well name another model, so it counts only between records of one price.
std::vector<Hash> family_keys(const ParsedRecord& parsed, double price, bool has_brand) {
    const auto& tokens = parsed.tokens;
    if (tokens.empty()) return {};
    auto stands_once = [&](const Token& token) {
        return how_many(tokens, [&](auto& other) { return other.key == token.key; }) == 1;
    };
    // Without a price to go by, a size is known by standing near the end.
    int sizes_from = price ? 0 : tokens[std::max(count_of(tokens) - 3, 0)].start;
    Tokens rest, name;
    for (const Token& token : tokens) {
        // A colour that stands twice was written into the name, and then each colour is the shop's model of its own.
        if (token.kind == MEASURE || (holds(parsed.colours, token.key) && stands_once(token)) ||
            any(parsed.sizes, [&](View size) { return names_size(token, size); }))
            continue;
        rest.push_back(&token);
        if (token.start < sizes_from || !(token.kind == NUMBER || holds(SIZE_SYSTEMS, token.key)))
            name.push_back(&token);
    }
    std::vector<Hash> keys;
    if (rest.size() >= SHORTEST_NAME) keys.push_back(key_of_name(rest, rest.size(), 0));
    size_t shortest = SHORTEST_NAME + (!price || has_brand);
    Hash priced = std::hash<double>()(price) + 1;
    if (name.size() >= shortest) keys.push_back(key_of_name(name, name.size(), priced));
    if (name.size() > shortest && stands_once(*name.back()) &&
        std::all_of(name.back()->key.begin(), name.back()->key.end(), is_letter))
        keys.push_back(key_of_name(name, name.size() - 1, priced));
    return keys;
}

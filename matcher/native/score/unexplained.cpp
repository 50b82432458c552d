#include "score/unexplained.hpp"

namespace {

// Zero stands for no word. Stored feeds hold these values, and learn nothing from them once they change.
uint32_t key_of(Hash hash) { return uint32_t(hash ^ hash >> 32) | 1; }

}  // namespace

void put_unexplained(const Side& side, uint32_t* keys, float* weights) {
    std::vector<std::pair<float, uint32_t>> found;
    const auto& tokens = side.parsed.tokens;
    found.reserve(std::max(tokens.size(), UNEXPLAINED_WORDS));
    for (size_t row = 0; row < tokens.size(); ++row) {
        const Token& token = tokens[row];
        double quality = side.qualities[row], rarity = token.stats.rarity;
        if (quality == 1 || token.is_repeat || (quality >= FOUND && token.kind != WORD)) continue;
        Hash hash = token.hash + (quality >= FOUND) * 2;
        size_t length = token.key.size();
        // In a script without spaces, a run of glyphs stands for a word.
        while (token.kind == GLYPH && row + 1 < tokens.size() && tokens[row + 1].kind == GLYPH &&
               tokens[row + 1].compound == token.compound && side.qualities[row + 1] < FOUND)
            hash = hash * 31 + tokens[++row].hash, rarity = std::max(rarity, tokens[row].stats.rarity), ++length;
        double weight = std::max(rarity, 0.05) * (length > 2 || token.is_number() ? 1 : 0.4);
        auto lighter =
            std::find_if(found.begin(), found.end(), [&](auto& one) { return std::abs(one.first) < float(weight); });
        found.emplace(lighter, quality < FOUND ? weight : -weight, key_of(hash));
    }
    found.resize(UNEXPLAINED_WORDS);
    for (auto [weight, key] : found) *weights++ = weight, *keys++ = key;
}

void put_explained(const Side& side, uint32_t* keys) {
    uint32_t* end = keys + EXPLAINED_WORDS;
    for (const Token& token : side.parsed.tokens)
        if (keys < end && side.quality_of(token) == 1 && !token.is_repeat && token.kind != GLYPH)
            *keys++ = key_of(token.hash);
    std::fill(keys, end, 0);
}

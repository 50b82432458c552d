#include "compare/side.hpp"

#include "compare/spelling.hpp"
#include "parse/quantities.hpp"

namespace {

// How well the other record has one of my tokens: 1 for exactly, 0 for not at all.
double quality(const Token& token, const ParsedRecord& mine, const ParsedRecord& other) {
    auto in_context = [&](int reach) {
        return contains(other.squeezed, slice(mine.squeezed, token.start - reach, token.end)) ||
               contains(other.squeezed, slice(mine.squeezed, token.start, token.end + reach));
    };
    if (token.is_letter_glyph()) {  // any three glyphs in a row that hold it
        const Token* first = &token - std::min<ptrdiff_t>(&token - mine.tokens.data(), 2);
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

}  // namespace

Side::Side(const ParsedRecord& mine, const ParsedRecord& other) : parsed(mine) {
    qualities.reserve(mine.tokens.size()), missing.reserve(mine.tokens.size());
    for (const Token& token : mine.tokens) qualities.push_back(quality(token, mine, other));
    for (const Quantity& quantity : mine.quantities)
        if (restates(quantity, other.quantities))
            for (size_t row = 0; row < mine.tokens.size(); ++row)
                if (int at = mine.tokens[row].position; quantity.start <= at && at < quantity.end) qualities[row] = 1;
}

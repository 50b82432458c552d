#include "compare/grounds.hpp"

#include "compare/equivalents.hpp"
#include "compare/packs.hpp"
#include "packing.hpp"
#include "parse/quantities.hpp"

namespace {

CitedTokens cited(const Tokens& tokens, const ParsedRecord& parsed) {
    CitedTokens all;
    all.reserve(tokens.size());
    for (const Token* token : tokens) {
        auto [first, last] = parsed.compound_of(token);
        all.push_back({token->key, token->start, token->end, first->start, last->end, first->position,
                       last->spelled_end(), token->stats.rarity, token->kind == GLYPH, first->kind == CODE});
    }
    return all;
}

// A guess of the dictionary moves the score, but a reason cannot say that it is so.
bool is_guessed(const Side& side, const Token& token, const Equivalents& equivalents, Tokens Equivalent::* own) {
    return token.kind == WORD && side.translation_of(&token - side.parsed.tokens.data()) >= FOUND &&
           !any(equivalents, [&](auto& one) { return holds(one.*own, &token); });
}

Tokens lacking(const Side& side, const Equivalents& equivalents, Tokens Equivalent::* own) {
    Tokens tokens;
    for (const Token& token : side.parsed.tokens)
        if (side.quality_of(token) < FOUND || is_guessed(side, token, equivalents, own)) tokens.push_back(&token);
    return tokens;
}

// The words that the other side spells nearly alike.
Tokens respelled(const Side& side, const Equivalents& equivalents, Tokens Equivalent::* own) {
    Tokens tokens;
    for (const Token& token : side.parsed.tokens)
        if (token.kind == WORD && side.quality_of(token) >= FOUND && side.quality_of(token) < 1 &&
            !is_guessed(side, token, equivalents, own) &&
            !any(equivalents, [&](auto& one) { return holds(one.*own, &token); }))
            tokens.push_back(&token);
    return tokens;
}

CitedRecord cited(const Side& side, const Equivalents& equivalents, Tokens Equivalent::* own) {
    const ParsedRecord& parsed = side.parsed;
    return {parsed.text,
            parsed.squeezed,
            count_of(parsed.tokens),
            parsed.scales,
            cited(lacking(side, equivalents, own), parsed),
            cited(respelled(side, equivalents, own), parsed)};
}

// The product's tokens that the offer has exactly. A long code is cited by itself, and half of a code is not shared.
Tokens shared(const Pair& pair, const Equivalents& equivalents) {
    const Side& side = pair.product;
    const Code* code = pair.has_long_code() ? pair.code->second : nullptr;
    std::vector<int> left_out;  // compounds
    for (const Token& token : side.parsed.tokens)
        if ((token.kind == CODE && side.quality_of(token) < FOUND) ||
            (code && code->start <= token.start && token.start < code->end) ||
            any(equivalents, [&](auto& one) { return holds(one.product, &token); }))
            left_out.push_back(token.compound);
    Tokens tokens;
    tokens.reserve(side.parsed.tokens.size());
    for (const Token& token : side.parsed.tokens)
        if (side.quality_of(token) == 1 && token.kind != MEASURE && !holds(left_out, token.compound))
            tokens.push_back(&token);
    return tokens;
}

Claim claim(const Text& value, const ParsedRecord& parsed) {
    Claim claim{value, {}, {}, {}};
    for (const Token& token : parsed.tokens) {
        if (token.key != value) continue;
        if (claim.pieces.empty()) claim.spelled = parsed.spelled(&token, &token);
        claim.pieces.emplace_back(parsed.piece(token));
    }
    for (const Quantity& quantity : parsed.quantities)
        if (!claim.number && quantity.text == value) claim.number = quantity.value;
    return claim;
}

void add_quantities(CitedPair& grounds, const ParsedRecord& offer, const ParsedRecord& product) {
    for (const Quantity& one : product.quantities) {
        if (!restates(one, offer.quantities)) continue;
        bool is_exact = any(offer.quantities, [&](auto& other) { return same_value(one, other); });
        if (one.is_amount()) grounds.amounts.push_back({one.text, one.count, bool(one.total), is_exact});
        grounds.same_count |= one.is_count();
    }
}

}  // namespace

std::string pack_grounds(const Comparison& comparison) {
    const Pair& pair = comparison.pair;
    const ParsedRecord &offer = *comparison.offer, &product = *comparison.product;
    Equivalents equivalents = equivalents_of(pair);
    CitedPair grounds{};
    grounds.offer = cited(pair.offer, equivalents, &Equivalent::offer);
    grounds.product = cited(pair.product, equivalents, &Equivalent::product);
    for (const Conflict& one : comparison.conflicts)
        grounds.conflicts.push_back(
            {ascii(CONFLICT_NAMES[size_t(one.kind)]), claim(one.offer, offer), claim(one.product, product), one.hard});
    for (const Equivalent& one : equivalents)
        grounds.equivalents.push_back({cited(one.offer, offer), cited(one.product, product)});
    grounds.shared = cited(shared(pair, equivalents), product);
    if (auto& code = pair.code; pair.has_long_code())
        grounds.code = {code->first->text, code->second->text, code->leftover() > 0, code->has_two_suffixes()};
    add_quantities(grounds, offer, product);
    grounds.same_barcode = offer.shares_barcode(product), grounds.same_condition = offer.same_condition(product);
    grounds.other_category =
        !offer.category.empty() && !product.category.empty() && !overlap(offer.category, product.category);
    grounds.quantity = quantity_of(comparison);
    return to_bytes(grounds);
}

CitedPair unpack_grounds(std::string_view packed) { return from_bytes<CitedPair>(packed); }

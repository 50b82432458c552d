#include "compare/substitutions.hpp"

#include "compare/spelling.hpp"

// No tuning of the limits here is on record; the `feeds` and `dedup` benchmarks would show a change.

namespace {

// A run of tokens that the other side lacks, and the keys around it.
struct Gap {
    const Token *first, *last;
    View before, after;

    int size() const { return int(last - first) + 1; }
    Text initials() const {
        Text letters;
        for (const Token* token = first; token <= last; ++token) letters += token->key[0];
        return letters;
    }
};

std::vector<Gap> gaps(const Side& side) {
    const auto& tokens = side.parsed.tokens;
    std::vector<Gap> found;
    found.reserve(side.missing.size());
    for (size_t row = 0, end; row < tokens.size(); row = end) {
        end = row + 1;
        if (side.qualities[row] >= FOUND) continue;
        bool is_number = tokens[row].is_number();
        while (!is_number && end < tokens.size() && side.qualities[end] < FOUND && !tokens[end].is_number()) ++end;
        if (end - row <= (tokens[row].kind == GLYPH ? 4u : 2u) && (row || !is_number))
            found.push_back({&tokens[row], &tokens[end - 1], row ? View(tokens[row - 1].key) : View(),
                             end < tokens.size() ? View(tokens[end].key) : View()});
    }
    return found;
}

const Gap* same_place(const Gap& mine, const std::vector<Gap>& others) {
    for (auto side : {&Gap::before, &Gap::after})
        for (const Gap& theirs : others)
            if (theirs.first->is_number() == mine.first->is_number() && theirs.*side == mine.*side &&
                (side == &Gap::before || !mine.after.empty()))
                return &theirs;
    return nullptr;
}

// A gap as its title spells it, and squeezed.
struct Wording {
    View spelled, squeezed;

    Wording(const ParsedRecord& parsed, const Gap& gap)
        : spelled(parsed.spelled(gap.first, gap.last)), squeezed(parsed.squeezed_part(gap.first, gap.last)) {}
};

// Two values of one series, rather than two ways to write one: N7 and N8, but not 25 and 24.7.
bool of_one_series(const Wording& first, const Wording& second, bool is_code) {
    View mine = first.spelled, theirs = second.spelled;
    auto is_whole = [](View text) { return how_many(text, is_alphanumeric) == count_of(text); };
    if (!is_code) return is_whole(mine) == is_whole(theirs);  // against a decimal, it is a rounding or another property
    auto shape = [](View code) {
        Text letters(code);
        std::replace_if(letters.begin(), letters.end(), is_digit, U'0');
        letters.erase(std::unique(letters.begin(), letters.end()), letters.end());
        return letters;
    };
    if (!any(mine, is_letter) && std::abs(count_of(mine) - count_of(theirs)) > 1)
        return false;  // an article number, and a size
    return shape(first.squeezed) == shape(second.squeezed) && !starts_with(mine, theirs) && !starts_with(theirs, mine);
}

// Two names that lead two titles, where the name is all that the offer lacks.
bool other_brand(const Pair& pair, const Gap& mine, const Gap& theirs) {
    const WordStats& known = mine.first->stats;
    if (!(known.leads >= 0.5 || known.rarity == 1) || theirs.first->stats.leads < 0.5) return false;
    // One product is sold under its maker's name or its label's, which a shared code gives away. But a short code is
    // any maker's, and so is one that two of the catalog's brands claim.
    bool is_one_makers = pair.has_long_code() && pair.code->length > 6 && known.rarity == 1;
    if (is_one_makers || contains(pair.offer.parsed.description, theirs.first->key)) return false;
    if (mine.first->key == theirs.initials() || theirs.first->key == mine.initials()) return false;
    int lacking = how_many(pair.product.missing, [](auto token) { return token->is_word(); });
    return lacking <= theirs.size() && (mine.size() <= theirs.size() || count_of(pair.offer.missing) == mine.size());
}

void substitution(const Pair& pair, const Gap& mine, const Gap& theirs, Conflicts& found) {
    const Token &one = *mine.first, &other = *theirs.first;
    Wording my_words(pair.offer.parsed, mine), their_words(pair.product.parsed, theirs);
    View offer = my_words.spelled, product = their_words.spelled;
    if (one.is_number()) {
        if (one.kind == MEASURE || other.kind == MEASURE) return;
        bool is_code = one.kind == CODE || other.kind == CODE;
        // "KRT 5530 B" against KRT-5520B: the same letters on both sides of the number.
        bool alike = of_one_series(my_words, their_words, is_code) ||
                     (one_letter_off(one.key, other.key) &&
                      their_words.squeezed == Text(mine.before) + other.key + Text(mine.after));
        found.emplace_back(is_code ? ConflictKind::code : ConflictKind::number, offer, product,
                           alike && !same_code(pair));
    } else if (one.kind == CODE && other.kind == CODE) {
        bool is_version = contains(offer, U".") || contains(product, U".");  // v11.5 is r11.5
        if (one_letter_off(my_words.squeezed, their_words.squeezed) && !(pair.has_long_code() && pair.code->leftover()))
            found.emplace_back(ConflictKind::code, offer, product, !is_version && !same_code(pair));
    } else if (one.script != other.script && pair.is_across_scripts()) {
        return;  // a word in another language is unknown, not different
    } else if (mine.before.empty() && other.start == 0) {
        found.emplace_back(ConflictKind::brand, offer, product, other_brand(pair, mine, theirs));
    } else if (one.is_word() && other.is_word()) {
        bool known_variants = one.stats.separates >= 0.5 && other.stats.separates >= 0.5;
        found.emplace_back(ConflictKind::word, offer, product,
                           known_variants && mine.size() == 1 && theirs.size() == 1);
    }
}

// The offer is "by" someone else than the brand that leads the product's title.
void other_maker(const Pair& pair, Conflicts& found) {
    const Token& lead = *pair.product.missing[0];
    if (lead.start || pair.product.missing.size() > 1 || lead.stats.leads < 0.5) return;
    for (size_t row = 1; row < pair.offer.missing.size(); ++row) {
        const Token &by = *pair.offer.missing[row - 1], &name = *pair.offer.missing[row];
        if (by.key == U"by" && by.end == name.start && name.kind == WORD)
            found.emplace_back(ConflictKind::brand, name.key, lead.key, !pair.has_long_code());
    }
}

// Two makers use one part number: both records name their brand, or they have no word in common at all.
void code_of_another_maker(const Pair& pair, Conflicts& found) {
    const ParsedRecord &offer = pair.offer.parsed, &product = pair.product.parsed;
    auto is_foreign = [](const Side& side, const ParsedRecord& other) {
        auto in_brand = [&](auto& token) {
            return token.is_word() && contains(side.parsed.brand, side.parsed.piece(token));
        };
        return !side.parsed.brand.empty() && !contains(other.description, side.parsed.brand) &&
               !contains(other.squeezed, side.parsed.brand) &&
               !any(side.parsed.tokens, [&](auto& one) { return in_brand(one) && side.quality_of(one) >= FOUND; });
    };
    auto shares_no_word = [](const Side& side) {
        int words = how_many(side.parsed.tokens, is_long_word);
        return words > 1 && side.parsed.tokens[0].kind == WORD &&
               how_many(side.missing, [](auto token) { return is_long_word(*token); }) == words;
    };
    if (!pair.has_long_code() || pair.is_across_scripts()) return;
    if (is_foreign(pair.offer, product) && is_foreign(pair.product, offer))
        found.emplace_back(ConflictKind::brand, offer.brand, product.brand, true);
    else if (shares_no_word(pair.offer) && shares_no_word(pair.product))
        found.emplace_back(ConflictKind::brand, offer.piece(offer.tokens[0]), product.piece(product.tokens[0]),
                           pair.code->length <= 6);
}

// Whether the two are word for word the same once each leaves out its missing tokens, from the same place on.
bool is_same_otherwise(const Side& one, const Side& other, size_t place) {
    const auto &mine = one.parsed.tokens, &theirs = other.parsed.tokens;
    auto is_same = [&](const Token& a, const Token& b) {  // or both are respelled
        return a.hash == b.hash || !(other.parsed.has(a.hash) || one.parsed.has(b.hash));
    };
    return mine.size() - one.missing.size() == theirs.size() - other.missing.size() &&
           place + one.missing.size() <= mine.size() &&
           std::equal(mine.begin(), mine.begin() + place, theirs.begin(), is_same) &&
           std::equal(mine.begin() + place + one.missing.size(), mine.end(),
                      theirs.begin() + place + other.missing.size(), is_same);
}

// Two titles that are word for word the same, but for one stretch of each. Another seller's wording of one product is
// seldom so close, and a sibling's nearly always is.
void lone_swap(const Pair& pair, Conflicts& found) {
    const auto &mine = pair.offer.missing, &theirs = pair.product.missing;
    auto is_stretch = [](const Tokens& tokens) {
        return tokens.size() <= 3 && tokens.back() - tokens[0] + 1 == count_of(tokens) &&
               !any(tokens, [](auto token) { return token->kind != WORD; }) &&
               any(tokens, [](auto token) { return is_long_word(*token); });
    };
    const ParsedRecord &offer = pair.offer.parsed, &product = pair.product.parsed;
    size_t place = mine[0] - offer.tokens.data();
    bool is_transliterated = offer.glosses.empty() && pair.from_offer.size() + pair.from_product.size() > 1;
    bool is_code_enough = same_code(pair) || (pair.has_long_code() && mine.size() + theirs.size() > 2);
    if (!is_stretch(mine) || !is_stretch(theirs) || is_code_enough || offer.shares_barcode(product) || !place ||
        !is_same_otherwise(pair.offer, pair.product, place) || offer.tokens.size() < 2 * mine.size() + 1 ||
        (mine[0]->script != theirs[0]->script && pair.is_across_scripts() && !is_transliterated))
        return;
    // A related language keeps the order of the words too.
    auto is_related = [&](auto token) { return trace(*token, offer, product) >= 0.25; };
    if (offer.is_foreign() && (any(mine, is_related) || (mine.size() > 1 && offer.unknown_share >= 0.6))) return;
    found.emplace_back(ConflictKind::word, offer.spelled(mine[0], mine.back()),
                       product.spelled(theirs[0], theirs.back()), true);
}

}  // namespace

View lone_insertion(const Pair& pair) {
    if (pair.offer.missing.empty() == pair.product.missing.empty()) return {};
    const Side& side = pair.offer.missing.empty() ? pair.product : pair.offer;
    const ParsedRecord &longer = side.parsed, &shorter = (&side == &pair.offer ? pair.product : pair.offer).parsed;
    const auto& added = side.missing;
    size_t first = added[0] - longer.tokens.data(), rest = first + added.size();
    if (!first || added.size() > 3 || longer.shares_barcode(shorter) ||
        any(added, [](auto token) { return token->kind != WORD; }) ||
        !any(added, [](auto token) { return token->key.size() > 3; }) ||
        !is_same_otherwise(pair.offer, pair.product, first))
        return {};
    char32_t before = longer.text[std::max(added[0]->position, 2) - 2];
    bool is_set_off = rest == longer.tokens.size() && !is_alphanumeric(before);
    bool has_code = pair.has_long_code() && any(pair.code->first->text, is_letter);
    return before == U'+' || !(is_set_off || has_code) ? longer.spelled(added[0], added.back()) : View();
}

void substitution_conflicts(const Pair& pair, Conflicts& found) {
    if (pair.offer.missing.empty() || pair.product.missing.empty()) return;
    std::vector<Gap> others = gaps(pair.product);
    for (const Gap& mine : gaps(pair.offer))
        if (const Gap* theirs = same_place(mine, others)) substitution(pair, mine, *theirs, found);
    other_maker(pair, found), code_of_another_maker(pair, found), lone_swap(pair, found);
}

// Different numbers or words in one place, which needs no word list: EU 42 against EU 45, lemon against lime.
#pragma once
#include "conflicts.hpp"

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

inline std::vector<Gap> gaps(const Side& side) {
    const auto& tokens = side.parsed.tokens;
    std::vector<Gap> found;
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

inline const Gap* same_place(const Gap& mine, const std::vector<Gap>& others) {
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
inline bool of_one_series(const Wording& first, const Wording& second, bool is_code) {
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
inline bool other_brand(const Pair& pair, const Gap& mine, const Gap& theirs) {
    const WordStats& known = mine.first->stats;
    if (!(known.leads >= 0.5 || known.rarity == 1) || theirs.first->stats.leads < 0.5) return false;
    // One product is sold under its maker's name or its label's, which a shared code gives away.
    if (pair.has_long_code() || contains(pair.offer.parsed.description, theirs.first->key)) return false;
    if (mine.first->key == theirs.initials() || theirs.first->key == mine.initials()) return false;
    int lacking = how_many(pair.product.missing, [](auto token) { return token->is_word(); });
    return lacking <= theirs.size() && (mine.size() <= theirs.size() || count_of(pair.offer.missing) == mine.size());
}

inline void substitution(const Pair& pair, const Gap& mine, const Gap& theirs, Conflicts& found) {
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
    } else if (mine.before.empty() && other.start == 0) {
        found.emplace_back(ConflictKind::brand, offer, product, other_brand(pair, mine, theirs));
    } else if (one.is_word() && other.is_word()) {
        bool known_variants = one.stats.separates >= 0.5 && other.stats.separates >= 0.5;
        found.emplace_back(ConflictKind::word, offer, product,
                           known_variants && mine.size() == 1 && theirs.size() == 1);
    }
}

// The offer is "by" someone else than the brand that leads the product's title.
inline void other_maker(const Pair& pair, Conflicts& found) {
    const Token& lead = *pair.product.missing[0];
    if (lead.start || pair.product.missing.size() > 1 || lead.stats.leads < 0.5) return;
    for (size_t row = 1; row < pair.offer.missing.size(); ++row) {
        const Token &by = *pair.offer.missing[row - 1], &name = *pair.offer.missing[row];
        if (by.key == U"by" && by.end == name.start && name.kind == WORD)
            found.emplace_back(ConflictKind::brand, name.key, lead.key, !pair.has_long_code());
    }
}

inline void substitution_conflicts(const Pair& pair, Conflicts& found) {
    if (pair.offer.missing.empty() || pair.product.missing.empty()) return;
    std::vector<Gap> others = gaps(pair.product);
    for (const Gap& mine : gaps(pair.offer))
        if (const Gap* theirs = same_place(mine, others)) substitution(pair, mine, *theirs, found);
    other_maker(pair, found);
}

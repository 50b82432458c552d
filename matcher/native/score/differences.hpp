// What differs between two records, in sentences: their conflicts, and the words that only one of them says.
#pragma once
#include <cstdio>

#include "compare/comparison.hpp"
#include "score/quoting.hpp"

// One side of a pair that is being explained.
struct Speaker : Quoter {
    const Side& side;
    View name;
    Text Conflict::* value;  // its side of a conflict

    Speaker(const Side& side, const Title& title, Text Conflict::* value)
        : Quoter(side.parsed, title), side(side), name(title.name), value(value) {}
};

template <class... Parts>
Text sentence(const Parts&... parts) {
    Text text;
    text.reserve((View(parts).size() + ...));
    return (text.append(parts), ...), text;
}

inline Text decimal(double number, int places) {
    char digits[320];  // enough for any double
    std::snprintf(digits, sizeof digits, "%.*f", places, number);
    std::replace(digits, digits + std::strlen(digits), ',', '.');  // whatever the locale
    return ascii(digits);
}

// Each difference once, under the kind that says most about it.
inline std::vector<const Conflict*> distinct(const Conflicts& conflicts, const Speaker& offer, const Speaker& product) {
    auto rank = [](const Conflict* one) {  // the three vague kinds are found by place alone
        bool is_vague =
            one->kind == ConflictKind::word || one->kind == ConflictKind::number || one->kind == ConflictKind::code;
        return std::pair(!one->hard, is_vague);
    };
    auto repeats = [](const Speaker& speaker, const Conflict& one, const Conflict& earlier) {
        Text squeezed = speaker.squeeze(one.*speaker.value);
        auto is_that_colour = [&](const Token& token) {
            return token.key == earlier.*speaker.value && speaker.parsed.piece(token) == squeezed;
        };
        return contains(speaker.squeeze(earlier.*speaker.value), squeezed) ||
               (earlier.kind == ConflictKind::colour && any(speaker.parsed.tokens, is_that_colour));
    };
    std::vector<const Conflict*> sorted, kept;
    for (const Conflict& one : conflicts) sorted.push_back(&one);
    std::stable_sort(sorted.begin(), sorted.end(), [&](auto one, auto other) { return rank(one) < rank(other); });
    for (const Conflict* one : sorted)
        if (one->kind == ConflictKind::condition ||
            !any(kept, [&](auto other) { return repeats(offer, *one, *other) && repeats(product, *one, *other); }))
            kept.push_back(one);
    return kept;
}

// One side of a conflict, in that side's words.
inline Text stated(const Speaker& speaker, const Conflict& conflict) {
    const ParsedRecord& parsed = speaker.parsed;
    View value = conflict.*speaker.value;
    if (conflict.kind == ConflictKind::pack) {
        for (const Quantity& count : parsed.quantities)
            if (count.text == value) return decimal(count.value, 0);
        return Text(value.empty() ? U"a single item" : value);
    }
    if (value.empty()) return conflict.kind == ConflictKind::condition ? U"new" : U"";
    if (conflict.kind == ConflictKind::number && !is_alphanumeric(value[0])) return Text(value);  // its sign differs
    if (conflict.kind == ConflictKind::colour || conflict.kind == ConflictKind::edition)
        for (const Token& token : parsed.tokens)
            if (token.key == value) return speaker.as_written(parsed.spelled(&token, &token));
    return speaker.as_written(value);
}

inline Text kind_in_words(ConflictKind kind) {
    switch (kind) {
        case ConflictKind::code:
            return U"model code";
        case ConflictKind::pack:
            return U"pack size";
        case ConflictKind::word:
        case ConflictKind::contrast:
        case ConflictKind::marker:
            return U"variant";
        default:
            return ascii(CONFLICT_NAMES[size_t(kind)]);
    }
}

inline Text conflict_in_words(const Conflict& conflict, const Speaker& offer, const Speaker& product) {
    Text mine = stated(offer, conflict), theirs = stated(product, conflict);
    View name = mine.empty() ? product.name : offer.name, said = mine.empty() ? theirs : mine;
    if (conflict.kind == ConflictKind::accessory)
        return sentence(name, conflict.hard ? U" is" : U" may be", U" an accessory: \"", said, U"\"");
    if (mine.empty() || theirs.empty())
        return sentence(kind_in_words(conflict.kind), U" differs: only ", name, U" says \"", said, U"\"");
    return sentence(kind_in_words(conflict.kind), U" differs: ", mine, U" against ", theirs);
}

// The missing tokens, but for those that a conflict has named.
inline Tokens unexplained(const Speaker& speaker, const std::vector<const Conflict*>& named) {
    Tokens tokens = speaker.side.missing;
    for (const Conflict* conflict : named) {
        Text squeezed = speaker.squeeze(conflict->*speaker.value);
        auto is_named = [&](const Token* token) {
            return token->key == conflict->*speaker.value || contains(squeezed, speaker.parsed.piece(*token));
        };
        tokens.erase(std::remove_if(tokens.begin(), tokens.end(), is_named), tokens.end());
    }
    return tokens;
}

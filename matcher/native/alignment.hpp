// Two records side by side: which parts of each the other one also has.
#pragma once
#include <optional>
#include <tuple>

#include "quantities.hpp"

constexpr double FOUND = 0.6;  // an atom of at least this quality counts as present

// Long enough for a near spelling to mean something.
inline bool is_long_word(const Atom& atom) { return atom.kind == WORD && atom.key.size() > 2; }

inline bool is_prefix_apart(View longer, View word) {
    int extra = count_of(longer) - count_of(word);
    return (extra == 2 || extra == 3) && ends_with(longer, word);
}

inline double spelling_quality(const Text& key, const Profile& mine, const Profile& other) {
    Pattern pattern(key);
    const Atom* nearest = nullptr;
    double similarity = 0.55 - 1e-9;
    for (const Atom& atom : other.atoms)
        if (is_long_word(atom))
            if (double share = pattern.similarity(atom.key) / 100; share > similarity)
                similarity = share, nearest = &atom;
    if (!nearest) return 0;
    const Text& word = nearest->key;
    if (ends_with(key, word) || ends_with(word, key))  // "decaf", "unsalted", "niegazowana": a prefix turns the meaning
        return (is_prefix_apart(key, word) || is_prefix_apart(word, key)) && !mine.has(nearest->hash) ? 0.3 : 0.65;
    if (similarity >= 0.8 || slice(word, 0, 5) == slice(key, 0, 5) || starts_with(key, word))
        return std::max(0.9 * similarity, 0.65);  // a typo, an ending or an abbreviation
    return 0.4 * similarity;
}

// How well the other record has one of my atoms: 1 for exactly, 0 for not at all.
inline double quality(const Atom& atom, const Profile& mine, const Profile& other) {
    auto in_context = [&](int reach) {
        return contains(other.squeezed, slice(mine.squeezed, atom.start - reach, atom.end)) ||
               contains(other.squeezed, slice(mine.squeezed, atom.start, atom.end + reach));
    };
    if (other.has(atom.hash)) return atom.kind != GLYPH || in_context(1) ? 1 : 0.7;
    if (atom.kind == GLYPH) return 0;
    View piece = slice(mine.squeezed, atom.start, atom.end);
    if (size_t found = other.squeezed.find(piece); found != Text::npos) {
        int start = int(found), size = count_of(piece);
        if (other.is_edge(start) && other.is_edge(start + size)) return 1;  // "blu ray" for "bluray", "3 5" for "3.5"
        if (atom.is_number()) return size > 3 ? 0.5 : 0;
        auto negates = [&](const Atom& theirs) {
            return is_long_word(theirs) && is_prefix_apart(theirs.key, atom.key);
        };
        if (atom.kind == WORD && !other.is_edge(start) && any(other.atoms, negates)) return 0.3;
        if (size > 3 || (size > 1 && in_context(3))) return 0.9;
    }
    return atom.kind == WORD && atom.key.size() > 3 ? spelling_quality(atom.key, mine, other) : 0;
}

struct Side {
    const Profile& profile;
    std::vector<double> qualities;
    std::vector<const Atom*> missing;

    Side(const Profile& mine, const Profile& other) : profile(mine) {
        qualities.reserve(mine.atoms.size()), missing.reserve(mine.atoms.size());
        for (const Atom& atom : mine.atoms) qualities.push_back(quality(atom, mine, other));
        for (const Quantity& quantity : mine.quantities)
            if (restates(quantity, other))
                for (size_t row = 0; row < mine.atoms.size(); ++row)
                    if (int at = mine.atoms[row].position; quantity.start <= at && at < quantity.end)
                        qualities[row] = 1;
        for (const Atom& atom : mine.atoms)
            if (quality_of(atom) < FOUND) missing.push_back(&atom);
    }

    double quality_of(const Atom& atom) const { return qualities[&atom - profile.atoms.data()]; }
};

// Two codes laid side by side on a number that they share, and what each has left over.
struct SharedCode {
    const Code *first, *second;
    int length;
    View first_prefix, second_prefix, first_suffix, second_suffix;

    int leftover() const {
        return count_of(first_prefix) + count_of(second_prefix) + count_of(first_suffix) + count_of(second_suffix);
    }
    // A title that gives both "AB57" and "AB57S" has named its suffix, and AB57B contradicts it.
    auto telling() const {
        return std::make_tuple(length, !leftover(), !first_suffix.empty() && !second_suffix.empty(), -leftover());
    }
};

inline const Code* code_at(const Profile& profile, const Atom& atom) {
    for (const Code& code : profile.codes)
        if (code.start <= atom.start && atom.start < code.end) return &code;
    return nullptr;  // a repeat of a code that stands elsewhere in the text
}

inline std::optional<SharedCode> extended(const Profile& first, const Atom& mine, const Profile& second,
                                          const Atom& theirs) {
    const Code *one = code_at(first, mine), *other = code_at(second, theirs);
    if (!one || !other) return {};
    View a = first.squeezed, b = second.squeezed;
    int left = 0, right = 0;
    int limit = std::min({std::max(mine.start - one->start, theirs.start - other->start), mine.start, theirs.start});
    while (left < limit && a[mine.start - left - 1] == b[theirs.start - left - 1]) ++left;
    limit = std::max(one->reach - mine.end, other->reach - theirs.end);
    limit = std::min({limit, count_of(a) - mine.end, count_of(b) - theirs.end});
    while (right < limit && a[mine.end + right] == b[theirs.end + right]) ++right;
    View my_suffix = slice(a, mine.end + right, one->end), their_suffix = slice(b, theirs.end + right, other->end);
    // Only against a suffix is a short word after the code taken for one.
    if (my_suffix.empty() && !their_suffix.empty())
        my_suffix = slice(a, mine.end + right, one->reach);
    else if (their_suffix.empty() && !my_suffix.empty())
        their_suffix = slice(b, theirs.end + right, other->reach);
    return SharedCode{one,
                      other,
                      left + mine.end - mine.start + right,
                      slice(a, one->start, mine.start - left),
                      slice(b, other->start, theirs.start - left),
                      my_suffix,
                      their_suffix};
}

// The pair of codes with the longest common part, however each is punctuated.
inline std::optional<SharedCode> shared_code(const Profile& first, const Profile& second) {
    std::optional<SharedCode> best;
    for (const Atom& theirs : second.atoms)
        if (theirs.kind == CODE && (theirs.is_number() || theirs.key.size() > 2))
            for (const Atom& mine : first.atoms)
                if (mine.kind == CODE && mine.hash == theirs.hash)
                    if (auto code = extended(first, mine, second, theirs);
                        code && (!best || code->telling() > best->telling()))
                        best = code;
    return best;
}

struct Pair {
    Side offer, product;
    std::optional<SharedCode> code;

    Pair(const Profile& first, const Profile& second)
        : offer(first, second), product(second, first), code(shared_code(first, second)) {}

    bool has_long_code() const { return code && code->length > 3; }
};

// Whether one record is an accessory, a consumable or a part for the other.
#pragma once
#include "alignment.hpp"

// Both call themselves the same kind of accessory, or both end in one article number.
inline bool same_article(const Profile& mine, const Profile& theirs) {
    if (any(mine.atoms,
            [&](auto& atom) { return atom.is_accessory && theirs.has(atom.hash) && !mine.in_target(atom); }))
        return true;
    return any(mine.codes, [&](const Code& code) {
        bool is_article = any(mine.codes, [&](auto& earlier) { return earlier.start < code.start; }) ||
                          how_many(code.text, is_digit) == count_of(code.text);
        return is_article && code.text.size() > 5 && ends_with(theirs.squeezed, code.text) &&
               code.end == count_of(mine.squeezed);
    });
}

// The other is only what this side is *for*: its name is missing there, and its target is not.
inline View made_for(const Side& side, const Profile& other) {
    const Profile& mine = side.profile;
    if (!mine.has_target()) return {};
    std::vector<const Atom*> lacking, shared;
    std::vector<Hash> wanted;
    int own = 0, shared_own = 0, shared_size = 0;
    for (const Atom& atom : mine.atoms) {
        double quality = side.quality_of(atom);
        if (mine.in_target(atom)) {
            if (quality == 1) wanted.push_back(atom.hash);
            continue;
        }
        ++own;
        if (quality >= FOUND)
            shared_own += atom.end - atom.start;
        else if (atom.is_word())
            lacking.push_back(&atom);
    }
    if (!own || 2 * count_of(lacking) < own) return {};
    // The other side is the target only if it has those words in its own name, and not after a "for" of its own.
    for (const Atom& atom : other.atoms)
        if (holds(wanted, atom.hash) && !other.in_target(atom))
            shared.push_back(&atom), shared_size += atom.end - atom.start;
    // A brand and a model name the target, however long the rest of its title is.
    int lead = std::min(count_of(other.atoms), 2);
    bool is_named = !shared_own && any(shared, [](auto atom) { return atom->kind == CODE; }) &&
                    count_of(shared) >= lead && shared[lead - 1] == &other.atoms[lead - 1];
    double least = is_named ? 0 : std::max<double>(shared_own, 0.25 * count_of(other.squeezed));
    return shared_size > least ? mine.spelled(lacking.front(), lacking.back()) : View();
}

// The other's brand and model, then a word such as "case" in place of the rest of its title.
inline View named_accessory(const Side& side, const Side& other) {
    const Profile &mine = side.profile, &theirs = other.profile;
    const Text& noun = mine.accessory;
    if (noun.empty() || mine.is_bundle || !theirs.accessory.empty() || theirs.has_target() || other.missing.empty() ||
        any(theirs.atoms, [](auto& atom) { return atom.is_accessory; }) || contains(theirs.squeezed, noun) ||
        contains(theirs.description, noun))
        return {};
    int before = int(mine.text.find(noun));
    bool has_model = any(mine.atoms, [&](auto& atom) {
        return atom.position < before && theirs.has(atom.hash) && (atom.kind == CODE || atom.kind == NUMBER);
    });
    // A title that goes on to give the product's measures describes the product: "Watch 5, steel case, 44 mm".
    bool is_brief = side.missing.size() <= 6 && mine.quantities.empty();
    return has_model && is_brief && other.missing[0] - theirs.atoms.data() >= 2 ? View(noun) : View();
}

// What this side is, if it is plainly an accessory for the other.
inline View accessory_name(const Side& side, const Side& other) {
    if ((!side.profile.has_target() && side.profile.accessory.empty()) || same_article(side.profile, other.profile))
        return {};
    View name = made_for(side, other.profile);
    return name.empty() ? named_accessory(side, other) : name;
}

// A word that hints at an accessory, and that the other side lacks.
inline View accessory_word(const Side& side) {
    for (const Atom* atom : side.missing)
        if (atom->is_accessory && atom->kind == WORD) return atom->key;
    return {};
}

// Two records, aligned, with their conflicts.
#pragma once
#include "compare/conflicts.hpp"

struct Comparison {
    RecordPointer offer, product;
    Pair pair;
    Conflicts conflicts;

    Comparison(RecordPointer first, RecordPointer second);

    // The same whichever record comes first: the wordier takes the offer's part.
    static bool is_wordier(const ParsedRecord& first, const ParsedRecord& second);

    bool bars_match() const {
        return any(conflicts, [](auto& conflict) { return conflict.hard; });
    }
    int hard_conflicts() const {
        return how_many(conflicts, [](auto& one) { return one.hard && one.kind != ConflictKind::condition; });
    }

    // Not even a judge can overrule these.
    bool firm_conflict() const {
        for (ConflictKind kind : {ConflictKind::barcode, ConflictKind::amount, ConflictKind::measure,
                                  ConflictKind::pack, ConflictKind::condition})
            if (any(conflicts, [&](auto& one) { return one.hard && one.kind == kind; })) return true;
        return false;
    }

    // Dedup never joins such records. A hard conflict in a word or a brand is too often a copy's own wording for that.
    bool cannot_link() const {
        return any(conflicts, [](auto& one) {
            return one.hard && one.kind != ConflictKind::word && one.kind != ConflictKind::brand;
        });
    }

    // 0 for none, 1 for a possible conflict of this kind, 2 for a hard one.
    int conflict_level(ConflictKind kind) const {
        int level = 0;
        for (const Conflict& one : conflicts)
            if (one.kind == kind) level = std::max(level, 1 + one.hard);
        return level;
    }

    bool alike() const { return pair.offer.missing.empty() && pair.product.missing.empty() && conflicts.empty(); }
};

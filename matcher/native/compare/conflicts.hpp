// Facts that two records both state, and state differently.
#pragma once
#include <array>

#include "compare/alignment.hpp"

// clang-format off
enum class ConflictKind {
    barcode, amount, measure, pack, code, number, colour, size, edition, word, accessory, brand, contrast, marker,
    condition  // bars a match, and is no feature: a used item is still that product, and goes to review
};
constexpr std::array<const char*, 15> CONFLICT_NAMES = {
    "barcode", "amount", "measure", "pack", "code", "number", "colour", "size", "edition", "word", "accessory", "brand",
    "contrast", "marker", "condition"};
// clang-format on
constexpr size_t SCORED_CONFLICTS = size_t(ConflictKind::condition);

struct Conflict {
    ConflictKind kind;
    Text offer, product;  // empty where the side is silent
    bool hard;            // beyond doubt, so that it bars an automatic match

    Conflict(ConflictKind kind, View offer, View product, bool hard)
        : kind(kind), offer(offer), product(product), hard(hard) {}
};
using Conflicts = std::vector<Conflict>;

bool same_code(const Pair& pair);

// Both are squeezed.
bool one_letter_off(View mine, View theirs);

void fact_conflicts(const Pair& pair, Conflicts& found);

// Two records side by side: which parts of each the other one also has.
#pragma once
#include <optional>
#include <tuple>

#include "compare/languages.hpp"

// Two codes laid side by side on a number that they share, and what each has left over.
struct SharedCode {
    const Code *first, *second;
    int length;
    View first_prefix, second_prefix, first_suffix, second_suffix;

    int leftover() const {
        return count_of(first_prefix) + count_of(second_prefix) + count_of(first_suffix) + count_of(second_suffix);
    }
    bool has_two_suffixes() const { return !first_suffix.empty() && !second_suffix.empty(); }
    // A title that gives both "AB57" and "AB57S" has named its suffix, and AB57B contradicts it.
    auto telling() const { return std::make_tuple(length, !leftover(), has_two_suffixes(), -leftover()); }
};

struct Pair {
    Side offer, product;
    std::optional<SharedCode> code;
    Bridges from_offer, from_product;
    double foreignness;  // from 0 to 1: how far their words cannot be compared

    Pair(const ParsedRecord& first, const ParsedRecord& second);

    bool has_long_code() const { return code && code->length > 3; }
    bool is_across_scripts() const {
        return other_script(offer.parsed, product.parsed) >= 0.5 || other_script(product.parsed, offer.parsed) >= 0.5;
    }
};

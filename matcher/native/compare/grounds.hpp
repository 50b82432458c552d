// What the reasons for a pair can cite, as data that outlives its comparison. model/reasons/ puts it into words.
// _native.pyi describes each field.
#pragma once
#include <optional>

#include "compare/comparison.hpp"

struct CitedToken {
    Text key;
    int start, end, compound_start, compound_end, text_start, text_end;
    double rarity;
    bool is_glyph, in_code;

    template <class Visit>
    void fields(Visit& visit) {
        visit(key, start, end, compound_start, compound_end, text_start, text_end, rarity, is_glyph, in_code);
    }
};
using CitedTokens = std::vector<CitedToken>;

struct CitedRecord {
    Text text, squeezed;
    int token_count;
    std::vector<ScaleValue> scales;
    CitedTokens missing, respelled;

    template <class Visit>
    void fields(Visit& visit) {
        visit(text, squeezed, token_count, scales, missing, respelled);
    }
};

struct Claim {
    Text value, spelled;
    std::vector<Text> pieces;
    std::optional<double> number;

    template <class Visit>
    void fields(Visit& visit) {
        visit(value, spelled, pieces, number);
    }
};

struct CitedConflict {
    Text kind;
    Claim offer, product;
    bool hard;

    template <class Visit>
    void fields(Visit& visit) {
        visit(kind, offer, product, hard);
    }
};

struct CitedEquivalent {
    CitedTokens offer, product;

    template <class Visit>
    void fields(Visit& visit) {
        visit(offer, product);
    }
};

struct CitedCode {
    Text offer, product;
    bool has_leftover, has_two_suffixes;

    template <class Visit>
    void fields(Visit& visit) {
        visit(offer, product, has_leftover, has_two_suffixes);
    }
};

struct CitedAmount {
    Text text;
    int items;
    bool is_total, is_exact;

    template <class Visit>
    void fields(Visit& visit) {
        visit(text, items, is_total, is_exact);
    }
};

struct CitedPair {
    CitedRecord offer, product;
    std::vector<CitedConflict> conflicts;
    std::vector<CitedEquivalent> equivalents;
    CitedTokens shared;
    std::optional<CitedCode> code;
    std::vector<CitedAmount> amounts;
    bool same_count, same_barcode, same_condition, other_category;
    int quantity;

    template <class Visit>
    void fields(Visit& visit) {
        visit(offer, product, conflicts, equivalents, shared, code, amounts, same_count, same_barcode, same_condition,
              other_category, quantity);
    }
};

std::string pack_grounds(const Comparison& comparison);
CitedPair unpack_grounds(std::string_view packed);

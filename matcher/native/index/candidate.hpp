// A product that an index proposed for an offer.
#pragma once
#include <algorithm>
#include <array>

// No tuning of it is on record; the `labels` benchmark would show a change.
constexpr size_t CONFIRMED_KEPT = 4;

struct Candidate {
    int offer, row;
    float ngram_cosine;
    int barcode_holders;                        // how many products have the offer's barcode, if this one has it
    std::array<int, CONFIRMED_KEPT> confirmed;  // its confirmed offers that are near, nearest first; then -1
    float confirmed_cosine;                     // of the first
    float bridge;                               // for a foreign offer, its cosine by `bridging_terms`
    float meaning;  // and their nearness by the multilingual encoder, which retrieval/meanings.py fills in

    float nearness() const { return std::max(ngram_cosine, confirmed_cosine); }
};

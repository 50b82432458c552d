// What the catalog alone tells about its words: how rare each is, and which ones separate siblings.
#pragma once
#include <array>
#include <tuple>
#include <unordered_map>

#include "parse/record.hpp"

// Products that have the word, that it separates from a sibling, that it leads, and where it precedes a separator.
enum WordCount { HAVING, SEPARATING, LEADING, PRECEDING, WORD_COUNTS };
using WordCounts = std::unordered_map<Hash, std::array<uint32_t, WORD_COUNTS>>;

// Siblings are products that become equal when each leaves out one word, or a few glyphs, or nothing.
struct Remainder {
    Hash rest;  // the sum of the keys that stay
    std::array<Hash, 3> left_out;
    Hash before;

    bool operator<(const Remainder& other) const {
        if (rest != other.rest) return rest < other.rest;
        return std::tie(left_out, before) < std::tie(other.left_out, other.before);
    }
    bool operator==(const Remainder& other) const { return rest == other.rest && left_out == other.left_out; }
};

void count_words(const ParsedRecord& parsed, WordCounts& counts, std::vector<Remainder>& remainders);

// All of the catalog's remainders that have one `rest` must come in one call.
void count_siblings(std::vector<Remainder> remainders, WordCounts& counts);

WordStats word_stats(const uint32_t* counts, size_t products);

// Words that count as the same though two records write them otherwise.
#pragma once
#include "compare/alignment.hpp"

// The offer's words, and the product's that they stand for.
struct Equivalent {
    Tokens offer, product;
};
using Equivalents = std::vector<Equivalent>;

// By sound, by the dictionary or by the glossary. Overlapping runs for one word of the product are joined.
Equivalents equivalents_of(const Pair& pair);

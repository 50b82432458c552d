// The words of a pair as numbers, so that a whole file's can be counted.
#pragma once
#include "compare/side.hpp"

constexpr size_t UNEXPLAINED_WORDS = 6, EXPLAINED_WORDS = 12;  // of one side

// Writes the weightiest words that the other side lacks, or has only nearly alike. The latter get a negative weight.
void put_unexplained(const Side& side, uint32_t* keys, float* weights);

// Writes the first words that the other side has exactly.
void put_explained(const Side& side, uint32_t* keys);

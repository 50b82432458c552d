// What a record is listed and searched under.
#pragma once
#include "parse/record.hpp"

using Term = uint32_t;

inline Term barcode_term(View barcode) { return Term(hash_of(barcode, 3)); }
inline Term word_term(View key) { return Term(hash_of(key, 1 << 24)); }

std::vector<Term> terms_of(const ParsedRecord& parsed);

// What a row is listed under besides its terms. These have no part in a cosine.
std::vector<Term> further_terms(const ParsedRecord& parsed);

// What an offer may share with a product that is worded otherwise, each with a factor for its weight. The words of a
// foreign offer are also searched for by their Latin trigrams.
std::vector<std::pair<Term, float>> bridging_terms(const ParsedRecord& offer, bool is_foreign);

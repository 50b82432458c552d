// An offer that is several of its product.
#pragma once
#include "compare/comparison.hpp"

// Whether the record has this number as anything that might count items: not the 2 of "2 kg", nor the 6 of B6.
bool may_count(const ParsedRecord& parsed, int number);

// A count that only its shape gives away, as in "Caja x 12", and that the other side does not state.
void shaped_pack_conflict(const Pair& pair, Conflicts& found);

// How many of the product the offer is. It is 1 unless the two differ in their counts and agree in the rest.
int quantity_of(const Comparison& comparison);

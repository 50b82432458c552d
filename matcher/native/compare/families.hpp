// What the variants of one model have in common, such as its sizes, colours and flavours.
#pragma once
#include "parse/record.hpp"

// Variants share one of these. A price of 0 is unknown.
std::vector<Hash> family_keys(const ParsedRecord& parsed, double price, bool has_brand);

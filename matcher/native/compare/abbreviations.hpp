// A till's abbreviation, initials, or a title that is cut off, for words that nothing else explains.
#pragma once
#include "compare/side.hpp"

void read_abbreviations(Side& side, Side& other);

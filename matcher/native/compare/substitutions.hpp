// Different numbers or words in one place, which needs no word list: EU 42 against EU 45, lemon against lime.
#pragma once
#include "compare/conflicts.hpp"

// The few words that one title adds to the other, which it otherwise repeats word for word. They do not count at its
// start, after punctuation at its end, or beside a shared code, unless a plus sign joins them on.
View lone_insertion(const Pair& pair);

void substitution_conflicts(const Pair& pair, Conflicts& found);

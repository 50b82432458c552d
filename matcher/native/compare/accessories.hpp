// Whether one record is an accessory, a consumable or a part for the other.
#pragma once
#include "compare/side.hpp"

// The other's whole title, and then a name that ends in a word such as "bracket".
View trailing_accessory(const Side& side, const Side& other);

// What this side is, if it is plainly an accessory for the other.
View accessory_name(const Side& side, const Side& other);

// A word that hints at an accessory, and that the other side lacks.
View accessory_word(const Side& side);

// When two quantities say the same.
#pragma once
#include <cmath>

#include "parse/record.hpp"

inline bool is_close(double first, double second, double share) {
    return std::abs(first - second) <= share * std::max(std::abs(first), std::abs(second));
}

// The number that a text begins with, where a comma is a decimal point.
double figure_of(View text);

bool same_value(const Quantity& first, const Quantity& second, double times = 1);

bool is_total(const Quantity& total, const Quantity& item);

// Whether one of the others says the same, perhaps as a pack's total: 9 l for 6 x 1.5 l.
bool restates(const Quantity& quantity, const std::vector<Quantity>& others);

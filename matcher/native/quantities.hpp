// When two quantities say the same.
#pragma once
#include <cmath>

#include "record.hpp"

constexpr double ROUNDING = 0.025;
constexpr double LAST_DIGIT = 0.0008;  // 691.2 g is sold as 691 g

inline bool is_close(double first, double second, double share) {
    return std::abs(first - second) <= share * std::max(std::abs(first), std::abs(second));
}

inline bool same_value(const Quantity& first, const Quantity& second, double times = 1) {
    if (first.dimension != second.dimension) return false;
    auto unit = [](const Text& text) { return slice(text, count_of(text) - 2, count_of(text)); };
    // 1 TB is 1000 or 1024 GB, but 500 GB is not 512 GB.
    bool converted =
        first.dimension == U"capacity" ? unit(first.text) != unit(second.text) : first.rounded != second.rounded;
    return is_close(first.value, second.value * times, converted ? ROUNDING : LAST_DIGIT);
}

inline bool is_total(const Quantity& total, const Quantity& item) {
    return item.count > 1 && total.count == 1 && same_value(total, item, item.count);
}

// One pack's item is not another's total: 2x32GB against 32GB (2x16GB).
inline bool same_role(const Quantity& first, const Quantity& second) {
    const Quantity &item = second.total ? first : second, &total = second.total ? second : first;
    return same_value(first, second) && !(total.total && item.multiplied && item.count > 1);
}

// Whether one of the others says the same, perhaps as a pack's total: 9 l for 6 x 1.5 l.
inline bool restates(const Quantity& quantity, const std::vector<Quantity>& others) {
    return any(others, [&](auto& theirs) {
        return same_role(quantity, theirs) || is_total(quantity, theirs) || is_total(theirs, quantity);
    });
}

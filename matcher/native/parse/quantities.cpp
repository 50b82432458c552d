#include "parse/quantities.hpp"

namespace {

// No tuning of these is on record; the `feeds` benchmark would show a change.
constexpr double ROUNDING = 0.025;     // 1024 GB is sold as 1 TB
constexpr double LAST_DIGIT = 0.0008;  // 691.2 g is sold as 691 g

// One pack's item is not another's total: 2x32GB against 32GB (2x16GB).
bool same_role(const Quantity& first, const Quantity& second) {
    const Quantity &item = second.total ? first : second, &total = second.total ? second : first;
    return same_value(first, second) && !(total.total && item.multiplied && item.count > 1);
}

}  // namespace

bool same_value(const Quantity& first, const Quantity& second, double times) {
    if (first.dimension != second.dimension) return false;
    auto unit = [](const Text& text) { return slice(text, count_of(text) - 2, count_of(text)); };
    // 1 TB is 1000 or 1024 GB, but 500 GB is not 512 GB.
    bool converted =
        first.dimension == U"capacity" ? unit(first.text) != unit(second.text) : first.rounded != second.rounded;
    return is_close(first.value, second.value * times, converted ? ROUNDING : LAST_DIGIT);
}

bool is_total(const Quantity& total, const Quantity& item) {
    return item.count > 1 && total.count == 1 && same_value(total, item, item.count);
}

bool restates(const Quantity& quantity, const std::vector<Quantity>& others) {
    return any(others, [&](auto& theirs) {
        return same_role(quantity, theirs) || is_total(quantity, theirs) || is_total(theirs, quantity);
    });
}

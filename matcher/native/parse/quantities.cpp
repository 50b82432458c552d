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

// "1,000 l" was read as one litre, but beside "1000 l" its comma marks the thousands.
bool is_grouped(const Quantity& small, const Quantity& large) {
    if (!is_close(small.value * 1000, large.value, 1e-9)) return false;
    size_t point = small.text.find_first_not_of(U"0123456789");
    return point != Text::npos && small.text[0] != '0' && holds(View(U".,"), small.text[point]) &&
           small.text.find_first_not_of(U"0123456789", point + 1) == point + 4 &&
           is_close(figure_of(small.text) * 1000, figure_of(large.text), 1e-9);
}

}  // namespace

double figure_of(View text) {
    double value = 0, scale = 0;
    for (char32_t letter : text) {
        if (is_ascii_digit(letter))
            value = 10 * value + (letter - '0'), scale *= 10;
        else if (!scale && (letter == '.' || letter == ','))
            scale = 1;
        else
            break;
    }
    return scale ? value / scale : value;
}

bool same_value(const Quantity& first, const Quantity& second, double times) {
    if (first.dimension != second.dimension) return false;
    auto unit = [](const Text& text) { return slice(text, count_of(text) - 2, count_of(text)); };
    // 1 TB is 1000 or 1024 GB, but 500 GB is not 512 GB.
    bool converted =
        first.dimension == U"capacity" ? unit(first.text) != unit(second.text) : first.rounded != second.rounded;
    return is_close(first.value, second.value * times, converted ? ROUNDING : LAST_DIGIT) ||
           (times == 1 && (is_grouped(first, second) || is_grouped(second, first)));
}

bool is_total(const Quantity& total, const Quantity& item) {
    return item.count > 1 && total.count == 1 && same_value(total, item, item.count);
}

bool restates(const Quantity& quantity, const std::vector<Quantity>& others) {
    return any(others, [&](auto& theirs) {
        return same_role(quantity, theirs) || is_total(quantity, theirs) || is_total(theirs, quantity);
    });
}

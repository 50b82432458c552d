// A view of an array.
#pragma once
#include <algorithm>
#include <cstdint>
#include <vector>

template <class Item>
struct Span {
    const Item *first = nullptr, *last = nullptr;

    Span() = default;
    Span(const Item* first, const Item* last) : first(first), last(last) {}
    Span(const std::vector<Item>& items) : first(items.data()), last(first + items.size()) {}
    const Item* data() const { return first; }
    const Item* begin() const { return first; }
    const Item* end() const { return last; }
    size_t size() const { return size_t(last - first); }
    const Item& operator[](size_t at) const { return first[at]; }
    Span part(Span<uint64_t> starts, size_t row) const { return {first + starts[row], first + starts[row + 1]}; }
    // Its position among sorted hashes, whose values tell roughly where they lie; the size if it is not there.
    size_t find(Item item) const {
        if (first == last) return 0;
        size_t low = (uint64_t(item) >> (8 * sizeof(Item) - 32)) * size() >> 32, high = low + 1;
        for (size_t step = 8; low && first[low] > item; step *= 2) high = low, low -= std::min(step, low);
        for (size_t step = 8; high < size() && first[high - 1] < item; step *= 2)
            low = high, high = std::min(high + step, size());
        const Item* found = first + low;  // a search by halves, without a branch to mispredict
        for (size_t count = high - low; count > 1; count -= count / 2) found += count / 2 * (found[count / 2] <= item);
        return *found == item ? size_t(found - first) : size();
    }
};

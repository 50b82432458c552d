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
        int64_t count = int64_t(size()), guess = 0;
        auto expected = [&](Item one) { return int64_t((uint64_t(one) >> (8 * sizeof(Item) - 32)) * count >> 32); };
        for (int step = 0; step < 3; ++step)  // each leaves about the root of the error
            guess = std::clamp<int64_t>(guess + expected(item) - (step ? expected(first[guess]) : 0), 0, count - 1);
        size_t low = size_t(guess), high = low + 1;
        for (size_t step = 8; low && first[low] > item; step *= 2) high = low, low -= std::min(step, low);
        for (size_t step = 8; high < size() && first[high - 1] < item; step *= 2)
            low = high, high = std::min(high + step, size());
        const Item* found = first + low;  // a search by halves, without a branch to mispredict
        for (size_t left = high - low; left > 1; left -= left / 2) found += left / 2 * (found[left / 2] <= item);
        return *found == item ? size_t(found - first) : size();
    }
};

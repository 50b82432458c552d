// Algorithms on whole containers.
#pragma once
#include <algorithm>
#include <iterator>
#include <vector>

template <class Items>
int count_of(const Items& items) {
    return static_cast<int>(items.size());
}
template <class Items, class Test>
bool any(const Items& items, Test test) {
    return std::any_of(std::begin(items), std::end(items), test);
}
template <class Items, class Test>
int how_many(const Items& items, Test test) {
    return int(std::count_if(std::begin(items), std::end(items), test));
}
template <class Items, class Item>
bool holds(const Items& items, const Item& item) {
    return std::find(std::begin(items), std::end(items), item) != std::end(items);
}
template <class Item>
int overlap(const std::vector<Item>& mine, const std::vector<Item>& theirs) {
    return how_many(mine, [&](const Item& item) { return holds(theirs, item); });
}
// Asks for memory that will soon be read, so that the waits for several places overlap.
template <class Items>
void prefetch(const Items& items) {
    auto* first = reinterpret_cast<const char*>(std::data(items));
    for (size_t at = 0; at < std::size(items) * sizeof *std::data(items); at += 64) __builtin_prefetch(first + at);
}
template <class Item>
void make_set(std::vector<Item>& items) {
    std::sort(items.begin(), items.end());
    items.erase(std::unique(items.begin(), items.end()), items.end());
}

// Text as code points, so that positions are Python's, and how alike two texts are.
#pragma once
#include <Python.h>

#include <algorithm>
#include <bitset>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

using Text = std::u32string;
using View = std::u32string_view;
using Hash = uint64_t;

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

inline bool is_ascii_digit(char32_t c) { return c >= '0' && c <= '9'; }
inline bool is_digit(char32_t c) { return c < 128 ? is_ascii_digit(c) : Py_UNICODE_ISDIGIT(c); }
inline bool is_letter(char32_t c) { return Py_UNICODE_ISALPHA(c); }
inline bool is_alphanumeric(char32_t c) { return Py_UNICODE_ISALNUM(c); }
inline bool is_ascii(View text) {
    return !any(text, [](char32_t c) { return c > 127; });
}
// As `text.find` does, which is slow for wide characters. Four places at a time are tested for its first and last one.
inline size_t find_in(View text, View part, size_t at = 0) {
    using Four = uint32_t __attribute__((vector_size(16)));
    using Two = uint64_t __attribute__((vector_size(16)));
    for (; !part.empty() && at + part.size() + 3 <= text.size(); at += 4) {
        Four firsts, lasts;
        std::memcpy(&firsts, &text[at], sizeof firsts), std::memcpy(&lasts, &text[at + part.size() - 1], sizeof lasts);
        auto fits = (firsts == uint32_t(part.front())) & (lasts == uint32_t(part.back()));
        if (Two(fits)[0] | Two(fits)[1])
            for (size_t n = 0; n < 4; ++n)
                if (fits[n] && std::equal(part.begin(), part.end(), &text[at + n])) return at + n;
    }
    return text.find(part, at);
}
inline bool contains(View text, View part) { return find_in(text, part) != View::npos; }
inline bool starts_with(View text, View part) { return text.substr(0, part.size()) == part; }
inline bool ends_with(View text, View part) {
    return text.size() >= part.size() && text.substr(text.size() - part.size()) == part;
}

// Empty where the bounds cross or lie outside.
inline View slice(View text, int start, int end) {
    start = std::max(start, 0), end = std::min(end, count_of(text));
    return start < end ? text.substr(start, end - start) : View();
}

inline Text ascii(const std::string& text) { return Text(text.begin(), text.end()); }

// Saved indexes depend on these values.
constexpr Hash hash_of(View text, Hash seed = 0) {
    Hash hash = 0xcbf29ce484222325 ^ seed;
    for (char32_t c : text) hash = (hash ^ c) * 0x100000001b3;
    hash = (hash ^ hash >> 32) * 0x9e3779b97f4a7c15;
    return hash ^ hash >> 29;
}

// A bit for each character, which several share.
inline uint64_t letters_of(View text) {
    uint64_t letters = 0;
    for (char32_t c : text) letters |= uint64_t(1) << c % 64;
    return letters;
}

// Without the instruction for it, which not every processor has, the library's own is a call.
inline int bit_count(uint64_t bits) {
    bits -= bits >> 1 & 0x5555555555555555;
    bits = (bits & 0x3333333333333333) + (bits >> 2 & 0x3333333333333333);
    return int(((bits + (bits >> 4)) & 0x0f0f0f0f0f0f0f0f) * 0x0101010101010101 >> 56);
}

// The longest common subsequence with one text, by bit vectors (Hyyrö 2004).
class Pattern {
  public:
    explicit Pattern(View text) : size_(count_of(text)), words_(size_ / 64 + 1) {
        for (char32_t c : text)
            if (slot(c) == ASCII) others_ += c;
        size_t size = (ASCII + 1 + others_.size()) * words_;
        if (size > std::size(few_)) many_.resize(size), masks_ = many_.data();
        std::fill_n(masks_, size, 0);
        for (int at = 0; at < size_; ++at) {
            masks_[slot(text[at]) * words_ + at / 64] |= uint64_t(1) << at % 64;
        }
    }

    Pattern(const Pattern&) = delete;

    bool has(char32_t c) const { return words_ > 1 || masks_[slot(c)]; }

    // From 0 to 100: the share of both texts that the subsequence covers.
    double similarity(View other) const {
        return size_ + other.size() ? 200.0 * common(other) / double(size_ + other.size()) : 100;
    }

  private:
    static constexpr size_t ASCII = 128;  // also the slot of a character that the text lacks

    size_t slot(char32_t c) const { return c < ASCII ? c : ASCII + (others_.find(c) + 1); }

    int common(View other) const {
        if (words_ == 1) {
            uint64_t state = ~uint64_t(0);
            for (char32_t c : other) {
                uint64_t hits = state & masks_[slot(c)];
                state = (state + hits) | (state - hits);
            }
            return bit_count(~state);
        }
        std::vector<uint64_t> states(words_, ~uint64_t(0));
        for (char32_t c : other) {
            const uint64_t* mask = &masks_[slot(c) * words_];
            uint64_t carry = 0;
            for (uint64_t& state : states) {
                uint64_t hits = state & *mask++, partial = state + carry, sum = partial + hits;
                carry = partial < carry || sum < hits;
                state = sum | (state - hits);
            }
        }
        int length = 0;
        for (uint64_t state : states) length += bit_count(~state);
        return length;
    }

    int size_, words_;
    uint64_t few_[3 * (ASCII + 1)], *masks_ = few_;  // most texts need no allocation
    std::vector<uint64_t> many_;
    Text others_;
};

// The best similarity of `part` with any stretch of `text` as long as itself, or with an end of it.
inline double partial_similarity(View part, View text) {
    Pattern pattern(part);
    int length = count_of(part), size = count_of(text);
    double best = 0;
    for (int end = 1; end < size; ++end)
        if (pattern.has(text[end - 1])) best = std::max(best, pattern.similarity(slice(text, end - length, end)));
    for (int start = std::max(size - length, 0); start < size; ++start)
        if (pattern.has(text[start])) best = std::max(best, pattern.similarity(text.substr(start)));
    return best;
}

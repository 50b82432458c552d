// How alike two texts are. RapidFuzz's C++ headers (4.1) give the same values, but on real offers they take 3 times as
// long for words, 5.5 times for a code within a title, and 0.9 times for whole titles.
#pragma once
#include "text/text.hpp"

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
double partial_similarity(View part, View text);

// The rising positions of the records that have a term, in 16 bits each: the gap to the one before.
#pragma once
#include "span.hpp"

// A gap of 0 says that the position itself follows, in two halves. The first one comes after NO_POSITION.
constexpr uint32_t NO_POSITION = UINT32_MAX;

inline void append_posting(std::vector<uint16_t>& gaps, uint32_t previous, uint32_t position) {
    if (uint32_t gap = position - previous; gap <= UINT16_MAX)
        gaps.push_back(uint16_t(gap));
    else
        gaps.insert(gaps.end(), {0, uint16_t(position), uint16_t(position >> 16)});
}

struct Postings {
    Span<uint16_t> unread;
    float weight = 0;
    uint32_t position = NO_POSITION;  // before the first `advance`, and at the end

    void advance() {
        if (__builtin_expect(unread.first == unread.last, 0))
            position = NO_POSITION;
        else if (uint16_t gap = *unread.first++; __builtin_expect(gap, 1))
            position += gap;
        else
            position = unread[0] | uint32_t(unread[1]) << 16, unread.first += 2;
    }
};

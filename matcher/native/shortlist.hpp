// The rows with the largest sums over some lists of postings.
#pragma once
#include <cfloat>

#include "span.hpp"

struct Hit {
    int row;
    float cosine;

    bool operator<(const Hit& other) const { return cosine != other.cosine ? cosine > other.cosine : row < other.row; }
};

struct Postings {
    Span<uint32_t> rows;  // rising
    float weight;
};

// Up to `count` rows, in no order, by the weights of their lists times their inverse norms.
inline std::vector<Hit> shortlist(std::vector<Postings> lists, Span<float> inverse_norms, size_t count) {
    constexpr size_t BLOCK = 1 << 14;  // rows that are summed at a time, so that their sums stay in the cache
    thread_local std::vector<float> block_sums(BLOCK);
    thread_local std::vector<uint32_t> block_touched(BLOCK + 1);
    float* sums = block_sums.data();
    std::vector<Hit> hits;
    float least = FLT_MIN;
    auto trim = [&] {
        std::nth_element(hits.begin(), hits.begin() + count, hits.end());
        least = std::max(least, hits[count].cosine);
        hits.resize(count);
    };
    for (size_t start = 0; start < inverse_norms.size(); start += BLOCK) {
        const float* norms = inverse_norms.first + start;
        uint32_t *touched = block_touched.data(), *next = touched;
        for (Postings& unread : lists) {
            auto [rows, weight] = unread;
            for (; rows.first != rows.last && *rows.first < start + BLOCK; ++rows.first) {
                uint32_t at = uint32_t(*rows.first - start);
                __builtin_prefetch(norms + at, 0, 2);
                *next = at, next += sums[at] == 0, sums[at] += weight;
            }
            unread.rows = rows;
        }
        for (; touched != next; sums[*touched++] = 0) {
            float rough = sums[*touched] * norms[*touched];
            if (rough < least) continue;
            hits.push_back({int(start + *touched), rough});
            if (hits.size() > 2 * count) trim();
        }
    }
    if (hits.size() > count) trim();
    return hits;
}

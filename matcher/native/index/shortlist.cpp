#include "index/shortlist.hpp"

#include <cstring>

// Returns how many groups were touched, and lists them.
size_t Shortlist::add_up(std::vector<Postings>& lists, uint32_t start, float* sums, uint16_t* groups) {
    bool is_touched[BLOCK / GROUP] = {};
    for (Postings& unread : lists) {
        Postings list = unread;
        for (; list.position < start + BLOCK; list.advance())
            sums[list.position - start] += list.weight, is_touched[(list.position - start) / GROUP] = true;
        unread = list;
    }
    size_t count = 0;
    for (uint16_t first = 0; first < BLOCK / GROUP; first += 8) {
        uint64_t any_of_eight;  // in a large index, a search for rare terms touches few
        std::memcpy(&any_of_eight, is_touched + first, sizeof any_of_eight);
        if (!any_of_eight) continue;
        for (uint16_t group = first; group < first + 8; ++group) groups[count] = group, count += is_touched[group];
    }
    return count;
}

// A value that enough of a block's positions reach, and not many more. It spares sorting out all the lower ones.
WIDE float Shortlist::sure_to_be_reached(const float* sums, const InverseNorms& norms, size_t start) const {
    constexpr size_t LANES = 256, SAMPLED = 1 << 14;
    float highest[LANES] = {};
    for (size_t at = 0; at + LANES <= std::min(norms.size() - start, SAMPLED); at += LANES)
        for (size_t lane = 0; lane < LANES; ++lane) {
            float value = sums[at + lane] * norms[start + at + lane];
            highest[lane] = value > highest[lane] ? value : highest[lane];
        }
    uint32_t bits = 0;  // positive floats are in the order of their bits, so this searches by halves
    float reached = 0;
    for (uint32_t bit = 1 << 30; bit >= 1 << 17; bit >>= 1) {
        float tried;
        uint32_t more = bits | bit, reaching = 0;
        std::memcpy(&tried, &more, sizeof tried);
        for (float value : highest) reaching += value >= tried;
        if (reaching >= count_) bits = more, reached = tried;
    }
    return reached;
}

// The next group that may have a hit, from the nth on. The sums of those before it are cleared.
WIDE size_t Shortlist::next_reaching(const uint16_t* groups, size_t n, size_t count, float* sums,
                                     const InverseNorms& norms, size_t start) const {
    auto reaches = [&](const float* own, auto scale) {
        int reaching = 0;
#pragma GCC unroll 1  // or it is unrolled in place of being vectorised
        for (size_t at = 0; at < GROUP; ++at) reaching |= -int(own[at] * scale(at) >= least_);
        return reaching;
    };
    for (; n < count && start + GROUP * (groups[n] + 1) <= norms.size(); ++n) {
        float *own = sums + GROUP * groups[n], bound = norms.bound(start / GROUP + groups[n]);
        const float* scales = &norms[start + GROUP * groups[n]];
        if (reaches(own, [&](size_t) { return bound; }) && reaches(own, [&](size_t at) { return scales[at]; })) break;
        std::fill_n(own, GROUP, 0.0f);
    }
    return n;
}

void Shortlist::trim() {
    std::nth_element(hits_.begin(), hits_.begin() + count_, hits_.end());
    least_ = std::max(least_, hits_[count_].cosine);
    hits_.resize(count_);
}

void Shortlist::add(std::vector<Postings> lists, const InverseNorms& norms, const std::function<int(size_t)>& row_at) {
    thread_local std::vector<float> block_sums(BLOCK);
    for (Postings& list : lists) list.advance();
    for (size_t start = 0; start < norms.size() && !lists.empty(); start += BLOCK) {
        float* sums = block_sums.data();
        uint16_t groups[BLOCK / GROUP + 1];
        size_t count = add_up(lists, uint32_t(start), sums, groups);
        if (hits_.empty()) least_ = std::max(least_, sure_to_be_reached(sums, norms, start));
        for (size_t n = 0; (n = next_reaching(groups, n, count, sums, norms, start)) < count; ++n) {
            size_t first = GROUP * groups[n], found = 0;
            uint8_t reaching[GROUP];  // listed without a branch, since nothing can predict which they are
            for (size_t at = 0, end = std::min(GROUP, norms.size() - start - first); at < end; ++at)
                reaching[found] = uint8_t(at), found += sums[first + at] * norms[start + first + at] >= least_;
            while (found--) {
                size_t at = first + reaching[found];
                add({row_at(start + at), sums[at] * norms[start + at]});
            }
            std::fill_n(sums + first, GROUP, 0.0f);
        }
    }
}

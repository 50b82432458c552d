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
WIDE float Shortlist::sure_to_be_reached(const float* sums, Span<float> norms) const {
    constexpr size_t LANES = 256;
    float highest[LANES] = {};
    for (size_t start = 0; start + LANES <= std::min(norms.size(), BLOCK); start += LANES)
        for (size_t lane = 0; lane < LANES; ++lane) {
            float value = sums[start + lane] * norms[start + lane];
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
                                     Span<float> norms) const {
    for (; n < count && GROUP * (groups[n] + 1) <= norms.size(); ++n) {
        float* own = sums + GROUP * groups[n];
        const float* scales = &norms[GROUP * groups[n]];
        int reaching = 0;
#pragma GCC unroll 1  // or it is unrolled in place of being vectorised
        for (size_t at = 0; at < GROUP; ++at) reaching |= -int(own[at] * scales[at] >= least_);
        if (reaching) break;
        std::fill_n(own, GROUP, 0.0f);
    }
    return n;
}

void Shortlist::trim() {
    std::nth_element(hits_.begin(), hits_.begin() + count_, hits_.end());
    least_ = std::max(least_, hits_[count_].cosine);
    hits_.resize(count_);
}

void Shortlist::add(std::vector<Postings> lists, Span<float> inverse_norms, const std::function<int(size_t)>& row_at) {
    thread_local std::vector<float> block_sums(BLOCK);
    for (Postings& list : lists) list.advance();
    for (size_t start = 0; start < inverse_norms.size() && !lists.empty(); start += BLOCK) {
        float* sums = block_sums.data();
        uint16_t groups[BLOCK / GROUP + 1];
        size_t count = add_up(lists, uint32_t(start), sums, groups);
        Span<float> norms(inverse_norms.first + start, inverse_norms.last);
        if (hits_.empty()) least_ = std::max(least_, sure_to_be_reached(sums, norms));
        for (size_t n = 0; (n = next_reaching(groups, n, count, sums, norms)) < count; ++n) {
            size_t first = GROUP * groups[n], found = 0;
            uint8_t reaching[GROUP];  // listed without a branch, since nothing can predict which they are
            for (size_t at = 0, end = std::min(GROUP, norms.size() - first); at < end; ++at)
                reaching[found] = uint8_t(at), found += sums[first + at] * norms[first + at] >= least_;
            while (found--) {
                size_t at = first + reaching[found];
                add({row_at(start + at), sums[at] * norms[at]});
            }
            std::fill_n(sums + first, GROUP, 0.0f);
        }
    }
}

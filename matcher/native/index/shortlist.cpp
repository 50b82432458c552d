#include "index/shortlist.hpp"

#include <cstring>
#include <utility>

namespace {

// Without the jump that a comparison of floats may be compiled to.
bool is_zero(float value) {
    uint32_t bits;
    std::memcpy(&bits, &value, sizeof bits);
    return !bits;
}

}  // namespace

// Lists the places in the block that it touches, each once, so that nothing has to look over the others.
Span<uint16_t> Shortlist::add_up(std::vector<Postings>& lists, uint32_t start, float* sums, uint16_t* touched) {
    uint16_t* end = touched;
    for (Postings& unread : lists) {
        Postings list = unread;
        for (; list.position < start + BLOCK; list.advance()) {
            float& sum = sums[*end = uint16_t(list.position)];
            end += is_zero(sum), sum += list.weight;
        }
        unread = list;
    }
    return {touched, end};
}

void Shortlist::trim() {
    std::nth_element(hits_.begin(), hits_.begin() + count_, hits_.end());
    least_ = std::max(least_, hits_[count_].cosine);
    hits_.resize(count_);
}

void Shortlist::add(std::vector<Postings> lists, const InverseNorms& norms, const std::function<int(size_t)>& row_at) {
    thread_local std::vector<float> block_sums(BLOCK);
    thread_local std::vector<uint16_t> touched(BLOCK + 1);
    float* sums = block_sums.data();
    for (Postings& list : lists) list.advance();
    for (uint32_t start = 0; start < norms.size() && !lists.empty(); start += BLOCK) {
        const float* bounds = norms.bounds_from(start);
        for (uint16_t at : add_up(lists, start, sums, touched.data())) {
            float sum = std::exchange(sums[at], 0.0f);
            if (__builtin_expect(sum * bounds[at / InverseNorms::GROUP] < least_, 1)) continue;
            if (float value = sum * norms[start + at]; value >= least_) add({row_at(start + at), value});
        }
    }
}

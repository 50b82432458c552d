#include "index/cells.hpp"

#include <cmath>

namespace {

// Whole numbers add up alike in any order, so the loop can be as wide as the processor.
WIDE void add_nearest(Shortlist& nearest, Quantised vectors, size_t first, size_t end,
                      const std::vector<int16_t>& query) {
    size_t width = query.size();
    for (size_t at = first; at < end; ++at) {
        const int8_t* codes = &vectors.codes[at * width];
        int32_t sum = 0;
        for (size_t n = 0; n < width; ++n) sum += int16_t(codes[n]) * query[n];
        float factor = vectors.factors[at], cosine = float(sum) * factor;
        if (cosine >= nearest.least() && factor) nearest.add({int(at), cosine});
    }
}

}  // namespace

std::vector<Hit> nearest_in_cells(Span<float> unit_query, Quantised centres, Quantised vectors, Span<int64_t> starts,
                                  size_t count, size_t scanned) {
    constexpr float SCALE = 32'767;
    std::vector<int16_t> query;
    for (float value : unit_query) query.push_back(int16_t(std::clamp(value, -1.0f, 1.0f) * SCALE));
    Shortlist all(centres.factors.size(), -INFINITY), nearest(count, -INFINITY);
    add_nearest(all, centres, 0, centres.factors.size(), query);
    std::vector<Hit> cells = all.hits();
    auto is_further = [](Hit one, Hit other) { return other < one; };
    std::make_heap(cells.begin(), cells.end(), is_further);
    for (size_t read = 0; read < scanned && !cells.empty(); cells.pop_back()) {
        std::pop_heap(cells.begin(), cells.end(), is_further);
        size_t first = starts[cells.back().row], end = starts[cells.back().row + 1];
        add_nearest(nearest, vectors, first, end, query), read += end - first;
    }
    std::vector<Hit> hits = nearest.hits();
    std::sort(hits.begin(), hits.end());
    for (Hit& hit : hits) hit.cosine /= SCALE;
    return hits;
}

#include "index/cells.hpp"

#include <cmath>
#include <numeric>
#include <utility>

namespace {

// These affect only speed; the `scale` benchmark shows a change.
constexpr size_t LANES = 32;    // a vector is padded to a multiple of this
constexpr size_t TOGETHER = 4;  // vectors that share one reading of a query
constexpr size_t WIDENED = 32;  // vectors at a time, which then stay in the nearest cache
constexpr size_t SPARE_CELLS = 8;
constexpr float SCALE = 32'767;

// A batch of queries, each with its best hits so far.
struct Batch {
    size_t width, padded;
    std::vector<int16_t> codes;
    std::vector<Shortlist> nearest;

    Batch(Span<float> queries, size_t width)
        : width(width), padded((width + LANES - 1) / LANES * LANES), codes(queries.size() / width * padded) {
        for (size_t n = 0; n < queries.size(); ++n)
            codes[n / width * padded + n % width] = int16_t(std::clamp(queries[n], -1.0f, 1.0f) * SCALE);
    }
    size_t size() const { return codes.size() / padded; }

    // Whole numbers add up alike in any order, so the loop can be as wide as the processor.
    WIDE void add_nearest(const std::vector<uint32_t>& asking, Quantised vectors, size_t first, size_t end) {
        thread_local std::vector<int16_t> buffer;
        buffer.resize(WIDENED * padded);  // the padding may hold anything, since the queries' is zero
        int16_t* wide = buffer.data();
        size_t length = padded / LANES * LANES;  // which tells the compiler that the loop has no remainder
        for (; first < end; first += WIDENED) {
            size_t count = std::min(WIDENED, end - first);
            for (size_t at = 0; at < count; ++at)
                std::copy_n(&vectors.codes[(first + at) * width], width, wide + at * length);
            for (uint32_t number : asking) {
                const int16_t* query = &codes[number * length];
                int32_t sums[WIDENED];
                for (size_t at = 0; at < count; at += TOGETHER) {
                    int32_t own[TOGETHER] = {};
                    for (size_t n = 0; n < length; ++n)
                        for (size_t one = 0; one < TOGETHER; ++one)
                            own[one] += wide[(at + one) * length + n] * query[n];
                    std::copy_n(own, TOGETHER, sums + at);
                }
                for (size_t at = 0; at < count; ++at) {
                    float factor = vectors.factors[first + at], cosine = float(sums[at]) * factor;
                    if (cosine >= nearest[number].least() && factor) nearest[number].add({int(first + at), cosine});
                }
            }
        }
    }

    std::vector<Hit> sorted_hits(size_t number) {
        std::vector<Hit> hits = nearest[number].hits();
        std::sort(hits.begin(), hits.end());
        return hits;
    }
};

// For each cell, the queries that read it.
std::vector<std::vector<uint32_t>> readers(Batch& batch, Quantised centres, Span<int64_t> starts, size_t scanned) {
    size_t cells = centres.factors.size(), vectors = std::max<size_t>(starts[cells], 1);
    std::vector<std::vector<uint32_t>> of_cell(cells);
    std::vector<uint32_t> asking(batch.size());
    std::iota(asking.begin(), asking.end(), 0);
    // Few queries need twice as many cells as those of the usual size would take.
    for (size_t most = 2 * std::min(scanned, vectors) * cells / vectors + SPARE_CELLS; !asking.empty(); most *= 4) {
        batch.nearest.assign(batch.size(), Shortlist(most, -INFINITY));
        batch.add_nearest(asking, centres, 0, cells);
        for (uint32_t number : std::exchange(asking, {})) {
            std::vector<Hit> hits = batch.sorted_hits(number);
            size_t read = 0, count = 0;
            for (; read < scanned && count < hits.size(); ++count)
                read += starts[hits[count].row + 1] - starts[hits[count].row];
            if (read < scanned && most < cells)
                asking.push_back(number);
            else
                for (size_t n = 0; n < count; ++n) of_cell[hits[n].row].push_back(number);
        }
    }
    return of_cell;
}

}  // namespace

// A cell is fetched from memory once, for all the queries that read it.
std::vector<std::vector<Hit>> nearest_in_cells(Span<float> unit_queries, size_t width, Quantised centres,
                                               Quantised vectors, Span<int64_t> starts, size_t count, size_t scanned) {
    Batch batch(unit_queries, width);
    std::vector<std::vector<uint32_t>> of_cell = readers(batch, centres, starts, scanned);
    batch.nearest.assign(batch.size(), Shortlist(count, -INFINITY));
    for (size_t cell = 0; cell < of_cell.size(); ++cell)
        if (!of_cell[cell].empty()) batch.add_nearest(of_cell[cell], vectors, starts[cell], starts[cell + 1]);
    std::vector<std::vector<Hit>> found;
    for (size_t number = 0; number < batch.size(); ++number)
        for (Hit& hit : found.emplace_back(batch.sorted_hits(number))) hit.cosine /= SCALE;
    return found;
}

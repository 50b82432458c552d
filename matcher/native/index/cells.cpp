#include "index/cells.hpp"

#include <cmath>

#include "containers.hpp"
#include "dispatch.hpp"

namespace {

// These trade neighbours for time, which the `scale` benchmark shows. They were chosen there, by how often the
// neighbours are those of an exact search.
constexpr size_t FEWEST_COMPARED = 64;       // in full
constexpr size_t SCANNED_FOR_EACH = 128;     // by their signs, for each that is compared in full
constexpr size_t CENTRES_FOR_EACH_CELL = 3;  // that are compared in full
constexpr size_t USUAL_WIDTH = 192;          // fewer signs tell less, so then more are compared, which takes no longer

struct Stretch {
    size_t first, end;
};

// The places at the least distances, which are small whole numbers. All that tie with the last one are among them.
class Closest {
  public:
    Closest(size_t count, int farthest) : count_(count), limit_(farthest), at_distance_(farthest + 1) {}

    int limit() const { return limit_; }  // a farther one cannot be among them

    void add(size_t place, int distance) {
        added_.push_back({place, distance}), ++at_distance_[distance], ++within_;
        while (within_ - at_distance_[limit_] >= count_) within_ -= at_distance_[limit_--];
    }

    std::vector<size_t> places() const {
        std::vector<size_t> places;
        places.reserve(within_);
        for (auto [place, distance] : added_)
            if (distance <= limit_) places.push_back(place);
        return places;
    }

  private:
    size_t count_, within_ = 0;
    int limit_;
    std::vector<size_t> at_distance_;
    std::vector<std::pair<size_t, int>> added_;
};

// Near vectors share most of their signs, which take an eighth of the reading. So those choose which are compared.
class CellQuery {
  public:
    CellQuery(const float* numbers, size_t width) : codes_(width), signs_(width / 64 + 1) {
        for (size_t n = 0; n < width; ++n) {
            codes_[n] = int16_t(std::clamp(numbers[n], -1.0f, 1.0f) * SCALE);
            signs_[n / 64] |= uint64_t(numbers[n] > 0) << n % 64;
        }
    }

    // Up to `count` of the vectors in these stretches, nearest first.
    WIDE std::vector<Hit> nearest(Quantised vectors, const std::vector<Stretch>& stretches, size_t compared,
                                  size_t count) const {
        Closest closest(compared * std::max<size_t>(USUAL_WIDTH / codes_.size(), 1), 64 * count_of(signs_));
        for (size_t n = 0; n < stretches.size(); ++n) {
            if (n + 1 < stretches.size()) prefetch_signs(vectors, stretches[n + 1]);
            for (auto [first, end] = stretches[n]; first < end; first += AT_ONCE)
                add(closest, vectors, first, std::min(AT_ONCE, end - first));
        }
        std::vector<size_t> places = closest.places();
        Shortlist shortlist(count, -INFINITY);
        for (size_t n = 0; n < places.size(); ++n) {
            if (n + AHEAD < places.size()) prefetch(codes_of(vectors, places[n + AHEAD]));
            float cosine = dot(codes_of(vectors, places[n])) * vectors.factors[places[n]] / SCALE;
            if (cosine >= shortlist.least()) shortlist.add({int(places[n]), cosine});
        }
        std::vector<Hit> hits = shortlist.hits();
        std::sort(hits.begin(), hits.end());
        return hits;
    }

  private:
    static constexpr size_t AT_ONCE = 128, AHEAD = 6;
    static constexpr float SCALE = 32'767;

    static void prefetch_signs(Quantised vectors, Stretch stretch) {
        size_t count = std::min(AT_ONCE, stretch.end - stretch.first);
        for (size_t at = stretch.first; count && at < vectors.signs.size(); at += vectors.factors.size())
            prefetch(Span(&vectors.signs[at], &vectors.signs[at] + count));
    }

    void add(Closest& closest, Quantised vectors, size_t first, size_t count) const {
        size_t size = vectors.factors.size();
        int distances[AT_ONCE] = {}, least = closest.limit() + 1;
        for (size_t word = 0; word * size < vectors.signs.size(); ++word) {
            const uint64_t *signs = &vectors.signs[word * size + first], own = signs_[word];
#pragma GCC unroll 8
            for (size_t n = 0; n < count; ++n) distances[n] += __builtin_popcountll(signs[n] ^ own);
        }
        for (size_t n = 0; n < count; ++n) least = std::min(least, distances[n]);
        for (size_t n = 0; n < count && least <= closest.limit(); ++n)
            if (distances[n] <= closest.limit() && vectors.factors[first + n]) closest.add(first + n, distances[n]);
    }

    Span<int8_t> codes_of(Quantised vectors, size_t place) const {
        const int8_t* first = &vectors.codes[place * codes_.size()];
        return {first, first + codes_.size()};
    }

    // Whole numbers add up alike in any order, so the loop can be as wide as the processor.
    float dot(Span<int8_t> codes) const {
        int32_t sum = 0;
        for (size_t n = 0; n < codes.size(); ++n) sum += codes[n] * codes_[n];
        return float(sum);
    }

    std::vector<int16_t> codes_;
    std::vector<uint64_t> signs_;
};

std::vector<Stretch> nearest_cells(const CellQuery& query, Quantised centres, Span<int64_t> starts, size_t scanned) {
    size_t cells = centres.factors.size(), vectors = std::max<size_t>(starts[cells], 1);
    size_t usual = std::min(scanned, vectors) * cells / vectors;
    for (size_t most = 3 * usual / 2 + 8;; most *= 4) {
        std::vector<Stretch> stretches;
        size_t read = 0;
        for (Hit cell :
             query.nearest(centres, {{0, cells}}, std::max(CENTRES_FOR_EACH_CELL * most, FEWEST_COMPARED), most)) {
            auto [first, end] = stretches.emplace_back(Stretch{size_t(starts[cell.row]), size_t(starts[cell.row + 1])});
            if ((read += end - first) >= scanned) return stretches;
        }
        if (most >= cells) return stretches;
    }
}

}  // namespace

std::vector<std::vector<Hit>> nearest_in_cells(Span<float> unit_queries, size_t width, Quantised centres,
                                               Quantised vectors, Span<int64_t> starts, size_t count, size_t scanned) {
    size_t compared = std::max({count, scanned / SCANNED_FOR_EACH, FEWEST_COMPARED});
    std::vector<std::vector<Hit>> found;
    for (const float* numbers = unit_queries.first; numbers < unit_queries.last; numbers += width) {
        CellQuery query(numbers, width);
        found.push_back(query.nearest(vectors, nearest_cells(query, centres, starts, scanned), compared, count));
    }
    return found;
}

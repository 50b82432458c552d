// Nearest vectors in an inverted file: vectors of 8 bits a number, sorted into cells around centres.
#pragma once
#include "index/shortlist.hpp"

// Each vector is its codes times its factor. A factor of 0 says that it has gone.
struct Quantised {
    Span<int8_t> codes;
    Span<float> factors;
    Span<uint64_t> signs;  // a bit for each positive code: every vector's first 64, then every vector's next 64
};

// For each query of `width` numbers, up to `count` places among `vectors`, nearest first. They come from the nearest
// cells that together hold `scanned` vectors.
std::vector<std::vector<Hit>> nearest_in_cells(Span<float> unit_queries, size_t width, Quantised centres,
                                               Quantised vectors, Span<int64_t> starts, size_t count, size_t scanned);

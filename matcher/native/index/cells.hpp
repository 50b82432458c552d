// Nearest vectors in an inverted file: vectors of 8 bits a number, sorted into cells around centres.
#pragma once
#include "index/shortlist.hpp"

// Each vector is its codes times its factor. A factor of 0 says that it has gone.
struct Quantised {
    Span<int8_t> codes;
    Span<float> factors;
};

// Up to `count` places among `vectors`, nearest first, from the nearest cells that together hold `scanned` of them.
std::vector<Hit> nearest_in_cells(Span<float> unit_query, Quantised centres, Quantised vectors, Span<int64_t> starts,
                                  size_t count, size_t scanned);

// An offer's candidates: the products that any index proposes.
#pragma once
#include "index/candidate.hpp"
#include "index/ngram_index.hpp"

struct Query {
    std::string packed;
    std::vector<std::vector<int>> proposed;    // products from each further source, such as the encoder, best first
    std::vector<std::pair<int, float>> meant;  // the multilingual encoder's products and their nearness, best first
    std::vector<int> excluded;                 // products that a person ruled out
    std::vector<int> hidden;  // confirmed offers to pass over, so that training never finds an offer through itself
};

// In the order of the queries. `owners` gives each confirmed offer's product, or -1.
std::vector<Candidate> retrieve(Span<Query> queries, size_t by_title, bool prune, const NgramIndex& products,
                                const NgramIndex& confirmed, Span<int32_t> owners);

// offermatch._native: all that runs once a token or a pair. ../_native.pyi describes it. Long calls release the GIL.
#include "bind_facts.hpp"
#include "bind_ranking.hpp"
#include "bind_retrieval.hpp"

PYBIND11_MODULE(_native, module) {
    module.attr("TOP_CANDIDATES") = TOP_CANDIDATES;
    bind_facts(module);
    bind_parsing(module);
    bind_building(module);
    bind_shards(module);
    bind_index(module);
    bind_retrieval(module);
    bind_evidence(module);
    bind_trees(module);
}

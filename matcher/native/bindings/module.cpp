#include "bindings/module.hpp"

extern const char* const INDEXING_DIGEST;  // setup.py defines it

PYBIND11_MODULE(_native, module) {
    module.attr("INDEXING_DIGEST") = INDEXING_DIGEST;
    bind_parse(module);
    bind_index(module);
    bind_score(module);
    bind_weigh(module);
}

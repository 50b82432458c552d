#include "bindings/module.hpp"

PYBIND11_MODULE(_native, module) {
    bind_parse(module);
    bind_index(module);
    bind_score(module);
}

// offermatch._native: all that runs once a token or a pair. _native.pyi describes it. Long calls release the GIL.
#pragma once
#include <pybind11/pybind11.h>

void bind_parse(pybind11::module_& module);
void bind_index(pybind11::module_& module);
void bind_score(pybind11::module_& module);
void bind_weigh(pybind11::module_& module);

// For Python: the stage that weighs a file.
#include "bindings/conversions.hpp"
#include "bindings/module.hpp"
#include "weigh/stage.hpp"

void bind_weigh(py::module_& module) {
    PYBIND11_NUMPY_DTYPE(Sighting, seller, text, row, sureness, ratio, price, words, load, explained);
    module.attr("SIGHTING") = py::dtype::of<Sighting>();
    module.attr("FAR_PRICE") = FAR_PRICE;
    module.attr("KEPT_FEATURES") = std::vector<std::string>(std::begin(KEPT_FEATURES), std::end(KEPT_FEATURES));
    module.attr("WEIGHING_FEATURES") = described(weighing_feature_names());
    py::class_<Habits>(module, "Habits")
        .def(py::init([](py::object array) {
            Span<Sighting> seen = to_span<Sighting>(array);
            return unlocked([&] { return Habits(seen); });
        }))
        .def("unexplained",
             [](const Habits& habits, Array<uint64_t> words) {
                 std::vector<double> counts;
                 for (uint64_t word : to_span<uint64_t>(words)) counts.push_back(habits.unexplained(word));
                 return to_array(std::move(counts));
             })
        .def("features", [](const Habits& habits, py::dict arrays, size_t products) {
            auto clues = to_spans<ClueArrays<Span>>(arrays);
            return to_array(unlocked([&] { return weighing_features(habits, clues, products).values; }));
        });
    module.def("corrections", [](const Trees& trees, double weight, Array<float> features, Array<float> log_odds) {
        Span<float> rows = to_span<float>(features), scores = to_span<float>(log_odds);
        return to_array(unlocked([&] { return corrections(trees, weight, rows, scores); }));
    });
}

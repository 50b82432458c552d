// offermatch._native: all that runs once a pair. ../_native.pyi describes it. Long calls release the GIL.
#include "conversions.hpp"
#include "evidence.hpp"
#include "scorer.hpp"

namespace {

// Pairs of records in no order, as dedup and `compare` judge them.
struct Comparisons {
    std::vector<Comparison> pairs;
    std::vector<Features> features;
    std::vector<bool> swapped;

    void add(ProfilePointer first, ProfilePointer second, float cosine) {
        swapped.push_back(!Comparison::is_wordier(*first, *second));
        if (swapped.back()) std::swap(first, second);
        pairs.emplace_back(first, second).add_features(features.emplace_back());
        put(features.back(), cosine, first->shares_barcode(*second));
    }

    template <class Test>
    py::array flags(Test test) const {
        Array<bool> found(py::ssize_t(pairs.size()));
        std::transform(pairs.begin(), pairs.end(), found.mutable_data(), test);
        return found;
    }
};

template <class Work>
auto unlocked(Work work) {
    py::gil_scoped_release release;
    return work();
}

void bind_shelf(py::module_& module) {
    module.def("pack", [](py::tuple fields) {
        Profile profile;
        TupleReader::read(fields, profile);
        Packer packer;
        profile.fields(packer);
        return py::bytes(packer.bytes);
    });
    module.def("unpack", [](std::string_view packed) {
        Profile profile;
        Unpacker unpacker{packed};
        profile.fields(unpacker);
        return TupleWriter::written(profile);
    });
    module.def("shelf_arrays", [](const std::vector<std::string_view>& profiles, const Shelf* products) {
        Arrays<Owned> built = unlocked([&] { return Shelf::build(profiles, products); });
        py::dict arrays;
        built.each([&](const char* name, auto& items) { arrays[name] = to_array(std::move(items)); });
        return arrays;
    });
    py::class_<Shelf>(module, "Shelf")
        .def(py::init([](py::dict arrays, const Shelf* products) {
                 Arrays<Span> spans;
                 spans.each([&](const char* name, auto& span) {
                     span = to_span<std::decay_t<decltype(span[0])>>(arrays[name]);
                 });
                 return std::make_unique<Shelf>(spans, products);
             }),
             py::keep_alive<1, 2>(), py::keep_alive<1, 3>())
        .def_readwrite("postings_budget", &Shelf::postings_budget)
        .def("__len__", &Shelf::size)
        .def("add", &Shelf::add)
        .def("remove", &Shelf::remove)
        .def("packed",
             [](const Shelf& shelf, int row) { return py::bytes(shelf.is_live(row) ? shelf.packed(row) : ""); })
        .def("terms", [](const Shelf& shelf,
                         int row) { return std::vector<Term>(shelf.terms(row).begin(), shelf.terms(row).end()); })
        .def("search",
             [](const Shelf& shelf, std::string_view packed, size_t count) {
                 std::vector<int> rows;
                 for (Hit hit : shelf.search(shelf.query(terms_of(unpack(packed))), count)) rows.push_back(hit.row);
                 return rows;
             })
        .def("neighbours",
             [](const Shelf& shelf, const std::vector<int>& rows, size_t count) {
                 std::vector<int32_t> found(rows.size() * count, -1);
                 std::vector<float> cosines(found.size());
                 unlocked([&] {
                     for (size_t n = 0, at = 0; n < rows.size(); at = ++n * count)
                         for (Hit hit : shelf.search(shelf.query(shelf.terms(rows[n])), count))
                             found[at] = hit.row, cosines[at++] = hit.cosine;
                 });
                 return py::make_tuple(to_array(std::move(found)).reshape({rows.size(), count}),
                                       to_array(std::move(cosines)).reshape({rows.size(), count}));
             })
        .def("compare",
             [](const Shelf& shelf, Array<int64_t> pairs) {
                 auto rows = pairs.unchecked<2>();
                 return unlocked([&] {
                     Comparisons compared;
                     std::optional<Query> query;
                     for (py::ssize_t n = 0; n < rows.shape(0); ++n) {
                         int first = int(rows(n, 0)), second = int(rows(n, 1));
                         if (!n || first != rows(n - 1, 0)) query = shelf.query(shelf.terms(first));
                         compared.add(shelf.profile(first), shelf.profile(second), shelf.cosine(*query, second));
                     }
                     return compared;
                 });
             })
        .def("compare_outside",
             [](const Shelf& shelf, std::string_view first, std::string_view second) {
                 ProfilePointer one = shelf.open(first), other = shelf.open(second);
                 bool in_order =
                     Comparison::is_wordier(*one, *other);  // so that even the rounding is the same both ways
                 std::vector<Term> asked = terms_of(in_order ? *one : *other),
                                   terms = terms_of(in_order ? *other : *one);
                 Comparisons compared;
                 compared.add(one, other, shelf.query(asked).dot(terms) * shelf.inverse_norm(terms));
                 return compared;
             })
        .def("vetoed",
             [](const Shelf& shelf, int first, int second) {
                 ProfilePointer one = shelf.profile(first), other = shelf.profile(second);
                 return (Comparison::is_wordier(*one, *other) ? Comparison(one, other) : Comparison(other, one))
                     .vetoed();
             })
        .def("align", [](const Shelf& shelf, std::string_view offer, std::string_view product) {
            return to_python(Comparison(shelf.open(offer), shelf.open(product)));
        });
}

void bind_trees(py::module_& module) {
    auto rows_of = [](const Trees& trees, const Array<float>& features) {
        if (features.ndim() != 2 || (features.shape(0) && features.shape(1) != trees.width))
            throw py::value_error("the trees read other features");
        return size_t(features.shape(0));
    };
    py::class_<Trees, std::shared_ptr<Trees>>(module, "Trees")
        .def(py::init<int, const std::vector<TreeLines>&>())
        .def("scores",
             [=](const Trees& trees, Array<float> features) {
                 std::vector<const float*> rows(rows_of(trees, features));
                 for (size_t row = 0; row < rows.size(); ++row) rows[row] = features.data() + row * trees.width;
                 return to_array(trees.scores(rows));
             })
        .def("influence", [=](const Trees& trees, Array<float> features) {
            size_t rows = rows_of(trees, features), width = size_t(trees.width);
            std::vector<double> moved(rows * width);
            unlocked([&, first = features.data()] {
                for (size_t at = 0; at < moved.size(); at += width) trees.add_influence(first + at, &moved[at]);
            });
            return to_array(std::move(moved)).reshape({rows, width});
        });
    py::class_<Scorer>(module, "Scorer")
        .def(py::init<std::shared_ptr<Trees>, const std::unordered_map<Text, double>&, std::shared_ptr<Trees>>());
}

void bind_comparisons(py::module_& module) {
    py::class_<Comparisons>(module, "Comparisons")
        .def("features", [](const Comparisons& all) { return to_matrix(all.features); })
        .def("vetoed", [](const Comparisons& all) { return all.flags([](auto& one) { return one.vetoed(); }); })
        .def("alike",
             [](const Comparisons& all) {
                 return all.flags([](auto& one) {
                     return one.pair.offer.missing.empty() && one.pair.product.missing.empty() && one.conflicts.empty();
                 });
             })
        .def("swapped", [](const Comparisons& all, size_t n) { return bool(all.swapped.at(n)); })
        .def("differences", [](const Comparisons& all, size_t n) { return differences(all.pairs.at(n)); })
        .def("alignment", [](const Comparisons& all, size_t n) { return to_python(all.pairs.at(n)); })
        .def("scores", [](const Comparisons& all, const Scorer& scorer) {
            return to_array(unlocked([&] { return scorer.scores(all.features, all.pairs, all.pairs.size()); }));
        });
}

void bind_evidence(py::module_& module) {
    py::class_<Layout>(module, "Layout").def(py::init<Layout::Columns, Layout::Columns, int, int, int>());
    py::class_<Wish>(module, "Wish").def(py::init<std::string, std::vector<int>, std::vector<int>, std::vector<int>>());
    py::class_<Evidence, std::shared_ptr<Evidence>>(module, "Evidence")
        .def("rows",
             [](const Evidence& evidence) {
                 std::vector<int> rows;
                 for (const Found& found : evidence.found) rows.push_back(found.row);
                 return rows;
             })
        .def("found",
             [](const Evidence& evidence, size_t n) {
                 const Found& found = evidence.found.at(n);
                 Hit nearest = found.confirmed.empty() ? Hit{-1, 0} : found.confirmed[0];
                 return py::make_tuple(found.cosine, nearest.row, nearest.cosine, found.barcode_holders);
             })
        .def("features", [](const Evidence& evidence,
                            const std::vector<int>& among) { return to_matrix(evidence.features(among)); })
        .def("barred",
             [](const Evidence& evidence, size_t n) { return evidence.comparisons.at(n).plain_conflicts() > 0; })
        .def("differences", [](const Evidence& evidence, size_t n) { return differences(evidence.comparisons.at(n)); })
        .def("alignment", [](const Evidence& evidence, size_t n) { return to_python(evidence.comparisons.at(n)); });

    module.def("gather", [](const std::vector<Wish>& wishes, size_t by_title, bool hurry, const Shelf& products,
                            const Shelf& confirmed, py::object owner_array, const Layout& layout) {
        Span<int32_t> owners = to_span<int32_t>(owner_array);
        if (count_of(owners) < confirmed.size()) throw py::value_error("a confirmed offer has no owner");
        // A batch is freed at once, and without the GIL too.
        auto discard = [](std::vector<Evidence>* batch) { unlocked([&] { delete batch; }); };
        std::shared_ptr<std::vector<Evidence>> batch(new std::vector<Evidence>, discard);
        return unlocked([&] {
            std::vector<std::shared_ptr<Evidence>> all;
            batch->reserve(wishes.size());
            for (const Wish& wish : wishes) {
                ProfilePointer offer = products.open(wish.packed);
                std::vector<Found> found = candidates(*offer, wish, by_title, products, confirmed, owners, hurry);
                if (hurry) found = within_reach(std::move(found), wish);
                all.emplace_back(batch, &batch->emplace_back(offer, std::move(found), products, confirmed, layout));
            }
            return all;
        });
    });
    module.def("score", [](const std::vector<const Evidence*>& all, const Scorer& scorer) {
        std::vector<Features> features;
        std::vector<double> scores;
        size_t count = 0;
        for (const Evidence* evidence : all) count += evidence->found.size();
        unlocked([&] {
            features.reserve(count);
            for (const Evidence* evidence : all) {
                std::vector<Features> rows = evidence->features(evidence->everyone());
                for (double score : scorer.scores(rows, evidence->comparisons, CONTENDERS)) scores.push_back(score);
                features.insert(features.end(), rows.begin(), rows.end());
            }
        });
        return py::make_tuple(to_matrix(features), to_array(std::move(scores)));
    });
}

}  // namespace

PYBIND11_MODULE(_native, module) {
    module.attr("CONTENDERS") = CONTENDERS;
    bind_shelf(module);
    bind_trees(module);
    bind_comparisons(module);
    bind_evidence(module);
}

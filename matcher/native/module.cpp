// offermatch._native: all that runs once a pair. ../_native.pyi describes it. Long calls release the GIL.
#include <pybind11/native_enum.h>

#include "conversions.hpp"
#include "scorer.hpp"

namespace {

template <class Work>
auto unlocked(Work work) {
    py::gil_scoped_release release;
    return work();
}

// Freeing a batch takes long enough to keep other threads waiting for the GIL.
struct Unlocked {
    void operator()(Evidence* evidence) const {
        unlocked([&] { delete evidence; });
    }
};

void bind_facts(py::module_& module) {
    module.attr("FOUND") = FOUND;
    for (auto [name, text] : {std::pair("COUNT", COUNT),
                              {"NUMBERS", NUMBERS},
                              {"CONTRAST", CONTRAST},
                              {"CONDITION", CONDITION},
                              {"MARKER", MARKER},
                              {"STATED_MARKER", STATED_MARKER}})
        module.attr(name) = to_python(text);
    py::list amounts;
    for (View dimension : AMOUNTS) amounts.append(to_python(dimension));
    module.attr("AMOUNTS") = py::tuple(amounts);
    py::native_enum<Kind>(module, "Kind", "enum.IntEnum")
        .value("WORD", WORD)
        .value("NUMBER", NUMBER)
        .value("GLYPH", GLYPH)
        .value("MEASURE", MEASURE)
        .value("CODE", CODE)
        .finalize();
    module.def("pack", [](py::tuple fields) {
        Packer packer;
        from_python<ParsedRecord>(fields).fields(packer);
        return py::bytes(packer.bytes);
    });
    module.def("unpack", [](std::string_view packed) {
        ParsedRecord parsed;
        Unpacker unpacker{packed};
        parsed.fields(unpacker);
        return TupleWriter::written(parsed);
    });
    module.def("same_value", [](py::handle first, py::handle second) {
        return same_value(from_python<Quantity>(first), from_python<Quantity>(second));
    });
    module.def("is_total", [](py::handle total, py::handle item) {
        return is_total(from_python<Quantity>(total), from_python<Quantity>(item));
    });
    module.def("restates", [](py::handle quantity, py::handle others) {
        return restates(from_python<Quantity>(quantity), from_python<std::vector<Quantity>>(others));
    });
}

void bind_index(py::module_& module) {
    module.def("index_arrays", [](const std::vector<std::string_view>& records, const NgramIndex* products) {
        Arrays<Owned> built = unlocked([&] { return NgramIndex::build(records, products); });
        py::dict arrays;
        built.each([&](const char* name, auto& items) { arrays[name] = to_array(std::move(items)); });
        return arrays;
    });
    py::class_<NgramIndex>(module, "NgramIndex")
        .def(py::init([](py::dict arrays, const NgramIndex* products) {
                 Arrays<Span> spans;
                 spans.each([&](const char* name, auto& span) {
                     span = to_span<std::decay_t<decltype(span[0])>>(arrays[name]);
                 });
                 return std::make_unique<NgramIndex>(spans, products);
             }),
             py::keep_alive<1, 2>(), py::keep_alive<1, 3>())
        .def_readwrite("postings_budget", &NgramIndex::postings_budget)
        .def("__len__", &NgramIndex::size)
        .def("put", &NgramIndex::put)
        .def("reprice", &NgramIndex::reprice)
        .def("remove", &NgramIndex::remove)
        .def("packed",
             [](const NgramIndex& index, int row) { return py::bytes(index.is_live(row) ? index.packed(row) : ""); })
        .def("terms", [](const NgramIndex& index,
                         int row) { return std::vector<Term>(index.terms(row).begin(), index.terms(row).end()); })
        .def("search",
             [](const NgramIndex& index, std::string_view packed, size_t count) {
                 std::vector<int> rows;
                 for (Hit hit : index.search(index.weighted(terms_of(unpack(packed))), count)) rows.push_back(hit.row);
                 return rows;
             })
        .def("holders", [](const NgramIndex& index, std::string_view packed) { return index.holders(unpack(packed)); })
        .def("has_word", [](const NgramIndex& index, const Text& key) { return index.lists(word_term(key)); })
        .def("is_foreign",
             [](const NgramIndex& index, std::string_view packed) { return index.open_offer(packed)->is_foreign(); })
        .def("neighbours",
             [](const NgramIndex& index, const std::vector<int>& rows, size_t count) {
                 std::vector<int32_t> found(rows.size() * count, -1);
                 std::vector<float> cosines(found.size());
                 unlocked([&] {
                     for (size_t n = 0, at = 0; n < rows.size(); at = ++n * count)
                         for (Hit hit : index.search(index.weighted(index.terms(rows[n])), count))
                             found[at] = hit.row, cosines[at++] = hit.cosine;
                 });
                 return py::make_tuple(to_array(std::move(found)).reshape({rows.size(), count}),
                                       to_array(std::move(cosines)).reshape({rows.size(), count}));
             })
        .def("compare",
             [](const NgramIndex& index, Array<int64_t> pairs) {
                 auto rows = pairs.unchecked<2>();
                 return unlocked([&] {
                     std::vector<RecordPair> records;
                     std::optional<TermVector> terms;
                     for (py::ssize_t n = 0; n < rows.shape(0); ++n) {
                         int first = int(rows(n, 0)), second = int(rows(n, 1));
                         if (!n || first != rows(n - 1, 0)) terms = index.weighted(index.terms(first));
                         records.push_back({index.parsed(first), index.parsed(second), index.cosine(*terms, second)});
                     }
                     return pair_evidence(std::move(records));
                 });
             })
        .def("compare_outside",
             [](const NgramIndex& index, std::string_view first, std::string_view second) {
                 RecordPointer one = index.open(first), other = index.open(second);
                 bool in_order = Comparison::is_wordier(*one, *other);  // even the rounding is the same both ways
                 std::vector<Term> asked = terms_of(in_order ? *one : *other),
                                   terms = terms_of(in_order ? *other : *one);
                 return pair_evidence({{one, other, index.weighted(asked).dot(terms) * index.inverse_norm(terms)}});
             })
        .def("cannot_link",
             [](const NgramIndex& index, int first, int second) {
                 RecordPointer one = index.parsed(first), other = index.parsed(second);
                 return (Comparison::is_wordier(*one, *other) ? Comparison(one, other) : Comparison(other, one))
                     .cannot_link();
             })
        .def("align", [](const NgramIndex& index, std::string_view offer, std::string_view product) {
            return to_python(Comparison(index.open(offer), index.open(product)));
        });
}

void bind_trees(py::module_& module) {
    auto rows_of = [](const Trees& trees, const Array<float>& features) {
        if (features.ndim() != 2 || (features.shape(0) && size_t(features.shape(1)) != trees.width))
            throw py::value_error("the trees read other features");
        return size_t(features.shape(0));
    };
    py::class_<Trees, std::shared_ptr<Trees>>(module, "Trees")
        .def(py::init<size_t, std::vector<int>, const std::vector<TreeLines>&>())
        .def("scores",
             [=](const Trees& trees, Array<float> features) {
                 std::vector<const float*> rows(rows_of(trees, features));
                 for (size_t row = 0; row < rows.size(); ++row) rows[row] = features.data() + row * trees.width;
                 return to_array(trees.scores(rows));
             })
        .def("contributions", [=](const Trees& trees, Array<float> features) {
            size_t rows = rows_of(trees, features), width = trees.width;
            std::vector<double> moved(rows * width);
            unlocked([&, first = features.data()] {
                for (size_t at = 0; at < moved.size(); at += width) trees.add_contributions(first + at, &moved[at]);
            });
            return to_array(std::move(moved)).reshape({rows, width});
        });
    py::class_<Network, std::shared_ptr<Network>>(module, "Network")
        .def(py::init<size_t, std::vector<int>, std::vector<int>, const NetworkWeights&>());
    py::class_<Scorer>(module, "Scorer")
        .def(py::init<std::shared_ptr<Trees>, std::shared_ptr<Network>, std::vector<std::pair<size_t, double>>,
                      const std::unordered_map<Text, double>&, std::shared_ptr<Trees>>())
        .def("scores", [](const Scorer& scorer, const Evidence& evidence) {
            return to_array(unlocked([&] { return scorer.scores(evidence); }));
        });
}

void bind_retrieval(py::module_& module) {
    PYBIND11_NUMPY_DTYPE(Candidate, offer, row, ngram_cosine, barcode_holders, confirmed, confirmed_cosine, bridge,
                         meaning);
    py::class_<Query>(module, "Query")
        .def(py::init<std::string, std::vector<std::vector<int>>, std::vector<std::pair<int, float>>, std::vector<int>,
                      std::vector<int>>());
    module.def("retrieve", [](const std::vector<Query>& queries, size_t by_title, bool prune,
                              const NgramIndex& products, const NgramIndex& confirmed, py::object owner_array) {
        Span<int32_t> owners = to_span<int32_t>(owner_array);
        if (count_of(owners) < confirmed.size()) throw py::value_error("a confirmed offer has no owner");
        return to_array(unlocked([&] {
            std::vector<Candidate> all;
            for (int n = 0; n < count_of(queries); ++n) {
                std::vector<Candidate> found = candidates(n, queries[n], by_title, products, confirmed, owners, prune);
                all.insert(all.end(), found.begin(), found.end());
            }
            return all;
        }));
    });
}

void bind_evidence(py::module_& module) {
    module.attr("PAIR_FEATURES") = to_python(PAIR_FEATURES);
    module.attr("TOKEN_FEATURES") = to_python(TOKEN_FEATURE_NAMES);
    module.attr("MATCH_FEATURES") = to_python(MATCH_FEATURES.names);
    auto flags = [](auto test) {
        return [=](const Evidence& evidence) {
            Array<bool> found(py::ssize_t(evidence.pairs.size()));
            for (size_t row = 0; row < evidence.pairs.size(); ++row)
                found.mutable_data()[row] = (evidence.comparison(row).*test)();
            return found;
        };
    };
    py::class_<Evidence, std::unique_ptr<Evidence, Unlocked>>(module, "Evidence")
        .def_property_readonly("features",
                               [](py::object self) {
                                   const Matrix& matrix = self.cast<const Evidence&>().features;
                                   return Array<float>({matrix.rows(), matrix.width}, matrix.values.data(), self);
                               })
        .def_property_readonly("hard_conflict", flags(&Comparison::bars_match))
        .def_property_readonly("cannot_link", flags(&Comparison::cannot_link))
        .def_property_readonly("alike", flags(&Comparison::alike))
        .def("tokens",
             [](const Evidence& all, size_t row) {
                 Matrix tokens = token_features(all, row);
                 size_t rows = tokens.rows();
                 return to_array(std::move(tokens.values)).reshape({rows, tokens.width});
             })
        .def("lone_insertion",
             [](const Evidence& all, size_t row) { return to_python(lone_insertion(all.comparison(row).pair)); })
        .def("swapped", [](const Evidence& all, size_t row) { return bool(all.compared->swapped.at(row)); })
        .def("differences", [](const Evidence& all, size_t row) { return differences(all.comparison(row)); })
        .def("alignment", [](const Evidence& all, size_t row) { return to_python(all.comparison(row)); })
        .def("among", [](const Evidence& all, Array<bool> kept) {
            if (all.starts.empty() || size_t(kept.size()) != all.pairs.size())
                throw py::value_error("expected a flag for each candidate");
            std::vector<size_t> pairs;
            for (size_t row = 0; row < all.pairs.size(); ++row)
                if (kept.data()[row]) pairs.push_back(all.pairs[row]);
            return unlocked([&] { return ranked_among(all.compared, std::move(pairs)); });
        });
    module.def("candidate_evidence", [](const std::vector<std::string_view>& offers, py::object table,
                                        const NgramIndex& products, const NgramIndex& confirmed) {
        Span<Candidate> candidates = to_span<Candidate>(table);
        return unlocked([&] { return candidate_evidence(offers, candidates, products, confirmed); });
    });
}

}  // namespace

PYBIND11_MODULE(_native, module) {
    module.attr("TOP_CANDIDATES") = TOP_CANDIDATES;
    bind_facts(module);
    bind_index(module);
    bind_retrieval(module);
    bind_evidence(module);
    bind_trees(module);
}

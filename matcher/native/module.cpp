// offermatch._native: all that runs once a pair. ../_native.pyi describes it. Long calls release the GIL.
#include <pybind11/native_enum.h>

#include "building.hpp"
#include "cells.hpp"
#include "conversions.hpp"
#include "scorer.hpp"

namespace {

template <class Work>
auto unlocked(Work work) {
    py::gil_scoped_release release;
    return work();
}

// The rows that `search` finds for each of so many queries, padded with -1, and their cosines.
template <class Find>
py::tuple hit_table(size_t queries, size_t count, Find search) {
    std::vector<int32_t> rows(queries * count, -1);
    std::vector<float> cosines(rows.size());
    unlocked([&] {
        for (size_t n = 0, at = 0; n < queries; at = ++n * count)
            for (Hit hit : search(n)) rows[at] = hit.row, cosines[at++] = hit.cosine;
    });
    return py::make_tuple(to_array(std::move(rows)).reshape({queries, count}),
                          to_array(std::move(cosines)).reshape({queries, count}));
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
        auto parsed = from_python<ParsedRecord>(fields);
        return py::bytes(to_bytes(parsed));
    });
    module.def("unpack", [](std::string_view packed) {
        auto parsed = from_bytes<ParsedRecord>(packed);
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

void bind_building(py::module_& module) {
    PYBIND11_NUMPY_DTYPE(Remainder, rest, left_out, before);
    py::class_<Draft>(module, "Draft")
        .def(py::init<bool>(), py::arg("counts_words"))
        .def("add",
             [](Draft& draft, const std::vector<std::string_view>& records) {
                 unlocked([&] {
                     for (std::string_view packed : records) draft.add(packed);
                 });
             })
        .def("finish", [](Draft& draft) {
            unlocked([&] { draft.finish(); });
            return py::make_tuple(to_dict(std::move(draft.shard)), to_dict(std::move(draft.counts)));
        });
    py::class_<Tally>(module, "Tally")
        .def(py::init())
        .def("add",
             [](Tally& tally, const std::vector<py::dict>& drafts, size_t part, size_t parts) {
                 std::vector<CountArrays<Span>> counts;
                 for (const py::dict& arrays : drafts) counts.push_back(to_spans<CountArrays<Span>>(arrays));
                 unlocked([&] { tally.add(counts, part, parts); });
             })
        .def("finish", [](Tally& tally) { return to_dict(tally.finish()); });
    module.def("inverse_norms", [](py::dict shard, py::dict statistics) {
        auto arrays = to_spans<ShardArrays<Span>>(shard);
        auto weights = to_spans<Statistics>(statistics);
        return to_array(unlocked([&] { return inverse_norms(arrays, weights); }));
    });
}

void bind_shards(py::module_& module) {
    py::class_<Shard, std::shared_ptr<Shard>>(module, "Shard")
        .def(py::init([](py::dict arrays, size_t number, size_t shards) {
                 auto norms = to_span<float>(arrays["inverse_norms"]);
                 return std::make_shared<Shard>(to_spans<ShardArrays<Span>>(arrays), norms, number, shards);
             }),
             py::keep_alive<1, 2>())
        .def("read_packed_from", [](Shard& shard, std::string path, size_t at) { shard.packed.read_from(path, at); })
        .def("read_terms_from", [](Shard& shard, std::string path, size_t at) { shard.terms.read_from(path, at); })
        .def("remove", &Shard::remove)
        .def("answer", [](const Shard& shard, std::string_view requests) {
            return py::bytes(unlocked([&] { return answer(shard, requests); }));
        });
    module.def("nearest_in_cells", [](Array<float> queries, py::dict arrays, size_t count, size_t scanned) {
        Quantised centres{to_span<int8_t>(arrays["centre_codes"]), to_span<float>(arrays["centre_factors"])},
            vectors{to_span<int8_t>(arrays["codes"]), to_span<float>(arrays["factors"])};
        auto starts = to_span<int64_t>(arrays["starts"]);
        size_t width = queries.shape(1);
        if (width * vectors.factors.size() != vectors.codes.size())
            throw py::value_error("the vectors are of another size");
        return hit_table(queries.shape(0), count, [&, first = queries.data()](size_t n) {
            Span<float> query(first + n * width, first + (n + 1) * width);
            return nearest_in_cells(query, centres, vectors, starts, count, scanned);
        });
    });
}

void bind_index(py::module_& module) {
    py::class_<NgramIndex>(module, "NgramIndex")
        .def(py::init([](py::dict statistics, std::vector<std::shared_ptr<Shard>> shards, const NgramIndex* products) {
                 return std::make_unique<NgramIndex>(to_spans<Statistics>(statistics), shards, products);
             }),
             py::keep_alive<1, 2>(), py::keep_alive<1, 3>(), py::keep_alive<1, 4>())
        .def_readwrite("postings_budget", &NgramIndex::postings_budget)
        .def("search_through",
             [](NgramIndex& index, py::function ask) {
                 index.remote = [ask](const std::string& requests) {
                     py::gil_scoped_acquire acquire;
                     return ask(py::bytes(requests)).cast<std::vector<std::string>>();
                 };
             })
        .def("__len__", &NgramIndex::size)
        .def("put", &NgramIndex::put)
        .def("reprice", &NgramIndex::reprice)
        .def("remove", &NgramIndex::remove)
        .def("packed", [](const NgramIndex& index, int row) { return py::bytes(index.packed(row)); })
        .def("search",
             [](const NgramIndex& index, std::string_view packed, size_t count) {
                 TermVector query = index.weighted(terms_of(unpack(packed)));
                 std::vector<int> rows;
                 for (Hit hit : index.search(index.by_terms(query, count))) rows.push_back(hit.row);
                 return rows;
             })
        .def("holders", [](const NgramIndex& index, std::string_view packed) { return index.holders(unpack(packed)); })
        .def("has_word", [](const NgramIndex& index, const Text& key) { return index.having(word_term(key)) > 0; })
        .def("is_foreign",
             [](const NgramIndex& index, std::string_view packed) { return index.open_offer(packed)->is_foreign(); })
        .def("neighbours",
             [](const NgramIndex& index, const std::vector<int>& rows, size_t count) {
                 return hit_table(rows.size(), count, [&](size_t n) {
                     TermVector query = index.weighted(rows[n]);
                     return index.search(index.by_terms(query, count));
                 });
             })
        .def("compare",
             [](const NgramIndex& index, Array<int64_t> pairs) {
                 auto rows = pairs.unchecked<2>();
                 return unlocked([&] {
                     std::vector<RecordPair> records;
                     std::optional<TermVector> terms;
                     for (py::ssize_t n = 0; n < rows.shape(0); ++n) {
                         int first = int(rows(n, 0)), second = int(rows(n, 1));
                         if (!n || first != rows(n - 1, 0)) terms = index.weighted(first);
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
        .def("contributions", [=](const Trees& trees, Array<float> features, const std::vector<int>& groups) {
            if (groups.size() != trees.width || *std::min_element(groups.begin(), groups.end()) < 0)
                throw py::value_error("expected a group for each feature");
            size_t rows = rows_of(trees, features), count = *std::max_element(groups.begin(), groups.end()) + 1;
            std::vector<double> moved(rows * count);
            unlocked([&, first = features.data()] {
                trees.add_contributions(first, rows, groups.data(), count, moved.data());
            });
            return to_array(std::move(moved)).reshape({rows, count});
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
            std::vector<Searched> offers = searched(queries, by_title, products, prune);
            for (int n = 0; n < count_of(queries); ++n) {
                std::vector<Candidate> found = candidates(n, queries[n], offers[n], products, confirmed, owners, prune);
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
    bind_building(module);
    bind_shards(module);
    bind_index(module);
    bind_retrieval(module);
    bind_evidence(module);
    bind_trees(module);
}

// For Python: building the indexes, and searching them.
#include "bindings/conversions.hpp"
#include "bindings/module.hpp"
#include "index/building.hpp"
#include "index/cells.hpp"
#include "index/retrieval.hpp"
#include "score/evidence.hpp"

namespace {

// Each query's rows, padded with -1, and their cosines.
py::tuple hit_table(const std::vector<std::vector<Hit>>& found, size_t count) {
    size_t queries = found.size();
    std::vector<int32_t> rows(queries * count, -1);
    std::vector<float> cosines(rows.size());
    for (size_t n = 0, at = 0; n < queries; at = ++n * count)
        for (Hit hit : found[n]) rows[at] = hit.row, cosines[at++] = hit.cosine;
    return py::make_tuple(to_array(std::move(rows)).reshape({queries, count}),
                          to_array(std::move(cosines)).reshape({queries, count}));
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
        auto quantised = [&](std::string prefix) {
            auto array = [&](const char* name) { return arrays[py::str(prefix + name)]; };
            return Quantised{to_span<int8_t>(array("codes")), to_span<float>(array("factors")),
                             to_span<uint64_t>(array("signs"))};
        };
        Quantised centres = quantised("centre_"), vectors = quantised("");
        auto starts = to_span<int64_t>(arrays["starts"]);
        size_t width = queries.shape(1);
        if (!width || width * vectors.factors.size() != vectors.codes.size())
            throw py::value_error("the vectors are of another size");
        Span<float> all(queries.data(), queries.data() + queries.size());
        return hit_table(
            unlocked([&] { return nearest_in_cells(all, width, centres, vectors, starts, count, scanned); }), count);
    });
}

void bind_ngram_index(py::module_& module) {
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
        .def("checksums",
             [](const NgramIndex& index, py::object array) {
                 Span<int32_t> rows = to_span<int32_t>(array);
                 return to_array(unlocked([&] {
                     std::vector<uint64_t> checksums;
                     for (int row : rows) checksums.push_back(std::hash<std::string>()(index.packed(row)));
                     return checksums;
                 }));
             })
        .def("unknown_shares",
             [](const NgramIndex& index, const std::vector<std::string_view>& offers) {
                 return unlocked([&] {
                     std::vector<double> shares;
                     for (std::string_view packed : offers) shares.push_back(index.open_offer(packed)->unknown_share);
                     return shares;
                 });
             })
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
            auto compared = std::make_shared<Compared>();
            compared->comparisons.emplace_back(index.open(offer), index.open(product));
            return Evidence{compared, {0}, {}, {}, Matrix(0, 1)};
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
        return to_array(unlocked([&] { return retrieve(queries, by_title, prune, products, confirmed, owners); }));
    });
}

}  // namespace

void bind_index(py::module_& module) {
    bind_building(module);
    bind_shards(module);
    bind_ngram_index(module);
    bind_retrieval(module);
}

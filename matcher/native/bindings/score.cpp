// For Python: compared pairs, their scores and the grounds for their reasons.
#include "bindings/conversions.hpp"
#include "bindings/module.hpp"
#include "compare/grounds.hpp"
#include "compare/named_differences.hpp"
#include "compare/packs.hpp"
#include "compare/substitutions.hpp"
#include "index/ngram_index.hpp"
#include "score/list_features.hpp"
#include "score/scorer.hpp"
#include "score/token_features.hpp"
#include "score/unexplained.hpp"

namespace {

// As `Pair.aligned` in ranking/pair.py takes it.
py::tuple alignment(const Comparison& comparison) {
    auto of_side = [](const Side& side) {
        py::list qualities, rarities;
        for (const Token& token : side.parsed.tokens)
            qualities.append(side.quality_of(token)), rarities.append(token.stats.rarity);
        return py::make_tuple(qualities, rarities);
    };
    py::list conflicts;
    for (const Conflict& one : comparison.conflicts)
        conflicts.append(
            py::make_tuple(CONFLICT_NAMES[size_t(one.kind)], to_python(one.offer), to_python(one.product), one.hard));
    return py::make_tuple(of_side(comparison.pair.offer), of_side(comparison.pair.product), conflicts);
}

// Interned, because training keeps millions of them.
py::list differences(const Comparison& comparison) {
    py::list names;
    each_difference(comparison, [&](Name name) {
        Text joined;
        for (const NamePart& part : name) joined.append(&part != name.begin(), U' ').append(part.text);
        PyObject* text = to_python(joined).release().ptr();
        PyUnicode_InternInPlace(&text);
        names.append(py::reinterpret_steal<py::str>(text));
    });
    return names;
}

// They stand between spaces. The C library would read them by the user's locale.
std::vector<double> numbers_in(const std::string& line) {
    std::vector<double> numbers;
    for (size_t at = 0; (at = line.find_first_not_of(' ', at)) != line.npos;) {
        char* end;
        numbers.push_back(PyOS_string_to_double(&line[at], &end, nullptr));
        if (PyErr_Occurred()) throw py::error_already_set();
        at = end - line.data();
    }
    return numbers;
}

// Freeing a batch takes long enough to keep other threads waiting for the GIL.
struct Unlocked {
    void operator()(Evidence* evidence) const {
        unlocked([&] { delete evidence; });
    }
};

void bind_evidence(py::module_& module) {
    module.attr("FOUND") = FOUND;
    module.attr("UNEXPLAINED_WORDS") = UNEXPLAINED_WORDS;
    module.attr("EXPLAINED_WORDS") = EXPLAINED_WORDS;
    module.attr("TOP_CANDIDATES") = TOP_CANDIDATES;
    module.attr("PAIR_FEATURES") = described(pair_feature_names());
    module.attr("TOKEN_FEATURES") = described(token_feature_names());
    module.attr("MATCH_FEATURES") = described(match_features().names);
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
        .def_property_readonly("firm_conflict", flags(&Comparison::firm_conflict))
        .def_property_readonly("cannot_link", flags(&Comparison::cannot_link))
        .def_property_readonly("alike", flags(&Comparison::alike))
        .def_property_readonly("quantity",
                               [](const Evidence& all) {
                                   std::vector<int> found(all.pairs.size());
                                   for (size_t row = 0; row < found.size(); ++row)
                                       found[row] = quantity_of(all.comparison(row));
                                   return to_array(std::move(found));
                               })
        .def("tokens",
             [](const Evidence& all, size_t row) {
                 Matrix tokens = token_features(all, row);
                 size_t rows = tokens.rows();
                 return to_array(std::move(tokens.values)).reshape({rows, tokens.width});
             })
        .def("unexplained",
             [](const Evidence& all, const std::vector<size_t>& rows) {
                 Array<uint32_t> keys({rows.size(), size_t(2), UNEXPLAINED_WORDS});
                 Array<float> weights({rows.size(), size_t(2), UNEXPLAINED_WORDS});
                 unlocked([&, key = keys.mutable_data(), weight = weights.mutable_data()] {
                     for (size_t n = 0; n < 2 * rows.size(); ++n) {
                         const Pair& pair = all.comparison(rows[n / 2]).pair;
                         size_t at = n * UNEXPLAINED_WORDS;
                         put_unexplained(n % 2 ? pair.product : pair.offer, key + at, weight + at);
                     }
                 });
                 return py::make_tuple(keys, weights);
             })
        .def("explained",
             [](const Evidence& all, const std::vector<size_t>& rows) {
                 Array<uint32_t> keys({rows.size(), EXPLAINED_WORDS});
                 for (size_t n = 0; n < rows.size(); ++n)
                     put_explained(all.comparison(rows[n]).pair.offer, keys.mutable_data() + n * EXPLAINED_WORDS);
                 return keys;
             })
        .def("lone_insertion",
             [](const Evidence& all, size_t row) { return to_python(lone_insertion(all.comparison(row).pair)); })
        .def("swapped", [](const Evidence& all, size_t row) { return bool(all.compared->swapped.at(row)); })
        .def("differences", [](const Evidence& all, size_t row) { return differences(all.comparison(row)); })
        .def("alignment", [](const Evidence& all, size_t row) { return alignment(all.comparison(row)); })
        .def("grounds",
             [](const Evidence& all, const std::vector<size_t>& rows) {
                 std::vector<std::string> packed;
                 unlocked([&] {
                     for (size_t row : rows) packed.push_back(pack_grounds(all.comparison(row)));
                 });
                 py::list list;
                 for (const std::string& bytes : packed) list.append(py::bytes(bytes));
                 return list;
             })
        .def("among", [](const Evidence& all, Array<bool> kept, Array<bool> wanted) {
            if (all.starts.empty() || size_t(kept.size()) != all.pairs.size() || wanted.size() != kept.size())
                throw py::value_error("expected a flag for each candidate");
            std::vector<Entrant> entrants;
            for (size_t row = 0; row < all.pairs.size(); ++row)
                if (kept.data()[row]) entrants.push_back({all.pairs[row], wanted.data()[row]});
            return unlocked([&] { return ranked_among(all.compared, entrants); });
        });
    module.def("candidate_evidence", [](const std::vector<std::string_view>& offers, py::object table,
                                        const NgramIndex& products, const NgramIndex& confirmed) {
        Span<Candidate> candidates = to_span<Candidate>(table);
        return unlocked([&] { return candidate_evidence(offers, candidates, products, confirmed); });
    });
}

void bind_grounds(py::module_& module) {
    bind_tuple<CitedToken>(module, "CitedToken",
                           {"key", "start", "end", "compound_start", "compound_end", "text_start", "text_end", "rarity",
                            "is_glyph", "in_code"});
    bind_tuple<CitedRecord>(module, "CitedRecord",
                            {"text", "squeezed", "token_count", "scales", "missing", "respelled"});
    bind_tuple<Claim>(module, "Claim", {"value", "spelled", "pieces", "number"});
    bind_tuple<CitedConflict>(module, "CitedConflict", {"kind", "offer", "product", "hard"});
    bind_tuple<CitedEquivalent>(module, "CitedEquivalent", {"offer", "product"});
    bind_tuple<CitedCode>(module, "CitedCode", {"offer", "product", "has_leftover", "has_two_suffixes"});
    bind_tuple<CitedAmount>(module, "CitedAmount", {"text", "items", "is_total", "is_exact"});
    bind_tuple<CitedPair>(module, "CitedPair",
                          {"offer", "product", "conflicts", "equivalents", "shared", "code", "amounts", "same_count",
                           "same_barcode", "same_condition", "other_category", "quantity"});
    module.def("unpack_grounds", [](std::string_view packed) {
        CitedPair grounds = unpack_grounds(packed);
        return TupleWriter::written(grounds);
    });
}

void bind_scorer(py::module_& module) {
    auto rows_of = [](const Trees& trees, const Array<float>& features) {
        if (features.ndim() != 2 || (features.shape(0) && size_t(features.shape(1)) != trees.width))
            throw py::value_error("the trees read other features");
        return size_t(features.shape(0));
    };
    py::class_<Trees, std::shared_ptr<Trees>>(module, "Trees")
        .def(py::init([](size_t width, std::vector<int> columns, const std::vector<py::dict>& texts) {
            std::vector<TreeLines> trees(texts.size());
            for (size_t n = 0; n < texts.size(); ++n)
                for (auto [name, line] : texts[n]) trees[n][py::str(name)] = numbers_in(py::str(line));
            return Trees(width, std::move(columns), trees);
        }))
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

}  // namespace

void bind_score(py::module_& module) {
    bind_evidence(module);
    bind_grounds(module);
    bind_scorer(module);
}

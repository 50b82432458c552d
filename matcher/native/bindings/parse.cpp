// For Python: parsing a record.
#include <pybind11/native_enum.h>

#include "bindings/conversions.hpp"
#include "bindings/module.hpp"
#include "compare/families.hpp"
#include "parse/parser.hpp"
#include "parse/quantities.hpp"
#include "text/signs.hpp"

namespace {

void bind_facts(py::module_& module) {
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
    module.def("is_total", [](py::handle total, py::handle item) {
        return is_total(from_python<Quantity>(total), from_python<Quantity>(item));
    });
}

void bind_parser(py::module_& module) {
    py::class_<Signs>(module, "Signs")
        .def(py::init<std::vector<Text>>())
        .def("occur_in", [](const Signs& signs, py::str text) {
            const void* letters = PyUnicode_DATA(text.ptr());
            size_t size = PyUnicode_GET_LENGTH(text.ptr()), width = PyUnicode_KIND(text.ptr());
            return width == 1   ? signs.occur_in(static_cast<const Py_UCS1*>(letters), size)
                   : width == 2 ? signs.occur_in(static_cast<const Py_UCS2*>(letters), size)
                                : signs.occur_in(static_cast<const Py_UCS4*>(letters), size);
        });
    py::class_<Glossary>(module, "Glossary").def(py::init([](py::list meanings, py::list dictionary, bool ignores) {
        return Glossary(from_python<std::vector<Meaning>>(meanings), from_python<std::vector<Translation>>(dictionary),
                        ignores);
    }));
    py::class_<Parser>(module, "Parser")
        .def(py::init([](py::list words, std::vector<Text> not_colours, py::function classes_of, py::function in_latin,
                         py::function is_bundled) {
                 return Parser{WordLists(from_python<std::vector<ListedWord>>(words)), not_colours,
                               of_text<Text>(classes_of), of_text<Text>(in_latin), of_text<bool>(is_bundled)};
             }),
             py::arg("words"), py::arg("not_colours"), py::arg("classes_of"), py::arg("in_latin"),
             py::arg("is_bundled"))
        .def("keys",
             [](const Parser& parser, py::str text, py::list quantities) {
                 ParsedRecord parsed;
                 TupleReader::read(text, parsed.text), TupleReader::read(quantities, parsed.quantities);
                 parser.tokenize(parsed);
                 py::list keys;
                 for (const Token& token : parsed.tokens) keys.append(to_python(token.key));
                 return keys;
             })
        .def("pack", [](const Parser& parser, py::tuple findings, const Glossary& glossary, bool translates) {
            ParsedRecord parsed = parser.parse(from_python<Findings>(findings), glossary, translates);
            return py::bytes(pack(parsed));
        });
    module.def("unpack", [](std::string_view packed) {
        ParsedRecord p = unpack_fields(packed);
        bool has_target = p.has_target();
        TupleWriter writer;
        writer(p.text, p.squeezed, p.tokens, p.quantities, p.scales, p.barcodes, p.colours, p.sizes, p.accessory,
               has_target);
        return writer.items;
    });
    module.def("listing_fields", [](std::string_view packed) {
        ParsedRecord parsed = unpack_fields(packed);
        Text condition = parsed.condition() ? parsed.condition()->value : Text();
        TupleWriter writer;
        writer(parsed.text, condition, parsed.barcodes);
        return writer.items;
    });
    module.def("family_keys", [](std::string_view packed, double price, bool has_brand) {
        std::vector<Hash> keys = family_keys(unpack_fields(packed), price, has_brand);
        return std::vector<int64_t>(keys.begin(), keys.end());
    });
    module.def("headwords", [](std::string_view packed) {
        std::vector<Headword> found = headwords(unpack_fields(packed).tokens);
        return TupleWriter::written(found);
    });
}

}  // namespace

void bind_parse(py::module_& module) {
    bind_facts(module);
    bind_parser(module);
}

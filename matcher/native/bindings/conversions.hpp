// Python objects to and from the compiled ones.
#pragma once
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "score/feature.hpp"
#include "span.hpp"
#include "text/text.hpp"

namespace py = pybind11;

template <class Item>
using Array = py::array_t<Item, py::array::c_style | py::array::forcecast>;

template <class Work>
auto unlocked(Work work) {
    py::gil_scoped_release release;
    return work();
}

// Fills a struct from nested tuples, in the order of its `fields`.
struct TupleReader {
    py::handle items;
    Py_ssize_t at = 0;

    template <class... Fields>
    void operator()(Fields&... fields) {
        if (!PyTuple_Check(items.ptr()) || size_t(PyTuple_GET_SIZE(items.ptr())) != sizeof...(fields))
            throw py::type_error("expected a tuple with an item for each field");
        (read(PyTuple_GET_ITEM(items.ptr(), at++), fields), ...);
    }
    template <class Field>
    static void read(py::handle value, Field& field) {
        if constexpr (std::is_arithmetic_v<Field>)
            field = value.cast<Field>();
        else {
            TupleReader reader{value};
            field.fields(reader);
        }
    }
    static void read(py::handle value, Text& text) {
        if (!PyUnicode_Check(value.ptr())) throw py::type_error("expected text");
        text.resize(PyUnicode_GET_LENGTH(value.ptr()));
        PyUnicode_AsUCS4(value.ptr(), reinterpret_cast<Py_UCS4*>(text.data()), count_of(text), 0);
    }
    template <class Item>
    static void read(py::handle values, std::vector<Item>& items) {
        items.resize(py::len(values));
        for (size_t n = 0; n < items.size(); ++n) read(py::reinterpret_borrow<py::sequence>(values)[n], items[n]);
    }
};

inline py::str to_python(View text) {
    return py::reinterpret_steal<py::str>(
        PyUnicode_FromKindAndData(PyUnicode_4BYTE_KIND, text.empty() ? U"" : text.data(), count_of(text)));
}

// The named tuple that a struct is written as. Without one, it is a plain tuple.
template <class Struct>
inline PyTypeObject* tuple_type = nullptr;

// The reverse of TupleReader.
struct TupleWriter {
    PyTypeObject* type = nullptr;
    py::object items;

    template <class... Fields>
    void operator()(Fields&... fields) {
        items = py::reinterpret_steal<py::object>(type ? PyStructSequence_New(type) : PyTuple_New(sizeof...(fields)));
        if (!items) throw py::error_already_set();
        if (size_t(Py_SIZE(items.ptr())) != sizeof...(fields)) throw py::type_error("expected a name for each field");
        Py_ssize_t at = 0;
        (PyTuple_SET_ITEM(items.ptr(), at++, written(fields).release().ptr()), ...);
    }
    template <class Field>
    static py::object written(Field& field) {
        if constexpr (std::is_arithmetic_v<Field>)
            return py::cast(field);
        else {
            TupleWriter writer{tuple_type<Field>, {}};
            field.fields(writer);
            return std::move(writer.items);
        }
    }
    static py::object written(Text& text) { return to_python(text); }
    template <class Item>
    static py::object written(std::optional<Item>& item) {
        return item ? written(*item) : py::none();
    }
    template <class Item>
    static py::object written(std::vector<Item>& items) {
        py::list list(items.size());
        for (size_t n = 0; n < items.size(); ++n) PyList_SET_ITEM(list.ptr(), n, written(items[n]).release().ptr());
        return std::move(list);
    }
};

// The names are in the order of the struct's `fields`. Python keeps pointers to them.
template <class Struct>
void bind_tuple(py::module_& module, const char* name, std::initializer_list<const char*> names) {
    std::vector<PyStructSequence_Field> fields;
    for (const char* field : names) fields.push_back({field, nullptr});
    fields.push_back({});
    static const std::string full_name = module.attr("__name__").cast<std::string>() + "." + name;
    PyStructSequence_Desc description{full_name.c_str(), nullptr, fields.data(), int(names.size())};
    if (!(tuple_type<Struct> = PyStructSequence_NewType(&description))) throw py::error_already_set();
    module.attr(name) = py::handle(reinterpret_cast<PyObject*>(tuple_type<Struct>));
}

// The array takes over the memory.
template <class Item>
py::array to_array(std::vector<Item> items) {
    auto* owned = new std::vector<Item>(std::move(items));
    py::capsule owner(owned, [](void* pointer) { delete static_cast<std::vector<Item>*>(pointer); });
    return py::array_t<Item>(py::ssize_t(owned->size()), owned->data(), owner);
}

template <class Field>
Field from_python(py::handle value) {
    Field field;
    TupleReader::read(value, field);
    return field;
}

template <class Result>
auto of_text(py::function function) {
    return [function](View text) { return from_python<Result>(function(to_python(text))); };
}

// A view, which the caller keeps alive.
template <class Item>
Span<Item> to_span(py::handle value) {
    if (!py::isinstance<py::array_t<Item, py::array::c_style>>(value))
        throw py::type_error("an array has another type");
    auto array = py::reinterpret_borrow<py::array_t<Item>>(value);
    return {array.data(), array.data() + array.size()};
}

// Of a struct whose `each` names its arrays.
template <class Spans>
Spans to_spans(const py::dict& arrays) {
    Spans spans;
    spans.each([&](const char* name, auto& span) { span = to_span<std::decay_t<decltype(span[0])>>(arrays[name]); });
    return spans;
}

template <class Vectors>
py::dict to_dict(Vectors vectors) {
    py::dict arrays;
    vectors.each([&](const char* name, auto& items) { arrays[name] = to_array(std::move(items)); });
    return arrays;
}

inline py::list described(const FeatureNames& names) {
    py::list list;
    for (auto& one : names) list.append(py::make_tuple(one.name, one.topic, int(one.direction)));
    return list;
}

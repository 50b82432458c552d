// Structs to bytes and back, in the order of their `fields`. Numbers and characters are written seven bits a byte.
#pragma once
#include <cstring>
#include <optional>
#include <stdexcept>
#include <type_traits>

#include "text/text.hpp"

template <class Float>
using Bits = std::conditional_t<sizeof(Float) == 8, uint64_t, uint32_t>;

struct Packer {
    std::string bytes;

    template <class... Fields>
    void operator()(Fields&... fields) {
        (put(fields), ...);
    }
    void number(uint64_t value) {
        for (; value > 127; value >>= 7) bytes += char(value | 128);
        bytes += char(value);
    }
    template <class Field>
    void put(Field& field) {
        if constexpr (std::is_floating_point_v<Field>) {
            Bits<Field> bits;
            std::memcpy(&bits, &field, sizeof bits);
            number(bits);
        } else if constexpr (std::is_integral_v<Field>)
            number(uint32_t(field));
        else
            field.fields(*this);
    }
    void put(Text& text) { each(text); }
    template <class Item>
    void put(std::vector<Item>& items) {
        each(items);
    }
    template <class Item>
    void put(std::optional<Item>& item) {
        number(item.has_value());
        if (item) put(*item);
    }
    template <class Items>
    void each(Items& items) {
        number(items.size());
        for (auto& item : items) put(item);
    }
};

struct Unpacker {
    std::string_view bytes;
    size_t at = 0;

    template <class... Fields>
    void operator()(Fields&... fields) {
        (get(fields), ...);
    }
    uint64_t number() {
        uint64_t value = 0;
        for (int shift = 0; shift < 64 && at < bytes.size(); shift += 7) {
            uint8_t byte = uint8_t(bytes[at++]);
            value |= uint64_t(byte & 127) << shift;
            if (byte < 128) return value;
        }
        throw std::invalid_argument("not a packed record");
    }
    template <class Field>
    void get(Field& field) {
        if constexpr (std::is_floating_point_v<Field>) {
            auto bits = Bits<Field>(number());
            std::memcpy(&field, &bits, sizeof bits);
        } else if constexpr (std::is_integral_v<Field>)
            field = Field(number());
        else
            field.fields(*this);
    }
    void get(Text& text) { each(text); }
    template <class Item>
    void get(std::vector<Item>& items) {
        each(items);
    }
    template <class Item>
    void get(std::optional<Item>& item) {
        if (number()) get(item.emplace());
    }
    template <class Items>
    void each(Items& items) {
        items.resize(std::min<uint64_t>(number(), bytes.size()));
        for (auto& item : items) get(item);
    }
};

template <class Field>
std::string to_bytes(Field& field) {
    Packer packer;
    packer(field);
    return std::move(packer.bytes);
}

template <class Field>
Field from_bytes(std::string_view bytes) {
    Field field;
    Unpacker{bytes}(field);
    return field;
}

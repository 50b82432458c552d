// Text as code points, so that positions are Python's.
#pragma once
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "containers.hpp"
#include "text/unicode.hpp"

using Text = std::u32string;
using View = std::u32string_view;
using Hash = uint64_t;

inline bool is_ascii_digit(char32_t c) { return c >= '0' && c <= '9'; }
inline bool is_ascii_letter(char32_t c) { return (c | 32) >= 'a' && (c | 32) <= 'z'; }
inline bool is_digit(char32_t c) { return c < 128 ? is_ascii_digit(c) : unicode::is_digit(c); }
inline bool is_letter(char32_t c) { return c < 128 ? is_ascii_letter(c) : unicode::is_letter(c); }
inline bool is_alphanumeric(char32_t c) {
    return c < 128 ? is_ascii_letter(c) || is_ascii_digit(c) : unicode::is_alphanumeric(c);
}
inline bool is_ascii(View text) {
    return !any(text, [](char32_t c) { return c > 127; });
}
// As `text.find` does, which is slow for wide characters. Four places at a time are tested for its first and last one.
inline size_t find_in(View text, View part, size_t at = 0) {
    using Four = uint32_t __attribute__((vector_size(16)));
    using Two = uint64_t __attribute__((vector_size(16)));
    for (; !part.empty() && at + part.size() + 3 <= text.size(); at += 4) {
        Four firsts, lasts;
        std::memcpy(&firsts, &text[at], sizeof firsts), std::memcpy(&lasts, &text[at + part.size() - 1], sizeof lasts);
        auto fits = (firsts == uint32_t(part.front())) & (lasts == uint32_t(part.back()));
        if (Two(fits)[0] | Two(fits)[1])
            for (size_t n = 0; n < 4; ++n)
                if (fits[n] && std::equal(part.begin(), part.end(), &text[at + n])) return at + n;
    }
    return text.find(part, at);
}
inline bool contains(View text, View part) { return find_in(text, part) != View::npos; }
inline bool starts_with(View text, View part) { return text.substr(0, part.size()) == part; }
inline bool ends_with(View text, View part) {
    return text.size() >= part.size() && text.substr(text.size() - part.size()) == part;
}

// Empty where the bounds cross or lie outside.
inline View slice(View text, int start, int end) {
    start = std::max(start, 0), end = std::min(end, count_of(text));
    return start < end ? text.substr(start, end - start) : View();
}

inline Text ascii(const std::string& text) { return Text(text.begin(), text.end()); }

// Saved indexes depend on these values.
constexpr Hash hash_of(View text, Hash seed = 0) {
    Hash hash = 0xcbf29ce484222325 ^ seed;
    for (char32_t c : text) hash = (hash ^ c) * 0x100000001b3;
    hash = (hash ^ hash >> 32) * 0x9e3779b97f4a7c15;
    return hash ^ hash >> 29;
}

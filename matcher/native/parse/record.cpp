#include "parse/record.hpp"

#include "packing.hpp"
#include "text/similarity.hpp"

void ParsedRecord::key_by_threes() {
    for (size_t first = 0, end; first < tokens.size(); first = end) {
        end = first + 1;
        if (!tokens[first].is_letter_glyph()) continue;
        auto goes_on = [&](const Token& last, const Token& next) {
            return next.is_letter_glyph() && next.position == last.end_position();
        };
        while (end < tokens.size() && goes_on(tokens[end - 1], tokens[end])) ++end;
        for (size_t row = first; row < end; ++row) {
            size_t last = std::min(row + 2, end - 1), from = std::max(last, first + 2) - 2;
            tokens[row].key = slice(squeezed, tokens[from].start, tokens[last].end);
        }
    }
}

void ParsedRecord::derive() {
    if (!latin.empty()) key_by_threes();
    keys.reserve(tokens.size()), key_pairs.reserve(tokens.size());
    for (size_t row = 0; row < tokens.size(); ++row) {
        Token& token = tokens[row];
        token.hash = hash_of(token.key), token.letters = letters_of(token.key);
        token.is_repeat = has(token.hash);
        if (!token.is_repeat) keys.push_back(token.hash), key_marks.set(token.hash % 256);
        if (token.kind == GLYPH || (token.kind == WORD && token.end - token.start > 1))
            scripts |= token.script = script_of(squeezed[token.start]);
        if (row) key_pairs.push_back(tokens[row - 1].hash * 3 + token.hash);
    }
    make_set(keys), make_set(key_pairs);
    for (Gloss& gloss : glosses) gloss.hash = hash_of(gloss.key);
    std::vector<View> words;
    words.reserve(tokens.size());
    for (size_t start = 0, end; start < text.size(); start = end + 1) {
        end = std::min(text.find(U' ', start), text.size());
        if (end > start) words.push_back(View(text).substr(start, end - start));
    }
    std::sort(words.begin(), words.end());
    sorted_text.reserve(text.size());
    for (View word : words) sorted_text.append(!sorted_text.empty(), U' ').append(word);
}

std::string pack(ParsedRecord& parsed) { return to_bytes(parsed); }

ParsedRecord unpack_fields(std::string_view bytes) { return from_bytes<ParsedRecord>(bytes); }

ParsedRecord unpack(std::string_view bytes) {
    ParsedRecord parsed = unpack_fields(bytes);
    parsed.derive();
    return parsed;
}

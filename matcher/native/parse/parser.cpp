#include "parse/parser.hpp"

namespace {

// Longest first.
std::vector<Code> codes_of(const ParsedRecord& parsed) {
    constexpr int SHORT_PART = 3;  // "BLF 8121 W" is one code, "LG 8121 Washer" is not
    std::vector<Code> codes;
    const Token *first = parsed.tokens.data(), *end = first + parsed.tokens.size();
    for (const Token* after; first != end; first = after) {
        after = parsed.compound_of(first).second + 1;
        int start = first->start, stop = after[-1].end;
        View text = slice(parsed.squeezed, start, stop);
        if (first->kind != CODE || any(codes, [&](auto& code) { return code.text == text; })) continue;
        bool is_suffix = after != end && after->kind == WORD && parsed.compound_of(after).second == after &&
                         after->end - stop < SHORT_PART &&
                         slice(parsed.text, after->position + 1, after->position + 2) != U"/";  // A/V, w/
        codes.push_back({Text(text), start, stop, is_suffix ? after->end : stop});
    }
    std::stable_sort(codes.begin(), codes.end(), [](auto& a, auto& b) { return a.text.size() > b.text.size(); });
    return codes;
}

// The values of one scale stand together, in the order of their words.
std::vector<ScaleValue> grouped(std::vector<ScaleValue> scales) {
    for (auto first = scales.begin(), last = first; first != scales.end(); first = last) {
        last = std::stable_partition(first, scales.end(),
                                     [scale = first->scale](auto& one) { return one.scale == scale; });
        std::stable_sort(first, last, [](auto& one, auto& other) { return one.words < other.words; });
    }
    return scales;
}

}  // namespace

void Parser::tokenize(ParsedRecord& parsed) const {
    add_tokens(parsed, lists, is_ascii(parsed.text) ? Text() : classes_of(parsed.text));
}

ParsedRecord Parser::parse(Findings found, const Glossary& glossary, bool translates) const {
    ParsedRecord parsed = std::move(found.parsed);
    tokenize(parsed), glossary.apply(parsed);
    parsed.scales.insert(parsed.scales.end(), found.condition.begin(), found.condition.end());
    parsed.scales = grouped(std::move(parsed.scales));
    parsed.codes = codes_of(parsed), parsed.colours = colours_of(parsed);
    parsed.sizes = sizes_of(parsed, found.extra_sizes), parsed.latin = latin_of(parsed);
    if (translates) parsed.glosses = glossary.glosses(parsed.tokens);
    bool ends_in_one = !parsed.tokens.empty() && parsed.tokens.back().is_accessory;
    size_t accessory_at = !parsed.accessory.empty() ? parsed.text.find(parsed.accessory)
                          : ends_in_one             ? parsed.tokens.back().position
                                                    : 0;
    parsed.is_bundle = accessory_at && is_bundled(View(parsed.text).substr(0, accessory_at));
    parsed.ignores_condition = glossary.ignores_condition;
    return parsed;
}

std::vector<Text> Parser::colours_of(const ParsedRecord& parsed) const {
    std::vector<Text> colours;
    for (const Token& token : parsed.tokens)
        if (token.kind == WORD && !lists[token.key].colour.empty() &&
            !any(not_colours, [&](View words) { return starts_with(View(parsed.text).substr(token.position), words); }))
            colours.push_back(token.key);
    make_set(colours);
    return colours;
}

// In capitals.
std::vector<Text> Parser::sizes_of(const ParsedRecord& parsed, const std::vector<ExtraSize>& extra) const {
    std::vector<Text> sizes;
    for (const ExtraSize& one : extra) sizes.push_back(one.letters);
    for (const Token& token : parsed.tokens) {
        if (token.kind != WORD || !lists[token.key].is_size) continue;
        auto [first, last] = parsed.compound_of(&token);
        View before = slice(parsed.text, token.position - 1, token.position);
        if (first == last && before != U"'" && before != U"’" &&
            !any(extra, [&](auto& one) { return one.start <= token.position && token.position < one.end; }))
            sizes.push_back(token.key);
    }
    for (Text& size : sizes)
        for (char32_t& letter : size) letter = unicode::capital(letter);
    make_set(sizes);
    return sizes;
}

std::vector<Text> Parser::latin_of(const ParsedRecord& parsed) const {
    std::vector<Text> latin;
    for (const Token& token : parsed.tokens)
        if (Text spelled = is_ascii(parsed.piece(token)) ? Text() : in_latin(parsed.piece(token)); !spelled.empty())
            latin.resize(parsed.tokens.size()), latin[&token - parsed.tokens.data()] = spelled;
    return latin;
}

#include "parse/glossary.hpp"

std::vector<Headword> headwords(const std::vector<Token>& tokens) {
    // No tuning of it is on record; the `languages` benchmark would show a change.
    constexpr size_t STEM = 5;
    std::vector<Headword> found;
    for (int row = 0; row < count_of(tokens); ++row) {
        const Token& token = tokens[row];
        if (token.kind == WORD && token.key.size() > 1) found.push_back({token.key, row, row, true});
        if (token.kind == WORD && token.key.size() >= STEM)
            found.push_back({token.key.substr(0, STEM) + U"-", row, row, false});
        if (token.kind != GLYPH) continue;
        int whole = token.key[0] < 0x3000 ? 3 : 1;  // Thai and its neighbours spell their words
        for (int size : {whole, 2}) {
            Text run = token.key;
            int end = row + 1;
            for (; end < std::min(row + size, count_of(tokens)); run += tokens[end++].key)
                if (tokens[end].kind != GLYPH || tokens[end].position != tokens[end - 1].end_position()) break;
            if (end == row + size) found.push_back({run, row, end - 1, size == whole});
        }
    }
    return found;
}

Glossary::Glossary(const std::vector<Meaning>& meanings, const std::vector<Translation>& dictionary,
                   bool ignores_condition)
    : ignores_condition(ignores_condition) {
    for (const Meaning& one : meanings) meanings_[hash_of(one.phrase.at(0))].push_back(one);
    for (const Translation& one : dictionary) dictionary_[hash_of(one.headword)].push_back(one);
}

void Glossary::apply(ParsedRecord& parsed) const {
    for (size_t row = 0; row < parsed.tokens.size();) {
        const Meaning* meaning = meaning_at(parsed.tokens, row);
        Token *first = &parsed.tokens[row], *end = first + (meaning ? meaning->phrase.size() : 1);
        row += end - first;
        if (!meaning) continue;
        Kind kind = how_many(meaning->key, is_digit) == count_of(meaning->key) ? NUMBER : WORD;
        if (end - first > 1 || first->key != meaning->key)
            for (Token* token = first; token != end; ++token) token->key = meaning->key, token->kind = kind;
        for (const Text& scale : meaning->scales)
            put(parsed.scales, {scale, first->key, Text(slice(parsed.text, first->position, end[-1].end_position()))});
    }
}

std::vector<Gloss> Glossary::glosses(const std::vector<Token>& tokens) const {
    std::vector<Gloss> glosses;
    if (dictionary_.empty()) return glosses;
    for (const Headword& word : headwords(tokens))
        if (auto found = dictionary_.find(hash_of(word.text)); found != dictionary_.end())
            for (const Translation& one : found->second)
                glosses.push_back({word.first, word.last, one.key, one.probability});
    return glosses;
}

const Meaning* Glossary::meaning_at(const std::vector<Token>& tokens, size_t start) const {
    auto found = meanings_.find(hash_of(tokens[start].key));
    if (found == meanings_.end()) return nullptr;
    auto has_key = [](const Text& key, const Token& token) { return key == token.key; };
    for (const Meaning& meaning : found->second)
        if (size_t end = start + meaning.phrase.size();
            end <= tokens.size() && std::equal(meaning.phrase.begin(), meaning.phrase.end(), &tokens[start], has_key) &&
            is_whole(tokens, start, end))
            return &meaning;
    return nullptr;
}

// Not a piece of a model code, nor the unit of a quantity.
bool Glossary::is_whole(const std::vector<Token>& tokens, size_t start, size_t end) {
    const Token &first = tokens[start], &last = tokens[end - 1];
    if (first.kind == CODE && start && tokens[start - 1].compound == first.compound) return false;
    if (last.kind == CODE && end < tokens.size() && tokens[end].compound == last.compound) return false;
    return first.kind != MEASURE || first.is_number();
}

void Glossary::put(std::vector<ScaleValue>& scales, ScaleValue value) {
    auto same = std::find_if(scales.begin(), scales.end(),
                             [&](auto& one) { return one.scale == value.scale && one.value == value.value; });
    (same == scales.end() ? scales.emplace_back() : *same) = std::move(value);
}

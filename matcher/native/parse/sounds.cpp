#include "parse/sounds.hpp"

namespace {

// Calls `take` with each letter of a Latin word, spelled so that what languages spell in several ways comes out alike.
template <class Take>
void each_sound(View word, Take take) {
    constexpr View SOUNDS = U"apktefkhiiklmnopkrstuvvkis";  // for a to z
    char32_t last = 0;
    auto say = [&](char32_t sound) {
        if (std::exchange(last, sound) != sound) take(sound);
    };
    for (size_t at = 0; at < word.size(); ++at) {
        char32_t letter = word[at], next = at + 1 < word.size() ? word[at + 1] : 0;
        if (letter < 'a' || letter > 'z' || (letter == 'h' && last == 's')) continue;
        if ((letter == 'k' && next == 'h') || (letter == 't' && (next == 's' || next == 'z'))) continue;
        if (letter == 'p' && next == 'h')
            say('f'), ++at;
        else if (letter == 'c' && (next == 'e' || next == 'h' || next == 'i' || next == 'y'))
            say('s');
        else
            say(SOUNDS[letter - 'a']);
        if (letter == 'x') say('s');
    }
}

}  // namespace

Text sounds_of(View word) {
    constexpr View CLASSES = U"-pkt-pk--sklmn-pklst-ppk-s";  // for a to z
    Text sounds;
    for (size_t at = 0; at < word.size(); ++at) {
        char32_t letter = word[at], next = at + 1 < word.size() ? word[at + 1] : 0;
        if (letter < 'a' || letter > 'z') continue;
        char32_t sound = CLASSES[letter - 'a'];
        if (letter == 'c' && contains(U"ehiyz", View(&next, 1))) sound = 's';
        if ((letter == 't' && (next == 's' || next == 'z')) || (letter == 'd' && next == 'z')) continue;
        if (sound != '-' && (sounds.empty() || sounds.back() != sound)) sounds += sound;
        if (letter == 'x') sounds += 's';
    }
    return sounds;
}

std::vector<Spoken> spoken_words(const ParsedRecord& parsed) {
    std::vector<Spoken> words;
    words.reserve(parsed.tokens.size());
    for (const Token& token : parsed.tokens) {
        View latin = parsed.in_latin(token);
        Spoken* open = words.empty() ? nullptr : &words.back();
        if (token.kind == GLYPH && open && open->last == &token - 1 && open->last->kind == GLYPH &&
            open->last->end_position() == token.position && (!latin.empty() || token.key == U"ー"))
            open->last = &token, open->latin += latin;
        else if (token.is_word() && (!latin.empty() || token.key[0] < 128))
            words.push_back({&token, &token, Text(latin.empty() ? parsed.piece(token) : latin), !latin.empty()});
    }
    return words;
}

void add_sounds(ParsedRecord& parsed) {
    parsed.grams.reserve(parsed.squeezed.size());
    for (const Spoken& word : spoken_words(parsed)) {
        int first = count_of(parsed.grams), heard = 0;
        uint32_t window = '#';
        auto hear = [&](char32_t sound) {
            window = window << 8 | sound;
            if (++heard < 3) return;
            parsed.gram_marks.set(parsed.grams.emplace_back(uint16_t(window * 0x9e3779b1u >> 20)));
        };
        each_sound(word.latin, hear), hear('#');
        for (auto row = word.first - parsed.tokens.data(); row <= word.last - parsed.tokens.data(); ++row)
            parsed.tokens[row].first_gram = first, parsed.tokens[row].end_gram = count_of(parsed.grams);
    }
}

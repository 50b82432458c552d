// When two spellings are one word: a typo, an ending, an abbreviation, or the same sounds in another script.
#pragma once
#include <utility>

#include "record.hpp"

inline bool is_vowel(char32_t c) {
    if (c < 128) return c == 'a' || c == 'e' || c == 'i' || c == 'o' || c == 'u' || c == 'y';
    return holds(View(U"аеиоуыэюя"), c);
}

inline int common_start(View one, View other) {
    return int(std::mismatch(one.begin(), one.end(), other.begin(), other.end()).first - one.begin());
}

inline bool is_prefix_apart(View longer, View word) {
    int extra = count_of(longer) - count_of(word);
    return (extra == 2 || extra == 3) && ends_with(longer, word);
}

// A word's consonants, with one letter for all that scripts confuse. It takes Latin letters.
inline Text sounds_of(View word) {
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

// The letters of both words that lie outside their longest common subsequence. `similarity` is from 0 to 1.
inline int letters_apart(View one, View other, double similarity) {
    return int(std::lround((1 - similarity) * double(one.size() + other.size())));
}

// From 0 to 1, for two words that are spelled alike. Below 0.6 they count as different words.
inline double likeness(const Token& mine, const Token& theirs, double similarity) {
    View key = mine.key, word = theirs.key;
    int shorter = std::min(count_of(key), count_of(word)), start = common_start(key, word);
    bool is_ending =
        starts_with(key, word) || (start >= 5 && shorter - start < 4) || (start >= 4 && shorter - start < 2);
    if (is_ending) return std::max(0.9 * similarity, 0.65);
    // A word that the catalog has is no misspelling of another, and more than a slip or two make another name.
    bool are_known = mine.stats.rarity < 1 && theirs.stats.rarity < 1;
    int apart = letters_apart(key, word, similarity), grown = std::abs(count_of(key) - count_of(word));
    bool is_slip = apart <= (shorter >= 12 && !are_known ? 4 : 2) && grown <= 1;
    if (similarity >= 0.8 && is_slip && !(are_known && mine.stats.separates > 0 && theirs.stats.separates > 0))
        return 0.9 * similarity;
    bool is_latin = key[0] < 128 && shorter > 4;
    if (similarity >= 0.7 && grown == 1 && is_latin && !are_known && sounds_of(key) == sounds_of(word))
        return 0.65;  // "extra" for "ekstra"
    return (similarity >= 0.8 || start >= 5 ? 0.55 : 0.4) * similarity;
}

// Whether the letters are the first of each of these words, with more of each in their order: "tshrt" for "t shirt".
inline bool abbreviates(View letters, const Token* word, const Token* last) {
    if (letters.empty() || letters[0] != word->key[0]) return false;
    for (size_t used = 1, at = 0;; ++used) {
        if (word != last && abbreviates(letters.substr(used), word + 1, last)) return true;
        if (used == letters.size()) return word == last;
        if ((at = word->key.find(letters[used], at + 1)) == Text::npos) return false;
    }
}

// A word, or a run of glyphs, as it is spelled in Latin letters.
struct Spoken {
    const Token *first, *last;
    Text latin;
    bool is_foreign;  // written in another script
};

inline std::vector<Spoken> spoken_words(const ParsedRecord& parsed) {
    std::vector<Spoken> words;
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

// Notes each word's runs of four sounds. Its start and its end count as sounds.
inline void add_sounds(ParsedRecord& parsed) {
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

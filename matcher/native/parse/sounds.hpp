// How words sound, which another script, language or spelling keeps.
#pragma once
#include "parse/record.hpp"

// A word's consonants, with one letter for all that scripts confuse. It takes Latin letters.
Text sounds_of(View word);

// A word, or a run of glyphs, as it is spelled in Latin letters.
struct Spoken {
    const Token *first, *last;
    Text latin;
    bool is_foreign;  // written in another script
};

std::vector<Spoken> spoken_words(const ParsedRecord& parsed);

// Notes each word's runs of four sounds. Its start and its end count as sounds.
void add_sounds(ParsedRecord& parsed);

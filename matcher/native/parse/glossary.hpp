// What facts/glossary.py knows about words, applied to a record's tokens.
#pragma once
#include <unordered_map>

#include "parse/record.hpp"

struct Meaning {
    std::vector<Text> phrase;  // its tokens' keys
    Text key;                  // shared by all that mean the same
    std::vector<Text> scales;

    template <class Visit>
    void fields(Visit& visit) {
        visit(phrase, key, scales);
    }
};

// A line of the dictionary.
struct Translation {
    Text headword, key;
    double probability;

    template <class Visit>
    void fields(Visit& visit) {
        visit(headword, key, probability);
    }
};

// What can be looked up in the dictionary, with its first and last token.
struct Headword {
    Text text;
    int first, last;
    int is_whole;  // it is the key that `derive` gives its first token

    template <class Visit>
    void fields(Visit& visit) {
        visit(text, first, last, is_whole);
    }
};

// A word also counts by its stem, for its other endings. Without spaces, any few glyphs may be a word.
std::vector<Headword> headwords(const std::vector<Token>& tokens);

class Glossary {
  public:
    const bool ignores_condition;

    // The longest `meanings` come first.
    Glossary(const std::vector<Meaning>& meanings, const std::vector<Translation>& dictionary, bool ignores_condition);

    // Gives the tokens one key for each meaning, and adds the scales that they stand on.
    void apply(ParsedRecord& parsed) const;

    std::vector<Gloss> glosses(const std::vector<Token>& tokens) const;

  private:
    const Meaning* meaning_at(const std::vector<Token>& tokens, size_t start) const;
    static bool is_whole(const std::vector<Token>& tokens, size_t start, size_t end);
    static void put(std::vector<ScaleValue>& scales, ScaleValue value);

    std::unordered_map<Hash, std::vector<Meaning>> meanings_;  // by their first key
    std::unordered_map<Hash, std::vector<Translation>> dictionary_;
};

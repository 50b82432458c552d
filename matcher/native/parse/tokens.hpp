// Folded text to tokens: its words, numbers and glyphs, and the compounds that they form.
#pragma once
#include <unordered_map>

#include "parse/record.hpp"

// A word that facts/variants.py lists. Where a meaning is empty, it has none of that kind.
struct ListedWord {
    Text word, colour, lone_colour, numeral, edition;
    int is_accessory, is_size;

    template <class Visit>
    void fields(Visit& visit) {
        visit(word, colour, lone_colour, numeral, edition, is_accessory, is_size);
    }
};

class WordLists {
  public:
    explicit WordLists(const std::vector<ListedWord>& words);

    const ListedWord& operator[](View word) const {
        static const ListedWord unlisted{};
        auto found = words_.find(hash_of(word));
        return found == words_.end() ? unlisted : found->second;
    }

    // The length of the longest colour that the text begins with.
    size_t colour_at(View text) const;

  private:
    size_t longest_colour(char32_t first) const;

    std::unordered_map<Hash, ListedWord> words_;
    std::unordered_map<char32_t, size_t> longest_colour_;  // by the first letter
};

// Fills in a record's tokens and squeezed text, from its text and quantities. `classes` has one for each character, or
// is empty for a text in ASCII.
void add_tokens(ParsedRecord& parsed, const WordLists& lists, View classes);

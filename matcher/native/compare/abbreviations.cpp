#include "compare/abbreviations.hpp"

namespace {

bool is_vowel(char32_t c) {
    if (c < 128) return c == 'a' || c == 'e' || c == 'i' || c == 'o' || c == 'u' || c == 'y';
    return holds(View(U"аеиоуыэюя"), c);
}

// Whether the letters are the first of each of these words, with more of each in their order: "tshrt" for "t shirt".
bool abbreviates(View letters, const Token* word, const Token* last) {
    if (letters.empty() || letters[0] != word->key[0]) return false;
    for (size_t used = 1, at = 0;; ++used) {
        if (word != last && abbreviates(letters.substr(used), word + 1, last)) return true;
        if (used == letters.size()) return word == last;
        if ((at = word->key.find(letters[used], at + 1)) == Text::npos) return false;
    }
}

// A word that may stand for longer ones.
class ShortWord {
  public:
    ShortWord(const ParsedRecord& parsed, const Token& token)
        : letters_(token.key), is_unknown_(token.stats.rarity == 1), is_last_(&token == &parsed.tokens.back()) {
        bool has_open_end = letters_.back() == 'y' || (letters_.back() == 'e' && letters_.size() > 2 && is_unknown_);
        vowels_ = how_many(letters_.substr(1, letters_.size() - 1 - has_open_end), is_vowel);
        int end = token.position + count_of(letters_);
        is_cut_ = is_last_ || slice(parsed.text, end, end + 1) == U".";
    }

    // `size` is the number of letters from `first` to `last`.
    bool stands_for(const Token* first, const Token* last, size_t size) const {
        // A word of the catalog stands for itself, unless it shows that it was cut.
        bool is_start = last == first && starts_with(first->key, letters_) &&
                        (letters_.size() > 2 ? is_unknown_ || is_cut_ : is_unknown_ && is_last_);
        bool is_initials = size_t(last - first + 1) == letters_.size();
        bool is_thinned =
            !vowels_ || (is_unknown_ && vowels_ == 1 && letters_.size() > 4 && 2 * letters_.size() > size);
        // Two letters with a vowel are mostly a word themselves, and fit into any long one: "en" into "Estefania".
        if (letters_.size() == 2 && any(letters_, is_vowel) && !starts_with(first->key, letters_))
            is_thinned = false, is_initials &= is_unknown_ || !vowels_;
        // The last letter may stand for an ending: "hdy" for "hoodie", "mns" for "men's".
        bool has_ending = !vowels_ && letters_.size() > 2 && (letters_.back() == 'y' || letters_.back() == 's');
        View stem = letters_.substr(0, letters_.size() - has_ending);
        return (is_start || is_initials || is_thinned) && size > stem.size() &&
               (abbreviates(letters_, first, last) || (is_unknown_ && abbreviates(stem, first, last)));
    }

  private:
    View letters_;
    bool is_unknown_, is_last_, is_cut_;
    int vowels_;
};

// The first run of up to three open words of `other` that the token stands for.
std::pair<const Token*, const Token*> written_out(const Token& token, const Side& side, const Side& other) {
    const Token *first = other.parsed.tokens.data(), *end = first + other.parsed.tokens.size();
    auto is_open = [&](const Token& one) { return one.kind == WORD && other.quality_of(one) < 1; };
    for (; first != end; ++first) {
        if (first->key[0] != token.key[0]) continue;
        ShortWord word(side.parsed, token);
        size_t size = 0;
        for (const Token* last = first; last != end && last - first < 3 && is_open(*last); ++last) {
            size += last->key.size();
            if (!word.stands_for(first, last, size)) continue;
            while (last + 1 != end && last[1].hash == last->hash) ++last;
            return {first, last};
        }
    }
    return {};
}

}  // namespace

void read_abbreviations(Side& side, Side& other) {
    constexpr double ABBREVIATED = 0.85;
    for (const Token& token : side.parsed.tokens)
        if (token.kind == WORD && side.quality_of(token) < 1 && token.key.size() > 1)
            if (auto [first, last] = written_out(token, side, other); first)
                side.explain(&token, &token, ABBREVIATED), other.explain(first, last, ABBREVIATED);
}

// A record's words as their author wrote them, with their own capitals and accents.
#pragma once
#include <cmath>

#include "parse/record.hpp"

struct Title {
    Text name;                   // of its record, such as "the offer"
    Text text;                   // with single spaces
    std::vector<Text> squeezed;  // of each word that is not ASCII

    template <class Visit>
    void fields(Visit& visit) {
        visit(name, text, squeezed);
    }
};

inline void append_squeezed(Text& squeezed, char32_t c) {
    if (c >= 'A' && c <= 'Z') c += 'a' - 'A';
    if (c > 127 || (c >= 'a' && c <= 'z') || is_digit(c)) squeezed += c;
}

// Each once.
inline Text joined(const std::vector<Text>& parts, View between) {
    Text whole;
    for (auto part = parts.begin(); part != parts.end(); ++part)
        if (std::find(parts.begin(), part, *part) == part) whole.append(part == parts.begin() ? U"" : between) += *part;
    return whole;
}

class Quoter {
  public:
    const ParsedRecord& parsed;

    Quoter(const ParsedRecord& parsed, const Title& title) : parsed(parsed), text_(title.text) {
        squeezed_.reserve(text_.size()), words_.reserve(parsed.tokens.size());
        for (size_t first = 0, last, others = 0; first < text_.size(); first = last + 1) {
            last = std::min(text_.find(U' ', first), text_.size());
            size_t start = squeezed_.size();
            if (View word = text_.substr(first, last - first); is_ascii(word))
                for (char32_t c : word) append_squeezed(squeezed_, c);
            else
                squeezed_ += title.squeezed.at(others++);
            if (squeezed_.size() > start) words_.push_back({first, last, start, squeezed_.size()});
        }
    }

    // The letters and digits of some of the record's folded text.
    Text squeeze(View folded) const {
        Text squeezed;
        for (char32_t c : folded)
            if (c < 128 || is_alphanumeric(c) || holds(parsed.squeezed, c)) append_squeezed(squeezed, c);
        return squeezed;
    }

    // The whole words that squeeze to this.
    Text as_written(View squeezed, View otherwise) const {
        constexpr View PUNCTUATION = U",;:!()[]";
        for (auto first = words_.begin(); first != words_.end(); ++first) {
            if (!starts_with(View(squeezed_).substr(first->start), squeezed)) continue;
            auto ends = [&](const Word& word) { return word.end == first->start + squeezed.size(); };
            if (auto last = std::find_if(first, words_.end(), ends); last != words_.end()) {
                size_t from = text_.find_first_not_of(PUNCTUATION, first->first);
                return Text(text_.substr(from, text_.find_last_not_of(PUNCTUATION, last->last - 1) + 1 - from));
            }
        }
        return Text(otherwise);
    }
    Text as_written(View folded) const { return as_written(squeeze(folded), folded); }

    // These tokens' words, or the rarest stretch of them, in the order of the title.
    Text words(const Tokens& tokens) const {
        constexpr size_t MOST_WORDS = 6;
        std::vector<Stretch> stretches = stretches_of(tokens);
        size_t first = 0, count = std::min(stretches.size(), MOST_WORDS);
        double most = -INFINITY;
        for (size_t start = 0; start + count <= stretches.size(); ++start) {
            double rarity = 0;
            for (size_t n = start; n < start + count; ++n) rarity += stretches[n].rarity;
            if (rarity > most) most = rarity, first = start;
        }
        std::vector<Text> quotes;
        for (size_t n = first; n < first + count; ++n) {
            auto [from, to, _] = stretches[n];
            quotes.push_back(as_written(slice(parsed.squeezed, from->start, to->end), parsed.spelled(from, to)));
        }
        return joined(quotes, U" ");
    }

  private:
    struct Word {
        size_t first, last;  // in the text
        size_t start, end;   // in the squeezed text
    };
    struct Stretch {
        const Token *first, *last;
        double rarity;
    };

    // Whole compounds. Glyphs run on, and so does a glossary's phrase, which has one key.
    std::vector<Stretch> stretches_of(const Tokens& tokens) const {
        std::vector<Stretch> stretches;
        Hash previous = 0;
        for (const Token* token : tokens) {
            auto [first, last] = parsed.compound_of(token);
            bool goes_on = std::exchange(previous, token->hash) == token->hash || token->kind == GLYPH;
            int end = stretches.empty() ? -1 : stretches.back().last->end;
            if (end > first->start || (goes_on && end == token->start))
                stretches.back().last = last;
            else
                stretches.push_back({first, last, token->stats.rarity});
        }
        return stretches;
    }

    View text_;
    Text squeezed_;
    std::vector<Word> words_;  // those with a letter or digit
};

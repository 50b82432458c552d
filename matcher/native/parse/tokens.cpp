#include "parse/tokens.hpp"

#include <tuple>

namespace {

// What a character is, a bit each. facts/tokens.py asks Unicode about those outside ASCII.
enum CharacterClass { NUMERIC = 1, LETTER = 2, MARK = 4, UNSPACED = 8 };

class Tokenizer {
  public:
    Tokenizer(const WordLists& lists, ParsedRecord& parsed, View classes)
        : lists_(lists), parsed_(parsed), text_(parsed.text), classes_(classes) {}

    void run() {
        std::vector<Piece> compound;
        parsed_.squeezed.reserve(text_.size()), parsed_.tokens.reserve(text_.size() / 3);
        for (size_t at = 0; at < text_.size();) {
            Piece piece = piece_at(at);
            at = std::max(piece.end, at + 1);
            if (piece.end == piece.start) continue;
            if (!compound.empty() && !continues(compound.back(), piece)) add(compound), compound.clear();
            compound.push_back(piece);
        }
        if (!compound.empty()) add(compound);
    }

  private:
    struct Piece {
        size_t start, end;
        Kind kind;  // NUMBER, WORD, or GLYPH for anything in a script without spaces
    };

    // A space outside the text, also at the position before 0.
    char32_t letter(size_t at) const { return at < text_.size() ? text_[at] : ' '; }
    bool is_figure(size_t at) const { return is_ascii_digit(letter(at)); }
    bool is_separator(size_t at) const { return letter(at) == '.' || letter(at) == ','; }
    bool is(int classes, size_t at) const {
        if (letter(at) > 127) return classes_.at(at) & classes;
        return classes & (is_figure(at) ? NUMERIC : is_letter(letter(at)) ? LETTER : 0);
    }
    bool is_measured(const Piece& piece) const {
        return any(parsed_.quantities, [at = int(piece.start)](auto& one) { return one.start <= at && at < one.end; });
    }
    View text_of(const Piece& piece) const { return text_.substr(piece.start, piece.end - piece.start); }

    // It is empty where no token begins.
    Piece piece_at(size_t start) const {
        size_t end = start;
        if (is(NUMERIC, start)) {
            while (is(NUMERIC, end)) ++end;
            size_t after = end + 1;  // up to three decimals, unless it is a date or a version
            while (is_figure(after)) ++after;
            bool goes_on = is_separator(after) && is_figure(after + 1);
            return {start, is_separator(end) && after > end + 1 && after <= end + 4 && !goes_on ? after : end, NUMBER};
        }
        if (is(UNSPACED, start)) {
            if (size_t size = lists_.colour_at(text_.substr(start))) return {start, start + size, GLYPH};
            while (is(MARK, ++end));
            return {start, end, GLYPH};
        }
        while (is(LETTER | MARK, end) && !is(UNSPACED, end)) ++end;
        bool is_plus = letter(start) == '+' && is(LETTER | NUMERIC, start - 1) && !is(LETTER | NUMERIC, start + 1) &&
                       letter(start + 1) != '+';
        return {start, end + is_plus, WORD};
    }

    bool continues(const Piece& previous, const Piece& piece) const {
        bool is_joined = piece.start == previous.end ||
                         (piece.start == previous.end + 1 && holds(View(U"-._‐–"), letter(previous.end)));
        return is_joined && previous.kind != GLYPH && piece.kind != GLYPH && letter(piece.start) != '+' &&
               is_measured(previous) == is_measured(piece);
    }

    bool is_code(const std::vector<Piece>& compound) const {
        if (compound.size() > 1) return any(compound, [](auto& piece) { return piece.kind == NUMBER; });
        View text = text_of(compound[0]);
        return compound[0].kind == NUMBER && text.size() > 2 && how_many(text, is_digit) == count_of(text);
    }

    // Without the zeros that say nothing. Zeros alone are a grade or a size: 000 is not 0000.
    static Text number_key(View number) {
        if (number.find_first_not_of('0') == View::npos) return Text(number);
        size_t point = std::min(number.find_first_of(U".,"), number.size());
        size_t first = std::min(number.find_first_not_of('0'), point - 1), last = number.find_last_not_of('0');
        Text key(number.substr(first, point - first));
        if (point < number.size() && last > point) key.append(U".").append(number.substr(point + 1, last - point));
        return key;
    }

    // A numeral counts where it stands alone, and not at the start.
    std::pair<Text, Kind> key_of(const Piece& piece, bool may_be_numeral) const {
        View text = text_of(piece);
        if (piece.kind == NUMBER) return {number_key(text), NUMBER};
        const ListedWord& listed = lists_[text];
        auto is_bound = [&](size_t at) { return holds(View(U" ()/,"), letter(at)); };
        if (!listed.lone_colour.empty() && is_bound(piece.start - 1) && is_bound(piece.end))
            return {listed.lone_colour, WORD};
        if (may_be_numeral && !listed.numeral.empty()) return {listed.numeral, NUMBER};
        if (!listed.colour.empty()) return {listed.colour, WORD};
        return {listed.edition.empty() ? Text(text) : listed.edition, piece.kind};
    }

    void add(const std::vector<Piece>& compound) {
        int number = parsed_.tokens.empty() ? 0 : parsed_.tokens.back().compound + 1;
        bool in_code = is_code(compound);
        for (const Piece& piece : compound) {
            Token& token = parsed_.tokens.emplace_back();
            std::tie(token.key, token.kind) = key_of(piece, compound.size() == 1 && number);
            if (is_measured(piece))
                token.kind = MEASURE;
            else if (in_code && std::exchange(token.kind, CODE) != NUMBER)
                token.key = text_of(piece);
            token.start = count_of(parsed_.squeezed);
            for (size_t at = piece.start; at < piece.end; ++at)
                if (!is_separator(at)) parsed_.squeezed += text_[at];
            token.end = count_of(parsed_.squeezed), token.position = int(piece.start), token.compound = number;
            const ListedWord& listed = lists_[token.key];
            token.is_edition = !listed.edition.empty(), token.is_accessory = listed.is_accessory;
        }
    }

    const WordLists& lists_;
    ParsedRecord& parsed_;
    View text_, classes_;
};

}  // namespace

WordLists::WordLists(const std::vector<ListedWord>& words) {
    for (const ListedWord& one : words) {
        words_[hash_of(one.word)] = one;
        if (!one.colour.empty()) longest_colour_[one.word[0]] = std::max(longest_colour(one.word[0]), one.word.size());
    }
}

size_t WordLists::colour_at(View text) const {
    size_t size = std::min(longest_colour(text[0]), text.size());
    while (size && (*this)[text.substr(0, size)].colour.empty()) --size;
    return size;
}

size_t WordLists::longest_colour(char32_t first) const {
    auto found = longest_colour_.find(first);
    return found == longest_colour_.end() ? 0 : found->second;
}

void add_tokens(ParsedRecord& parsed, const WordLists& lists, View classes) { Tokenizer(lists, parsed, classes).run(); }

#include "compare/packs.hpp"

#include "parse/quantities.hpp"

// The limits here were chosen on the confirmed matches of the `feeds` and `accuracy` benchmarks.

namespace {

constexpr int LARGEST_PACK = 96;

// Where a record says how many items it holds.
struct Count {
    int value = 0, start = 0, end = 0;

    explicit operator bool() const { return value; }
};

bool is_times_sign(char32_t letter) { return holds(View(U"x×х*"), letter); }

int whole_value(const Token& token) {
    if (token.key.size() > 3 || how_many(token.key, is_ascii_digit) != count_of(token.key)) return 0;
    int value = 0;
    for (char32_t digit : token.key) value = 10 * value + int(digit - '0');
    return value;
}

const Quantity* quantity_at(const ParsedRecord& parsed, const Token& token) {
    for (const Quantity& one : parsed.quantities)
        if (one.start <= token.position && token.position < one.end) return &one;
    return nullptr;
}

bool same_amount(const ParsedRecord& one, const ParsedRecord& other) {
    return any(one.quantities, [&](auto& mine) {
        return mine.is_amount() && mine.dimension != U"capacity" &&
               any(other.quantities, [&](auto& theirs) { return same_value(mine, theirs); });
    });
}

// A pack may cost less for each item, but far more than one.
bool costs_as(int count, const ParsedRecord& pack, const ParsedRecord& single) {
    if (pack.price <= 0 || single.price <= 0 || pack.currency != single.currency) return false;
    double ratio = pack.price / single.price;
    return ratio >= std::max(0.6 * count, 1.6) && ratio <= 1.25 * count;
}

bool is_telling(const Token* token) { return token->kind != WORD || token->key.size() > 2; }

// The tokens that the other side lacks, but for the count and a word for the box before it.
int lacking_beside(const Side& side, Count count) {
    return how_many(side.missing, [&](const Token* token) {
        int at = token->position, end = token->end_position();
        bool is_box = token->is_word() && end <= count.start && count.start - end <= 2;
        return is_telling(token) && !(count && (is_box || (count.start <= at && at < count.end)));
    });
}

// Of the title, before which the brand may have been put.
bool is_at_start(const ParsedRecord& parsed, int position) {
    int brand = starts_with(parsed.squeezed, parsed.brand) ? count_of(parsed.brand) : 0;
    return !any(parsed.tokens, [&](auto& token) { return token.position < position && token.end > brand; });
}

// The count that this number is, if it stands as one.
Count shaped_at(const Token& token, const Side& side, const Side& other) {
    const ParsedRecord& parsed = side.parsed;
    int value = whole_value(token);
    if (value < 2 || value > LARGEST_PACK || token.kind == MEASURE || parsed.piece(token) != token.key) return {};
    const Token *begin = parsed.tokens.data(), *end = begin + parsed.tokens.size();
    auto letter = [&](int at) { return at >= 0 && at < count_of(parsed.text) ? parsed.text[at] : U' '; };
    auto is_sign = [&](const Token* one) { return one->key.size() == 1 && is_times_sign(one->key[0]); };

    auto [first, last] = parsed.compound_of(&token);
    int start = token.position, stop = token.end_position();
    int left = start - 1 - (letter(start - 1) == ' '), right = stop + (letter(stop) == ' ');
    bool follows_sign = is_times_sign(letter(left)) && !is_alphanumeric(letter(left - 1));
    bool leads_sign = is_times_sign(letter(right)) && !is_alphanumeric(letter(right + 1));
    if (first != &token && !(follows_sign && first + 1 == &token)) return {};
    if (last > &token + 1 || (last != &token && last->key.size() > 3)) return {};
    if (holds(View(U"/-+#"), letter(start - 1)) || holds(View(U"/-+%°'\""), letter(stop))) return {};
    const Token* before = &token - 1 - (follows_sign && &token != begin && is_sign(&token - 1));
    const Token* after = last + 1 + (leads_sign && last == &token && last + 1 != end && is_sign(last + 1));
    if (follows_sign) start = left;
    stop = leads_sign ? right + 1 : last->end_position();
    // "4 x 40 mm" and "30 cm x 40" are sizes.
    if (follows_sign && before >= begin) {
        const Quantity* measure = quantity_at(parsed, *before);
        bool is_plain = before->kind == NUMBER && letter(start - 1) != '(';
        if (measure ? !measure->is_amount() && !measure->is_count() && letter(start - 1) != '(' : is_plain) return {};
    }
    if (is_times_sign(letter(right)) && after != end && after->is_number()) return {};

    // "12u" and "6 st", but not "12y" or "80p". These are too short to be units in any title.
    static const View COUNTERS[] = {U"u", U"uni", U"er", U"st"};
    const Token* counter = &token + 1;
    bool has_counter = counter != end && counter->position <= right && holds(COUNTERS, counter->key) &&
                       parsed.compound_of(counter).second == counter;
    Count count{value, start, has_counter ? counter->end_position() : stop};
    bool has_amount = same_amount(parsed, other.parsed), is_all_there = !any(other.missing, is_telling);
    // Without an amount, "X3" is mostly a model, so the count and a word for its box must be all that was added.
    bool is_alone = is_all_there && !lacking_beside(side, count);
    bool is_boxed = before >= begin && (side.lacks_word(*before) || before->key == U"pack");
    if (is_all_there && costs_as(value, parsed, other.parsed) &&
        (has_amount || follows_sign || leads_sign || has_counter))
        return count;
    if (has_counter) return has_amount || (is_alone && is_boxed) ? count : Count();
    if (leads_sign) {  // not "2x zoom"
        bool is_first = is_at_start(parsed, start) && (has_amount || is_all_there);
        return is_first || (after == end && has_amount) ? count : Count();
    }
    if (!follows_sign || last != &token) return {};
    bool is_set_off = letter(start - 1) == '(' || (first == &token && (after == end || is_at_start(parsed, start)));
    return has_amount || (is_alone && (is_boxed || is_set_off)) ? count : Count();
}

Count shaped_count(const Side& side, const Side& other) {
    for (const Token& token : side.parsed.tokens)
        if (token.kind != MEASURE && token.is_number())
            if (Count count = shaped_at(token, side, other); count && !may_count(other.parsed, count.value))
                return count;
    return {};
}

// The first count that the parser found and that the other side does not have. In "2x zoom", nothing is counted.
Count parsed_count(const ParsedRecord& parsed, const ParsedRecord& other) {
    for (const Quantity& one : parsed.quantities) {
        if (!one.is_count() || one.value < 2 || restates(one, other.quantities)) continue;
        View words = slice(parsed.text, one.start, one.end);
        bool is_factor = !is_at_start(parsed, one.start) && ends_with(words, U"x ") && !ends_with(words, U" x ") &&
                         is_letter(parsed.text[one.end]);
        if (!is_factor) return {int(one.value), one.start, one.end};
    }
    return {};
}

Count own_count(const Side& side, const Side& other) {
    Count count = parsed_count(side.parsed, other.parsed);
    return count ? count : shaped_count(side, other);
}

// "2 x" and "pack of 2" multiply, where "2 pcs" may only say what one product holds.
bool multiplies(const ParsedRecord& parsed, Count count) {
    View words = slice(parsed.text, count.start, count.end);
    return !is_digit(words[0]) || any(words, is_times_sign);
}

// "Box of 12" beside a product that is a box tells what is in it.
bool is_container(const ParsedRecord& parsed) {
    static const Hash WORDS[] = {hash_of(U"box"), hash_of(U"case"), hash_of(U"display"), hash_of(U"kit"),
                                 hash_of(U"set")};
    return any(WORDS, [&](Hash word) { return parsed.has(word); });
}

}  // namespace

bool may_count(const ParsedRecord& parsed, int number) {
    return any(parsed.quantities, [&](auto& one) { return one.is_count() && one.value == number; }) ||
           any(parsed.tokens, [&](const Token& token) {
               if (whole_value(token) != number) return false;
               if (const Quantity* measure = quantity_at(parsed, token)) return measure->dimension == U"capacity";
               const Token* first = parsed.compound_of(&token).first;
               return first == &token || first->key.size() > 1 || is_times_sign(first->key[0]) || first->is_number();
           });
}

void shaped_pack_conflict(const Pair& pair, Conflicts& found) {
    if (pair.offer.missing.empty() || any(found, [](auto& one) { return one.kind == ConflictKind::pack && one.hard; }))
        return;
    const ParsedRecord &offer = pair.offer.parsed, &product = pair.product.parsed;
    Count mine = shaped_count(pair.offer, pair.product);
    if (!mine && !any(pair.product.missing, is_telling))  // "2 x Cola 6 x 330 ml", or "Lamp L-40, pack of 2"
        if (Count outer = parsed_count(offer, product); outer && outer.value <= LARGEST_PACK &&
                                                        multiplies(offer, outer) && !may_count(product, outer.value) &&
                                                        !is_container(product) && !lacking_beside(pair.offer, outer))
            mine = outer;
    if (!mine) return;
    auto is_whole = [&](auto& total) {
        return any(offer.quantities,
                   [&](auto& item) { return item.is_amount() && same_value(total, item, mine.value); });
    };
    if (any(product.quantities, is_whole)) return;
    Count theirs = own_count(pair.product, pair.offer);
    found.emplace_back(ConflictKind::pack, slice(offer.text, mine.start, mine.end),
                       slice(product.text, theirs.start, theirs.end), true);
}

int quantity_of(const Comparison& comparison) {
    auto is_pack = [](auto& one) { return one.kind == ConflictKind::pack; };
    if (!any(comparison.conflicts, [&](auto& one) { return one.hard && is_pack(one); })) return 1;
    const Side &offer = comparison.pair.offer, &product = comparison.pair.product;
    Count mine = own_count(offer, product), theirs = own_count(product, offer);
    if (!mine || mine.value % std::max(theirs.value, 1)) return 1;
    // A pack has its own barcode, and its count may also have been taken for a size or a code.
    auto is_other = [&](const Conflict& one) {
        if (!one.hard || is_pack(one) || one.kind == ConflictKind::barcode) return false;
        if (one.kind != ConflictKind::number && one.kind != ConflictKind::code) return true;
        size_t at = offer.parsed.text.find(one.offer);
        return at == Text::npos || int(at) >= mine.end || int(at + one.offer.size()) <= mine.start;
    };
    if (any(comparison.conflicts, is_other)) return 1;
    bool is_contents = !theirs && !same_amount(offer.parsed, product.parsed) &&
                       !costs_as(mine.value, offer.parsed, product.parsed) &&
                       (is_container(product.parsed) ||
                        (parsed_count(offer.parsed, product.parsed) && !multiplies(offer.parsed, mine) &&
                         !contains(slice(offer.parsed.text, mine.start, mine.end), U"pack")));
    if (is_contents) return 1;
    int added = lacking_beside(offer, mine), dropped = lacking_beside(product, theirs);
    bool agree = dropped ? !added && 4 * dropped <= count_of(product.parsed.tokens) : added <= 2;
    int quantity = mine.value / std::max(theirs.value, 1);
    return agree && quantity <= LARGEST_PACK ? quantity : 1;
}

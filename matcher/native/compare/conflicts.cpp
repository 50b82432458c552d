#include "compare/conflicts.hpp"

#include "compare/accessories.hpp"
#include "compare/packs.hpp"
#include "parse/quantities.hpp"

// No tuning of the limits here is on record; the `feeds` and `dedup` benchmarks would show a change.

namespace {

bool is_times(const Quantity& count) {
    return is_digit(count.text[0]) && (ends_with(count.text, U"x") || ends_with(count.text, U"×"));
}

// Shops add "1 pc" to anything, and without an amount "4x" may be a speed or some ports.
bool is_pack(const Quantity& count, const ParsedRecord& parsed) {
    return any(parsed.quantities, [](auto& one) { return one.is_amount(); }) ||
           (is_times(count) ? count.start == 0 : count.value > 1);
}

// 749 ml for 750 ml, or 12 MP for 12.1 MP.
bool is_rounding(const Quantity& one, const Quantity& other) {
    if (one.dimension == U"volume" || one.dimension == U"weight") return is_close(one.value, other.value, 0.01);
    return one.dimension == U"resolution" && std::abs(one.value - other.value) < 1;
}

// 50 µg against 50 mg. A cache of 8 MB beside a memory of 8 GB is too common for that.
bool is_other_prefix(const Quantity& one, const Quantity& other) {
    if (one.dimension == U"capacity" || one.is_count() || one.value <= 0 || other.value <= 0) return false;
    double thousands = std::abs(std::log10(one.value / other.value)) / 3;
    return thousands > 0.5 && std::abs(thousands - std::round(thousands)) < 1e-6 &&
           figure_of(one.text) == figure_of(other.text);
}

// A part has one such value, so two are comparable however far apart.
bool is_rating(const Quantity& one) {
    return one.dimension == U"resistance" || one.dimension == U"capacitance" || one.dimension == U"inductance";
}

// Whether the other record has this length among sizes that share a unit: 25 cm in "25 x 120 cm".
bool is_among_sizes(const Quantity& length, const ParsedRecord& other) {
    if (length.dimension != U"length") return false;
    return any(other.quantities, [&](const Quantity& last) {
        double figure = last.dimension == U"length" ? figure_of(last.text) : 0;
        for (View rest = slice(other.text, 0, last.start); figure;) {
            size_t sign = rest.find_last_not_of(U' ');
            if (sign == View::npos || !sign || !holds(View(U"x×х*"), rest[sign])) break;
            size_t end = rest.find_last_not_of(U' ', sign - 1) + 1,
                   start = rest.substr(0, end).find_last_not_of(U"0123456789.,") + 1;
            if (start == end) break;
            if (is_close(figure_of(rest.substr(start, end - start)) * last.value / figure, length.value, 0.001))
                return true;
            rest = rest.substr(0, start);
        }
        return false;
    });
}

void quantity_conflicts(const Pair& pair, Conflicts& found) {
    const ParsedRecord &offer = pair.offer.parsed, &product = pair.product.parsed;
    std::vector<const Quantity*> mine, theirs;
    for (const Quantity& quantity : offer.quantities)
        if (!restates(quantity, product.quantities) && !is_among_sizes(quantity, product)) mine.push_back(&quantity);
    for (const Quantity& quantity : product.quantities)
        if (!restates(quantity, offer.quantities) && !is_among_sizes(quantity, offer)) theirs.push_back(&quantity);
    for (const Quantity* one : mine) {
        auto alike = [&](const Quantity* quantity) { return quantity->dimension == one->dimension; };
        auto prefixed = std::find_if(theirs.begin(), theirs.end(),
                                     [&](auto other) { return alike(other) && is_other_prefix(*one, *other); });
        if (prefixed != theirs.end()) {
            found.emplace_back(one->is_amount() ? ConflictKind::amount : ConflictKind::measure, one->text,
                               (*prefixed)->text, true);
            continue;
        }
        auto counterpart = std::find_if(theirs.begin(), theirs.end(), alike);
        if (counterpart == theirs.end() || *std::find_if(mine.begin(), mine.end(), alike) != one) continue;
        const Quantity& other = **counterpart;
        // A width against a height, or a cache against a memory, is no conflict.
        double ratio = (one->value ? one->value : 1) / (other.value ? other.value : 1),
               reach = one->is_amount() ? 16 : 4;
        bool comparable = 1 / reach <= ratio && ratio <= reach;
        if (one->is_count())
            found.emplace_back(ConflictKind::pack, one->text, other.text,
                               is_pack(*one, offer) && is_pack(other, product));
        else {
            bool is_only = mine.size() == 1 && theirs.size() == 1;
            bool is_fraction = contains(one->text, U"/") || contains(other.text, U"/");  // a bore, never a height
            bool hard = one->is_amount()
                            ? comparable || is_only
                            : is_rating(*one) || ((comparable || (is_only && is_fraction)) && !same_code(pair));
            found.emplace_back(one->is_amount() ? ConflictKind::amount : ConflictKind::measure, one->text, other.text,
                               hard && !is_rounding(*one, other));
        }
    }
}

const Quantity* pack_count(const ParsedRecord& parsed) {
    for (const Quantity& quantity : parsed.quantities)
        if (quantity.is_count() && quantity.value > 1) return &quantity;
    return nullptr;
}

bool is_single(const ParsedRecord& single, const ParsedRecord& pack, const Quantity& count) {
    if (count.value == std::floor(count.value) && single.has(hash_of(ascii(std::to_string(int64_t(count.value))))) &&
        (count.value > 999 || may_count(single, int(count.value))))
        return false;
    return !any(single.quantities, [&](auto& total) {
        return total.is_count() || any(pack.quantities, [&](auto& item) { return is_total(total, item); });
    });
}

bool same_item(const ParsedRecord& pack, const ParsedRecord& single) {
    return any(pack.quantities, [&](auto& item) {
        return item.count > 1 && any(single.quantities, [&](auto& other) { return same_value(item, other); });
    });
}

// One side is a multipack, and the other gives no count.
void pack_conflict(const Pair& pair, Conflicts& found) {
    constexpr int SPEED = 100;  // from here on, "300x" is a memory card's speed
    const ParsedRecord &offer = pair.offer.parsed, &product = pair.product.parsed;
    const Quantity *mine = pack_count(offer), *theirs = pack_count(product);
    if (mine && !theirs && is_single(product, offer, *mine)) {
        bool hard = same_item(offer, product) || (product.quantities.empty() && !pair.code && offer.codes.empty());
        found.emplace_back(ConflictKind::pack, mine->text, U"", hard);
    } else if (theirs && !mine && is_single(offer, product, *theirs))
        found.emplace_back(ConflictKind::pack, U"", theirs->text,
                           same_item(product, offer) && is_times(*theirs) && theirs->value < SPEED);
}

// A word such as "pro" that the other side lacks, straight after a model's number or name that it has.
View edition(const Side& side, const Side& other) {
    const auto& tokens = side.parsed.tokens;
    for (size_t row = 1; row < tokens.size(); ++row) {
        const Token &token = tokens[row], &before = tokens[row - 1],
                    *after = row + 1 < tokens.size() ? &tokens[row + 1] : nullptr;
        if (!token.is_edition || side.qualities[row] >= FOUND || side.qualities[row - 1] < 1) continue;
        View next = after ? View(after->key) : View();
        auto in_millimetres = [](auto& one) { return one.dimension == U"length" && contains(one.text, U"mm"); };
        bool is_lens_mount = token.key == U"fe" && any(side.parsed.quantities, in_millimetres);
        if (is_lens_mount || (token.key == U"ultra" && next == U"hd")) continue;
        if (before.kind == CODE || before.kind == NUMBER) {
            if (token.kind == WORD || token.key.size() > 2) return token.key;
        } else if (next == U"box" || next == U"pack" || next == U"size")
            continue;  // a "mini box" holds the same product
        else if (before.kind == WORD && row > 1 && token.end - token.start == count_of(token.key) &&
                 token.key.size() > 2) {
            // After a name it can be mere praise or a limit ("max 800 W"), so the titles must otherwise agree.
            bool is_limit = token.key == U"max" && after && after->kind == MEASURE;
            if (!is_limit && !any(other.missing, [](auto one) { return one->kind == WORD; }) &&
                side.missing.size() <= 3)
                return token.key;
        }
    }
    return {};
}

std::vector<View> only_in(const std::vector<Text>& mine, const std::vector<Text>& theirs) {
    std::vector<View> own;
    for (const Text& value : mine)
        if (!holds(theirs, value)) own.push_back(value);
    return own;
}

void variant_conflicts(const Pair& pair, Conflicts& found) {
    static const std::vector<std::vector<View>> SHADES = {{U"grey", U"silver"},
                                                          {U"blue", U"navy"},
                                                          {U"blue", U"turquoise"},
                                                          {U"red", U"burgundy"},
                                                          {U"khaki", U"green", U"beige"}};
    const ParsedRecord &offer = pair.offer.parsed, &product = pair.product.parsed;
    auto mine = only_in(offer.colours, product.colours), theirs = only_in(product.colours, offer.colours);
    if (!mine.empty() && !theirs.empty()) {
        bool alike = any(SHADES, [&](auto& shades) {
            auto is_other = [&](View colour) { return !holds(shades, colour); };
            return !any(mine, is_other) && !any(theirs, is_other);
        });
        found.emplace_back(ConflictKind::colour, mine[0], theirs[0], !alike);
    }
    if (!offer.sizes.empty() && !product.sizes.empty() &&
        only_in(offer.sizes, product.sizes).size() == offer.sizes.size())
        found.emplace_back(ConflictKind::size, offer.sizes[0], product.sizes[0], true);
    View my_edition = edition(pair.offer, pair.product), their_edition = edition(pair.product, pair.offer);
    if (!my_edition.empty() || !their_edition.empty())
        found.emplace_back(ConflictKind::edition, my_edition, their_edition, !same_code(pair));
}

void scale_conflicts(const ParsedRecord& offer, const ParsedRecord& product, Conflicts& found) {
    View last;  // scales of one scale stand together
    for (const ScaleValue& mine : offer.scales) {
        if (std::exchange(last, View(mine.scale)) == mine.scale) continue;
        if (starts_with(mine.scale, MARKER) || mine.scale == CONDITION) continue;
        auto on_scale = [&](const ScaleValue& value) { return value.scale == mine.scale; };
        auto theirs = std::find_if(product.scales.begin(), product.scales.end(), on_scale);
        bool agree = any(offer.scales, [&](auto& one) {
            return on_scale(one) &&
                   any(product.scales, [&](auto& other) { return on_scale(other) && other.value == one.value; });
        });
        ConflictKind kind = starts_with(mine.scale, NUMBERS)    ? ConflictKind::number
                            : starts_with(mine.scale, CONTRAST) ? ConflictKind::contrast
                                                                : ConflictKind::size;
        if (theirs != product.scales.end() && !agree) found.emplace_back(kind, mine.words, theirs->words, true);
    }
}

void condition_conflict(const ParsedRecord& offer, const ParsedRecord& product, Conflicts& found) {
    auto words = [](const ScaleValue* condition) { return condition ? View(condition->words) : View(); };
    if (!offer.ignores_condition && !offer.same_condition(product))
        found.emplace_back(ConflictKind::condition, words(offer.condition()), words(product.condition()), true);
}

// A word such as "decaf" or "tester" on one side alone. The user's own always count, and the usual ones where the other
// side has no word that might be its way to say it.
void marker_conflicts(const Pair& pair, Conflicts& found) {
    for (auto [side, other] : {std::pair(&pair.offer, &pair.product), std::pair(&pair.product, &pair.offer)})
        for (const ScaleValue& marker : side->parsed.scales) {
            if (!starts_with(marker.scale, MARKER) || other->parsed.has(hash_of(marker.value))) continue;
            bool is_stated = marker.scale == STATED_MARKER;
            if (!is_stated && !any(side->missing, [&](auto token) { return token->key == marker.value; })) continue;
            auto is_word = [](auto token) { return token->is_word(); };
            bool hard = is_stated || (!any(other->missing, is_word) && how_many(side->missing, is_word) <= 4 &&
                                      !contains(other->parsed.description, marker.value));
            bool is_offer = side == &pair.offer;
            found.emplace_back(ConflictKind::marker, is_offer ? View(marker.words) : View(),
                               is_offer ? View() : View(marker.words), hard);
        }
}

// Sellers end a black variant's code in BK or in BL. The B is shared, so it stands just before each suffix.
bool both_black(const SharedCode& code) {
    auto [one, other] = std::minmax(code.first_suffix, code.second_suffix);
    return one == U"k" && other == U"l" && one.data()[-1] == U'b';
}

void code_conflict(const Pair& pair, Conflicts& found) {
    if (!pair.has_long_code()) return;
    const SharedCode& code = *pair.code;
    View offer = pair.offer.parsed.squeezed, one = slice(offer, code.first->start, code.first->reach),
         other = code.second->text;
    for (bool at_end : {true, false}) {
        View mine = at_end ? code.first_suffix : code.first_prefix,
             theirs = at_end ? code.second_suffix : code.second_prefix;
        if (mine.empty() || theirs.empty() || (contains(pair.product.parsed.squeezed, one) && contains(offer, other)))
            continue;
        // Longer or uneven leftovers are mostly a seller's own additions, such as a country.
        bool is_short = (mine.size() == theirs.size() && mine.size() < 3) || one_letter_off(mine, theirs);
        bool is_excused = at_end && both_black(code);
        Text named = code.first->text + Text(contains(other, code.first->text) ? mine : View());
        found.emplace_back(ConflictKind::code, named, other, is_short && !is_excused && !contains(offer, other));
        if (!is_excused) return;
    }
}

void accessory_conflict(const Pair& pair, Conflicts& found) {
    View mine = accessory_name(pair.offer, pair.product), theirs = accessory_name(pair.product, pair.offer);
    if (mine.empty() && !pair.offer.missing.empty()) mine = trailing_accessory(pair.offer, pair.product);
    if (theirs.empty() && !pair.product.missing.empty()) theirs = trailing_accessory(pair.product, pair.offer);
    bool hard = !mine.empty() || !theirs.empty();
    if (!hard) mine = accessory_word(pair.offer), theirs = accessory_word(pair.product);
    if (!mine.empty() || !theirs.empty()) found.emplace_back(ConflictKind::accessory, mine, theirs, hard);
}

}  // namespace

bool same_code(const Pair& pair) {
    return any(pair.product.parsed.codes,
               [&](auto& code) { return code.text.size() > 5 && contains(pair.offer.parsed.squeezed, code.text); });
}

bool one_letter_off(View mine, View theirs) {
    if (mine.size() != theirs.size()) return false;
    int different = 0;
    for (size_t at = 0; at < mine.size(); ++at) different += mine[at] != theirs[at];
    return different == 1;
}

void fact_conflicts(const Pair& pair, Conflicts& found) {
    const ParsedRecord &offer = pair.offer.parsed, &product = pair.product.parsed;
    quantity_conflicts(pair, found);
    pack_conflict(pair, found), shaped_pack_conflict(pair, found);
    variant_conflicts(pair, found);
    scale_conflicts(offer, product, found);
    condition_conflict(offer, product, found);
    marker_conflicts(pair, found);
    code_conflict(pair, found);
    accessory_conflict(pair, found);
    if (!offer.barcodes.empty() && !product.barcodes.empty() && !offer.shares_barcode(product))
        found.emplace_back(ConflictKind::barcode, offer.gtin, product.gtin, true);
}

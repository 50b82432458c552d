// The evidence about one pair, as numbers. None of them names a word, so a ranker carries over to other catalogs.
// Their names and directions, in this order, are in ranking/features.py.
#pragma once
#include <memory>

#include "substitutions.hpp"

using ProfilePointer = std::shared_ptr<const Profile>;
constexpr double UNKNOWN = NAN;

// In place, because a row on the heap for every candidate costs more than filling it.
class Features {
  public:
    Features() {}
    size_t size() const { return size_; }
    bool empty() const { return !size_; }
    const float* begin() const { return values_.data(); }
    const float* end() const { return begin() + size_; }
    float operator[](size_t column) const { return values_[column]; }

    template <class... Values>
    friend void put(Features& features, Values... values) {
        ((features.values_.at(features.size_++) = float(values)), ...);
    }

  private:
    size_t size_ = 0;
    std::array<float, 126> values_;
};

template <class Item>
int overlap(const std::vector<Item>& mine, const std::vector<Item>& theirs) {
    return how_many(mine, [&](const Item& item) { return holds(theirs, item); });
}

inline double contained(View part, View text) {
    if (part.empty()) return UNKNOWN;
    if (contains(text, part)) return 100;
    part = part.substr(0, 63);
    if (part.size() < text.size()) return partial_similarity(part, text);
    Text padded = Text(text).append(part.size() - text.size(), U' ');
    return std::max(partial_similarity(part, padded), partial_similarity(padded, part));
}

inline void own_code_features(const Profile& mine, const Profile& other, Features& features) {
    if (mine.codes.empty()) return put(features, 0, UNKNOWN, UNKNOWN, 0, 0);
    double first = 0, worst = 100;
    size_t inside = 0, described = 0;
    for (size_t n = 0; n < std::min<size_t>(mine.codes.size(), 4); ++n) {
        const Text& code = mine.codes[n].text;
        double similarity = contained(code, other.squeezed);
        if (!n) first = similarity;
        worst = std::min(worst, similarity);
        if (similarity == 100) inside = std::max(inside, code.size());
        if (similarity == 100 || contains(other.description, code)) described = std::max(described, code.size());
    }
    put(features, mine.codes[0].text.size(), first, worst, inside, described);
}

inline void side_features(const Side& side, const Profile& other, Features& features) {
    const Profile& mine = side.profile;
    double total = 0, found = 0, word_total = 0, word_found = 0, head_total = 0, head_found = 0;
    double words = 0, rarest = 0, known = 0, separator = 0, brand = 0, inside = 0, described = 0;
    int numbers = 0, code_numbers = 0, code_letters = 0, measures = 0, undescribed = 0;
    int last_found = count_of(mine.atoms) - 1;
    while (last_found >= 0 && side.qualities[last_found] < FOUND) --last_found;
    for (int row = 0; row < count_of(mine.atoms); ++row) {
        const Atom& atom = mine.atoms[row];
        if (atom.is_repeat) continue;
        double quality = side.qualities[row], weight = atom.stats.rarity * (atom.kind == GLYPH ? 0.5 : 1);
        total += weight, found += weight * quality;
        head_total += weight / (row + 2), head_found += weight * quality / (row + 2);
        if (atom.is_word()) word_total += weight, word_found += weight * quality;
        if (quality >= FOUND) continue;
        undescribed += atom.is_number() && !contains(other.description, slice(mine.squeezed, atom.start, atom.end + 1));
        if (atom.is_word()) {
            words += weight;
            rarest = std::max(rarest, atom.stats.rarity);
            known += weight * (atom.stats.rarity < 1);
            separator = std::max(separator, std::min(atom.stats.separates, 1.0));
            brand = std::max(brand, atom.stats.leads);
            inside += weight * (row < last_found);
            described += weight * (atom.key.size() > 2 && contains(other.description, atom.key));
        } else if (atom.kind == NUMBER)
            ++numbers;
        else if (atom.kind == MEASURE)
            measures += atom.is_number();
        else
            (atom.is_number() ? code_numbers : code_letters) += count_of(atom.key);
    }
    put(features, total ? found / total : 0, word_total ? word_found / word_total : 1,
        double(overlap(mine.key_pairs, other.key_pairs)) / std::max(count_of(mine.key_pairs), 1),
        total ? head_found / head_total : 0, side.qualities.empty() ? 0 : side.qualities[0], total);
    put(features, words, rarest, known, separator, brand, inside, numbers, code_numbers, code_letters, measures,
        words && !other.description.empty() ? described / words : UNKNOWN, undescribed,
        count_of(mine.colours) - overlap(mine.colours, other.colours));
    own_code_features(mine, other, features);
    put(features, contained(mine.mpn, other.squeezed), contained(mine.brand, other.squeezed));
}

inline void shared_features(const Pair& pair, Features& features) {
    const Profile &offer = pair.offer.profile, &product = pair.product.profile;
    double weight = 0, rarest = 0;
    size_t digits = 0;
    for (const Atom& atom : offer.atoms)
        if (!atom.is_repeat && product.has(atom.hash))
            weight += atom.stats.rarity, rarest = std::max(rarest, atom.stats.rarity),
                                         digits += atom.is_number() * atom.key.size();
    bool described = !offer.description.empty() && !product.description.empty();
    put(features, weight, rarest, digits, Pattern(product.sorted_text).similarity(offer.sorted_text),
        described ? Pattern(slice(offer.description, 0, 200)).similarity(slice(product.description, 0, 200)) : UNKNOWN);

    if (auto& code = pair.code) {
        int leftover_digits = 0;
        put(features, code->length);
        for (View leftover : {code->first_prefix, code->second_prefix, code->first_suffix, code->second_suffix})
            put(features, leftover.size()), leftover_digits += how_many(leftover, is_digit);
        put(features, leftover_digits);
    } else
        put(features, 0, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN);
    put(features, any(offer.quantities, [&](auto& one) { return one.is_amount() && restates(one, product); }));

    bool same_currency = offer.currency == product.currency;
    if (offer.price && product.price && (same_currency || offer.currency.empty() || product.currency.empty())) {
        double ratio = std::log(offer.price) - std::log(product.price);
        put(features, std::abs(ratio), ratio, same_currency);
    } else
        put(features, UNKNOWN, UNKNOWN, UNKNOWN);
    int common = overlap(offer.category, product.category),
        all = count_of(offer.category) + count_of(product.category) - common;
    put(features, offer.category.empty() || product.category.empty() ? UNKNOWN : double(common) / all);
}

struct Comparison {
    ProfilePointer offer, product;
    Pair pair;
    Conflicts conflicts;

    Comparison(ProfilePointer first, ProfilePointer second) : offer(first), product(second), pair(*first, *second) {
        quantity_conflicts(pair, conflicts);
        pack_conflict(pair, conflicts);
        variant_conflicts(pair, conflicts);
        label_conflicts(*offer, *product, conflicts);
        code_conflict(pair, conflicts);
        accessory_conflict(pair, conflicts);
        if (!offer->barcodes.empty() && !product->barcodes.empty() && !offer->shares_barcode(*product))
            conflicts.emplace_back(Clash::barcode, offer->gtin, product->gtin, true);
        substitution_conflicts(pair, conflicts);
    }

    // The same whichever record comes first: the wordier takes the offer's part.
    static bool is_wordier(const Profile& first, const Profile& second) {
        auto rest = [](const Profile& p) {
            return std::tie(p.text, p.price, p.currency, p.description, p.category_name, p.brand, p.mpn, p.gtin);
        };
        return first.text.size() != second.text.size() ? first.text.size() > second.text.size()
                                                       : rest(first) >= rest(second);
    }

    int plain_conflicts() const {
        return how_many(conflicts, [](auto& conflict) { return conflict.plain; });
    }

    // Records that plainly differ in a fact are never one product, whatever else they share.
    bool vetoed() const {
        return any(conflicts,
                   [](auto& one) { return one.plain && one.kind != Clash::word && one.kind != Clash::brand; });
    }

    void add_features(Features& features) const {
        side_features(pair.offer, *product, features);
        side_features(pair.product, *offer, features);
        shared_features(pair, features);
        put(features, plain_conflicts());
        std::array<float, CLASH_NAMES.size()> levels{};
        for (const Conflict& one : conflicts)
            levels[size_t(one.kind)] = std::max(levels[size_t(one.kind)], 1.0f + one.plain);
        for (float level : levels) put(features, level);
    }

    // Differences by name, such as "offer refurbished", "swap lemon lime" or "suffix uk", so that confirmed matches
    // can teach which ones matter in this catalog.
    template <class Take>
    void each_difference(Take take) const {
        constexpr size_t CROSSED = 24;  // with more differing words than this, pairs of them say nothing
        auto say = [&](Words words) { take(words); };
        auto lacking = [](const Side& side) {
            std::vector<View> keys;
            keys.reserve(side.missing.size());
            for (const Atom* atom : side.missing)
                if ((atom->kind != CODE || atom->key.size() < 4) && !holds(keys, atom->key)) keys.push_back(atom->key);
            return keys;
        };
        auto mine = lacking(pair.offer), theirs = lacking(pair.product);
        for (View word : mine) say({U"offer", word});
        for (View word : theirs) say({U"product", word});
        if (mine.size() * theirs.size() <= CROSSED)
            for (View one : mine)
                for (View other : theirs) say({U"swap", one, other});
        if (auto& code = pair.code) {
            say({U"suffix", code->first_suffix, code->second_suffix});
            say({U"prefix", code->first_prefix, code->second_prefix});
            say({U"suffix-length", product->atoms[0].key, ascii(std::to_string(code->first_suffix.size())),
                 ascii(std::to_string(code->second_suffix.size()))});
        }
        if (!offer->category_name.empty() && !product->category_name.empty())
            say({U"category", offer->category_name, U"|", product->category_name});
        if (offer->brand != product->brand) say({U"brand", offer->brand, product->brand});
    }
};

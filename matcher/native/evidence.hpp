// All that is known about one offer's candidates: each pair by itself, and each against its rivals.
#pragma once
#include <numeric>

#include "comparison.hpp"
#include "shelf.hpp"

// Which columns the derived features read; ranking/features.py fills this in.
struct Layout {
    using Columns = std::vector<std::pair<int, int>>;  // each with its direction
    Columns known, leads;
    int known_ngrams, product_atoms, known_product_cover;
};

struct Found {
    int row;
    float cosine;                // of n-grams
    std::vector<Hit> confirmed;  // its confirmed offers that are near, nearest first
    int barcode_holders;         // how many products have the offer's barcode, if this one has it

    float nearness() const { return confirmed.empty() ? cosine : std::max(cosine, confirmed[0].cosine); }
};

struct Wish {
    std::string packed;
    std::vector<int> also;      // products that the encoder proposes
    std::vector<int> excluded;  // products that a person ruled out
    std::vector<int> hidden;    // confirmed offers to pass over, so that training never finds an offer through itself
};

// The products that any index proposes. `owners` gives each confirmed offer's product, or -1.
inline std::vector<Found> candidates(const Profile& offer, const Wish& wish, size_t by_title, const Shelf& products,
                                     const Shelf& confirmed, Span<int32_t> owners, bool hurry) {
    constexpr size_t BY_CONFIRMED = 6, CONFIRMED_SEARCHED = 32, BY_BARCODE = 10;
    Query query = products.query(terms_of(offer));
    std::vector<int> rows, by_offers, holders = products.holders(offer);
    std::vector<Hit> near;
    for (Hit hit : confirmed.search(query, CONFIRMED_SEARCHED, hurry)) {
        if (owners[hit.row] < 0 || holds(wish.hidden, hit.row)) continue;
        near.push_back(hit);
        if (by_offers.size() < BY_CONFIRMED && !holds(by_offers, owners[hit.row])) by_offers.push_back(owners[hit.row]);
    }
    for (Hit hit : products.search(query, by_title + wish.excluded.size(), hurry)) rows.push_back(hit.row);
    rows.insert(rows.end(), by_offers.begin(), by_offers.end());
    for (size_t n = 0; n < std::min(holders.size(), BY_BARCODE); ++n) rows.push_back(holders[n]);
    rows.insert(rows.end(), wish.also.begin(), wish.also.end());

    std::vector<Found> found;
    for (int row : rows) {
        if (!products.is_live(row) || holds(wish.excluded, row) ||
            any(found, [&](auto& one) { return one.row == row; }))
            continue;
        bool has_barcode =
            std::binary_search(holders.begin(), holders.end(), row) && offer.shares_barcode(*products.profile(row));
        found.push_back({row, products.cosine(query, row), {}, has_barcode ? count_of(holders) : 0});
        for (Hit hit : near)
            if (owners[hit.row] == row) found.back().confirmed.push_back(hit);
    }
    return found;
}

// Without the candidates that fall far below the nearest title's cosine. The nearest few stay as rivals, and so do the
// encoder's favourites and the holders of the barcode, which need no word in common.
inline std::vector<Found> within_reach(std::vector<Found> found, const Wish& wish) {
    constexpr float LEAST_SHARE = 0.45f;
    constexpr size_t FEWEST = 5, FAVOURITES = 3;
    if (found.size() <= FEWEST) return found;
    std::vector<float> falling;
    float best_title = 0;
    for (const Found& one : found) falling.push_back(one.nearness()), best_title = std::max(best_title, one.cosine);
    std::sort(falling.rbegin(), falling.rend());
    float least = std::min(LEAST_SHARE * best_title, falling[FEWEST - 1]);
    Span<int> favourites(wish.also.data(), wish.also.data() + std::min(wish.also.size(), FAVOURITES));
    auto is_out = [&](auto& one) {
        return one.nearness() < least && !one.barcode_holders && !holds(favourites, one.row);
    };
    found.erase(std::remove_if(found.begin(), found.end(), is_out), found.end());
    return found;
}

class Evidence {
  public:
    std::vector<Found> found;
    std::vector<Comparison> comparisons;

    Evidence(ProfilePointer offer, std::vector<Found> proposed, const Shelf& products, const Shelf& confirmed,
             const Layout& layout)
        : found(std::move(proposed)), offer_(offer), layout_(layout) {
        constexpr size_t CONFIRMED_READ = 4;
        comparisons.reserve(found.size()), alone_.reserve(found.size()), explained_.reserve(found.size());
        for (const Found& one : found) {
            const Comparison& comparison = comparisons.emplace_back(offer, products.profile(one.row));
            Features &own = alone_.emplace_back(), other;
            comparison.add_features(own);
            float nearest = one.nearness();
            put(own, one.cosine, one.barcode_holders ? 1.0 / one.barcode_holders : 0, nearest);
            if (nearest > one.cosine + 1e-6)
                Comparison(offer, confirmed.profile(one.confirmed[0].row)).add_features(other);
            for (auto [column, sign] : layout.known)
                put(own, other.empty() ? own[column] : std::fmax(own[column] * sign, other[column] * sign) * sign);

            auto& explained = explained_.emplace_back(comparison.pair.offer.qualities);
            for (size_t n = 0; n < std::min(one.confirmed.size(), CONFIRMED_READ); ++n) {
                ProfilePointer known = confirmed.profile(one.confirmed[n].row);
                for (size_t atom = 0; atom < explained.size(); ++atom)
                    if (known->has(offer->atoms[atom].hash)) explained[atom] = 1;
            }
        }
    }

    std::vector<int> everyone() const {
        std::vector<int> rows(found.size());
        std::iota(rows.begin(), rows.end(), 0);
        return rows;
    }

    // A row for each candidate in `among`, as if the others did not exist.
    std::vector<Features> features(const std::vector<int>& among) const {
        constexpr size_t CLOSEST = 5;
        std::vector<int> closest = among;
        auto nearness = [&](int row) { return alone_.at(row)[layout_.known_ngrams]; };
        std::stable_sort(closest.begin(), closest.end(),
                         [&](int one, int other) { return nearness(one) > nearness(other); });
        closest.resize(std::min(closest.size(), CLOSEST));
        double explainable = 0;
        for (size_t atom = 0; atom < offer_->atoms.size(); ++atom) {
            double best = 0;
            for (int row : among) best = std::max(best, explained_.at(row)[atom]);
            explainable += best * offer_->atoms[atom].stats.rarity;
        }
        std::vector<Features> rows;
        rows.reserve(among.size());
        for (int row : among) {
            Features& features = rows.emplace_back(alone_.at(row));
            add_leads(row, among, features);
            add_against_rivals(row, closest, explainable, features);
            add_against_sibling(row, closest, features);
        }
        return rows;
    }

  private:
    void add_leads(int row, const std::vector<int>& among, Features& features) const {
        for (auto [column, sign] : layout_.leads) {
            float own = alone_[row][column] * sign, best = -INFINITY;
            for (int other : among)
                if (float value = alone_[other][column] * sign; other != row && value > best) best = value;
            // Without a rival, the lead is over a product that shares nothing.
            put(features, best > -INFINITY ? own - best : sign > 0 ? own : UNKNOWN);
        }
    }

    void add_against_rivals(int row, const std::vector<int>& closest, double explainable, Features& features) const {
        double cover = 0, only_here = 0, rival_has = 0, rival_has_most = 0;
        std::array<double, 8> gains{};
        for (size_t atom = 0; atom < offer_->atoms.size(); ++atom) {
            double weight = offer_->atoms[atom].stats.rarity;
            bool has = explained_[row][atom] >= FOUND, rivals_have = false;
            for (size_t n = 0; n < closest.size(); ++n) {
                bool theirs = explained_[closest[n]][atom] >= FOUND;
                rivals_have |= theirs && closest[n] != row;
                gains[n] += weight * (theirs - has);
            }
            cover += explained_[row][atom] * weight;
            if (has && !rivals_have) only_here += weight;
            if (!has && rivals_have) rival_has += weight, rival_has_most = std::max(rival_has_most, weight);
        }
        double gain = -INFINITY;
        for (size_t n = 0; n < closest.size(); ++n) gain = std::max(gain, closest[n] == row ? -5 : gains[n]);
        put(features, cover / std::max(explainable, 1e-9), only_here, rival_has, rival_has_most, gain);
    }

    // The weight of what sets a product apart from its nearest rival, absent from the offer and present; how alike the
    // two are; and whether the offer is any nearer to the product than its sibling is, which says how fine the
    // distinctions are here.
    void add_against_sibling(int row, const std::vector<int>& closest, Features& features) const {
        const Side& side = comparisons[row].pair.product;
        const Profile* sibling = nullptr;
        double best = -1, weights[2] = {0, 0};
        for (int other : closest) {
            const Profile& rival = *comparisons[other].product;
            double share =
                how_many(rival.keys, [&](Hash key) { return side.profile.has(key); }) / double(rival.keys.size() + 1);
            if (other != row && share > best) best = share, sibling = &rival;
        }
        for (const Atom& atom : side.profile.atoms)
            if (!sibling || !sibling->has(atom.hash)) weights[side.quality_of(atom) >= FOUND] += atom.stats.rarity;
        double total = alone_[row][layout_.product_atoms];
        double alike = total ? std::max(1 - (weights[0] + weights[1]) / total, 0.0) : 0;
        put(features, weights[0], weights[1], alike, alone_[row][layout_.known_product_cover] - alike);
    }

    ProfilePointer offer_;
    Layout layout_;
    std::vector<Features> alone_;
    std::vector<std::vector<double>> explained_;  // how well each candidate, with its confirmed offers, has each atom
};

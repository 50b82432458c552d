// An offer's candidates: the products that any index proposes.
#pragma once
#include <optional>

#include "ngram_index.hpp"

constexpr size_t CONFIRMED_KEPT = 4;

struct Candidate {
    int offer, row;
    float ngram_cosine;
    int barcode_holders;                        // how many products have the offer's barcode, if this one has it
    std::array<int, CONFIRMED_KEPT> confirmed;  // its confirmed offers that are near, nearest first; then -1
    float confirmed_cosine;                     // of the first
    float bridge;                               // for a foreign offer, its cosine by `bridging_terms`
    float meaning;  // and their nearness by the multilingual encoder, which retrieval/meanings.py fills in

    float nearness() const { return std::max(ngram_cosine, confirmed_cosine); }
};

struct Query {
    std::string packed;
    std::vector<std::vector<int>> proposed;    // products from each further source, such as the encoder, best first
    std::vector<std::pair<int, float>> meant;  // the multilingual encoder's products and their nearness, best first
    std::vector<int> excluded;                 // products that a person ruled out
    std::vector<int> hidden;  // confirmed offers to pass over, so that training never finds an offer through itself
};

// Without the candidates that fall far below the nearest title's cosine. The nearest few stay, and so do each further
// source's favourites, those given, and the holders of the barcode, which need no word in common.
inline std::vector<Candidate> pruned(std::vector<Candidate> found, const Query& query, std::vector<int> favourites) {
    constexpr float LEAST_SHARE = 0.45f;
    constexpr size_t FEWEST = 5, FAVOURITES = 3;
    if (found.size() <= FEWEST) return found;
    std::vector<float> falling;
    float best_title = 0;
    for (auto& one : found) falling.push_back(one.nearness()), best_title = std::max(best_title, one.ngram_cosine);
    std::sort(falling.rbegin(), falling.rend());
    float least = std::min(LEAST_SHARE * best_title, falling[FEWEST - 1]);
    for (auto& source : query.proposed)
        favourites.insert(favourites.end(), source.begin(), source.begin() + std::min(source.size(), FAVOURITES));
    auto is_out = [&](auto& one) {
        return one.nearness() < least && !one.barcode_holders && !holds(favourites, one.row);
    };
    found.erase(std::remove_if(found.begin(), found.end(), is_out), found.end());
    return found;
}

// A catalog may list a product once for each condition. Then only the offer's own condition is a candidate.
inline void keep_own_condition(std::vector<Candidate>& found, const ParsedRecord& offer, const NgramIndex& products) {
    constexpr float TWINS = 0.95f;
    float nearest[2] = {0, 0};  // of the other conditions, and of its own
    for (const Candidate& one : found) {
        float& cosine = nearest[offer.same_condition(*products.parsed(one.row))];
        cosine = std::max(cosine, one.ngram_cosine);
    }
    auto is_out = [&](auto& one) { return !offer.same_condition(*products.parsed(one.row)); };
    if (nearest[0] && nearest[1] >= TWINS * nearest[0])
        found.erase(std::remove_if(found.begin(), found.end(), is_out), found.end());
}

// The products that a foreign offer may be. Neither its few shared terms nor its meaning finds them alone: hundreds of
// products have its amount, and the encoder takes little notice of amounts.
class Bridged {
  public:
    Bridged(const ParsedRecord& offer, const NgramIndex& products) : hits_(products.search_across(offer, SEARCHED)) {}

    // A row that a list lacks counts as a little below its last.
    float cosine(int row) const {
        auto found = std::find_if(hits_.begin(), hits_.end(), [&](Hit hit) { return hit.row == row; });
        return found != hits_.end() ? found->cosine : hits_.size() < SEARCHED ? 0 : 0.8f * hits_.back().cosine;
    }

    std::vector<int> best(const Query& query, size_t count) const {
        constexpr float MEANING = 0.04f;  // in cosines, for a standard deviation
        std::unordered_map<int, float> leads;
        for (Hit hit : hits_) leads[hit.row] = hit.cosine - cosine(-1);
        for (auto [row, nearness] : query.meant) leads[row] += MEANING * (nearness - query.meant.back().second);
        std::vector<Hit> ranked;
        for (auto [row, lead] : leads) ranked.push_back({row, lead});
        std::sort(ranked.begin(), ranked.end());
        std::vector<int> rows;
        for (size_t n = 0; n < std::min(count, ranked.size()); ++n) rows.push_back(ranked[n].row);
        return rows;
    }

  private:
    static constexpr size_t SEARCHED = 150;
    std::vector<Hit> hits_;
};

// `owners` gives each confirmed offer's product, or -1.
inline std::vector<Candidate> candidates(int number, const Query& query, size_t by_title, const NgramIndex& products,
                                         const NgramIndex& confirmed, Span<int32_t> owners, bool prune) {
    constexpr size_t BY_CONFIRMED = 6, CONFIRMED_SEARCHED = 32, BY_BARCODE = 10, BY_SOUND = 4, BY_BRIDGE = 16;
    constexpr float PLAINLY_NEAR = 0.6f;
    RecordPointer opened = products.open_offer(query.packed);
    const ParsedRecord& offer = *opened;
    TermVector terms = products.weighted(terms_of(offer));
    std::vector<int> rows, by_offers, holders = products.holders(offer);
    std::vector<Hit> near;
    for (Hit hit : confirmed.search(terms, CONFIRMED_SEARCHED, prune)) {
        if (owners[hit.row] < 0 || holds(query.hidden, hit.row)) continue;
        near.push_back(hit);
        if (by_offers.size() < BY_CONFIRMED && !holds(by_offers, owners[hit.row])) by_offers.push_back(owners[hit.row]);
    }
    std::vector<Hit> titles = products.search(terms, by_title + query.excluded.size(), prune);
    for (Hit hit : titles) rows.push_back(hit.row);
    std::optional<Bridged> bridged;
    std::vector<int> across;
    if (offer.is_foreign())
        across = bridged.emplace(offer, products)
                     .best(query, BY_BRIDGE * (1 + !query.meant.empty()) + query.excluded.size());
    else if (offer.unknown_share && (titles.empty() || titles[0].cosine < PLAINLY_NEAR))
        for (Hit hit : products.search_across(offer, BY_SOUND)) across.push_back(hit.row);
    rows.insert(rows.end(), across.begin(), across.end());
    rows.insert(rows.end(), by_offers.begin(), by_offers.end());
    for (size_t n = 0; n < std::min(holders.size(), BY_BARCODE); ++n) rows.push_back(holders[n]);
    for (auto& source : query.proposed) rows.insert(rows.end(), source.begin(), source.end());

    std::vector<Candidate> found;
    for (int row : rows) {
        if (!products.is_live(row) || holds(query.excluded, row) ||
            any(found, [&](auto& one) { return one.row == row; }))
            continue;
        bool has_barcode = std::binary_search(holders.begin(), holders.end(), row);
        Candidate one{number, row, products.cosine(terms, row), has_barcode ? count_of(holders) : 0, {}, 0, NAN, NAN};
        if (bridged) one.bridge = bridged->cosine(row);
        one.confirmed.fill(-1);
        size_t kept = 0;
        for (Hit hit : near) {
            if (owners[hit.row] != row || kept == CONFIRMED_KEPT) continue;
            if (!kept) one.confirmed_cosine = hit.cosine;
            one.confirmed[kept++] = hit.row;
        }
        found.push_back(one);
    }
    if (prune) found = pruned(std::move(found), query, across);
    keep_own_condition(found, offer, products);
    return found;
}

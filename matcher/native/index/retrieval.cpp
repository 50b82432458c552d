#include "index/retrieval.hpp"

#include <optional>

// Unless a number here says how it was chosen, no tuning of it is on record. They trade candidates for time, which the
// `accuracy`, `languages` and `speed` benchmarks would show.

namespace {

constexpr size_t BY_SOUND = 4;
constexpr float PLAINLY_NEAR = 0.6f;  // a cosine by n-grams

// Without the candidates that fall far below the nearest title's cosine. The nearest few stay, and so do each further
// source's favourites, the bridged ones, and the holders of the barcode, which need no word in common. An offer that is
// plainly near a title is no foreign one after all, and keeps only the first of the bridged.
std::vector<Candidate> pruned(std::vector<Candidate> found, const Query& query, std::vector<int> favourites) {
    constexpr float LEAST_SHARE = 0.45f;
    constexpr size_t FEWEST = 5, FAVOURITES = 3;
    if (found.size() <= FEWEST) return found;
    std::vector<float> falling;
    float best_title = 0;
    for (auto& one : found) falling.push_back(one.nearness()), best_title = std::max(best_title, one.ngram_cosine);
    std::sort(falling.rbegin(), falling.rend());
    float least = std::min(LEAST_SHARE * best_title, falling[FEWEST - 1]);
    if (falling[0] >= PLAINLY_NEAR) favourites.resize(std::min(favourites.size(), BY_SOUND));
    for (auto& source : query.proposed)
        favourites.insert(favourites.end(), source.begin(), source.begin() + std::min(source.size(), FAVOURITES));
    auto is_out = [&](auto& one) {
        return one.nearness() < least && !one.barcode_holders && !holds(favourites, one.row);
    };
    found.erase(std::remove_if(found.begin(), found.end(), is_out), found.end());
    return found;
}

// A catalog may list a product once for each condition. Then only the offer's own condition is a candidate.
void keep_own_condition(std::vector<Candidate>& found, const ParsedRecord& offer, const NgramIndex& products) {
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

template <class Hits>
auto hit_of(int row, Hits& hits) {
    return std::find_if(hits.begin(), hits.end(), [&](Hit hit) { return hit.row == row; });
}

// The products that a foreign offer may be. Neither its few shared terms nor its meaning finds them alone: hundreds of
// products have its amount, and the encoder takes little notice of amounts.
// Its numbers were chosen on the confirmed matches of the `languages` benchmark.
class Bridged {
  public:
    static constexpr size_t SEARCHED = 150;

    explicit Bridged(std::vector<Hit> hits) : hits_(std::move(hits)) {}

    // A row that a list lacks counts as a little below its last.
    float cosine(int row) const {
        auto found = hit_of(row, hits_);
        return found != hits_.end() ? found->cosine : hits_.size() < SEARCHED ? 0 : 0.8f * hits_.back().cosine;
    }

    std::vector<int> best(const Query& query, size_t count) const {
        constexpr float MEANING = 0.04f;  // in cosines, for a standard deviation
        std::vector<Hit> ranked = hits_;
        float unlisted = cosine(-1);
        for (Hit& hit : ranked) hit.cosine -= unlisted;
        for (auto [row, nearness] : query.meant) {
            auto found = hit_of(row, ranked);
            (found == ranked.end() ? ranked.emplace_back(Hit{row, 0}) : *found).cosine +=
                MEANING * (nearness - query.meant.back().second);
        }
        std::partial_sort(ranked.begin(), ranked.begin() + std::min(count, ranked.size()), ranked.end());
        std::vector<int> rows;
        for (size_t n = 0; n < std::min(count, ranked.size()); ++n) rows.push_back(ranked[n].row);
        return rows;
    }

  private:
    std::vector<Hit> hits_;
};

// An offer with what the products' shards had for it.
struct Searched {
    RecordPointer offer;
    TermVector terms;
    std::vector<Hit> titles, across;
};

// All offers are searched for together, since the shards may be in other processes.
std::vector<Searched> searched(Span<Query> queries, size_t by_title, const NgramIndex& products, bool prune) {
    std::vector<Searched> all;
    std::vector<Search> searches;
    all.reserve(queries.size());
    for (const Query& query : queries) {
        RecordPointer offer = products.open_offer(query.packed);
        all.push_back({offer, products.weighted(terms_of(*offer)), {}, {}});
        searches.push_back(products.by_terms(all.back().terms, by_title + query.excluded.size(), prune));
    }
    auto found = products.search_all(searches);
    for (size_t n = 0; n < all.size(); ++n) {
        const ParsedRecord& offer = *all[n].offer;
        const std::vector<Hit>& titles = all[n].titles = std::move(found[n]);
        bool is_unclear = offer.unknown_share && (titles.empty() || titles[0].cosine < PLAINLY_NEAR);
        size_t count = offer.is_foreign() ? Bridged::SEARCHED : is_unclear * BY_SOUND;
        searches[n] = count ? products.across(offer, count) : Search();
    }
    found = products.search_all(searches);
    for (size_t n = 0; n < all.size(); ++n) all[n].across = std::move(found[n]);
    return all;
}

std::vector<Candidate> candidates(int number, const Query& query, const Searched& searched, const NgramIndex& products,
                                  const NgramIndex& confirmed, Span<int32_t> owners, bool prune) {
    constexpr size_t BY_CONFIRMED = 6, CONFIRMED_SEARCHED = 32, BY_BARCODE = 10, BY_BRIDGE = 16;
    const ParsedRecord& offer = *searched.offer;
    const TermVector& terms = searched.terms;
    std::vector<int> rows, by_offers, holders = products.holders(offer);
    std::vector<Hit> near;
    near.reserve(CONFIRMED_SEARCHED), rows.reserve(2 * searched.titles.size());
    for (Hit hit : confirmed.search(confirmed.by_terms(terms, CONFIRMED_SEARCHED, prune))) {
        if (owners[hit.row] < 0 || holds(query.hidden, hit.row)) continue;
        near.push_back(hit);
        if (by_offers.size() < BY_CONFIRMED && !holds(by_offers, owners[hit.row])) by_offers.push_back(owners[hit.row]);
    }
    for (Hit hit : searched.titles) rows.push_back(hit.row);
    std::optional<Bridged> bridged;
    std::vector<int> across;
    if (offer.is_foreign())
        across = bridged.emplace(searched.across)
                     .best(query, BY_BRIDGE * (1 + !query.meant.empty()) + query.excluded.size());
    else
        for (Hit hit : searched.across) across.push_back(hit.row);
    rows.insert(rows.end(), across.begin(), across.end());
    rows.insert(rows.end(), by_offers.begin(), by_offers.end());
    for (size_t n = 0; n < std::min(holders.size(), BY_BARCODE); ++n) rows.push_back(holders[n]);
    for (auto& source : query.proposed) rows.insert(rows.end(), source.begin(), source.end());

    std::vector<Candidate> found;
    found.reserve(rows.size());
    for (int row : rows) {
        if (!products.is_live(row) || holds(query.excluded, row) ||
            any(found, [&](auto& one) { return one.row == row; }))
            continue;
        bool has_barcode = std::binary_search(holders.begin(), holders.end(), row);
        auto title = hit_of(row, searched.titles);
        float cosine = title != searched.titles.end() ? title->cosine : products.cosine(terms, row);
        Candidate one{number, row, cosine, has_barcode ? count_of(holders) : 0, {}, 0, NAN, NAN};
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

}  // namespace

std::vector<Candidate> retrieve(Span<Query> queries, size_t by_title, bool prune, const NgramIndex& products,
                                const NgramIndex& confirmed, Span<int32_t> owners) {
    std::vector<Candidate> all;
    std::vector<Searched> offers = searched(queries, by_title, products, prune);
    for (int n = 0; n < count_of(queries); ++n) {
        std::vector<Candidate> found = candidates(n, queries[n], offers[n], products, confirmed, owners, prune);
        all.insert(all.end(), found.begin(), found.end());
    }
    return all;
}

#include "score/evidence.hpp"

#include <numeric>

#include "index/ngram_index.hpp"
#include "score/list_features.hpp"
#include "score/pair_features.hpp"

namespace {

size_t pair_width() {
    static const size_t width = pair_feature_names().size();
    return width;
}

NearestProducts nearest_products(const std::vector<ComparedCandidate>& list) {
    static const size_t COSINE = column_of(match_features().names, "ngrams");
    NearestProducts nearest{};
    std::vector<const ComparedCandidate*> closest = closest_by(COSINE, list, nearest.size());
    for (size_t n = 0; n < closest.size(); ++n) nearest[n] = closest[n]->comparison.product.get();
    return nearest;
}

// A candidate's product, and its nearest confirmed offers. Only the first of those is read in full.
struct Records {
    RecordPointer product;
    std::array<RecordPointer, CONFIRMED_KEPT> known;

    void prefetch_fields() const {
        for (const ParsedRecord* one : {product.get(), known[0].get()})
            if (one) prefetch(Span(one, one + 1));
    }
    void prefetch_contents() const {
        for (const ParsedRecord* one : {product.get(), known[0].get()})
            if (one) one->prefetch();
    }
};

}  // namespace

Evidence ranked_among(std::shared_ptr<const Compared> compared, const std::vector<Entrant>& entrants) {
    size_t rows = how_many(entrants, [](Entrant one) { return one.is_wanted; });
    Evidence evidence{compared, {}, {0}, {}, Matrix(rows, match_features().names.size())};
    std::vector<ComparedCandidate> list;
    for (size_t n = 0; n < entrants.size(); ++n) {
        auto [at, is_wanted] = entrants[n];
        float* row = is_wanted ? evidence.features[evidence.pairs.size()] : nullptr;
        list.push_back({compared->comparisons[at], compared->own_features[at], compared->explained[at], row});
        if (is_wanted) evidence.pairs.push_back(at);
        if (n + 1 < entrants.size() && compared->offers[entrants[n + 1].pair] == compared->offers[at]) continue;
        if (evidence.pairs.size() > evidence.starts.back()) {
            match_features().put_list(list);
            evidence.nearest.resize(evidence.pairs.size(), nearest_products(list));
            evidence.starts.push_back(evidence.pairs.size());
        }
        list.clear();
    }
    return evidence;
}

Evidence candidate_evidence(const std::vector<std::string_view>& offers, Span<Candidate> candidates,
                            const NgramIndex& products, const NgramIndex& confirmed) {
    auto all = std::make_shared<Compared>();
    all->comparisons.reserve(candidates.size()), all->explained.reserve(candidates.size());
    all->own_features = Matrix(candidates.size(), match_features().own_width);
    std::vector<float> of_confirmed(pair_width());
    std::vector<Records> records(candidates.size());
    for (size_t row = 0; row < candidates.size(); ++row) {
        records[row].product = products.parsed(candidates[row].row);
        for (size_t n = 0; n < CONFIRMED_KEPT && candidates[row].confirmed[n] >= 0; ++n)
            records[row].known[n] = confirmed.parsed(candidates[row].confirmed[n]);
    }
    RecordPointer offer;
    std::vector<Entrant> entrants;
    for (size_t row = 0; row < candidates.size(); ++row) {
        if (row + 2 < records.size()) records[row + 2].prefetch_fields();
        if (row + 1 < records.size()) records[row + 1].prefetch_contents();
        const Candidate& one = candidates[row];
        auto& [product, known] = records[row];
        if (!row || one.offer != all->offers.back()) offer = products.open_offer(offers.at(one.offer));
        all->offers.push_back(one.offer), entrants.push_back({row, true});
        const Comparison& comparison = all->comparisons.emplace_back(offer, std::move(product));
        bool is_nearer = one.nearness() > one.ngram_cosine + 1e-6;
        if (is_nearer) put_pair_features(of_confirmed.data(), {offer, known[0]}, 0, 0);
        match_features().put_own(all->own_features[row], comparison, one, is_nearer ? of_confirmed.data() : nullptr);

        auto& explained = all->explained.emplace_back(comparison.pair.offer.qualities);
        for (const RecordPointer& other : known)
            for (size_t token = 0; other && token < explained.size(); ++token)
                if (explained[token] < 1 && other->has(offer->tokens[token].hash)) explained[token] = 1;
    }
    return ranked_among(all, entrants);
}

Evidence pair_evidence(std::vector<RecordPair> pairs) {
    auto all = std::make_shared<Compared>();
    Matrix features(pairs.size(), pair_width());
    all->comparisons.reserve(pairs.size());
    for (size_t row = 0; row < pairs.size(); ++row) {
        auto& [first, second, cosine] = pairs[row];
        all->swapped.push_back(!Comparison::is_wordier(*first, *second));
        if (all->swapped.back()) std::swap(first, second);
        const Comparison& comparison = all->comparisons.emplace_back(first, second);
        put_pair_features(features[row], comparison, cosine, double(first->shares_barcode(*second)));
    }
    std::vector<size_t> places(pairs.size());
    std::iota(places.begin(), places.end(), 0);
    return {all, std::move(places), {}, {}, std::move(features)};
}

// Packed records, searchable by TF-IDF over character n-grams and whole words, and by barcode.
// Most lie in arrays, which may be mapped from files. Those added or changed since lie beside them, under the same
// weights.
#pragma once
#include <cstdio>
#include <memory>
#include <mutex>

#include "shortlist.hpp"
#include "span.hpp"
#include "terms.hpp"
#include "vocabulary.hpp"

template <class Item>
using Owned = std::vector<Item>;

template <template <class> class Array>
struct Arrays {
    Array<char> packed;
    Array<Term> terms, known_terms;
    Array<uint32_t> postings, word_counts, filled;
    Array<uint64_t> packed_starts, term_starts, posting_starts, words;
    Array<float> inverse_norms;

    template <class Visit>
    void each(Visit visit) {
        visit("packed", packed), visit("packed_starts", packed_starts), visit("filled", filled);
        visit("terms", terms), visit("term_starts", term_starts), visit("inverse_norms", inverse_norms);
        visit("known_terms", known_terms), visit("postings", postings), visit("posting_starts", posting_starts);
        visit("words", words), visit("word_counts", word_counts);
    }
};

// A text's terms, each with its squared weight over the text's length.
class TermVector {
  public:
    std::vector<std::pair<Term, float>> terms;

    explicit TermVector(std::vector<std::pair<Term, float>> squares) : terms(std::move(squares)) {
        double total = 0;
        for (auto [term, square] : terms) total += square;
        size_t slots = 1024;
        while (slots < 8 * terms.size()) slots *= 2;
        table_.resize(slots);
        for (auto& entry : terms) {
            entry.second = float(entry.second / std::sqrt(total));
            table_[slot(entry.first)] = entry;
        }
    }

    float dot(Span<Term> others) const {
        float sum = 0;
        for (Term term : others) sum += table_[slot(term)].second;
        return sum;
    }

  private:
    size_t slot(Term term) const {
        size_t mask = table_.size() - 1, at = term & mask;
        while ((table_[at].first != term) & (table_[at].second != 0)) at = (at + 1) & mask;
        return at;
    }
    std::vector<std::pair<Term, float>> table_;
};

// Reading is safe from many threads. Changing it is not safe beside anything else.
class NgramIndex {
  public:
    size_t postings_budget = 12'000;  // a query uses its rarest terms up to this many postings

    // Only products make a term common, so an index of offers takes the products' weights and words.
    NgramIndex(Arrays<Span> arrays, const NgramIndex* products)
        : arrays_(arrays),
          products_(products ? products : this),
          base_(arrays.packed_starts.size() - 1),
          inverse_norms_(arrays.inverse_norms.begin(), arrays.inverse_norms.end()),
          cache_(std::min<size_t>(base_ + 256, 1 << 15)) {}

    // An empty record keeps a row's place.
    static Arrays<Owned> build(const std::vector<std::string_view>& records, const NgramIndex* products) {
        Arrays<Owned> built;
        built.packed_starts = built.term_starts = {0}, built.filled = {0};
        std::vector<uint64_t> entries;  // a term, then its row
        WordCounter counter;
        for (uint64_t row = 0; row < records.size(); ++row) {
            if (!records[row].empty()) {
                ParsedRecord parsed = unpack(records[row]);
                ++built.filled[0];
                if (!products) counter.add(parsed);
                for (Term term : terms_of(parsed)) built.terms.push_back(term);
                for (Term term : further_terms(parsed)) entries.push_back(uint64_t(term) << 32 | row);
                built.packed.insert(built.packed.end(), records[row].begin(), records[row].end());
            }
            built.packed_starts.push_back(built.packed.size()), built.term_starts.push_back(built.terms.size());
        }
        for (auto& [word, counts] : counter.finish())
            built.words.push_back(word),
                built.word_counts.insert(built.word_counts.end(), counts.begin(), counts.end());
        entries.reserve(entries.size() + built.terms.size());
        for (uint64_t row = 0; row < records.size(); ++row)
            for (Term term : Span(built.terms).part(built.term_starts, row))
                entries.push_back(uint64_t(term) << 32 | row);
        make_set(entries);
        built.postings.reserve(entries.size());
        for (uint64_t entry : entries) {
            if (built.known_terms.empty() || built.known_terms.back() != entry >> 32)
                built.known_terms.push_back(Term(entry >> 32)), built.posting_starts.push_back(built.postings.size());
            built.postings.push_back(uint32_t(entry));
        }
        built.posting_starts.push_back(built.postings.size());
        std::vector<double> squares(records.size());
        for (size_t n = 0; n < built.known_terms.size(); ++n) {
            Span<uint32_t> rows = Span(built.postings).part(built.posting_starts, n);
            Term term = built.known_terms[n];
            float square = products ? products->square(term) : squared_weight(rows.size(), built.filled[0]);
            for (uint32_t row : rows) {
                Span<Term> own = Span(built.terms).part(built.term_starts, row);
                if (!is_further(own, term)) squares[row] += square;
            }
        }
        for (double square : squares) built.inverse_norms.push_back(square ? float(1 / std::sqrt(square)) : 0);
        return built;
    }

    int size() const { return count_of(inverse_norms_); }
    bool is_live(int row) const { return inverse_norms_.at(row) > 0; }
    void remove(int row) { inverse_norms_.at(row) = 0; }

    // In place of what the row had, or as a new row. Its old postings stay, and at worst waste a place in a shortlist.
    void put(uint32_t row, std::string_view packed) {
        inverse_norms_.resize(std::max<size_t>(inverse_norms_.size(), row + 1));
        Changed& changed = change(row) = {std::string(packed), {}};
        inverse_norms_[row] = 0;
        if (packed.empty()) return;
        ParsedRecord parsed = unpack(packed);
        changed.terms = terms_of(parsed), inverse_norms_[row] = inverse_norm(changed.terms);
        for (auto& terms : {changed.terms, further_terms(parsed)})
            for (Term term : terms) {
                if (std::binary_search(postings(term).begin(), postings(term).end(), row)) continue;
                std::vector<uint32_t>& rows = added_postings_[term];
                if (auto at = std::lower_bound(rows.begin(), rows.end(), row); at == rows.end() || *at != row)
                    rows.insert(at, row);
            }
    }

    void reprice(uint32_t row, double price, const Text& currency) {
        ParsedRecord parsed;
        Unpacker unpacker{packed(row)};
        Packer packer;
        parsed.fields(unpacker), parsed.price = price, parsed.currency = currency, parsed.fields(packer);
        Changed changed{packer.bytes, {terms(row).begin(), terms(row).end()}};
        change(row) = std::move(changed);
    }

    std::string_view packed(size_t row) const {
        if (const Changed* found = changed(row)) return found->packed;
        Span<char> bytes = row < base_ ? arrays_.packed.part(arrays_.packed_starts, row) : Span<char>();
        return {bytes.first, bytes.size()};
    }

    // With this catalog's statistics for its words.
    std::shared_ptr<ParsedRecord> open(std::string_view packed) const {
        auto parsed = std::make_shared<ParsedRecord>(unpack(packed));
        add_sounds(*parsed);
        const Arrays<Span>& known = products_->arrays_;
        for (Token& token : parsed->tokens)
            if (size_t at = known.words.find(token.hash); at < known.words.size())
                token.stats = word_stats(&known.word_counts[WordCounter::COUNTS * at], known.filled[0]);
        return parsed;
    }

    // Also with the share of its words that no product has, of those added since too.
    RecordPointer open_offer(std::string_view packed) const {
        auto offer = open(packed);
        offer->unknown_share = offer->share_of_words([&](const Token& token) {
            return token.stats.rarity == 1 && !added_postings(word_term(token.key)).size();
        });
        return offer;
    }

    std::shared_ptr<const ParsedRecord> parsed(int row) const {
        auto& slot = cache_[size_t(row) % cache_.size()];
        if (std::lock_guard lock(mutex_); slot.second && slot.first == row) return slot.second;
        auto opened = open(packed(row));
        std::lock_guard lock(mutex_);
        slot = {row, opened};
        return opened;
    }

    Span<Term> terms(size_t row) const {
        if (const Changed* found = changed(row)) return found->terms;
        return row < base_ ? arrays_.terms.part(arrays_.term_starts, row) : Span<Term>();
    }

    TermVector weighted(Span<Term> terms) const {
        std::vector<std::pair<Term, float>> squares;
        squares.reserve(terms.size());
        for (Term term : terms) squares.emplace_back(term, products_->square(term));
        return TermVector(std::move(squares));
    }

    float inverse_norm(Span<Term> terms) const {
        double total = 0;
        for (Term term : terms) total += products_->square(term);
        return float(1 / std::sqrt(total));
    }

    float cosine(const TermVector& query, int row) const { return query.dot(terms(row)) * inverse_norms_[row]; }

    // Up to `count` rows, nearest first: a shortlist by the rarest terms, then exact cosines.
    // When pruning, the postings that are read and the shortlist follow the index's size.
    std::vector<Hit> search(const TermVector& query, size_t count, bool prune = false) const {
        size_t budget = prune ? matching_budget() : postings_budget;
        size_t listed = count * (prune ? std::max(2, size() / 120'000) : 4);
        std::vector<Hit> hits = shortlist(rarest(query, budget), inverse_norms_, listed);
        for (Hit hit : hits)  // on a large index, each row's terms would be a wait for memory
            for (size_t at = 0; at < terms(hit.row).size(); at += 16) __builtin_prefetch(&terms(hit.row)[at]);
        for (Hit& hit : hits) hit.cosine = cosine(query, hit.row);
        std::sort(hits.begin(), hits.end());
        hits.resize(std::min(hits.size(), count));
        return hits;
    }

    // Up to `count` rows, nearest first, by `bridging_terms`. A term that no row has takes nothing from the others.
    std::vector<Hit> search_across(const ParsedRecord& offer, size_t count) const {
        std::vector<std::pair<Term, float>> squares;
        for (auto [term, factor] : bridging_terms(offer, offer.is_foreign()))
            if (lists(term)) squares.emplace_back(term, factor * square(term));
        size_t budget = offer.is_foreign() ? 2 * matching_budget() : matching_budget() / 2;
        std::vector<Hit> hits = shortlist(rarest(TermVector(std::move(squares)), budget), inverse_norms_, count);
        std::sort(hits.begin(), hits.end());
        return hits;
    }

    bool lists(Term term) const { return postings(term).size() || added_postings(term).size(); }

    // The rows that have one of these barcodes, in order.
    std::vector<int> holders(const ParsedRecord& parsed) const {
        std::vector<int> rows;
        for (const Text& barcode : parsed.barcodes)
            for (Span<uint32_t> listed : {postings(barcode_term(barcode)), added_postings(barcode_term(barcode))})
                for (uint32_t row : listed)
                    if (is_live(int(row)) && parsed.shares_barcode(*this->parsed(int(row)))) rows.push_back(int(row));
        make_set(rows);
        return rows;
    }

  private:
    struct Changed {
        std::string packed;
        std::vector<Term> terms;
    };

    const Changed* changed(size_t row) const {
        return row < is_changed_.size() && is_changed_[row] ? &changed_.at(uint32_t(row)) : nullptr;
    }
    Changed& change(uint32_t row) {
        is_changed_.resize(inverse_norms_.size()), is_changed_.at(row) = true;
        cache_[row % cache_.size()] = {};
        return changed_[row];
    }

    // Even rare terms have long lists on a large index. Dedup keeps the fixed budget, or its cost would be quadratic.
    size_t matching_budget() const {
        size_t rows = size();
        return std::max(std::min(postings_budget, std::max<size_t>(rows / 8, 4'000)), rows / 20);
    }

    std::vector<Postings> rarest(const TermVector& query, size_t budget) const {
        struct Listed {
            Span<uint32_t> rows[2];
            float weight;
            size_t size() const { return rows[0].size() + rows[1].size(); }
        };
        std::vector<Listed> lists;
        lists.reserve(query.terms.size());
        for (auto [term, weight] : query.terms) lists.push_back({{postings(term), added_postings(term)}, weight});
        std::stable_sort(lists.begin(), lists.end(), [](auto& one, auto& other) { return one.size() < other.size(); });
        std::vector<Postings> read;
        read.reserve(lists.size());
        size_t used = 0;
        for (const Listed& list : lists) {
            if (used && used + list.size() > budget) break;
            used += list.size();
            for (Span<uint32_t> rows : list.rows)
                if (rows.size()) read.push_back({rows, list.weight});
        }
        return read;
    }

    static bool is_further(Span<Term> own, Term listed) { return own.find(listed) == own.size(); }

    static float squared_weight(size_t having, size_t products) {
        double weight = std::log(double(1 + products) / double(1 + having)) + 1;
        return float(weight * weight);
    }
    float square(Term term) const { return squared_weight(postings(term).size(), arrays_.filled[0]); }

    Span<uint32_t> postings(Term term) const {
        size_t at = arrays_.known_terms.find(term);
        return at < arrays_.known_terms.size() ? arrays_.postings.part(arrays_.posting_starts, at) : Span<uint32_t>();
    }
    Span<uint32_t> added_postings(Term term) const {
        auto found = added_postings_.find(term);
        return found == added_postings_.end() ? Span<uint32_t>() : Span(found->second);
    }

    Arrays<Span> arrays_;
    const NgramIndex* products_;
    size_t base_;
    std::vector<float> inverse_norms_;  // 0 for a row that is empty or removed
    std::unordered_map<uint32_t, Changed> changed_;
    std::vector<bool> is_changed_;
    std::unordered_map<Term, std::vector<uint32_t>> added_postings_;
    mutable std::vector<std::pair<int, std::shared_ptr<const ParsedRecord>>> cache_;
    mutable std::mutex mutex_;
};

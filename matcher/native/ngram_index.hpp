// Packed records, searchable by TF-IDF over character n-grams and whole words, and by barcode.
// Most lie in shards. Those added or changed since lie beside them, under the same weights.
#pragma once
#include <functional>
#include <memory>
#include <mutex>

#include "recent.hpp"
#include "shard.hpp"

// Up to `count` rows, nearest first: a shortlist by the terms that are read, then cosines with `exact` if there is one.
struct Search {
    WeightedTerms read;
    size_t listed = 0, count = 0;
    const TermVector* exact = nullptr;
};

// Reading is safe from many threads. Changing it is not safe beside anything else.
class NgramIndex {
  public:
    size_t postings_budget = 12'000;  // a query uses its rarest terms up to this many postings
    // If it is set, other processes search the shards. It takes packed requests, and gives each shard's `answer`.
    std::function<std::vector<std::string>(const std::string&)> remote;

    // Only products make a term common, so an index of offers takes the products' weights and words.
    NgramIndex(Statistics own, std::vector<std::shared_ptr<Shard>> shards, const NgramIndex* products)
        : own_(own), weights_(products ? products->own_ : own), shards_(std::move(shards)) {
        for (auto& shard : shards_) size_ += count_of(shard->inverse_norms);
        built_ = size_, cache_.resize(std::min(size_ + 256, 1 << 15));
    }

    int size() const { return size_; }
    bool is_live(int row) const { return is_built(row) || recent_.position_of(row) != NO_POSITION; }

    void remove(int row) {
        if (is_built(row)) shard_of(row).remove(row);
        recent_.remove(row), prices_.erase(row), cache_[row % cache_.size()] = {};
    }

    // In place of what the row had, or as a new row.
    void put(int row, std::string_view packed) {
        remove(row), size_ = std::max(size_, row + 1);
        if (!packed.empty()) recent_.put(row, packed, weights_);
    }

    void reprice(int row, double price, const Text& currency) {
        prices_[row] = {price, currency}, cache_[row % cache_.size()] = {};
    }

    // Empty for a row that has no record.
    std::string packed(int row) const {
        std::string bytes;
        if (is_built(row)) {
            Span<char> read = shard_of(row).packed[row / shards_.size()];
            bytes.assign(read.first, read.last);
        } else if (uint32_t position = recent_.position_of(row); position != NO_POSITION)
            bytes = recent_.records[position].packed;
        auto repriced = prices_.find(row);
        if (repriced == prices_.end() || bytes.empty()) return bytes;
        auto parsed = from_bytes<ParsedRecord>(bytes);
        std::tie(parsed.price, parsed.currency) = repriced->second;
        return to_bytes(parsed);
    }

    // With this catalog's statistics for its words.
    std::shared_ptr<ParsedRecord> open(std::string_view packed) const {
        auto parsed = std::make_shared<ParsedRecord>(unpack(packed));
        add_sounds(*parsed);
        for (Token& token : parsed->tokens) token.stats = weights_.of_word(token.hash);
        return parsed;
    }

    // Also with the share of its words that no product has, of those added since too.
    RecordPointer open_offer(std::string_view packed) const {
        auto offer = open(packed);
        offer->unknown_share = offer->share_of_words(
            [&](const Token& token) { return token.stats.rarity == 1 && !recent_.having(word_term(token.key)); });
        return offer;
    }

    RecordPointer parsed(int row) const {
        auto& slot = cache_[size_t(row) % cache_.size()];
        if (std::lock_guard lock(mutex_); slot.second && slot.first == row) return slot.second;
        auto opened = open(packed(row));
        std::lock_guard lock(mutex_);
        slot = {row, opened};
        return opened;
    }

    TermVector weighted(Span<Term> terms) const {
        WeightedTerms squares;
        squares.reserve(terms.size());
        for (Term term : terms) squares.push_back({term, weights_.square(term)});
        return TermVector(normalised(std::move(squares)));
    }
    TermVector weighted(int row) const {
        if (is_built(row)) return weighted(shard_of(row).terms[row / shards_.size()]);
        return weighted(recent_.records.at(recent_.position_of(row)).terms);
    }

    float inverse_norm(Span<Term> terms) const { return weights_.inverse_norm(terms); }

    float cosine(const TermVector& query, int row) const {
        if (is_built(row)) return shard_of(row).cosine(query, row);
        uint32_t position = recent_.position_of(row);
        return query.dot(recent_.records.at(position).terms) * recent_.inverse_norms[position];
    }

    // When pruning, the postings that are read and the shortlist follow the index's size.
    Search by_terms(const TermVector& query, size_t count, bool prune = false) const {
        size_t listed = count * (prune ? std::max(2, size() / 120'000) : 4);
        return {rarest(query.terms, prune ? matching_budget() : postings_budget), listed, count, &query};
    }

    // By `bridging_terms`. A term that no row has takes nothing from the others.
    Search across(const ParsedRecord& offer, size_t count) const {
        WeightedTerms squares;
        for (auto [term, factor] : bridging_terms(offer, offer.is_foreign()))
            if (having(term)) squares.push_back({term, factor * weights_.square(term)});
        size_t budget = offer.is_foreign() ? 2 * matching_budget() : matching_budget() / 2;
        return {rarest(normalised(std::move(squares)), budget), count, count};
    }

    std::vector<Hit> search(const Search& search) const { return search_all({search})[0]; }

    std::vector<std::vector<Hit>> search_all(const std::vector<Search>& searches) const {
        bool reads_any = any(searches, [](auto& search) { return !search.read.empty(); });
        std::vector<Answers> answers = remote && reads_any ? asked(searches) : std::vector<Answers>();
        std::vector<std::vector<Hit>> found;
        for (size_t n = 0; n < searches.size(); ++n) {
            const Search& search = searches[n];
            Shortlist shortlist(search.listed);
            std::unordered_map<int, float> known;  // exact cosines
            for (const Answers& of_shard : answers)
                for (auto [row, rough, exact] : of_shard.at(n)) shortlist.add({row, rough}), known[row] = exact;
            if (!remote)
                for (auto& shard : shards_) add_rows(shortlist, *shard, search.read);
            add_rows(shortlist, recent_, search.read);
            std::vector<Hit>& hits = found.emplace_back(shortlist.hits());
            if (search.exact && !remote) prefetch_terms(hits);
            if (search.exact)
                for (Hit& hit : hits)
                    hit.cosine = remote && known.count(hit.row) ? known[hit.row] : cosine(*search.exact, hit.row);
            std::sort(hits.begin(), hits.end());
            hits.resize(std::min(hits.size(), search.count));
        }
        return found;
    }

    // Rows that have gone since the index was built still count.
    size_t having(Term term) const { return own_.having(term) + recent_.having(term); }

    // The rows that have one of these barcodes, in order.
    std::vector<int> holders(const ParsedRecord& parsed) const {
        std::vector<int> rows;
        auto look_in = [&](const auto& part, Term term) {
            for (Postings list{part.postings(term)}; list.advance(), list.position != NO_POSITION;)
                if (int row = part.row_at(list.position);
                    part.inverse_norms[list.position] && parsed.shares_barcode(*this->parsed(row)))
                    rows.push_back(row);
        };
        for (const Text& barcode : parsed.barcodes) {
            for (auto& shard : shards_) look_in(*shard, barcode_term(barcode));
            look_in(recent_, barcode_term(barcode));
        }
        make_set(rows);
        return rows;
    }

  private:
    Shard& shard_of(int row) const { return *shards_[row % shards_.size()]; }
    bool is_built(int row) const {
        return row >= 0 && row < built_ && shard_of(row).inverse_norms[row / shards_.size()];
    }

    void prefetch_terms(const std::vector<Hit>& hits) const {
        for (Hit hit : hits)
            if (hit.row < built_) shard_of(hit.row).terms.prefetch_start(hit.row / shards_.size());
        for (Hit hit : hits)
            if (hit.row < built_) shard_of(hit.row).terms.prefetch(hit.row / shards_.size());
    }

    // Even rare terms have long lists on a large index. Dedup keeps the fixed budget, or its cost would be quadratic.
    size_t matching_budget() const {
        size_t rows = size();
        return std::max(std::min(postings_budget, std::max<size_t>(rows / 8, 4'000)), rows / 20);
    }

    WeightedTerms rarest(const WeightedTerms& terms, size_t budget) const {
        std::vector<uint64_t> lists;  // a term's count, and then its place
        lists.reserve(terms.size());
        for (size_t at = 0; at < terms.size(); ++at)
            if (uint64_t count = having(terms[at].term)) lists.push_back(count << 32 | at);
        std::sort(lists.begin(), lists.end());
        WeightedTerms read;
        read.reserve(lists.size());
        size_t used = 0;
        for (uint64_t list : lists) {
            if (used && used + (list >> 32) > budget) break;
            used += list >> 32, read.push_back(terms[uint32_t(list)]);
        }
        return read;
    }

    // Rows are dealt out in turn, so a shard seldom has much more than its share of a shortlist.
    std::vector<Answers> asked(const std::vector<Search>& searches) const {
        std::vector<Request> requests;
        for (auto& [read, listed, count, exact] : searches) {
            double share = double(listed) / double(shards_.size()), most = share + 5 * std::sqrt(share) + 10;
            requests.push_back(
                {read, exact ? exact->terms : WeightedTerms(), uint32_t(std::min<double>(listed, most))});
        }
        std::vector<Answers> answers;
        for (const std::string& bytes : remote(to_bytes(requests))) answers.push_back(from_bytes<Answers>(bytes));
        return answers;
    }

    Statistics own_, weights_;
    std::vector<std::shared_ptr<Shard>> shards_;
    int size_ = 0, built_;
    Recent recent_;
    std::unordered_map<int, std::pair<double, Text>> prices_;  // and currencies, where they have changed
    mutable std::vector<std::pair<int, RecordPointer>> cache_;
    mutable std::mutex mutex_;
};

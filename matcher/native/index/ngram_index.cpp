#include "index/ngram_index.hpp"

#include "packing.hpp"
#include "parse/sounds.hpp"

// The budgets for postings and shortlists beyond a million rows were chosen on the catalog of the `scale` benchmark, by
// how often the answers are those of a wider search. No tuning of the others is on record.

NgramIndex::NgramIndex(Statistics own, std::vector<std::shared_ptr<Shard>> shards, const NgramIndex* products)
    : own_(own), weights_(products ? products->own_ : own), shards_(std::move(shards)) {
    for (auto& shard : shards_) size_ += count_of(shard->inverse_norms);
    built_ = size_, cache_.resize(std::min(size_ + 256, 1 << 15));
}

void NgramIndex::remove(int row) {
    if (is_built(row)) shard_of(row).remove(row);
    recent_.remove(row), prices_.erase(row), cache_[row % cache_.size()] = {};
}

void NgramIndex::put(int row, std::string_view packed) {
    remove(row), size_ = std::max(size_, row + 1);
    if (!packed.empty()) recent_.put(row, packed, weights_);
}

void NgramIndex::reprice(int row, double price, const Text& currency) {
    prices_[row] = {price, currency}, cache_[row % cache_.size()] = {};
}

std::string NgramIndex::packed(int row) const {
    std::string bytes;
    if (is_built(row))
        shard_of(row).packed.with_row(row / shards_.size(), [&](Span<char> own) { bytes.assign(own.first, own.last); });
    else if (uint32_t position = recent_.position_of(row); position != NO_POSITION)
        bytes = recent_.records[position].packed;
    auto repriced = prices_.find(row);
    if (repriced == prices_.end() || bytes.empty()) return bytes;
    ParsedRecord parsed = unpack_fields(bytes);
    std::tie(parsed.price, parsed.currency) = repriced->second;
    return pack(parsed);
}

std::shared_ptr<ParsedRecord> NgramIndex::open(std::string_view packed) const {
    auto parsed = std::make_shared<ParsedRecord>(unpack(packed));
    add_sounds(*parsed);
    for (Token& token : parsed->tokens) token.stats = weights_.of_word(token.hash);
    return parsed;
}

RecordPointer NgramIndex::open_offer(std::string_view packed) const {
    auto offer = open(packed);
    offer->unknown_share = offer->share_of_words(
        [&](const Token& token) { return token.stats.rarity == 1 && !recent_.having(word_term(token.key)); });
    return offer;
}

RecordPointer NgramIndex::parsed(int row) const {
    auto& slot = cache_[size_t(row) % cache_.size()];
    if (std::lock_guard lock(mutex_); slot.second && slot.first == row) return slot.second;
    auto opened = open(packed(row));
    std::lock_guard lock(mutex_);
    slot = {row, opened};
    return opened;
}

TermVector NgramIndex::weighted(Span<Term> terms) const {
    WeightedTerms squares;
    squares.reserve(terms.size());
    for (Term term : terms) squares.push_back({term, weights_.square(term)});
    return TermVector(normalised(std::move(squares)));
}

TermVector NgramIndex::weighted(int row) const {
    if (is_built(row))
        return shard_of(row).terms.with_row(row / shards_.size(), [&](Span<Term> own) { return weighted(own); });
    return weighted(recent_.records.at(recent_.position_of(row)).terms);
}

float NgramIndex::cosine(const TermVector& query, int row) const {
    if (is_built(row)) return shard_of(row).cosine(query, row);
    uint32_t position = recent_.position_of(row);
    return query.dot(recent_.records.at(position).terms) * recent_.inverse_norms[position];
}

Search NgramIndex::by_terms(const TermVector& query, size_t count, bool prune) const {
    size_t listed = count * (prune ? std::clamp(size() / 120'000, 2, 10) : 4);
    return {rarest(query.terms, prune ? matching_budget() : postings_budget), listed, count, &query};
}

Search NgramIndex::across(const ParsedRecord& offer, size_t count) const {
    WeightedTerms squares;
    for (auto [term, factor] : bridging_terms(offer, offer.is_foreign()))
        if (having(term)) squares.push_back({term, factor * weights_.square(term)});
    size_t budget = offer.is_foreign() ? 2 * matching_budget() : matching_budget() / 2;
    return {rarest(normalised(std::move(squares)), budget), count, count};
}

std::vector<std::vector<Hit>> NgramIndex::search_all(const std::vector<Search>& searches) const {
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

std::vector<int> NgramIndex::holders(const ParsedRecord& parsed) const {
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

void NgramIndex::prefetch_terms(const std::vector<Hit>& hits) const {
    for (Hit hit : hits)
        if (hit.row < built_) shard_of(hit.row).terms.prefetch_start(hit.row / shards_.size());
    for (Hit hit : hits)
        if (hit.row < built_) shard_of(hit.row).terms.prefetch(hit.row / shards_.size());
}

// Even rare terms have long lists on a large index. Beyond a million rows the budget grows with their root. Dedup keeps
// the fixed budget, or its cost would be quadratic.
size_t NgramIndex::matching_budget() const {
    size_t rows = size();
    return std::max(std::min(postings_budget, std::max<size_t>(rows / 8, 4'000)),
                    std::min(rows / 20, size_t(50 * std::sqrt(rows))));
}

WeightedTerms NgramIndex::rarest(const WeightedTerms& terms, size_t budget) const {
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
std::vector<Answers> NgramIndex::asked(const std::vector<Search>& searches) const {
    std::vector<Request> requests;
    for (auto& [read, listed, count, exact] : searches) {
        double share = double(listed) / double(shards_.size()), most = share + 5 * std::sqrt(share) + 10;
        requests.push_back({read, exact ? exact->terms : WeightedTerms(), uint32_t(std::min<double>(listed, most))});
    }
    std::vector<Answers> answers;
    for (const std::string& bytes : remote(to_bytes(requests))) answers.push_back(from_bytes<Answers>(bytes));
    return answers;
}

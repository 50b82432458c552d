#include "index/building.hpp"

namespace {

void put_words(WordCounts counts, StatisticsArrays<Owned>& arrays) {
    std::vector<std::pair<Hash, WordCounts::mapped_type>> sorted(counts.begin(), counts.end());
    std::sort(sorted.begin(), sorted.end());
    for (auto& [word, own] : sorted)
        arrays.words.push_back(word), arrays.word_counts.insert(arrays.word_counts.end(), own.begin(), own.end());
}

}  // namespace

void Draft::add(std::string_view packed) {
    if (uint64_t position = shard.packed_starts.size() - 1; !packed.empty()) {
        ParsedRecord parsed = unpack(packed);
        ++counts.filled[0];
        if (counts_words_) count_words(parsed, words_, counts.remainders);
        for (Term term : terms_of(parsed)) shard.terms.push_back(term), list(term, position);
        for (Term term : further_terms(parsed)) list(term, position);
        shard.packed.insert(shard.packed.end(), packed.begin(), packed.end());
    }
    shard.packed_starts.push_back(shard.packed.size()), shard.term_starts.push_back(shard.terms.size());
}

void Draft::finish() {
    put_words(std::move(words_), counts), make_set(counts.remainders);
    for (std::vector<uint64_t>& bucket : entries_) {
        std::vector<uint64_t> entries = std::move(bucket);
        make_set(entries);
        uint32_t previous = NO_POSITION;
        for (uint64_t entry : entries) {
            if (shard.known_terms.empty() || shard.known_terms.back() != entry >> 32) {
                shard.known_terms.push_back(Term(entry >> 32)), counts.term_counts.push_back(0);
                shard.posting_starts.push_back(shard.postings.size()), previous = NO_POSITION;
            }
            append_posting(shard.postings, std::exchange(previous, uint32_t(entry)), uint32_t(entry));
            ++counts.term_counts.back();
        }
    }
    shard.posting_starts.push_back(shard.postings.size()), counts.known_terms = shard.known_terms;
}

void Tally::add(const std::vector<CountArrays<Span>>& drafts, size_t part, size_t parts) {
    auto within = [&](auto sorted, auto first_bits) {
        auto start = [&](size_t of) {
            auto is_before = [&](auto& item) { return uint64_t(first_bits(item)) * parts >> 32 < of; };
            return std::partition_point(sorted.begin(), sorted.end(), is_before);
        };
        return decltype(sorted)(start(part), start(part + 1));
    };
    std::vector<std::pair<Term, uint32_t>> terms;
    std::vector<Remainder> remainders;
    for (const CountArrays<Span>& draft : drafts) {
        if (!part) filled_ += draft.filled[0];
        for (const Term& term : within(draft.known_terms, [](Term term) { return term; }))
            terms.emplace_back(term, draft.term_counts[&term - draft.known_terms.first]);
        for (const Hash& word : within(draft.words, [](Hash word) { return word >> 32; })) {
            const uint32_t* own = &draft.word_counts[WORD_COUNTS * (&word - draft.words.first)];
            for (uint32_t& count : words_[word]) count += *own++;
        }
        Span<Remainder> own = within(draft.remainders, [](const Remainder& one) { return one.rest >> 32; });
        remainders.insert(remainders.end(), own.begin(), own.end());
    }
    count_siblings(std::move(remainders), words_);
    std::sort(terms.begin(), terms.end());
    for (auto [term, count] : terms) {
        if (all_.known_terms.empty() || all_.known_terms.back() != term)
            all_.known_terms.push_back(term), all_.term_counts.push_back(0);
        all_.term_counts.back() += count;
    }
}

StatisticsArrays<Owned> Tally::finish() {
    put_words(std::move(words_), all_), all_.filled = {filled_};
    return std::move(all_);
}

std::vector<float> inverse_norms(ShardArrays<Span> shard, const Statistics& statistics) {
    std::vector<float> norms;
    for (size_t position = 0; position + 1 < shard.term_starts.size(); ++position)
        norms.push_back(statistics.inverse_norm(shard.terms.part(shard.term_starts, position)));
    return norms;
}

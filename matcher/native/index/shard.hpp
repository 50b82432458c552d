// A part of an n-gram index as it was built. Of N shards, each has every Nth row. Its arrays may be mapped from files.
#pragma once
#include "index/ragged.hpp"
#include "index/shortlist.hpp"
#include "index/term_vector.hpp"

template <template <class> class Array>
struct ShardArrays {
    Array<char> packed;
    Array<Term> terms, known_terms;
    Array<uint16_t> postings;
    Array<uint64_t> packed_starts, term_starts, posting_starts;

    template <class Visit>
    void each(Visit visit) {
        visit("packed", packed), visit("packed_starts", packed_starts);
        visit("terms", terms), visit("term_starts", term_starts);
        visit("known_terms", known_terms), visit("postings", postings), visit("posting_starts", posting_starts);
    }
};

class Shard {
  public:
    Ragged<char> packed;
    Ragged<Term> terms;
    InverseNorms inverse_norms;

    Shard(ShardArrays<Span> arrays, Span<float> norms, size_t number, size_t shards)
        : packed(arrays.packed, arrays.packed_starts),
          terms(arrays.terms, arrays.term_starts),
          inverse_norms(norms),
          arrays_(arrays),
          number_(number),
          shards_(shards) {}

    int row_at(size_t position) const { return int(position * shards_ + number_); }
    void remove(size_t row) {
        if (row / shards_ < inverse_norms.size()) inverse_norms.remove(row / shards_);
    }

    Span<uint16_t> postings(Term term) const {
        size_t at = arrays_.known_terms.find(term);
        return at < arrays_.known_terms.size() ? arrays_.postings.part(arrays_.posting_starts, at) : Span<uint16_t>();
    }

    float cosine(const TermVector& query, size_t row) const {
        size_t position = row / shards_;
        return terms.with_row(position, [&](Span<Term> own) { return query.dot(own); }) * inverse_norms[position];
    }

  private:
    ShardArrays<Span> arrays_;
    size_t number_, shards_;
};

// `part` is a Shard, or the records that have come since.
template <class Part>
void add_rows(Shortlist& shortlist, const Part& part, const WeightedTerms& read) {
    std::vector<Postings> lists;
    lists.reserve(read.size());
    for (auto [term, weight] : read)
        if (Span<uint16_t> gaps = part.postings(term); gaps.size() && weight > 0)
            lists.push_back({gaps, weight}), __builtin_prefetch(gaps.first);
    shortlist.add(std::move(lists), part.inverse_norms, [&](size_t position) { return part.row_at(position); });
}

// What a shard in another process is asked for one search, and what it answers.
struct Request {
    WeightedTerms read, all;  // the terms for the shortlist; and those for exact cosines, if they are wanted
    uint32_t listed;

    template <class Visit>
    void fields(Visit& visit) {
        visit(read, all, listed);
    }
};

struct Listed {
    int row;
    float rough, exact;

    template <class Visit>
    void fields(Visit& visit) {
        visit(row, rough, exact);
    }
};
using Answers = std::vector<std::vector<Listed>>;

std::string answer(const Shard& shard, std::string_view packed_requests);

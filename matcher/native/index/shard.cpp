#include "index/shard.hpp"

#include "packing.hpp"

std::string answer(const Shard& shard, std::string_view packed_requests) {
    Answers answers;
    for (Request& request : from_bytes<std::vector<Request>>(packed_requests)) {
        Shortlist shortlist(request.listed);
        add_rows(shortlist, shard, request.read);
        TermVector query(std::move(request.all));
        std::vector<Listed>& listed = answers.emplace_back();
        for (auto [row, rough] : shortlist.hits())
            listed.push_back({row, rough, query.terms.empty() ? rough : shard.cosine(query, row)});
    }
    return to_bytes(answers);
}

#include "compare/comparison.hpp"

#include "compare/substitutions.hpp"

Comparison::Comparison(RecordPointer first, RecordPointer second)
    : offer(std::move(first)), product(std::move(second)), pair(*offer, *product) {
    fact_conflicts(pair, conflicts);
    substitution_conflicts(pair, conflicts);
}

bool Comparison::is_wordier(const ParsedRecord& first, const ParsedRecord& second) {
    auto rest = [](const ParsedRecord& p) {
        return std::tie(p.text, p.price, p.currency, p.description, p.category_name, p.brand, p.mpn, p.gtin);
    };
    return first.text.size() != second.text.size() ? first.text.size() > second.text.size()
                                                   : rest(first) >= rest(second);
}

#include "compare/alignment.hpp"

#include "compare/abbreviations.hpp"

namespace {

const Code* code_at(const ParsedRecord& parsed, const Token& token) {
    for (const Code& code : parsed.codes)
        if (code.start <= token.start && token.start < code.end) return &code;
    return nullptr;  // a repeat of a code that stands elsewhere in the text
}

std::optional<SharedCode> extended(const ParsedRecord& first, const Token& mine, const ParsedRecord& second,
                                   const Token& theirs) {
    const Code *one = code_at(first, mine), *other = code_at(second, theirs);
    if (!one || !other) return {};
    View a = first.squeezed, b = second.squeezed;
    int left = 0, right = 0;
    int limit = std::min({std::max(mine.start - one->start, theirs.start - other->start), mine.start, theirs.start});
    while (left < limit && a[mine.start - left - 1] == b[theirs.start - left - 1]) ++left;
    limit = std::max(one->reach - mine.end, other->reach - theirs.end);
    limit = std::min({limit, count_of(a) - mine.end, count_of(b) - theirs.end});
    while (right < limit && a[mine.end + right] == b[theirs.end + right]) ++right;
    View my_suffix = slice(a, mine.end + right, one->end), their_suffix = slice(b, theirs.end + right, other->end);
    // Only against a suffix is a short word after the code taken for one.
    if (my_suffix.empty() && !their_suffix.empty())
        my_suffix = slice(a, mine.end + right, one->reach);
    else if (their_suffix.empty() && !my_suffix.empty())
        their_suffix = slice(b, theirs.end + right, other->reach);
    return SharedCode{one,
                      other,
                      left + mine.end - mine.start + right,
                      slice(a, one->start, mine.start - left),
                      slice(b, other->start, theirs.start - left),
                      my_suffix,
                      their_suffix};
}

// The pair of codes with the longest common part, however each is punctuated.
std::optional<SharedCode> shared_code(const ParsedRecord& first, const ParsedRecord& second) {
    std::optional<SharedCode> best;
    for (const Token& theirs : second.tokens)
        if (theirs.kind == CODE && (theirs.is_number() || theirs.key.size() > 2))
            for (const Token& mine : first.tokens)
                if (mine.kind == CODE && mine.hash == theirs.hash)
                    if (auto code = extended(first, mine, second, theirs);
                        code && (!best || code->telling() > best->telling()))
                        best = code;
    return best;
}

}  // namespace

Pair::Pair(const ParsedRecord& first, const ParsedRecord& second)
    : offer(first, second),
      product(second, first),
      code(shared_code(first, second)),
      foreignness(std::max({first.unknown_share, other_script(first, second), other_script(second, first)})) {
    read_abbreviations(offer, product), read_abbreviations(product, offer);
    read_sounds(offer, product, from_offer), read_sounds(product, offer, from_product);
    read_glosses(offer, product, from_offer), read_glosses(product, offer, from_product);
    offer.list_missing(), product.list_missing();
}

#include "index/vocabulary.hpp"

#include <cmath>

void count_words(const ParsedRecord& parsed, WordCounts& counts, std::vector<Remainder>& remainders) {
    Hash whole = 0;
    for (Hash key : parsed.keys) ++counts[key][HAVING], whole += key;
    if (!parsed.tokens.empty()) ++counts[parsed.tokens[0].hash][LEADING];
    if (parsed.keys.size() < 3) return;
    remainders.push_back({whole, {}, 0});
    for (size_t start = 0; start < parsed.tokens.size(); ++start) {
        Remainder remainder{whole, {}, start ? parsed.tokens[start - 1].hash : 0};
        if (parsed.tokens[start].is_letter_glyph() || parsed.tokens[start].is_repeat) continue;
        size_t end = std::min(start + (parsed.tokens[start].kind == GLYPH ? 3 : 1), parsed.tokens.size());
        for (size_t row = start; row < end; ++row) {
            Hash key = parsed.tokens[row].hash;
            if (holds(remainder.left_out, key)) continue;
            remainder.rest -= key, remainder.left_out[0] = key;
            std::sort(remainder.left_out.begin(), remainder.left_out.end());
            remainders.push_back(remainder);
        }
    }
}

void count_siblings(std::vector<Remainder> remainders, WordCounts& counts) {
    make_set(remainders);
    for (auto first = remainders.begin(), last = first; first != remainders.end(); first = last) {
        while (last != remainders.end() && last->rest == first->rest) ++last;
        for (auto sibling = first; sibling != last; ++sibling) {
            bool separates = false;
            for (Hash key : sibling->left_out)
                if (key && std::any_of(first, last, [&](auto& other) { return !holds(other.left_out, key); }))
                    ++counts[key][SEPARATING], separates = true;
            if (separates && sibling->before) ++counts[sibling->before][PRECEDING];
        }
    }
}

WordStats word_stats(const uint32_t* counts, size_t products) {
    // A small catalog is treated as a sample of a larger one, so that its rarities are on the same scale.
    // No tuning of the smoothing is on record; the `accuracy` benchmark would show a change.
    double having = counts[HAVING];
    return {1 - std::log(having + 0.5) / std::log(double(products) + 200), counts[SEPARATING] / (having + 1),
            counts[LEADING] / (having + 1), counts[PRECEDING] / (having + 1)};
}

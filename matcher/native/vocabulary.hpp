// What the catalog alone tells about its words: how rare each is, and which ones separate siblings.
#pragma once
#include <array>
#include <cmath>
#include <tuple>
#include <unordered_map>

#include "record.hpp"

class WordCounter {
  public:
    // Products that have the word, that it separates from a sibling, that it leads, and where it precedes a separator.
    static constexpr size_t COUNTS = 4;
    using Counts = std::array<uint32_t, COUNTS>;

    // Siblings are products that become equal when each leaves out one word, or a few glyphs, or nothing.
    void add(const ParsedRecord& parsed) {
        Hash whole = 0;
        for (Hash key : parsed.keys) ++counts_[key][0], whole += key;
        if (!parsed.tokens.empty()) ++counts_[parsed.tokens[0].hash][2];
        if (parsed.keys.size() < 3) return;
        remainders_.push_back({whole, {}, 0});
        for (size_t start = 0; start < parsed.tokens.size(); ++start) {
            Remainder remainder{whole, {}, start ? parsed.tokens[start - 1].hash : 0};
            if (parsed.tokens[start].is_letter_glyph() || parsed.tokens[start].is_repeat) continue;
            size_t end = std::min(start + (parsed.tokens[start].kind == GLYPH ? 3 : 1), parsed.tokens.size());
            for (size_t row = start; row < end; ++row) {
                Hash key = parsed.tokens[row].hash;
                if (holds(remainder.left_out, key)) continue;
                remainder.rest -= key, remainder.left_out[0] = key;
                std::sort(remainder.left_out.begin(), remainder.left_out.end());
                remainders_.push_back(remainder);
            }
        }
    }

    std::vector<std::pair<Hash, Counts>> finish() {
        make_set(remainders_);
        for (auto first = remainders_.begin(), last = first; first != remainders_.end(); first = last) {
            while (last != remainders_.end() && last->rest == first->rest) ++last;
            for (auto sibling = first; sibling != last; ++sibling) {
                bool separates = false;
                for (Hash key : sibling->left_out)
                    if (key && std::any_of(first, last, [&](auto& other) { return !holds(other.left_out, key); }))
                        ++counts_[key][1], separates = true;
                if (separates && sibling->before) ++counts_[sibling->before][3];
            }
        }
        remainders_ = {};
        std::vector<std::pair<Hash, Counts>> sorted(counts_.begin(), counts_.end());
        std::sort(sorted.begin(), sorted.end());
        return sorted;
    }

  private:
    struct Remainder {
        Hash rest;  // the sum of the keys that stay
        std::array<Hash, 3> left_out;
        Hash before;

        bool operator<(const Remainder& other) const {
            return std::tie(rest, left_out, before) < std::tie(other.rest, other.left_out, other.before);
        }
        bool operator==(const Remainder& other) const { return rest == other.rest && left_out == other.left_out; }
    };
    std::unordered_map<Hash, Counts> counts_;
    std::vector<Remainder> remainders_;
};

inline WordStats word_stats(const uint32_t* counts, size_t products) {
    // A small catalog is treated as a sample of a larger one, so that its rarities are on the same scale.
    double having = counts[0];
    return {1 - std::log(having + 0.5) / std::log(double(products) + 200), counts[1] / (having + 1),
            counts[2] / (having + 1), counts[3] / (having + 1)};
}

#include "compare/languages.hpp"

#include <cmath>

#include "parse/sounds.hpp"
#include "text/similarity.hpp"

namespace {

bool lacks_vowels(const Token& word) { return 0x590 <= word.key[0] && word.key[0] < 0x700; }  // Hebrew, Arabic

}  // namespace

void read_glosses(Side& side, Side& other, Bridges& bridges) {
    // Chosen on the confirmed matches of the `languages` benchmark.
    constexpr double TRANSLATED = 0.9, TELLING = 0.12;
    const ParsedRecord &mine = side.parsed, &theirs = other.parsed;
    if (mine.glosses.empty()) return;
    if (!any(mine.glosses, [&](auto& gloss) { return theirs.has(gloss.hash); })) return;
    std::vector<double> own(mine.tokens.size()), named(theirs.tokens.size());
    auto each_meeting = [&](auto take) {
        for (const Gloss& gloss : mine.glosses)
            if (theirs.has(gloss.hash) && needs_gloss(gloss, mine, theirs))
                for (size_t row = 0; row < named.size(); ++row)
                    if (theirs.tokens[row].hash == gloss.hash) take(gloss, row);
    };
    each_meeting([&](const Gloss& gloss, size_t row) { named[row] += gloss.probability; });
    each_meeting([&](const Gloss& gloss, size_t row) {
        if (gloss.probability < TELLING || theirs.tokens[row].is_repeat) return;
        for (int at = gloss.first; at <= gloss.last; ++at) own[at] = std::max(own[at], named[row]);
        if (const Token* word = &theirs.tokens[row]; other.qualities[row] < FOUND)
            bridges.push_back({&mine.tokens[gloss.first], &mine.tokens[gloss.last], word, word});
    });
    for (auto [one, sums] : {std::pair(&side, &own), std::pair(&other, &named)}) {
        one->translated.resize(sums->size());
        for (size_t row = 0; row < sums->size(); ++row)
            if (double quality = TRANSLATED * std::sqrt(std::min((*sums)[row], 1.0)); quality > one->qualities[row])
                one->qualities[row] = one->translated[row] = quality;
    }
}

void read_sounds(Side& foreign, Side& side, Bridges& bridges) {
    // No tuning of the numbers here is on record; the `languages` benchmark would show a change.
    constexpr double SPELLED = 0.9, SOUNDED = 0.7;
    if (foreign.parsed.latin.empty()) return;
    std::vector<std::pair<Spoken, Text>> own;
    for (Spoken& word : spoken_words(side.parsed))
        if (!word.is_foreign && side.lacks_word(*word.first) && word.latin.size() > 2)
            own.emplace_back(word, sounds_of(word.latin));
    if (own.empty()) return;
    auto bridge = [&](const Token* first, const Token* last, const Spoken& mine, double quality) {
        foreign.explain(first, last, quality), side.explain(mine.first, mine.last, quality);
        bridges.push_back({first, last, mine.first, mine.last});
    };
    for (const Spoken& word : spoken_words(foreign.parsed)) {
        if (!word.is_foreign) continue;
        Text sounds = sounds_of(word.latin);
        for (auto& [mine, my_sounds] : own) {
            if (sounds == my_sounds || word.first == word.last) {
                double alike = Pattern(mine.latin).similarity(word.latin) / 100;
                double least = sounds.size() > 2 || (sounds.size() == 2 && lacks_vowels(*word.first)) ? 0.3 : 0.6;
                if (alike < 0.8 && (sounds != my_sounds || alike < least)) continue;
                bridge(word.first, word.last, mine, alike < 0.8 ? SOUNDED : SPELLED);
            } else if (size_t at = sounds.find(my_sounds); my_sounds.size() > 3 && at != Text::npos) {
                // Among glyphs that run on. Its place in the sounds gives about its place among them.
                size_t glyphs = word.last - word.first + 1;
                bridge(word.first + at * glyphs / sounds.size(),
                       word.first + ((at + my_sounds.size()) * glyphs - 1) / sounds.size(), mine, SOUNDED);
            }
        }
    }
}

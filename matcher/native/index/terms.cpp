#include "index/terms.hpp"

#include <cmath>
#include <map>

#include "parse/sounds.hpp"

namespace {

Term quantity_term(View dimension, double value) {
    return Term(hash_of(Text(dimension) + ascii(std::to_string(std::llround(value * 1000))), 1 << 25));
}
constexpr Hash TRANSLITERATED = 1 << 27;  // the seed of a trigram that was another script's

// How a word sounds, which an abbreviation or another script keeps.
void add_sound_term(std::vector<Term>& terms, const Spoken& word) {
    if (Text sounds = sounds_of(word.latin); sounds.size() > 1 && sounds.size() < 12)
        terms.push_back(Term(hash_of(sounds, 1 << 26)));
}

void add_trigrams(std::vector<Term>& terms, View text, Hash seed = 0) {
    for (size_t start = 0; start + 2 < text.size(); ++start)
        terms.push_back(Term(hash_of(text.substr(start, 3), seed)));
}

}  // namespace

std::vector<Term> terms_of(const ParsedRecord& parsed) {
    View text = parsed.squeezed;
    std::vector<Term> terms;
    terms.reserve(2 * text.size());
    auto add = [&](View term) { terms.push_back(Term(hash_of(term))); };
    add_trigrams(terms, text);
    for (const Token& token : parsed.tokens) {
        if (token.kind != MEASURE) terms.push_back(word_term(token.key));
        if (token.kind == GLYPH && !token.is_letter_glyph()) add(slice(text, token.start, token.end + 1));
        if (token.kind == CODE)  // longer n-grams, where one character makes another product
            for (int start = token.start; start < token.end; ++start) add(slice(text, start, start + 5));
    }
    for (const Quantity& quantity : parsed.quantities)
        terms.push_back(quantity_term(quantity.dimension, quantity.value));
    if (terms.empty()) add(U"");
    make_set(terms);
    return terms;
}

std::vector<Term> further_terms(const ParsedRecord& parsed) {
    std::vector<Term> terms;
    for (const Spoken& word : spoken_words(parsed)) {
        add_sound_term(terms, word);
        if (word.is_foreign && !word.first->is_letter_glyph()) add_trigrams(terms, word.latin, TRANSLITERATED);
    }
    for (const Text& barcode : parsed.barcodes) terms.push_back(barcode_term(barcode));
    make_set(terms);
    return terms;
}

std::vector<std::pair<Term, float>> bridging_terms(const ParsedRecord& offer, bool is_foreign) {
    // Chosen on the confirmed matches of the `languages` benchmark.
    constexpr float FACT = 4, GLOSS = 6;
    std::vector<Term> plain;
    std::map<Term, float> factors;
    for (const Spoken& word : spoken_words(offer)) {
        add_sound_term(plain, word);
        if (is_foreign) add_trigrams(plain, word.latin), add_trigrams(plain, word.latin, TRANSLITERATED);
    }
    for (Term term : plain) factors[term] = 1;
    for (const Token& token : offer.tokens)
        if (token.kind != MEASURE) factors[word_term(token.key)] = is_foreign && token.is_number() ? FACT : 1;
    for (const Gloss& gloss : offer.glosses) {
        float& factor = factors[word_term(gloss.key)];
        factor = std::min(factor + GLOSS * float(gloss.probability), GLOSS);
    }
    for (const Quantity& quantity : offer.quantities)
        if (is_foreign) factors[quantity_term(quantity.dimension, quantity.value)] = 2 * FACT;
    return {factors.begin(), factors.end()};
}

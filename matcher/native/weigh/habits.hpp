// How sellers write and price, counted from a sample of their offers beside the best candidates.
#pragma once
#include "score/unexplained.hpp"
#include "span.hpp"
#include "weigh/sums.hpp"

// One offer with its best candidate. Stored feeds hold these as bytes.
struct Sighting {
    uint64_t seller;
    int64_t text;
    int32_t row;
    float sureness, ratio, price;
    uint32_t words[2][UNEXPLAINED_WORDS];
    float load[2];
    uint32_t explained[EXPLAINED_WORDS];
};

// Tells an offer's word from a product's, as `sided` in weighing/vocabulary.py does.
inline uint64_t sided(uint32_t word, size_t side) { return word + (uint64_t(side) << 32); }

// Of the sure pairs with other products: how many leave a word unexplained, and how many explain it.
struct WordUses {
    double own, unexplained;  // this seller's, and all sellers'
    double explained;
};

// Of a seller's sure pairs. A share or a mean is unknown where next to no pair shows it.
struct Manner {
    double pairs;
    double clean[2];  // the share whose offer has no unexplained word, and whose product has none
    double load[2];   // the mean weight of such words
    double ratio;     // of the offer's price to the product's, as a log
    double spread;
};

// Of the other sellers' offers whose best candidate is the same.
struct Rivals {
    double count;
    double twins;  // that add the very same words
    double price;  // their mean, as a log
};

class Habits {
  public:
    explicit Habits(Span<Sighting> seen);

    WordUses uses(uint32_t word, size_t side, uint64_t seller, int32_t row) const;
    Manner manner(uint64_t seller) const;

    // `words` are the offer's unexplained ones.
    Rivals rivals(uint64_t seller, int32_t row, const uint32_t* words) const;

    // How many products have sure pairs that leave this `sided` word unexplained.
    double unexplained(uint64_t word) const { return words_[word][0]; }

  private:
    void count_words(Span<Sighting> seen);
    void count_prices(Span<Sighting> seen);

    Sums<1> words_, explained_;
    Sums<3> products_;  // pairs, those with a price, and their prices
    Sums<5> sellers_;   // pairs, each side's clean ones, and each side's load
    Sums<3> prices_;    // by seller: weights, and weighted ratios and distances
};

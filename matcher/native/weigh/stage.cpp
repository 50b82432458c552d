#include "weigh/stage.hpp"

namespace {

// A side's unexplained words, by how sellers use them. One is novel as far as no other pair leaves it unexplained, and
// telling as far as other pairs explain it.
struct SideWords {
    double missing = 0, habitual = 0, novel = 0, most_novel = 0, telling = 0, most_telling = 0, respelled = 0;

    void add(double weight, WordUses uses) {
        constexpr double OTHER_SELLERS = 0.3;  // how far a word of theirs counts as this seller's; set by hand
        double novelty = 1 / (1 + (1 - OTHER_SELLERS) * uses.own + OTHER_SELLERS * uses.unexplained);
        respelled = std::max(respelled, -weight * novelty), weight = std::max(weight, 0.0);
        double told = weight * uses.explained / (uses.explained + 3 * uses.unexplained + 1);
        missing += weight, habitual += weight * (1 - novelty), novel += weight * novelty, telling += told;
        most_novel = std::max(most_novel, weight * novelty), most_telling = std::max(most_telling, told);
    }
};

// Each comes twice, as offer_NAME and product_NAME.
constexpr Feature<SideWords> WORD_FEATURES[] = {
    {"missing", "words", EITHER, VALUE(it.missing)},    {"habitual", "words", EITHER, VALUE(it.habitual)},
    {"novel", "words", HURTS, VALUE(it.novel)},         {"most_novel", "words", HURTS, VALUE(it.most_novel)},
    {"telling", "words", HURTS, VALUE(it.telling)},     {"most_telling", "words", HURTS, VALUE(it.most_telling)},
    {"respelled", "words", HURTS, VALUE(it.respelled)},
};

struct InFile {
    const Manner& manner;
    Rivals rivals;
    double deviation;  // of the price ratio from the seller's usual one
    double price, competition;
    size_t products;
    SideWords sides[2] = {};
};

// In a smaller catalog, neither rare words nor siblings show how fine its distinctions are.
constexpr size_t LARGE_CATALOG = 500;

constexpr Feature<InFile> FILE_FEATURES[] = {
    {"novel_swap", "words", HURTS, VALUE(std::min(it.sides[0].most_novel, it.sides[1].most_novel))},
    {"seller_pairs", "seller", EITHER, VALUE(it.manner.pairs)},
    {"seller_offer_clean", "seller", EITHER, VALUE(it.manner.clean[0])},
    {"seller_product_clean", "seller", EITHER, VALUE(it.manner.clean[1])},
    {"seller_offer_load", "seller", EITHER, VALUE(it.manner.load[0])},
    {"seller_product_load", "seller", EITHER, VALUE(it.manner.load[1])},
    {"seller_spread", "seller", EITHER, VALUE(it.manner.spread)},
    {"cheaper", "price", HURTS, VALUE(it.deviation > 0 ? 0 : -it.deviation)},
    {"dearer", "price", HURTS, VALUE(it.deviation < 0 ? 0 : it.deviation)},
    {"price_surprise", "price", HURTS, VALUE(std::abs(it.deviation) / it.manner.spread)},
    {"price_against_rivals", "price", HURTS, VALUE(std::abs(it.price - it.rivals.price))},
    {"competition", "others", EITHER, VALUE(it.competition)},
    {"rivals", "others", EITHER, VALUE(it.rivals.count)},
    {"twins", "others", EITHER, VALUE(it.rivals.twins)},
    {"products", "others", EITHER, VALUE(std::min(it.products, LARGE_CATALOG))},
};

// Reads a feature from a row, where an unknown one counts as 0.
class Known {
  public:
    explicit Known(const char* name) : column_(column_of(weighing_feature_names(), name)) {}
    double operator()(const float* row) const { return std::isnan(row[column_]) ? 0 : row[column_]; }

  private:
    size_t column_;
};

// Between which log-odds the trees may move a pair. Public catalogs hold duplicates and wrong labels, so the trees
// would doubt even a title that is the product's own. And they have seen too few far prices to know those.
std::pair<double, double> bounds(const float* row) {
    // In log-odds. They were set by hand, and cost no average precision on the catalogs' matches.csv.
    constexpr double SURE = 5.5, BY_OFFER = 8, BY_PRODUCT = 0.5, BY_PRICE = 3;
    constexpr double USUAL_SALE = 0.7;  // half or double the usual price, as a log
    constexpr double EVEN_PRICE = 2.7;  // about 15 times, where a match is at best as likely as not
    static const Known score("score"), cheaper("cheaper"), dearer("dearer"), offer_missing("offer_missing"),
        product_missing("product_missing"), offer_respelled("offer_respelled"), product_respelled("product_respelled");
    double distance = cheaper(row) + dearer(row);
    double doubt = BY_OFFER * (offer_missing(row) + offer_respelled(row) + product_respelled(row)) +
                   BY_PRODUCT * product_missing(row) + BY_PRICE * std::max(distance - USUAL_SALE, 0.0);
    return {std::min(score(row), SURE) - doubt,
            distance > FAR_PRICE ? BY_PRICE * std::max(EVEN_PRICE - distance, -0.5) : INFINITY};
}

}  // namespace

const FeatureNames& weighing_feature_names() {
    static const FeatureNames names = [] {
        FeatureNames all{{"score", "pair", EITHER}};
        for (size_t n = 1; n < std::size(KEPT_FEATURES); ++n) all.push_back({KEPT_FEATURES[n], "pair", EITHER});
        add_names(all, WORD_FEATURES, "offer_"), add_names(all, WORD_FEATURES, "product_");
        add_names(all, FILE_FEATURES);
        return all;
    }();
    return names;
}

Matrix weighing_features(const Habits& habits, const ClueArrays<Span>& clues, size_t products) {
    constexpr size_t KEPT = std::size(KEPT_FEATURES), WORDS = 2 * UNEXPLAINED_WORDS;
    size_t offers = clues.sellers.size(), count = clues.rows.size();
    if (clues.prices.size() != offers || clues.competition.size() != count || clues.features.size() != count * KEPT ||
        clues.words.size() != count * WORDS || clues.weights.size() != count * WORDS)
        throw std::invalid_argument("the clues are of other offers");
    Matrix features(count, weighing_feature_names().size());
    for (size_t offer = 0, at = 0; offer < offers; ++offer) {
        uint64_t seller = clues.sellers[offer];
        for (Manner manner = habits.manner(seller); at < (offer + 1) * count / offers; ++at) {
            const uint32_t* words = &clues.words[at * WORDS];
            const float* kept = &clues.features[at * KEPT];
            InFile own{manner,
                       habits.rivals(seller, clues.rows[at], words),
                       kept[0] - manner.ratio,
                       clues.prices[offer],
                       clues.competition[at],
                       products};
            for (size_t n = 0; n < WORDS; ++n)
                if (size_t side = n / UNEXPLAINED_WORDS; words[n])
                    own.sides[side].add(clues.weights[at * WORDS + n],
                                        habits.uses(words[n], side, seller, clues.rows[at]));
            float* next = std::copy(kept + 1, kept + KEPT, features[at] + 1);
            for (const SideWords& side : own.sides) next = put_values<WORD_FEATURES>(next, side);
            put_values<FILE_FEATURES>(next, own);
        }
    }
    return features;
}

std::vector<float> corrections(const Trees& trees, double weight, Span<float> features, Span<float> log_odds) {
    constexpr float OUT_OF_PLAY = -12;
    static const Known barcode_agrees("barcode_agrees");  // which outweighs any word
    size_t width = weighing_feature_names().size();
    if (trees.width != width || features.size() != log_odds.size() * width)
        throw std::invalid_argument("the trees read other features");
    std::vector<float> scored(features.begin(), features.end()), moved(log_odds.size());
    std::vector<const float*> rows;
    for (size_t n = 0; n < log_odds.size(); ++n)
        if (float* row = &scored[n * width]; (*row = log_odds[n]) > OUT_OF_PLAY && barcode_agrees(row) <= 0)
            rows.push_back(row);
    std::vector<double> learned = trees.scores(rows);
    for (size_t n = 0; n < rows.size(); ++n) {
        auto [lowest, highest] = bounds(rows[n]);
        double score = *rows[n];
        moved[(rows[n] - scored.data()) / width] =
            float(std::min(std::max(weight * learned[n], lowest - score), highest - score));
    }
    return moved;
}

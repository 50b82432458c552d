// Evidence to sentences that a person can check.
#pragma once
#include "parse/quantities.hpp"
#include "score/equivalents.hpp"

// How far each topic of features moved a pair's score, in log-odds.
struct Contributions {
    static constexpr std::array TOPICS = {"words", "amount", "code", "conflict", "barcode", "price", "category"};
    double words, amount, code, conflict, barcode, price, category;
};

// With their signs and separators: +1.50 is not 1.50, nor 1/2 12.
inline Text numbers_in(View text) {
    auto is_figure = [&](size_t at) { return at < text.size() && is_ascii_digit(text[at]); };
    Text numbers;
    for (size_t at = 0; at < text.size(); ++at) {
        bool is_sign = holds(View(U"-+−–"), text[at]) && (!at || text[at - 1] == ' ' || text[at - 1] == '(');
        bool is_separator = holds(View(U".,/"), text[at]) && is_figure(at - 1);
        if (is_figure(at) || ((is_sign || is_separator) && is_figure(at + 1)))
            numbers += text[at] == ',' ? '.' : text[at];
        else if (is_figure(at - 1))
            numbers += ' ';
    }
    return numbers.append(is_figure(text.size() - 1), ' ');
}

class Explanation {
  public:
    Explanation(const Comparison& comparison, const Title& offer, const Title& product)
        : pair_(comparison.pair),
          offer_(pair_.offer, offer, &Conflict::offer),
          product_(pair_.product, product, &Conflict::product),
          conflicts_(distinct(comparison.conflicts, offer_, product_)),
          equivalents_(equivalents(pair_)) {}

    // What differs, and then the statements whose topics moved the score most. Hard conflicts and unexplained words are
    // always given, since they are what a reviewer has to judge.
    std::vector<Text> reasons(Contributions moved) const {
        constexpr int MOST = 4, FEWEST_STATEMENTS = 2;
        std::vector<Text> said = differences(moved.conflict < -NOTABLE);
        int room = std::max(MOST - count_of(said), FEWEST_STATEMENTS);
        std::vector<Statement> all = statements(moved);
        std::stable_sort(all.begin(), all.end(), [](auto& one, auto& other) { return one.weight > other.weight; });
        for (Statement& one : all)
            if ((one.weight > NOTABLE && room-- > 0) || said.empty()) said.push_back(std::move(one.text));
        if (said.empty()) said.push_back(U"the titles have nothing in common");
        return said;
    }

  private:
    static constexpr double NOTABLE = 0.15;

    // Something that is true of the pair, and how far its topic moved the score in its direction.
    struct Statement {
        double weight;
        Text text;
    };

    std::vector<Text> differences(bool conflicts_count) const {
        std::vector<const Conflict*> named;
        for (const Conflict* one : conflicts_)
            if (one->hard && !any(named, [&](auto earlier) { return earlier->kind == one->kind; }))
                named.push_back(one);
        // Two values of a measure say more than two unexplained numbers, whatever the trees made of them.
        for (const Conflict* one : conflicts_)
            if (named.empty() && (conflicts_count || one->kind == ConflictKind::measure)) named.push_back(one);
        std::vector<Text> said;
        auto say = [&](Text text) {
            if (!text.empty() && !holds(said, text)) said.push_back(std::move(text));
        };
        for (const Conflict* one : named) say(conflict_in_words(*one, offer_, product_));
        for (const Speaker* speaker : {&offer_, &product_})
            if (Tokens tokens = unexplained(*speaker, named); !tokens.empty())
                say(sentence(U"only ", speaker->name, U" says \"", speaker->words(tokens), U"\""));
        say(equivalents_in_words(equivalents_, offer_, product_));
        say(respelled_in_words(equivalents_, offer_, product_));
        return said;
    }

    std::vector<Statement> statements(Contributions moved) const {
        constexpr double AMOUNT_SHARE = 0.5;  // an amount also counts among the words, and moves the score mostly there
        const ParsedRecord &offer = offer_.parsed, &product = product_.parsed;
        std::vector<Statement> all;
        auto say = [&](double weight, Text text) {
            if (!text.empty()) all.push_back({weight, std::move(text)});
        };
        if (offer.shares_barcode(product)) say(moved.barcode, sentence(U"barcode ", product.gtin, U" agrees"));
        say(moved.words, same_size());
        say(moved.code, same_code());
        say(moved.amount + AMOUNT_SHARE * std::max(moved.words, 0.0), same_amount());
        say(moved.words, is_same_title() ? U"the titles are the same" : same_words());
        if (2 * pair_.product.missing.size() > product.tokens.size())
            say(-moved.words, U"the titles have little in common");
        if (offer.price && product.price) {
            bool is_near = 0.7 < offer.price / product.price && offer.price / product.price < 1 / 0.7;
            say(is_near ? moved.price : -moved.price,
                sentence(is_near ? U"price is close: " : U"price differs: ", decimal(offer.price, 2), U" against ",
                         decimal(product.price, 2)));
        }
        if (!offer.category.empty() && !product.category.empty() && !overlap(offer.category, product.category))
            say(-moved.category,
                sentence(U"category differs: ", offer.category_name, U" against ", product.category_name));
        return all;
    }

    bool has_conflict(ConflictKind kind) const {
        return any(conflicts_, [&](auto one) { return one->kind == kind; });
    }

    Text same_size() const {
        for (const ScaleValue& size : product_.parsed.scales) {
            auto is_same = [&](auto& other) { return other.scale == size.scale && other.value == size.value; };
            auto is_kind = [&](View kind) { return starts_with(size.scale, kind); };
            if (any(offer_.parsed.scales, is_same) && !any(std::array{NUMBERS, CONTRAST, MARKER, CONDITION}, is_kind))
                return sentence(starts_with(size.words, U"size") ? U"" : U"size ", product_.as_written(size.words),
                                U" agrees");
        }
        return {};
    }

    Text same_code() const {
        auto is_size = [](const Speaker& speaker, const Code& code) {  // a tyre's 55R16 only looks like a code
            return any(speaker.parsed.scales,
                       [&](auto& one) { return contains(speaker.squeeze(one.words), code.text); });
        };
        if (!pair_.has_long_code()) return {};
        const SharedCode& code = *pair_.code;
        if (is_size(offer_, *code.first) || is_size(product_, *code.second)) return {};
        Text mine = offer_.as_written(code.first->text), theirs = product_.as_written(code.second->text);
        if (!code.leftover())
            return sentence(U"model code ", code.first->text.size() > code.second->text.size() ? mine : theirs,
                            U" agrees");
        if (code.has_two_suffixes() || has_conflict(ConflictKind::code)) return {};
        return sentence(U"model code ", mine, U" is close to ", theirs);
    }

    // Of a pack, the item's amount. Otherwise one that both give as it is, and an item's rather than a total.
    Text same_amount() const {
        const std::vector<Quantity>& mine = offer_.parsed.quantities;
        std::vector<const Quantity*> amounts;
        bool is_counted = false;
        for (const Quantity& one : product_.parsed.quantities) {
            if (one.is_amount() && restates(one, mine)) amounts.push_back(&one);
            is_counted |= one.is_count() && restates(one, mine);
        }
        if (amounts.empty() || has_conflict(ConflictKind::amount)) return {};
        std::stable_partition(amounts.begin(), amounts.end(), [](auto one) { return !one->total; });
        if (is_counted && amounts[0]->count > 1)
            return sentence(U"amount ", decimal(amounts[0]->count, 0), U" x ", product_.as_written(amounts[0]->text),
                            U" agrees");
        std::stable_partition(amounts.begin(), amounts.end(), [&](auto one) {
            return any(mine, [&](auto& other) { return same_value(*one, other); });
        });
        return sentence(U"amount ", product_.as_written(amounts[0]->text), U" agrees");
    }

    bool is_same_title() const {
        const ParsedRecord &offer = offer_.parsed, &product = product_.parsed;
        return !offer.squeezed.empty() && offer.squeezed == product.squeezed && pair_.offer.missing.empty() &&
               pair_.product.missing.empty() && conflicts_.empty() && offer.same_condition(product) &&
               numbers_in(offer.text) == numbers_in(product.text);
    }

    // A long code has a statement of its own, and half of a code is not shared.
    Text same_words() const {
        const Side& side = pair_.product;
        std::vector<int> left_out;  // compounds
        for (const Token& token : side.parsed.tokens) {
            const Code* code = pair_.has_long_code() ? pair_.code->second : nullptr;
            if ((token.kind == CODE && side.quality_of(token) < FOUND) ||
                (code && code->start <= token.start && token.start < code->end) ||
                any(equivalents_, [&](auto& one) { return holds(one.theirs, &token); }))
                left_out.push_back(token.compound);
        }
        Tokens shared;
        for (const Token& token : side.parsed.tokens)
            if (side.quality_of(token) == 1 && token.kind != MEASURE && !holds(left_out, token.compound))
                shared.push_back(&token);
        return shared.empty() ? Text() : sentence(U"both say \"", product_.words(shared), U"\"");
    }

    const Pair& pair_;
    Speaker offer_, product_;
    std::vector<const Conflict*> conflicts_;
    Equivalents equivalents_;
};

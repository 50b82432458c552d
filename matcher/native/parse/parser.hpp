// The part of parsing that works on tokens. facts/parsing.py has found all that patterns can find.
#pragma once
#include <functional>

#include "parse/glossary.hpp"
#include "parse/tokens.hpp"

// A size such as "2XL" or "extra small": where it stands, and its usual letters.
struct ExtraSize {
    int start, end;
    Text letters;

    template <class Visit>
    void fields(Visit& visit) {
        visit(start, end, letters);
    }
};

struct Findings {
    ParsedRecord parsed;
    std::vector<ScaleValue> condition;  // none for a new item
    std::vector<ExtraSize> extra_sizes;

    template <class Visit>
    void fields(Visit& visit) {
        ParsedRecord& p = parsed;
        visit(p.text, p.quantities, p.scales, condition, extra_sizes, p.accessory, p.target_start, p.target_end,
              p.barcodes, p.category, p.brand, p.mpn, p.description, p.gtin, p.category_name, p.currency, p.price);
    }
};

struct Parser {
    WordLists lists;
    std::vector<Text> not_colours;  // such as "blue ray"
    // These are seldom needed, and are Python's.
    std::function<Text(View)> classes_of, in_latin;
    std::function<bool(View)> is_bundled;  // whether an accessory after this text comes with the product

    void tokenize(ParsedRecord& parsed) const;

    ParsedRecord parse(Findings found, const Glossary& glossary, bool translates) const;

  private:
    std::vector<Text> colours_of(const ParsedRecord& parsed) const;
    std::vector<Text> sizes_of(const ParsedRecord& parsed, const std::vector<ExtraSize>& extra) const;
    std::vector<Text> latin_of(const ParsedRecord& parsed) const;
};

// Whether a text holds any of some short strings. That is far quicker to find out than whether a pattern matches.
#pragma once
#include <bitset>

#include "text/text.hpp"

class Signs {
  public:
    // In a sign, 0 stands for any digit.
    explicit Signs(std::vector<Text> signs) : signs_(std::move(signs)) {
        for (const Text& sign : signs_)
            for (char32_t second = 0; second < SECONDS; ++second)
                if (sign.size() == 1 || second == sign[1] % SECONDS) starts_.set(place(sign.at(0), second));
    }

    template <class Letter>
    bool occur_in(const Letter* text, size_t size) const {
        auto is_same = [](char32_t own, char32_t letter) { return own == general(letter); };
        for (size_t at = 0; at < size; ++at)
            if (starts_[place(general(text[at]), at + 1 < size ? general(text[at + 1]) : 0)])
                for (const Text& sign : signs_)
                    if (sign.size() <= size - at && std::equal(sign.begin(), sign.end(), text + at, is_same))
                        return true;
        return false;
    }

  private:
    static constexpr size_t FIRSTS = 256, SECONDS = 64;

    static char32_t general(char32_t letter) { return is_ascii_digit(letter) ? '0' : letter; }
    static size_t place(char32_t first, char32_t second) { return first % FIRSTS * SECONDS + second % SECONDS; }

    std::vector<Text> signs_;
    std::bitset<FIRSTS * SECONDS> starts_;  // their first two characters
};

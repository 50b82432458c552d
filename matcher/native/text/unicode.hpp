// Python's tables of characters, so that both languages agree on what a letter is.
#pragma once

namespace unicode {

bool is_digit(char32_t c);
bool is_letter(char32_t c);
bool is_alphanumeric(char32_t c);
char32_t capital(char32_t c);

}  // namespace unicode

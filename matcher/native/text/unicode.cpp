#include "text/unicode.hpp"

#include <Python.h>

bool unicode::is_digit(char32_t c) { return Py_UNICODE_ISDIGIT(c); }
bool unicode::is_letter(char32_t c) { return Py_UNICODE_ISALPHA(c); }
bool unicode::is_alphanumeric(char32_t c) { return Py_UNICODE_ISALNUM(c); }
char32_t unicode::capital(char32_t c) { return Py_UNICODE_TOUPPER(c); }

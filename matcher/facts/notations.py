"""One way to write what sellers write in several: digits, sizes, years, and words that mix two alphabets."""

import regex

from offermatch.facts.patterns import Pattern

_OTHER_DIGIT = Pattern(r"[\p{Arabic}\p{Devanagari}\p{Bengali}\p{Thai}](?<=\d)")
_HAN_DIGITS = {**{digit: value for value, digit in enumerate("一二三四五六七八九十", 1)}, "兩": 2, "两": 2}
_HAN_COUNT = Pattern(r"(?<!\L<digits>)\L<digits>(?=[包罐瓶盒件片卷支袋個个本][裝装入])", digits=list(_HAN_DIGITS))
_LATIN, _CYRILLIC = "abcehkmoptxyi", "авсенкмортхуі"  # these look alike as small letters or as capitals
_MIXED_WORD = Pattern(r"\b(?=\w*\p{Cyrillic})(?=\w*\p{Latin})\w+")
_NOTATION = Pattern(
    r"(?=[w0-9'’])(?<![\w'’])(?:w(?P<waist>[2-5][0-9])[ /x-]{0,3}l(?P<leg>[2-4][0-9])"
    r"|(?P<waist>[2-5][0-9])w[ /x-]{0,3}(?P<leg>[2-4][0-9])l"
    r"|(?P<width>[1-3][0-9]5) (?P<profile>[2-8][05]) (?P<rim>1[2-9]|2[0-3])"
    r"|['’](?P<year>[0-9]{2}))(?![\w'’])",
    signs="w00|00w|000 00 00|'00|’00",
)
_PRICE = Pattern(r"[$£€][0-9]+[.,][0-9]{2}(?![0-9])", signs="$0|£0|€0")  # a gift card's "$50" is a fact
_LATEST_YEAR = 40  # '41 is of the last century


def in_usual_notation(text: str) -> str:
    """`text` is folded."""
    if not text.isascii():
        text = _OTHER_DIGIT.sub(lambda digit: str(int(digit[0])), text)
        text = _HAN_COUNT.sub(lambda digit: str(_HAN_DIGITS[digit[0]]), text)
        text = _MIXED_WORD.sub(_in_one_alphabet, text)
    return _NOTATION.sub(_usual, _PRICE.sub("", text))


def _in_one_alphabet(word: regex.Match[str]) -> str:
    """That of the letters which have no double in the other. A word of doubles alone is most often a code."""
    for alphabet, doubles, own in ((r"\p{Cyrillic}", _CYRILLIC, _LATIN), (r"\p{Latin}", _LATIN, _CYRILLIC)):
        if not regex.search(alphabet, changed := word[0].translate(str.maketrans(doubles, own))):
            return changed
    return word[0]


def _usual(found: regex.Match[str]) -> str:
    if year := found["year"]:
        return f"{20 if int(year) <= _LATEST_YEAR else 19}{year}"
    return found.expandf("{waist}/{leg}" if found["waist"] else "{width}/{profile} r{rim}")

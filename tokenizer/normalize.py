"""One spelling for text that people write in many ways."""

from tokenizers import Regex, normalizers

# Letters that Unicode does not decompose, though people drop their marks all the same.
_PLAIN_LETTERS = {"ß": "ss", "ł": "l", "ø": "o", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe", "ς": "σ", "ё": "е"}


def normalizer() -> normalizers.Normalizer:
    """Lower case, plain widths, and no accents on Latin and Greek letters.

    Marks in other scripts stay, because they make other letters: バッグ is not ハック, and й is not и.
    """
    return normalizers.Sequence(
        [
            normalizers.Replace(Regex("[™®©℠\u200b]"), " "),  # NFKC would glue "tm" to the word before
            normalizers.Replace(Regex("[\u00ad\ufeff\u200e\u200f\u2060]"), ""),
            normalizers.NFKD(),
            normalizers.Lowercase(),
            normalizers.Replace(Regex("(?<=[\\p{Latin}\\p{Greek}])[\u0300-\u036f]+"), ""),
            normalizers.NFC(),
            *(normalizers.Replace(letter, plain) for letter, plain in _PLAIN_LETTERS.items()),
        ]
    )


_NORMALIZER = normalizer()


def fold(text: str) -> str:
    """The text as the tokenizer sees it."""
    return text.lower() if text.isascii() else str(_NORMALIZER.normalize_str(text))

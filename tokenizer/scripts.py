"""The scripts that are written without spaces between words."""

# For use inside a character class of `regex` or of the tokenizers library.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー"

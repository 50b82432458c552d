"""One cell: its text, its price, and whether it says anything about the product."""

import html
import json
import math
import re
import unicodedata
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

import regex

from offermatch.facts.quantities import parse_quantities
from offermatch.tokenizer import fold

_INLINE = frozenset(["a", "b", "i", "u", "em", "strong", "span", "font", "sup", "sub", "small", "big", "mark", "abbr"])
_BLOCKS = "p br div ul ol li dl dt dd h[1-6] hr img table tbody thead tr td th script style html body center section"
_TAG = re.compile(rf"</?(?:{'|'.join([*sorted(_INLINE), *_BLOCKS.split()])})(?:\s[^<>]{{0,2000}})?/?>|<!--", re.I)
_ENTITY = re.compile(r"&#?\w{1,10};")
_ESCAPED_TIMES = 3
_HEAPED_MARKS = regex.compile(r"(\p{M}{30})\p{M}+")  # composing them takes quadratic time, and no script has so many
_NOT_A_TAG = re.compile(r"<(?!!--|[^<>]*>)")
THREE_DECIMALS = re.compile(r"\D*[1-9][0-9]{0,2}[.,][0-9]{3}\D*")  # or are they thousands?
_PLAIN_NUMBER = re.compile(r"[0-9]+(?:\.[0-9]+)?(?:[eE][+-]?[0-9]{1,3})?")
_NO_THOUSANDS = re.compile(r"\D*(?:0|[0-9]{4,}|[0-9.]+\.[0-9]{3}(?=,)|[0-9,]+,[0-9]{3}(?=\.))([.,])[0-9]{3}\D*")
_CENTS = re.compile(r"([0-9]{1,3}(?:[.,][0-9])?)(?:p| ?(?:¢|c|cts?|cents?|pence))\.?", re.I)
_THOUSANDS = re.compile(r"\D{0,4}([0-9]{1,4}(?:[.,][0-9]{1,2})?) ?k(?: ?[$€£]| [a-z]{3})?", re.I)
_OTHER_SCALE = re.compile(r"[0-9] ?(?:[km¢]|mio|mln|mn|bn|тыс|млн|万|千)(?![^\W\d])", re.I)
_NOT_ONE_PRICE = re.compile(r"^[-−]\D{0,4}\d|^\D{1,4}[-−]\d|\d[\s.,'’€]*[^\d\s.,'’€]\D*\d")  # -5, 10-20, 2 for $10
_MONTH = r"(?:jan|ene|f[eé][bv]|m[aä]r|a[pvb]r|ma[iy]|ju[nli]|aug|ao[uû]|ago|sep|o[ck]t|nov|d[eéi][cz])\w{0,7}\.?"
_WEB_ADDRESS = re.compile(r"""[\s\["]*(https?://(?:(?![,;]\s*http|,\s)[^\s"|<>])+)""", re.I)
_LONGEST_PRICE = 60
_LONGEST_ATTRIBUTE = 200  # characters; set by hand, to tell a value from prose
_NEVER_MATCHED = {
    "links": re.compile(r"://|^www\.|^/\S+/|\S@\S+\.\w|\.(?:jpe?g|png|gif|webp|svg|pdf|html?)$", re.I),
    "dates": re.compile(
        r"^(?:(?:19|20)\d\d[-/.年]\d\d?[-/.月]\d\d?日?|\d\d?[-/.] ?\d\d?[-/.] ?(?:19|20)\d\d"
        r"|\d\d?/\d\d?/\d\d(?=,? )"  # without a time, 8/10/12 may be a size
        rf"|(?:\w{{3,9}},? )?(?:\d\d?\.?[ -]{_MONTH}|{_MONTH} \d\d?,?)[ -](?:19|20)\d\d)(?:[ T,]+\d\d?:\d\d.*)?$",
        re.I,
    ),
    "yes or no": re.compile(
        r"^(?:true|false|yes|no|ja|nein|oui|non|tak|nie|да|нет|n/a|null|none|nan|undefined|default|-+)$", re.I
    ),
    "stock": re.compile(r"\b(?:in|out[ _]?of)[ _]?stock$", re.I),
    "zeros": re.compile(r"^0[.,]0+$"),
}
# These may be a product's own under a name such as Model or Warranty.
_UNLIKELY = {
    "settings": re.compile(r"^(?:[A-Za-z]{2,}(?:_[A-Za-z]+)+|(?:[A-Z][a-z]{2,})+(?:Price|Item|Product|Listing|Rate))$"),
    "times": re.compile(
        r"^\D{0,25}\d{1,2}(?:\s?\D{1,3}\s?\d{1,2})?\s?(?:\w+ )?"
        r"(?:days?|weeks?|hours?|\w*tagen?|wochen?|stunden|jours?|semaines?"
        r"|d[ií]as?|semanas?|horas|giorni|\w*dagen|dagar|dni|dn[yůí]|дн\w+|gün|päivää)\b\D{0,25}$",
        re.I,
    ),
    "prices": re.compile(r"^[$€£¥]\s?[\d.,]+$|^[\d.,]+\s?(?:[$€£]|EUR|USD|GBP)$"),
}
NULLS = frozenset(
    ("None", "null", "NULL", "nan", "NaN", "N/A", "n/a", "#N/A", "\\N", "undefined", "<NA>")
)  # of scripts
as_json = json.JSONEncoder(ensure_ascii=False).encode  # `json.dumps` would set one up for every call


def text(value: Any) -> str:
    cell = as_written(value)
    if not cell.isascii():
        cell = _HEAPED_MARKS.sub(r"\1", cell) if len(cell) > 500 else cell
        cell = unicodedata.normalize("NFC", cell).encode(errors="replace").decode()
    return " ".join(cell.replace("\0", " ").split())


def plain(cell: str) -> str:
    """In lower case, without accents or invisible marks, but with its signs."""
    if cell.isascii():
        return cell.lower()
    letters = unicodedata.normalize("NFKD", cell.replace("´", "'").casefold())
    return unicodedata.normalize("NFC", "".join(c for c in letters if unicodedata.category(c) not in ("Mn", "Cf")))


def as_written(value: Any) -> str:
    if isinstance(value, str):
        return value
    if value is None or (isinstance(value, float | Decimal) and math.isnan(value)):
        return ""
    if isinstance(value, float | Decimal) and -1e30 < value < 1e30 and value == int(value):
        return str(int(value))  # pandas turns ids and barcodes with gaps into floats
    if isinstance(value, Mapping):
        return json.dumps(dict(value), ensure_ascii=False, default=str) if value else ""
    if isinstance(value, list | tuple):
        return "; ".join(filter(None, map(text, value)))
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def printable(line: str) -> str:
    """Control characters in a file must not reach the terminal."""
    return "".join(character if character.isprintable() else "?" for character in line)


def without_html(cell: str) -> str:
    """Feeds escape their HTML once or twice. Anything that is not a known tag, such as <2m>, is text."""
    for _ in range(_ESCAPED_TIMES):
        if "<" in cell and _TAG.search(cell):
            from lxml import etree

            cell = text(etree.fromstring(f"<body>{_NOT_A_TAG.sub('&lt;', cell)}", etree.HTMLParser(target=_Text())))
        elif "&" in cell and _ENTITY.search(cell):
            cell = text(_ENTITY.sub(lambda entity: html.unescape(entity[0]), cell))
        else:
            break
    return cell


class _Text:
    """A target for lxml that keeps what a browser would show."""

    def __init__(self) -> None:
        self._parts: list[str] = []
        self._hidden = False

    def start(self, tag: str, _: object) -> None:
        self.end(tag)
        self._hidden = tag in ("script", "style")

    def end(self, tag: str) -> None:
        self._parts.append("" if tag in _INLINE else " ")
        self._hidden = False

    def data(self, data: str) -> None:
        self._parts.append("" if self._hidden else data)

    def close(self) -> str:
        return "".join(self._parts)


def is_scaled(cell: str) -> bool:
    """As "99p" and "1.2k" are."""
    return bool(_CENTS.fullmatch(cell) or _THOUSANDS.fullmatch(cell))


def price(value: Any, decimal_mark: str = "") -> float | None:
    """Zero is how shops write an unknown price."""
    amount: float | None = None
    cell = unicodedata.normalize("NFKC", text(value)[: _LONGEST_PRICE + 1])
    if not 0 < len(cell) <= _LONGEST_PRICE:
        return None
    if isinstance(value, float | Decimal) or (_PLAIN_NUMBER.fullmatch(cell) and not THREE_DECIMALS.fullmatch(cell)):
        amount = float(cell)
    elif found := _CENTS.fullmatch(cell) or _THOUSANDS.fullmatch(cell):
        amount = round(float(found[1].replace(",", ".")) * (0.01 if found.re is _CENTS else 1_000), 6)
    elif not _NOT_ONE_PRICE.search(cell) and not _OTHER_SCALE.search(cell):
        from price_parser import Price

        mark = found[1] if (found := _NO_THOUSANDS.fullmatch(cell)) else decimal_mark
        amount = Price.fromstring(cell.replace("'", ""), decimal_separator=mark or None).amount_float
    return amount if amount and 0 < amount < math.inf else None


def noise(cell: str, descriptive: bool) -> str:
    """What kind of value this is, if it must stay out of the matched text. A cell is judged without its neighbours."""
    if len(cell) > _LONGEST_ATTRIBUTE:
        return "long text"
    for kind, pattern in _NEVER_MATCHED.items():
        if pattern.search(cell):
            return kind
    if descriptive:
        return ""
    for kind, pattern in _UNLIKELY.items():
        if pattern.search(cell):
            return kind
    is_code = " " not in cell and cell.isascii() and any(map(str.isdigit, cell))
    if is_code or not any(map(str.isalpha, cell)):
        quantities = parse_quantities(fold(cell))
        if sum(quantity.end - quantity.start for quantity in quantities) < len(cell):
            return "bare numbers or codes"
    return ""


def web_address(cell: str) -> str:
    """The http or https address that the cell begins with. Any other kind could run code, and counts as none."""
    found = _WEB_ADDRESS.match(cell)
    return found[1] if found else ""

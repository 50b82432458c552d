"""A cell that should hold a price, with all that shops write around the number."""

import re
from functools import lru_cache
from typing import NamedTuple

from offermatch.io import values
from offermatch.io.currencies import known_currency
from offermatch.io.prices.qualifiers import UNSAID, Qualifiers, any_of, without_basis, without_qualifiers

_LONGEST = 120  # characters
_NUMBER = r"[.,]?\d(?:[\d.,']|\s(?=\d{3}(?!\d)))*"
_SIGN = r"(?:[a-z]{0,2}[$€£¥]|eur|usd|gbp|chf|zł|kc|kr)"
_MONEY = rf"{_SIGN}?\s?({_NUMBER})(?:-|\s?{_SIGN})?"
_AROUND = re.compile(rf"(\D*?)({_NUMBER}(?:€\s?\d\d(?!\d)|e[+-]?\d+)?)(\D*)")
_RAISED_CENTS = re.compile(r"(?<=\d)[.,]?\s?(?:([⁰¹²³⁴-⁹]{2})|<sup[^<>]*>[.,]?(\d\d)</sup>)")
_FAILED = re.compile(r"\W*(?:n\W?a|nan|null|none|nil|undefined|error|err|false|inf|unknown|value|ref|k\W*a|н/д)?\W*")
_NOT_POSITIVE = re.compile(r"\D{0,4}(?:0+(?:[.,]0*)?|[-−]\D{0,4}1(?:[.,]0+)?)\D{0,4}")
_FORMER = re.compile(
    any_of("was rrp msrp srp list_price reg compare_at instead_of statt uvp vorher au_lieu_de avant antes anziché было")
    + rf"[.:\s]*{_MONEY}"
)
SHIPPING_WORDS = (
    "shipping delivery postage p&p versand* lieferung porto livraison frais_de_port envío spedizione verzend* "
    "bezorging wysyłk* dostaw* doprav* frakt fragt frete доставка 送料"
)
FREE_WORDS = (
    "free gratis kostenlos* kostenfrei* frei versandkostenfrei versandfrei portofrei frei_haus gratuit* offert* franco "
    "darmow* za_darmo bezpłatn* zdarma zadarmo fri ingyenes ücretsiz бесплатн* безкоштовн* included inkl inklusive "
    "incl 送料無料 無料 包邮 免费"
)
_SHIPPING, _FREE = any_of(SHIPPING_WORDS), any_of(FREE_WORDS)
_PLUS = rf"(?:[+&]|{any_of('plus zzgl excl exkl')}\.?)"
_FREE_SHIPPING = re.compile(
    rf"{_PLUS}?\s*(?:{_FREE}\.?\s*{_SHIPPING}|{_SHIPPING}\s*{_FREE}|{any_of('versandkostenfrei 送料無料 包邮')})"
)
_ADDED_SHIPPING = re.compile(rf"{_PLUS}\s*(?:{_MONEY})?\s*{_SHIPPING}")
_HARMLESS = re.compile(
    any_of(
        "price our your now only just sale special offer each ea today preis unser ihr jetzt nur angebot prix "
        "seulement precio ahora solo oferta prezzo ora preço prijs nu cena teraz pris preț hinta ár fiyat "
        "τιμή цена ціна 価格 价格 가격"
    )
    + r"|[*:()\[\]!~≈]"
)
_REMARK = re.compile(r"\([^()]*\d[^()]*\)")
_NO_CENTS = re.compile(r"(?<=\d)[.,:]\s?[-–—]{1,2}(?!\d)")


class Quote(NamedTuple):
    number: str = ""  # as written, since its decimal mark may depend on the column
    said: Qualifiers = UNSAID
    shipping: float | None = None
    is_failed: bool = False  # a scraper's placeholder, as against words that are no price


@lru_cache(20_000)
def quote(cell: str) -> Quote:
    if len(cell) > _LONGEST:
        return Quote()
    cell = _RAISED_CENTS.sub(lambda cents: f"¤{cents[1] or cents[2]}", cell)
    words = values.plain(values.without_html(cell) if "<" in cell or "&" in cell else cell).replace("’", "'")
    if "¤" in words:
        words = re.sub(r"(?<=\d)[.,'\s](?=\d{3})", "", words).replace("¤", ".")
    if _FAILED.fullmatch(words) or _NOT_POSITIVE.fullmatch(words):
        return Quote(is_failed=True)
    words = _NO_CENTS.sub(" ", re.sub(r"(?<=\d)[‘ʼ`´]\s?(?=\d{3})", "'", words)).strip()
    if bare := _bare(words):
        return bare
    shipping = 0.0 if _FREE_SHIPPING.search(words) else None
    if added := _ADDED_SHIPPING.search(words):
        shipping = values.price(added[1])
    words = _FORMER.sub(" ", _FREE_SHIPPING.sub(" ", _ADDED_SHIPPING.sub(" ", words)))
    if any(map(str.isdigit, _REMARK.sub("", words))):  # "9,00 € (36,00 €/kg)"
        words = _REMARK.sub(lambda remark: " " if _is_second_price(remark[0]) else remark[0], words)
    words, said = without_qualifiers(words)
    bare = _bare(" ".join(_HARMLESS.sub(" ", words).split()).strip(",;| "))
    return Quote(bare.number, bare.said.over(said), shipping) if bare else Quote()


def _is_second_price(remark: str) -> bool:
    rest = without_qualifiers(remark)[0]
    return bool(without_basis(remark)[1] or rest != remark) and any(map(str.isdigit, rest))


def _bare(words: str) -> Quote | None:
    """A number with nothing but its currency."""
    if (found := _AROUND.fullmatch(words)) is None:
        return None
    before, number, after = found.groups()
    if number[0] in ".," and before[-1:].isalpha():  # "Rs.99"
        number = number[1:]
    if values.is_scaled(words):
        scaled = known_currency(before) or known_currency(after.strip()[1:])
        return Quote(words, Qualifiers(scaled)) if scaled or not before.strip() else None
    around = f"{before}{'€' * ('€' in number)}{after}".strip(" .,")
    if around and not (known_currency(around) or known_currency(before) == known_currency(after) != ""):
        return None
    number = ("0" * (number[0] in ".,") + number).rstrip(".,")
    return Quote(number, Qualifiers(known_currency(around) or known_currency(before)) if around else UNSAID)

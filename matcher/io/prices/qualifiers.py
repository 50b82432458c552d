"""Words beside a price, in its cell or in its column's name: what it is the price of, and whether tax comes on top."""

import re
from typing import NamedTuple

from offermatch.core.terms import Basis
from offermatch.io.values import plain


class Qualifiers(NamedTuple):
    currency: str = ""
    basis: Basis = ""
    per: float = 1.0
    is_net: bool | None = None  # None if nothing is said
    tax: float | None = None

    def over(self, other: "Qualifiers") -> "Qualifiers":
        """With the other's values where nothing is said here."""
        if other is UNSAID:
            return self
        measured = self if self.basis else other
        is_net = other.is_net if self.is_net is None else self.is_net
        tax = other.tax if self.tax is None else self.tax
        return Qualifiers(self.currency or other.currency, measured.basis, measured.per, is_net, tax)


UNSAID = Qualifiers()


def any_of(words: str) -> str:
    """A pattern for `plain` text. An underscore is a gap, and a star is any ending."""
    whole, anywhere = list[str](), list[str]()
    for word in sorted(plain(words).split(), key=len, reverse=True):
        pattern = re.escape(word).replace("_", r"[\s.'’-]*").replace(r"\*", r"[^\W\d]*")
        (anywhere if word[0] >= "\u2e80" else whole).append(pattern)  # Chinese and Japanese have no spaces
    letter = r"[^\W\d]"
    return "(?:" + "|".join([f"(?<!{letter})(?:{'|'.join(whole)})(?!{letter})", *anywhere]) + ")"


TAX_WORDS = (
    "vat tax taxes sales_tax gst hst mwst ust mehrwertsteuer umsatzsteuer steuer steuern tva iva btw dph moms mva alv "
    "áfa kdv pdv ddv φπα ндс пдв impuestos imposte tasse podatek podatku"
)
_RATE = r"(?:\s*\(?\d\d?(?:[.,]\d\d?)?\s*%\)?)?"
_TAX = rf"{_RATE}\s*(?:{any_of('gesetzl gesetzlicher ges of de di la')}\.?{_RATE}\s*)?{any_of(TAX_WORDS)}\.?{_RATE}"


def _taxed(before: str, after: str, alone: str, sign: str = "") -> re.Pattern[str]:
    return re.compile(
        rf"(?:{sign}{any_of(before)})\.?{_TAX}|{any_of(TAX_WORDS)}\.?{_RATE}\s*{any_of(after)}|{any_of(alone)}{_RATE}"
    )


_NET = _taxed(
    "plus ex exc excl excluding exclusive without before pre zzgl zuzüglich exkl exklusive ohne hors sans sin más sem "
    "mais senza più oltre exclusief zonder bez ekskl eks utan uden uten ilman fără χωρίς без",
    "excl excluded exclusive extra not_included non_incl* no_incl* não_incl* esclus* excluid* en_sus nélkül hariç",
    "net netto nett ht htva neto nettó нетто nettopreis nettoprijs 税抜き 税抜 税別 不含税 未税",
    r"\+|",
)
_GROSS = _taxed(
    "inc incl including includes inclusive with inkl inklusive mit avec con com inclusief met z s vč včetně med cu с з "
    "με sis",
    "inc incl included inclusive inclus* incluid* compris* compres* dahil",
    "gross brutto ttc tvac bruto bruttó брутто bruttopreis brutoprijs ivato 税込み 税込 含税",
)
_PERCENT = re.compile(r"(\d\d?(?:[.,]\d\d?)?)\s*%")
_UNITS: list[tuple[Basis, float, str]] = [
    ("kg", 1, "kg kgs kilo kilos kilogram* kilogramo chilo кг kgm 公斤"),
    ("kg", 0.001, "g gr gram grams gramm gramme grammes gramos grammi г гр grm 克"),
    ("kg", 0.1, "hg etto"),
    ("kg", 1_000, "t ton tonne tne"),
    ("kg", 0.45359237, "lb lbs pound lbr"),
    ("kg", 0.028349523125, "oz ounce onz"),
    ("l", 1, "l lt ltr liter litre litro litr л литр"),
    ("l", 0.001, "ml mlt мл"),
    ("l", 0.01, "cl"),
    ("l", 0.1, "dl"),
    ("l", 0.0295735295625, "fl_oz"),
    ("m2", 1, "m2 qm mq sqm sq_m square_metre square_meter quadratmeter м2 кв_м mtk"),
    ("m2", 0.09290304, "sq_ft ft2 square_foot"),
    ("m", 1, "m mtr meter metre metro metr lfm lfd_m mb м метр"),
    ("m", 0.01, "cm"),
    ("m", 0.3048, "ft foot"),
    ("m", 0.9144, "yd yard"),
    ("piece", 1, "piece pieces pc pcs pce unit units item items st stk stck stück stuk stuks szt sztuk* ks kus шт"),
    ("piece", 1, "u ud uds un unidad* unité* pz pezzo pezzi pieza* styck kpl db buc adet c62 h87 個 个 件"),
    ("piece", 12, "dozen doz dutzend"),
    ("piece", 100, "hundred hundert"),
    ("piece", 1_000, "thousand tausend"),
    ("period", 1, "mo mos mon mth month months monat mt mois mes mês mese maand mnd mies* mc měs* mån* md kk hó ay"),
    ("period", 1, "мес месяц yr year annum ann jahr an año anno ano jaar rok år год wk week woche semaine semana"),
    ("period", 1, "settimana day tag jour día giorno dag night nacht h hr hour std stunde quarter quartal 月 年"),
    ("", 1, "each ea pack pk pkg packung package box set pair paar paire kit bottle flasche bag lot ve vpe op уп"),
]
_UNIT_PATTERNS = [(basis, size, re.compile(any_of(words))) for basis, size, words in _UNITS]
_ANY_UNIT = any_of(" ".join(words for *_, words in _UNITS))
_COUNT = r"\d{1,4}(?:[.,]\d{1,3})?"
_MEASURE = re.compile(rf"({_COUNT})?\s*(.*?)\.?")
_EVERY = any_of("per pro je par por pr za за")
_ARTICLE = any_of("a an al au à le la el il im w na в")  # these mean "per" only before a known unit
_PER = re.compile(
    rf"(?:/|{_EVERY}\.?|{_ARTICLE})\s*((?:{_COUNT})?\s*{_ANY_UNIT})\.?"
    rf"|(?:/|{_EVERY}\.?)\s*(1[.,]?0{{1,4}}(?![\d.,])(?!\s*[^\W\d])|(?:{_COUNT})?\s*[^\W\d]+3?)\.?"
)
_PERIODIC = re.compile(
    any_of(
        "monthly weekly yearly annual annually daily pm p_m pcm pw p_a mtl monatlich* monatspreis monatsrate jährlich* "
        "mensuel* mensual* mensile mensal maandelijks miesięczn* měsíčn* ежемесячно 月額"
    )
    + r"|(?<![^\W\d])p/[mw](?![^\W\d])"
)


def measure(words: str) -> tuple[Basis, float]:
    """Of `plain` words such as "100 g", "month" or "100"."""
    found = _MEASURE.fullmatch(words)
    count, unit = (found[1] or "1", found[2]) if found else ("1", words)
    number = float(re.sub(r"(?<=^[1-9])[.,](?=000$)", "", count).replace(",", ".")) or 1.0
    if not unit:
        return ("piece", number) if number != 1 else ("", 1.0)
    for basis, size, pattern in _UNIT_PATTERNS:
        if pattern.fullmatch(unit):
            return basis or ("piece" if number != 1 else ""), round(number * size, 12)
    return "other", 1.0


def without_basis(words: str) -> tuple[str, Basis, float]:
    if _PERIODIC.search(words):
        return _PERIODIC.sub(" ", words), "period", 1.0
    if found := _PER.search(words):
        return words.replace(found[0], " ", 1), *measure((found[1] or found[2]).strip())
    return words, "", 1.0


def without_qualifiers(words: str) -> tuple[str, Qualifiers]:
    """Of `plain` text. Its currency stays in it."""
    said = [found[0] for pattern in (_NET, _GROSS) for found in pattern.finditer(words)]
    is_net = True if _NET.search(words) else False if said else None
    if is_net and re.search(any_of(TAX_WORDS), " ".join(one[0] for one in _GROSS.finditer(_NET.sub(" ", words)))):
        is_net = None  # it says both
    rate = _PERCENT.search(" ".join(said))
    words, basis, per = without_basis(_GROSS.sub(" ", _NET.sub(" ", words)) if said else words)
    found = Qualifiers("", basis, per, is_net, float(rate[1].replace(",", ".")) if rate else None)
    return words, UNSAID if found == UNSAID else found

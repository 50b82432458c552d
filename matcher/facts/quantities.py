"""Quantities in comparable units, with packs and kits."""

import re
from typing import NamedTuple

from offermatch._native import AMOUNTS, COUNT, Signs, is_total
from offermatch.facts.patterns import Pattern
from offermatch.facts.units import COUNT_WORDS, ROUNDED_UNITS, UNITS

_LETTER = r"[\p{Latin}\p{Cyrillic}\p{Greek}]"
_FRACTION = Pattern(r"(?:([0-9])[ -]|([0-9])(?=.⁄))?([1357])[/⁄]([2348])(?! ?[gt][bo])")  # folding makes 1½ into 11⁄2
_NUMBER = rf"{_FRACTION.pattern}|[1-9] 000|[0-9]{{1,7}}(?:[.,][0-9]{{1,4}})?|\.[0-9]{{1,3}}"
_TIMES = "[x×х*]"
# Not inside a code such as WMX-8140W, but after the x of 2x16GB and of "jam x454g".
_AFTER_LONE_X = r"(?<= x)(?=[0-9.,]{1,5}(?:k?g|ml|cc|l)|[0-9.,]{1,5} (?:k?gr?s?|ml|cc|lt?s?|gramos|kilos?|litros?)\b)"
_START = rf"(?:(?<![0-9]|[0-9][.,]|{_LETTER}|{_LETTER}-)|(?<=(?:[0-9] ?|\p{{Thai}}\.?){_TIMES})|{_AFTER_LONE_X})"
_FIGURE = Pattern(rf"{_START}(?P<number>{_NUMBER})[ -]?(?![0-9 .,-])")
_UNIT_END = Pattern(rf"{_TIMES} ?[0-9]|(?!{_LETTER}|[0-9])")
_SPACED_UNITS = (
    *(f"fl{point}{space}oz" for point in ("", ".") for space in ("", " ")),
    *(f"er{space}{noun}" for space in ("", " ", "-") for noun in ("pack", "set")),
    *(f"{prefix} {ohm}" for prefix in ("k", "m", "kilo", "mega") for ohm in ("ω", "ohm", "ohms")),
)
# Looking them up is quicker than a pattern of them all, which would also take a tenth of a second to compile.
_SPELLINGS = frozenset((*UNITS, *_SPACED_UNITS))
_LONGEST_UNIT = max(map(len, _SPELLINGS))
_NUMBER_START = re.compile(r"[0-9.](?<![0-9a-wyz].)")  # far quicker to look for
_TIMES_BEFORE = Pattern(rf"(?r){_START}(?:(?P<outer>[0-9]{{1,2}}) ?{_TIMES} ?)?(?P<n>[0-9]{{1,3}}) ?{_TIMES} ?$")
_TIMES_AFTER = Pattern(rf",? ?[-(]? ?{_TIMES} ?(?P<n>[0-9]{{1,3}})(?![0-9]|[.,][0-9])")
_OF = " of | de | da | von | van | из "
_PACK = Pattern(
    r"\b(?:(?:pack|case|set|box|lot|kit|bundle|carton|pacote|paquete|caja|confezione|zestaw|набор|упаковка)"
    rf"(?:{_OF})(?P<n>[0-9]{{1,4}}(?![0-9]|[.,][0-9])|\L<words>\b)"
    r"|(?<![0-9.,] ?)(?P<n>[1-9][0-9]?) ?[x×] (?=[\p{L}])|(?P<n>\L<words>)[ -]?pac?k\b)",
    signs=f"{_OF}|0x |0× |0 x |0 × |pack|pak",
    words=list(COUNT_WORDS),
)
# 4G networks, "2 in 1", "2 go", "4 to 6", 6Gb/s
_NOT_A_UNIT = Pattern(r"[2-5]g\b|[0-9][ -]?in[ -]1\b|[12] go\b|[0-9.,]+[ -]to[ -]\S|[0-9.,]+ ?[gm]b/s\b")
# The prefix may stand for the point: 4K7 is 4.7 kΩ, and 2u2 is 2.2 µF. Such parts come in the values of one series.
_SERIES = {10, 11, 12, 13, 15, 16, 18, 20, 22, 24, 27, 30, 33, 36, 39, 43, 47, 51, 56, 62, 68, 75, 82, 91}
_MARKS = {"r": "ω", "k": "kω", "m": "megohm", "u": "uf", "μ": "uf", "n": "nf"}
_MARKED = Pattern(
    r"(?<![^ ,/\x28])([0-9]{1,3}(?:[.,][0-9]{1,2})?)([rkmuμn])([0-9]{0,2})(?![^ ,/\x29])",
    signs="0r|0k|0m|0u|0μ|0n",
)
_RESISTOR_WORDS = "ohm|ω|resistor|rezistor|rezystor|resistencia|widerstand|резистор|potentiomet|potenciomet"
_RESISTOR = Pattern(_RESISTOR_WORDS, signs=_RESISTOR_WORDS)
_MARK_INSIDE = Pattern("[0-9][kuμn][0-9]", signs="0k0|0u0|0μ0|0n0")
# A bare A is as often a model's letter, so it needs a voltage beside it, or decimals.
_AMPERES = Pattern(r"(?<![^ ,/\x28])([0-9]{1,3}(?:[.,][0-9]{1,3})?)(?:a| a(?! [0-9]))(?![^ ,/\x29])", signs="0a|0 a")
_MEGA = Pattern(r"([0-9] ?)(?:M ?(?:[\u03a9\u2126]|[oO](?:hms?|HMS?)\b)|МОм)", signs="\u03a9|\u2126|hm|HM|МОм")
_may_be_electrical = Signs(f"{_RESISTOR.signs}|{_MARK_INSIDE.signs}|{_AMPERES.signs}".split("|")).occur_in
_MOST_ITEMS = 100  # more than a title holds; it keeps the time linear on any text


class Quantity(NamedTuple):
    dimension: str
    value: float
    text: str
    start: int
    end: int
    count: int = 1  # type: ignore[assignment]  # 24 for the 500 ml of "24 x 500 ml"
    rounded: bool = False
    multiplied: bool = False  # the 16GB of "32GB (2x16GB)"
    total: bool = False  # its 32GB


def with_mega(text: str) -> str:
    """Before folding, which would make MΩ into mΩ. Sellers write MW, MV and MA for milli, so those stay."""
    return text if text.isascii() and "hm" not in text.lower() else _MEGA.sub(r"\1megohm", text)


def parse_quantities(text: str) -> list[Quantity]:
    """`text` is folded. A pack gives two quantities: the amount of one item, and the count."""
    found, end = [], 0
    for number in _NUMBER_START.finditer(text):
        if number.start() < end or not (figure := _FIGURE.match(text, number.start())):
            continue
        if not (written := _unit_at(text, figure.end())):
            continue
        start, end = figure.start(), figure.end() + len(written)
        if _NOT_A_UNIT.match(text, start):
            continue
        unit = written.replace(" ", "").replace(".", "").replace("-", "")
        dimension, factor = UNITS.get(unit) or UNITS[written]
        value = _value(figure["number"], factor)
        times = None
        if dimension in AMOUNTS:
            times = _TIMES_BEFORE.match(text, max(start - 12, 0), start) or _TIMES_AFTER.match(text, end)
        found.append(Quantity(dimension, value, text[start:end], start, end, 1, unit in ROUNDED_UNITS, bool(times)))
        if times:
            count = int(times["n"]) * int(times.groupdict().get("outer") or 1)
            found.append(Quantity(COUNT, count, f"{count} x", *times.span()))
    if _may_be_electrical(text):
        found += _electrical(text, found)
    for pack in _PACK.finditer(text):
        found.append(Quantity(COUNT, COUNT_WORDS.get(pack["n"]) or int(pack["n"]), pack[0].strip(), *pack.span()))
    return _packed(found)


def _unit_at(text: str, start: int) -> str:
    """The longest that ends where a word does."""
    for end in range(min(start + _LONGEST_UNIT, len(text)), start, -1):
        if text[start:end] in _SPELLINGS and _UNIT_END.match(text, end):
            return text[start:end]
    return ""


def _electrical(text: str, known: list[Quantity]) -> list[Quantity]:
    """Values whose unit is left out or is a mere letter, which only the rest of the title makes certain."""
    found, is_resistor = [], _RESISTOR.search(text)
    for mark in _MARKED.finditer(text) if is_resistor or _MARK_INSIDE.search(text) else ():
        whole, letter, part = mark.groups()
        is_usual = letter in "kuμn" and len(whole) == len(part) == 1 and int(whole + part) in _SERIES
        if (is_usual or letter in "rk" + "m" * bool(part) and is_resistor) and (whole.isdecimal() or not part):
            dimension, factor = UNITS[_MARKS[letter]]
            value = float(f"{whole}.{part}" if part else whole.replace(",", ".")) * factor
            found.append(Quantity(dimension, value, mark[0], *mark.span()))
    for amperes in _AMPERES.finditer(text):
        if not amperes[1].isdecimal() or any(one.dimension == "voltage" for one in known):
            found.append(Quantity("current", float(amperes[1].replace(",", ".")), amperes[0], *amperes.span()))
    return [one for one in found if not any(other.start <= one.start < other.end for other in known)]


def _packed(found: list[Quantity]) -> list[Quantity]:
    """Gives each amount the pack's count, unless it is the pack's total."""
    count = next((int(quantity.value) for quantity in found if quantity.dimension == COUNT and quantity.value > 1), 1)
    if count == 1:
        return found
    items = [quantity._replace(count=count) if quantity.dimension in AMOUNTS else quantity for quantity in found]
    return [
        quantity._replace(total=True) if any(is_total(quantity, item) for item in items[:_MOST_ITEMS]) else counted
        for quantity, counted in zip(found, items, strict=True)
    ]


def _value(number: str, factor: float) -> float:
    """1,000 g is a thousand, but 1,125 l and 0,750 l have decimals: nobody writes a gram to three places."""
    if fraction := _FRACTION.fullmatch(number):
        return (int(fraction[1] or fraction[2] or 0) + int(fraction[3]) / int(fraction[4])) * factor
    whole, _, decimals = number.replace(" ", "").replace(",", ".").partition(".")
    if len(decimals) == 3 and factor <= 1 and whole.strip("0"):
        return float(whole + decimals) * factor
    return float(f"{whole}.{decimals}") * factor

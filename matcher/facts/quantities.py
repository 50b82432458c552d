"""Quantities in comparable units, with packs and kits."""

import re
from typing import NamedTuple

from offermatch._native import AMOUNTS, COUNT, is_total
from offermatch.facts.patterns import Pattern
from offermatch.facts.units import COUNT_WORDS, ROUNDED_UNITS, UNITS

_LETTER = r"[\p{Latin}\p{Cyrillic}\p{Greek}]"
_FRACTION = Pattern(r"(?:([0-9])[ -]|([0-9])(?=.⁄))?([1357])[/⁄]([2348])(?! ?[gt][bo])")  # folding makes 1½ into 11⁄2
_NUMBER = rf"{_FRACTION.pattern}|[1-9] 000|[0-9]{{1,7}}(?:[.,][0-9]{{1,4}})?|\.[0-9]{{1,3}}"
_TIMES = "[x×х*]"
# Not inside a code such as WMX-8140W, but after the x of 2x16GB and of "jam x454g".
_AFTER_LONE_X = r"(?<= x)(?=[0-9.,]{1,5}(?:k?g|ml|cc|l))"
_START = rf"(?:(?<![0-9]|[0-9][.,]|{_LETTER}|{_LETTER}-)|(?<=(?:[0-9] ?|\p{{Thai}}\.?){_TIMES})|{_AFTER_LONE_X})"
_END = rf"(?={_TIMES} ?[0-9]|(?!{_LETTER}|[0-9]))"
_MEASURE = Pattern(
    rf"{_START}(?P<number>{_NUMBER})[ -]?(?P<unit>fl\.? ?oz|er[ -]?(?:pack|set)|\L<units>){_END}",
    units=list(UNITS),
)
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


def parse_quantities(text: str) -> list[Quantity]:
    """`text` is folded. A pack gives two quantities: the amount of one item, and the count."""
    found, end = [], 0
    for number in _NUMBER_START.finditer(text):
        if number.start() < end or not (measure := _MEASURE.match(text, number.start())):
            continue
        start, end = measure.span()
        if _NOT_A_UNIT.match(text, start):
            continue
        unit = measure["unit"].replace(" ", "").replace(".", "").replace("-", "")
        dimension, factor = UNITS.get(unit) or UNITS[measure["unit"]]
        value = _value(measure["number"], factor)
        times = None
        if dimension in AMOUNTS:
            times = _TIMES_BEFORE.match(text, max(start - 12, 0), start) or _TIMES_AFTER.match(text, end)
        found.append(Quantity(dimension, value, measure[0], start, end, 1, unit in ROUNDED_UNITS, bool(times)))
        if times:
            count = int(times["n"]) * int(times.groupdict().get("outer") or 1)
            found.append(Quantity(COUNT, count, f"{count} x", *times.span()))
    for pack in _PACK.finditer(text):
        found.append(Quantity(COUNT, COUNT_WORDS.get(pack["n"]) or int(pack["n"]), pack[0].strip(), *pack.span()))
    return _packed(found)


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

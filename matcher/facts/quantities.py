"""Quantities in comparable units, with packs and kits."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import regex

from offermatch.facts.units import AMOUNTS, COUNT, ROUNDED_UNITS, UNITS

_LETTER = r"[\p{Latin}\p{Cyrillic}\p{Greek}]"
_NUMBER = r"[0-9]{1,7}(?:[.,][0-9]{1,4})?|\.[0-9]{1,3}"
_TIMES = "[x×х*]"
# Not inside a code such as WMX-8140W, but after the x of 2x16GB.
_START = rf"(?:(?<![0-9]|[0-9][.,]|{_LETTER}|{_LETTER}-)|(?<=[0-9] ?{_TIMES}))"
_END = rf"(?={_TIMES} ?[0-9]|(?!{_LETTER}|[0-9]))"
_MEASURE = regex.compile(
    rf"{_START}(?P<number>{_NUMBER})[ -]?(?P<unit>fl\.? ?oz|er[ -]?(?:pack|set)|\L<units>){_END}", units=list(UNITS)
)
_TIMES_BEFORE = regex.compile(rf"(?r){_START}([0-9]{{1,3}}) ?{_TIMES} ?$")
_TIMES_AFTER = regex.compile(rf" ?-? ?{_TIMES} ?([0-9]{{1,3}})(?![0-9]|[.,][0-9])")
_PACK = regex.compile(
    r"\b(?:(?:pack|case|set|box|lot|bundle|carton|pacote|paquete|caja|confezione|zestaw|набор) (?:of|de|da|von|van|из)"
    r" ([0-9]{1,4})(?![0-9]|[.,][0-9])|(?<![0-9.,] ?)([0-9]{1,2}) ?[x×] (?=[\p{L}]))"
)
_NOT_A_UNIT = regex.compile(r"[2-5]g|[0-9]+ in(?! ?[x.,)]|$)|[12] go")  # 4G networks, "2 in 1", "2 go"
_ROUNDING = 0.025
_LAST_DIGIT = 0.0008  # 691.2 g is sold as 691 g


class Quantity(NamedTuple):
    dimension: str
    value: float
    text: str
    start: int
    end: int
    count: int = 1  # 24 for the 500 ml of "24 x 500 ml"
    rounded: bool = False


def parse_quantities(text: str) -> list[Quantity]:
    """`text` is folded. A pack gives two quantities: the amount of one item, and the count."""
    found = []
    for measure in _MEASURE.finditer(text):
        start, end = measure.span()
        if _NOT_A_UNIT.fullmatch(measure[0]):
            continue
        unit = regex.sub("[ .-]", "", measure["unit"])
        dimension, factor = UNITS[unit]
        value = _value(measure["number"], factor)
        found.append(Quantity(dimension, value, measure[0], start, end, rounded=unit in ROUNDED_UNITS))
        if dimension in AMOUNTS:
            times = _TIMES_BEFORE.match(text, max(start - 8, 0), start) or _TIMES_AFTER.match(text, end)
            if times:
                found.append(Quantity(COUNT, int(times[1]), f"{times[1]} x", *times.span()))
    for pack in _PACK.finditer(text):
        found.append(Quantity(COUNT, int(pack[1] or pack[2]), pack[0].strip(), *pack.span()))
    count = next((int(quantity.value) for quantity in found if quantity.dimension == COUNT and quantity.value > 1), 1)
    return [quantity._replace(count=count) if quantity.dimension in AMOUNTS else quantity for quantity in found]


def restates(quantity: Quantity, others: Sequence[Quantity]) -> bool:
    """Whether one of `others` says the same, perhaps as a pack's total: 9 l for 6 x 1.5 l."""
    return any(
        same_value(quantity, other) or is_total(quantity, other) or is_total(other, quantity) for other in others
    )


def is_total(total: Quantity, item: Quantity) -> bool:
    return item.count > total.count == 1 and same_value(total, item._replace(value=item.value * item.count))


def same_value(first: Quantity, second: Quantity) -> bool:
    if first.dimension != second.dimension:
        return False
    # 1 TB is 1000 or 1024 GB, but 500 GB is not 512 GB.
    converted = (
        first.text[-2:] != second.text[-2:] if first.dimension == "capacity" else first.rounded != second.rounded
    )
    return math.isclose(first.value, second.value, rel_tol=_ROUNDING if converted else _LAST_DIGIT)


def _value(number: str, factor: float) -> float:
    """1,000 g is a thousand, but 1,125 l and 0,750 l have decimals: nobody writes a gram to three places."""
    whole, _, decimals = number.replace(",", ".").partition(".")
    if len(decimals) == 3 and factor <= 1 and whole.strip("0"):
        return float(whole + decimals) * factor
    return float(f"{whole}.{decimals}") * factor

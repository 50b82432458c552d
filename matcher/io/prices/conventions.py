"""What one cell leaves open and its whole column tells: the decimal mark, and whether the month comes first."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from offermatch.io.currencies import usual_decimals
from offermatch.io.prices.cells import quote
from offermatch.io.prices.dates import SLASHED
from offermatch.io.sources import Row
from offermatch.io.values import THREE_DECIMALS, text

_DECIMALS = re.compile(r".*([.,])(?:\d\d?|\d{4,})|(?:0|\d{4,}|.*[\s']\d{3})([.,])\d{3}")
_POINT_USERS = ("USD", "GBP", "AUD", "NZD", "CHF", "INR", "CNY", "MXN", "SGD", "HKD")  # none groups digits by points
_FEWEST_ALIKE = 3  # prices, before "three decimals throughout" says anything


class Conventions:
    """The rows are read once more, and only when a cell is in doubt."""

    def __init__(self, rows: Callable[[], Iterator[Row]], has_semicolons: bool) -> None:
        self._rows, self._has_semicolons = rows, has_semicolons
        self._marks: dict[tuple[str, ...], dict[tuple[str, ...], Counter[str]]] = {}
        self._orders: dict[str, bool | None] = {}

    def decimal_mark(
        self, row: Row, name: str, prices: Sequence[str], groups: Sequence[str], currency: str
    ) -> tuple[str, bool]:
        """For a price such as "1.299", and whether it is certain. Each seller and currency has its own habit."""
        if (columns := (*prices, *groups)) not in self._marks:
            self._marks[columns] = self._counted(prices, groups)
        found = quote(text(row[name]))
        seen = self._marks[columns].get((found.said.currency, *(text(row.get(one)) for one in groups)), Counter())
        mark, other = ".," if "." in found.number else ",."
        if usual_decimals(currency) == 0:
            return other, True
        if bool(seen[mark]) != bool(seen[other]):
            return mark if seen[mark] else other, True
        if usual_decimals(currency) == 3 or (mark == "." and currency in _POINT_USERS):
            return mark, True
        # A program that writes bare numbers does not group their digits. A spreadsheet with semicolons may.
        is_throughout = _FEWEST_ALIKE <= seen["bare"] == seen.total() and not self._has_semicolons
        return mark if is_throughout else other, mark == "," and currency in _POINT_USERS

    def _counted(self, prices: Sequence[str], groups: Sequence[str]) -> dict[tuple[str, ...], Counter[str]]:
        counts: dict[tuple[str, ...], Counter[str]] = {}
        for row in self._rows():
            for name in prices:
                if isinstance(cell := row.get(name), str) and (found := quote(text(cell))).number:
                    group = (found.said.currency, *(text(row.get(one)) for one in groups))
                    counts.setdefault(group, Counter())[_evidence(found.number, cell)] += 1
        return counts

    def is_month_first(self, name: str) -> bool | None:
        if name not in self._orders:
            dates = (found for row in self._rows() for found in SLASHED.finditer(text(row.get(name))))
            telling = (int(found[2]) > 12 for found in dates if max(int(found[1]), int(found[2])) > 12)
            self._orders[name] = next(telling, None)
        return self._orders[name]


def _evidence(number: str, cell: str) -> str:
    """The decimal mark that this number shows, if any."""
    if THREE_DECIMALS.fullmatch(number):
        return "bare" if number == cell.strip() and "." in number else ""
    if found := _DECIMALS.fullmatch(number):
        return found[1] or found[2]
    marks = re.findall("[.,]", number)
    return "" if len(marks) < 2 else marks[-1] if marks[0] != marks[-1] else {".": ",", ",": "."}[marks[0]]

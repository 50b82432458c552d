"""The terms of a row's price, gathered from all its cells."""

import re
from collections.abc import Callable, Iterator
from datetime import date, datetime
from typing import Any

from offermatch.core.terms import Availability, Terms
from offermatch.io import values
from offermatch.io.columns import Columns
from offermatch.io.currencies import currency_code
from offermatch.io.exports import Export
from offermatch.io.names import SELLER, key
from offermatch.io.prices import dates, states
from offermatch.io.prices.cells import Quote, quote
from offermatch.io.prices.conventions import Conventions
from offermatch.io.prices.names import price_name
from offermatch.io.prices.qualifiers import UNSAID, Qualifiers, measure, without_qualifiers
from offermatch.io.sources import Row, Table

_PLAIN = re.compile(r"[0-9]{1,12}(?:[.,][0-9]{1,2})?")
_NO_QUOTE, _NO_TERMS = Quote(), Terms()
Cells = dict[str, tuple[str, str]]  # for each term, the first of its columns that is filled, and the text there


class TermsReader:
    def __init__(
        self,
        table: Table,
        export: Export | None,
        rows: Callable[[], Iterator[Row]],
        currency: str,
        note: Callable[[str, int, str], None],
    ) -> None:
        """`currency` is only a hint for the decimal mark."""
        self._table, self._hint, self._note = table, currency_code(currency), note
        self._conventions = Conventions(rows, "semicolon" in table.format)
        self._is_month_first = bool(export and export.name == "Magento")  # where the column does not tell

    def price(self, terms: Terms) -> float | None:
        """Of the offer as a whole, on the day."""
        amount = terms.price_on(self._day()) if terms.sale else terms.regular
        if amount is None or not terms.basis:
            return amount
        return _rounded(amount / terms.per) if terms.basis == "piece" else None

    def _day(self) -> str:
        return self._table.day or date.today().isoformat()  # asked each time, since a service outlives the day

    def read(self, row: Row, columns: Columns, stated_currency: str, number: int) -> Terms:
        names, currency = columns.fields.get("price", []), currency_code(stated_currency)
        if not columns.terms and len(names) < 2:
            cell = row.get(names[0]) if names else None
            if cell is None or cell == "":
                return Terms(currency=currency) if currency else _NO_TERMS
            if isinstance(cell, str) and _PLAIN.fullmatch(cell) and price_name(names[0]).is_plain:
                return Terms(float(cell.replace(",", ".")) or None, None, "", "", currency)
        cells: Cells = {}
        for term, sources in columns.terms.items():
            for name in sources:
                if cell := values.text(row.get(name)):
                    cells[term] = name, cell
                    break
        terms = self._priced(row, columns, cells, currency, number)
        if not cells:
            return terms
        dated = self._moment(*cells["date"]) if "date" in cells else None
        shipping = _shipping(cells, terms.currency)
        return terms._replace(
            availability=_availability(cells, "stock tracked" in columns.terms) or terms.availability,
            shipping=terms.shipping if shipping is None else shipping,
            is_inactive=_is_inactive(cells),
            is_deleted=_is_deleted(cells),
            dated=dates.sortable(dated) if dated else "",
        )

    def _priced(self, row: Row, columns: Columns, cells: Cells, currency: str, number: int) -> Terms:
        names = columns.fields.get("price", ())
        has_regular = not all(price_name(name).is_sale for name in names)
        is_switched_off = "on sale" in cells and states.flag(cells["on sale"][1]) is False
        found: dict[bool, tuple[float, Quote]] = {}  # by whether it is the sale
        written = ""
        for name in names:
            is_sale = price_name(name).is_sale and (has_regular or any("sale" in term for term in cells))
            if is_sale in found or (is_sale and is_switched_off) or row.get(name) in (None, ""):
                continue
            amount, quoted = self._amount(row, name, columns, currency, number)
            if amount:
                found[is_sale] = amount, quoted
            elif not quoted.is_failed:
                written = values.text(row[name])[:200]
            if not amount and (shown := values.text(row[name])).strip("0., "):
                self._note("prices that are not one positive number, and count as unknown", number, shown)
        if not found:
            is_sold_out = written and not written[0].isdigit() and states.availability(written) == "sold out"
            return (
                Terms(currency=currency, availability="sold out")
                if is_sold_out
                else Terms(currency=currency, written=written)
            )
        (regular, usual), (sale, reduced) = (found.get(is_sale, (None, _NO_QUOTE)) for is_sale in (False, True))
        terms = Terms(regular, sale, *self._sale_dates(cells, number)) if sale else Terms(regular)
        said = reduced.said.over(usual.said)
        if regular and sale and said != usual.said.over(said)._replace(basis=usual.said.basis, per=usual.said.per):
            # One set of terms cannot describe both prices, so the one in force is kept.
            is_running = terms._replace(regular=None).price_on(self._day()) is not None
            terms, said = (terms._replace(regular=None), said) if is_running else (Terms(regular), usual.said)
        said = said.over(_qualifiers(cells)) if cells else said
        if said.basis not in ("", "piece"):
            what = "a period" if said.basis == "period" else "a weight, length or other measure"
            self._note(f"prices for {what}, which are not the price of the offer", number, "")
        return terms._replace(
            currency=currency if currency.isupper() else said.currency or currency,
            shipping=usual.shipping if reduced.shipping is None else reduced.shipping,
            basis=said.basis,
            per=said.per,
            is_net=bool(said.is_net),
            tax=said.tax,
        )

    def _amount(self, row: Row, name: str, columns: Columns, currency: str, number: int) -> tuple[float | None, Quote]:
        cell: Any = row[name]
        named = price_name(name)
        if isinstance(cell, str) and _PLAIN.fullmatch(cell):
            amount, quoted = float(cell.replace(",", ".")) or None, _NO_QUOTE
        elif not isinstance(cell, str | list | tuple):
            amount, quoted = values.price(cell), _NO_QUOTE
        else:
            quoted, mark = quote(written := values.text(cell)), ""
            if values.THREE_DECIMALS.fullmatch(quoted.number):
                if not isinstance(cell, str) and not isinstance(cell[0], str):  # a number in a nested list
                    mark, is_certain = ".", True
                elif self._table.format.startswith("Excel") and written.replace(".", "").isdecimal():
                    mark, is_certain = ".", False  # most likely a number cell, whatever the workbook's language
                else:
                    groups = [*columns.fields.get(SELLER, ()), *columns.fields.get("currency", ())]
                    stated = (currency, quoted.said.currency, named.said.currency, self._hint)
                    code = next((one for one in stated if one.isupper()), "")
                    mark, is_certain = self._conventions.decimal_mark(row, name, columns.fields["price"], groups, code)
                if not is_certain:
                    reading = "decimals" if mark in quoted.number else "thousands"
                    self._note(f"prices whose last three digits were read as {reading}", number, written)
            amount = values.price(quoted.number, mark)
        if not amount:
            return None, quoted._replace(is_failed=quoted.is_failed or quoted is _NO_QUOTE)
        if named.scale > 1 and not values.is_scaled(quoted.number):
            amount = _rounded(amount / named.scale)
        return amount, quoted if named.said is UNSAID else quoted._replace(said=quoted.said.over(named.said))

    def _sale_dates(self, cells: Cells, number: int) -> tuple[str, str]:
        name, period = cells.get("sale dates", ("", ""))
        days = []
        for term, end in zip(("sale from", "sale until"), dates.ends(period), strict=True):
            column, cell = cells.get(term, (name, end))
            if (when := self._moment(column, cell)) is None and cell.strip("0-: "):
                self._note("dates of a sale that cannot be read, and do not limit it", number, cell)
            days.append(when.date().isoformat() if when else "")
        return days[0], days[1]

    def _moment(self, name: str, cell: str) -> datetime | None:
        is_month_first = self._conventions.is_month_first(name) if dates.SLASHED.match(cell) else False
        return dates.moment(cell, self._is_month_first if is_month_first is None else is_month_first)


def _rounded(amount: float) -> float:
    """4.2 / 100 is 0.042, without the binary remainder."""
    return float(f"{amount:.12g}")


def _text(cells: Cells, term: str) -> str:
    return cells[term][1] if term in cells else ""


def _qualifiers(cells: Cells) -> Qualifiers:
    said = UNSAID
    if basis := values.plain(_text(cells, "price basis")[:60]):
        worded = without_qualifiers(basis)[1]
        said = worded if worded.basis else Qualifiers("", *measure(basis.removeprefix("per ").lstrip("/")))
    for term, means_net in (("tax included", False), ("tax excluded", True), ("tax", False)):
        if cell := _text(cells, term)[:60]:
            is_set = states.flag(cell) if term != "tax" else None
            worded = without_qualifiers(values.plain(cell if len(cell.split()) > 1 else f"{cell} vat"))[1]
            worded = worded.over(without_qualifiers(values.plain(f"vat {cell}"))[1])
            said = said.over(
                Qualifiers(is_net=worded.is_net if is_set is None else is_set == means_net, tax=worded.tax)
            )
    for term in ("tax rate", "tax"):
        if term in cells:
            said = said.over(Qualifiers(tax=states.tax_rate(cells[term][1], term == "tax rate")))
    return said


def _is_inactive(cells: Cells) -> bool:
    active, status = _text(cells, "active"), _text(cells, "status")
    if active and (states.flag(active) is False or active == "-1"):  # WooCommerce's draft
        return True
    if active == "2" and key(cells["active"][0]) == "productonline":  # Magento's "disabled"
        return True
    return bool(status and states.is_inactive(status))


def _availability(cells: Cells, has_tracker: bool) -> Availability:
    status = _text(cells, "status")
    if _is_inactive(cells) or ("sold out" in cells and states.flag(cells["sold out"][1])):
        return "sold out"
    if "availability" in cells and (stated := states.availability(cells["availability"][1])):
        return stated
    counted = states.availability(cells["stock"][1]) if "stock" in cells else ""
    if counted == "sold out":
        backorders, tracker = _text(cells, "backorders").casefold(), _text(cells, "stock tracked").casefold()
        if states.flag(backorders) or backorders in ("continue", "notify"):
            return "in stock"
        if has_tracker and (tracker in ("", "none") or states.flag(tracker) is False):
            return ""
    return counted or (states.availability(status) if status and not status[0].isdigit() else "")


def _shipping(cells: Cells, currency: str) -> float | None:
    if "free shipping" in cells and states.flag(cells["free shipping"][1]):
        return 0.0
    name, cell = cells.get("shipping") or cells.get("delivery") or ("", "")
    if not cell or ("shipping" not in cells and cell.isdigit()):
        return None
    cost = states.shipping(cell, currency)
    return cost and _rounded(cost / price_name(name).scale)


def _is_deleted(cells: Cells) -> bool:
    flag, action = _text(cells, "deleted"), _text(cells, "action")
    if flag and (states.flag(flag) or states.is_deletion(flag) or flag in ("D", "L")):
        return True
    if action and (states.is_deletion(action) or action.casefold() in ("d", "x", "end")):  # Amazon's and eBay's
        return True
    return ("status" in cells and states.is_deletion(cells["status"][1])) or bool(
        "deleted at" in cells and dates.moment(cells["deleted at"][1])
    )

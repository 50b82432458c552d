"""How the rows of a shop's export make products: variants inherit, and some rows are not for sale."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count, groupby

from offermatch.io.ledger import Ledger
from offermatch.io.names import key, keys, plain_key
from offermatch.io.sources import ATTRIBUTES, Row, Rows, Table
from offermatch.io.values import text

Numbered = tuple[int, Row]
VARIANT = "variant"  # the cell in which a row gets a name that tells it from all others
_MOST_OPTIONS = 6
_SWATCH = re.compile("^#[0-9a-fA-F]{3,8}:")


@dataclass(frozen=True)
class Variants:
    """A product's rows follow each other. Columns are given by their names, best first, with hyphens for spaces."""

    opens: str  # a product begins where this column is filled, unless it repeats
    kind: str = ""  # or else, where this column has one of the values of `opens`
    extras: str = ""  # the values of `kind` in rows that are no variants, such as pictures
    is_first_for_sale: bool = False  # also where variants follow it
    name: str = ""  # of the product, for the ids of variants that have no SKU
    sku: str = ""
    own: str = ""  # the columns that a variant does not inherit
    prices: str = ""  # and those that it inherits only together
    options: tuple[str, str] = ("", "")  # the columns of an option's name and of its value, with {} for its number
    listed: tuple[str, str] = ("", "")  # or a column that lists them, and a pattern for a name and its value
    finish: Callable[[Row], Row] | None = None
    gathered: Callable[[list[Numbered]], list[Numbered]] = list  # where a product's further rows amend earlier ones

    def groups(self, table: Table) -> Iterator[tuple[int, object]]:
        """Each row's number, with a key for its product."""
        kind, opens, last, number = column(table, self.kind), column(table, self.opens), "", 0
        for row_number, row in table.rows():
            cell = text(row.get(kind or opens))
            if key(cell) in keys(self.opens) if kind else cell and (cell != last or self.is_first_for_sale):
                last, number = cell, number + 1
            yield row_number, f"product {number}"

    def products(self, table: Table) -> Rows:
        return with_own_ids(table, self._variants, column(table, self.sku))

    def _variants(self, table: Table) -> Rows:
        kind, name, passed = column(table, self.kind), column(table, self.name), 0
        own, prices = (
            [one for one in table.columns or () if key(one) in keys(names)] for names in (self.own, self.prices)
        )
        options = [tuple(column(table, one.format(n)) for one in self.options) for n in range(1, _MOST_OPTIONS + 1)]
        listed, title = column(table, self.listed[0]), column(table, "Product-Name")
        for _, group in groupby(zip(table.rows(), self.groups(table), strict=True), lambda pair: pair[1][1]):
            rows = self.gathered([numbered for numbered, _ in group])
            variants = [one for one in rows[1:] if key(text(one[1].get(kind))) not in keys(self.extras)]
            variants = [rows[0], *variants] if self.is_first_for_sale or not variants else variants
            parent, passed = rows[0][1], passed + len(rows) - len(variants)
            for _, extra in (one for one in rows[1:] if key(text(one[1].get(kind))) in keys(self.extras)):
                parent = filled(parent, {one: cell for one, cell in extra.items() if "image" in key(one)})
            is_lone = len(variants) == 1
            for number, row in variants:
                kept = (*own, *prices * any(text(row.get(one)).strip("0.") for one in prices))
                chosen = {
                    text(row.get(one) or parent.get(one)): text(row.get(value)) for one, value in options if value
                }
                chosen |= dict(re.findall(self.listed[1], text(row.get(listed))[:1_000])) if listed else {}
                chosen = {
                    one.strip(): _SWATCH.sub("", value.strip())
                    for one, value in chosen.items()
                    if value and not (is_lone and _is_choice(value))
                }
                if chosen and listed and listed == title:  # the options stand where the product has its name
                    row = {**row, title: ""}
                row = filled(row, {one: cell for one, cell in parent.items() if one not in kept})
                row |= {VARIANT: "/".join([text(parent.get(name)), *chosen.values()]), ATTRIBUTES: chosen}
                yield number, self.finish(row) if self.finish else row
        passed_over(table, passed, "are parents of variants, or pictures")


def _is_choice(value: str) -> bool:
    """As in "S;M;L", where a row stands for several variants."""
    return bool(re.search(r";|\D,|,\D", value))


def with_own_ids(table: Table, variants: Callable[[Table], Rows], sku: str, *ids: str) -> Rows:
    """A SKU that several variants have is none's id. A row without an id has its VARIANT, which tells it by name."""
    first, repeated, names, lacking = Ledger(), Ledger(), Ledger(), 0
    for _, row in variants(table) if sku else ():
        if not first.add(code := text(row.get(sku)).removeprefix("'"), True):
            repeated.add(code, True)
    for number, row in variants(table):
        code, name = text(row.get(sku)).removeprefix("'"), row[VARIANT]
        is_own = code and not repeated.get(code)
        if not is_own and not any(text(row.get(one)) for one in ids):
            lacking += bool(sku)
            name = next(one for copy in count(1) if names.add(one := name + f"#{copy}" * (copy > 1), True))
        yield number, {**row, VARIANT: name, **({sku: code if is_own else ""} if sku else {})}
    if lacking:
        table.note(
            f"variants whose SKU is empty or repeated, so that their id is made of their name and options: {lacking:,}"
        )


def column(table: Table, names: str) -> str:
    """The first of these that the table has, or else nothing."""
    return next((one for name in keys(names) for one in table.columns or () if name in (key(one), plain_key(one))), "")


def filled(row: Row, parent: Row) -> Row:
    return {**row, **{name: cell for name, cell in parent.items() if name and not text(row.get(name))}}


def passed_over(table: Table, rows: int, why: str) -> None:
    if rows:
        table.note(f"passed over the rows that {why}: {rows:,}")

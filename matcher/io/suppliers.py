"""A supplier's price list, laid out for people: its headings and totals, and columns with misleading names."""

import re
from collections.abc import Callable
from itertools import chain, islice

from offermatch.core.errors import Remedy
from offermatch.io.columns import Choices, Columns
from offermatch.io.exports import export_of
from offermatch.io.ledger import Ledger
from offermatch.io.names import FIELD_KEYS, SUPPLIERS_ID_KEYS, TOTAL_KEYS, VENDORS_NUMBER_KEYS, key
from offermatch.io.sources import Row, Rows, Table
from offermatch.io.values import as_written, text

HEADING = "\0heading"  # the cell in which a row gets the heading above it
# Rules of thumb, set by hand.
_SAMPLED = 50  # rows that show what a column holds
_FEWEST_ALIKE = 3  # rows with one title, before that column is doubted
_LONGEST_TITLE, _LONGEST_TOTAL = 200, 40  # characters
_FEWEST_WORDS = 3  # in a column that may be the title
_DIGIT = re.compile(r"\d")
_NUMBER_SIGN = re.compile(r"[#№]\s*$")


def is_laid_out(table: Table) -> bool:
    """A program's export is not."""
    return table.is_grid and not export_of(table)


def corrected_choices(table: Table, columns: Columns, chosen: Choices) -> Choices:
    """The id and the title, where the cells tell more than the names. The user's own choices are left alone."""
    if not is_laid_out(table):
        return {}
    sample = [row for _, row in islice(table.rows(), _SAMPLED)]
    title, description = (next(iter(columns.fields.get(field, ())), None) for field in ("title", "description"))
    found: dict[str, list[str]] = {}
    if "title" not in chosen:
        is_code = title and key(title) not in FIELD_KEYS["title"] and _mostly(sample, title, _is_code)
        if description and (is_code or not title) and not _mostly(sample, description, _is_prose):
            found["title"] = [description]
        elif title and _has_one_value(table, title):
            found |= _other_title(table, columns, title, sample)
    if "id" not in columns.fields:
        names = [name for name in table.columns or () if name not in chain.from_iterable(chosen.values())]
        wanted = [name for name in names if key(name) in SUPPLIERS_ID_KEYS or _NUMBER_SIGN.search(name) and key(name)]
        wanted = [
            name for name in wanted if name not in chain(columns.fields.get("mpn", ()), columns.fields.get("gtin", ()))
        ]
        if title and found.get("title") == [description]:
            wanted.append(title)
        title = found.get("title", [title])[0]
        if id_ := next((name for name in wanted if title and name != title and _is_key(table, name, title)), None):
            found["id"] = [id_]
    numbers = [name for name in columns.left_out if key(name) in VENDORS_NUMBER_KEYS and [name] != found.get("id")]
    if "mpn" not in columns.fields and (numbers := [name for name in numbers if columns.left_out[name] != "as asked"]):
        found["mpn"] = numbers[:1]
    return found


def _is_code(cell: str) -> bool:
    return " " not in cell and bool(_DIGIT.search(cell))


def _is_prose(cell: str) -> bool:
    return len(cell) > _LONGEST_TITLE


def _mostly(rows: list[Row], column: str, test: Callable[[str], bool]) -> bool:
    cells = [cell for row in rows if (cell := text(row.get(column)))]
    return 2 * sum(map(test, cells)) > len(cells)


def _has_one_value(table: Table, column: str) -> bool:
    cells = filter(None, (text(row.get(column)) for _, row in table.rows()))
    first = list(islice(cells, _FEWEST_ALIKE))
    return len(first) == _FEWEST_ALIKE and all(cell == first[0] for cell in chain(first, cells))


def _other_title(table: Table, columns: Columns, title: str, sample: list[Row]) -> dict[str, list[str]]:
    """The variants of one product also share a title, but differ in a few words at most."""
    free = [name for name, is_descriptive in columns.attributes.items() if not is_descriptive]
    free += [name for name in columns.left_out if name not in columns.attributes]
    for name in free:
        if len({text(row.get(name)) for row in sample}) > len(sample) / 2 and _mostly(sample, name, _is_wordy):
            table.note(f"'{title}' is the same in every row, so '{name}' is taken for the title")
            return {"title": [name]}
    if not any(columns.attributes.values()):
        table.note(f"the title '{title}' is the same in every row", Remedy("--column title=NAME names another column"))
    return {}


def _is_wordy(cell: str) -> bool:
    return len(cell.split()) >= _FEWEST_WORDS


def _is_key(table: Table, column: str, title: str) -> bool:
    seen, columns = Ledger(), Columns({"id": [column], "title": [title]})
    cells = (text(row.get(column)) for _, row in without_layout(table, columns, is_quiet=True))
    return all(cell and seen.add(cell, True) for cell in cells)


def without_layout(table: Table, columns: Columns, is_quiet: bool = False) -> Rows:
    """The rows but for totals and headings."""
    title, id_ = columns.fields["title"][0], next(iter(columns.fields.get("id", ())), None)
    # A lone cell is a heading only where a product would have more: a price, or an id with digits.
    sample, has_room = [row for _, row in islice(table.rows(), _SAMPLED)], len(table.columns or ()) > 2
    sample = [row for row in sample if sum(bool(_cell(cell)) for cell in row.values()) > 1]
    has_codes = bool(id_ and _mostly(sample, id_, lambda cell: bool(_DIGIT.search(cell))))
    has_prices = any(
        2 * sum(bool(row.get(name)) for row in sample) >= len(sample) for name in columns.fields.get("price", ())
    )
    heading, passed = "", {"totals": list[int](), "headings": list[int]()}
    for number, row in table.rows():
        code, name = _cell(row.get(id_)), _cell(row.get(title))
        if code and name and _DIGIT.search(code):
            yield number, {**row, HEADING: heading} if heading else row
            continue
        cells = list(filter(None, map(_cell, row.values())))
        is_lone = len(cells) == 1 and has_room and not _DIGIT.search(cells[0])
        if _is_total(name or code, is_bare=bool(id_) and not (code and name)) or (
            code and name and key(code) in TOTAL_KEYS
        ):
            passed["totals"].append(number)
        elif is_lone and (has_codes if not name else has_prices and bool(id_) and not code):
            passed["headings"].append(number)
            heading = text(cells[0])
        else:
            yield number, {**row, HEADING: heading} if heading else row
    for what, numbers in passed.items():
        if numbers and not is_quiet:
            table.note(f"passed over the rows that are {what}: {len(numbers):,}, first in row {numbers[0]}")


def _cell(value: object) -> str:
    return as_written(value).strip()


def _is_total(cell: str, is_bare: bool) -> bool:
    """Without an id, "Total tools" is one too. "Total Quartz 5W-30" is an oil."""
    if len(cell) > _LONGEST_TOTAL or _DIGIT.search(cell):
        return False
    return key(cell) in TOTAL_KEYS or (is_bare and key(cell.partition(" ")[0]) in TOTAL_KEYS)

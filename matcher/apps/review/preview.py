"""How an uploaded file is read, for a person to check and correct before it is matched."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any

from offermatch.apps.review.cards import View
from offermatch.core.errors import InputError
from offermatch.core.records import Offer, Product, Record
from offermatch.io.columns import ATTRIBUTE, IGNORE, Choices, Columns, checked_choices, resolve
from offermatch.io.exports import export_of
from offermatch.io.files import InputFile
from offermatch.io.names import FIELD_KEYS, SELLER, key
from offermatch.io.parsers.workbook import SheetError, is_workbook, sheet_names
from offermatch.io.reader import Reader, Role, product_rows
from offermatch.io.sources import ATTRIBUTES, Input, Row, Rows, Table
from offermatch.io.suppliers import corrected_choices
from offermatch.io.tables import open_file
from offermatch.io.values import as_written

ROLES = (*FIELD_KEYS, SELLER, ATTRIBUTE, IGNORE)
ALL_SHEETS = "*"  # which no sheet can be named
_CHECKED, _SHOWN, _LONGEST_CELL = 200, 4, 200  # rows, rows and characters


@dataclass(frozen=True)
class Reading:
    """What the person has chosen. The rest is recognised."""

    sheet: str | None = None
    header_row: int | None = None
    encoding: str | None = None
    roles: Mapping[str, str] = field(default_factory=dict)  # for a column, one of ROLES


def opened(path: Path, name: str, reading: Reading) -> Input:
    """Where the sheet or the title is in doubt, the likeliest is taken, since the person sees the outcome."""
    file = InputFile(path, reading.encoding, name)
    try:
        table = (
            _all_sheets(file) if reading.sheet == ALL_SHEETS else open_file(file, reading.sheet, (), reading.header_row)
        )
    except SheetError as error:
        return opened(path, name, replace(reading, sheet=error.sheets[0]))
    choices: dict[str, list[str]] = defaultdict(list)
    for column, role in reading.roles.items():
        choices[role] += [column] * (column in (table.columns or ()))
    choices = {role: columns for role, columns in choices.items() if columns}
    if "title" not in choices and (title := _likeliest_title(table, checked_choices(choices))):
        choices["title"] = [title]
    return Input(table, columns=choices)


def _all_sheets(file: InputFile) -> Table:
    tables = [open_file(file, sheet) for sheet in offer_sheets(file.path, file.name)] or [open_file(file)]
    if len({frozenset(map(key, table.columns or ())) for table in tables}) > 1:
        raise InputError(f"The sheets of {file.name} have different columns. Match them one at a time.")
    names = {key(name): name for name in tables[0].columns or ()}

    def rows() -> Rows:
        return ((n, {names[key(name)]: cell for name, cell in row.items()}) for one in tables for n, row in one.rows())

    return Table(file.name, rows, tables[0].columns, f"Excel, {len(tables)} sheets", sheet=ALL_SHEETS, is_grid=True)


def offer_sheets(path: Path, name: str) -> Sequence[str]:
    """Of a workbook that has offers on several, the likeliest first."""
    try:
        if is_workbook(file := InputFile(path, None, name)):
            open_file(file, None, (), None)
    except SheetError as error:
        return error.sheets
    return ()


def preview(path: Path, name: str, reading: Reading, role: Role) -> tuple[View, list[Record]]:
    """And the first records. With an `error`, it holds what could be read before that."""
    records: list[Record] = []
    view: View = {"sheets": [], "columns": [], "rows": [], "notes": [], "roles": ROLES, "error": ""}
    try:
        file = InputFile(path, reading.encoding, name)
        view["sheets"] = sheet_names(file) if is_workbook(file) else []
        source = opened(path, name, reading)
        table = source.source
        assert isinstance(table, Table)
        view |= {part: getattr(table, part) for part in ("format", "sheet", "header_row", "encoding")}
        names, columns = _names(table), _resolved(table, _corrected(table, checked_choices(source.columns)))
        view["columns"] = [{"name": name, "role": _role(name, columns)} for name in names]
        rows = _first_rows(table, _SHOWN)
        view["rows"] = [[as_written(row.get(name))[:_LONGEST_CELL] for name in names] for row in rows]
        reader: Reader[Any] = Reader(source, role, Product if role == "catalog" else Offer)
        records += (entry.record for entry in islice(reader.entries(quiet=True), _CHECKED))
        sellers = {record.seller for record in records if isinstance(record, Offer)} - {""}
        view |= {
            "sellers": sorted(sellers),
            "notes": reader.notes(plain=True),
            "offer_sheets": offer_sheets(path, name),
        }
    except InputError as error:
        view["error"] = error.plain
    return view, records


def _likeliest_title(table: Table, choices: Choices) -> str | None:
    """None where the title is recognised. Otherwise the wordiest column that no other field has."""
    try:
        if _resolved(table, _corrected(table, choices)).fields.get("title"):
            return None
    except InputError:  # several could be it
        pass
    columns, rows = _resolved(table, {**choices, "title": []}), _first_rows(table, _CHECKED)
    taken = {name for names in (*columns.fields.values(), *choices.values()) for name in names}
    free = [name for name in _names(table) if name not in taken] or columns.fields.get("description", [])
    return max(free, key=lambda name: _words(name, rows), default=None)


def _words(column: str, rows: Sequence[Row]) -> int:
    cells = {as_written(row.get(column)) for row in rows}
    return sum(min(sum(word.isalpha() for word in cell.split()), 8) for cell in cells)


def _names(table: Table) -> list[str]:
    return [name for name in table.columns or () if name != ATTRIBUTES]


def _resolved(table: Table, choices: Choices) -> Columns:
    return resolve(_names(table), table.name, choices, False, export_of(table))


def _corrected(table: Table, choices: Choices) -> Choices:
    return {**choices, **corrected_choices(table, _resolved(table, choices), choices)}


def _first_rows(table: Table, count: int) -> list[Row]:
    return [row for _, row in islice(product_rows(table), count)]


def _role(name: str, columns: Columns) -> str:
    fields = (role for role, names in columns.fields.items() if name in names and role in ROLES)
    return next(fields, ATTRIBUTE if name in columns.attributes else IGNORE)

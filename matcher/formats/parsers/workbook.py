"""Excel workbooks."""

import re
import zipfile
import zlib
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import islice
from typing import Any

import fastexcel

from offermatch.errors import InputError
from offermatch.formats import limits
from offermatch.formats.files import InputFile
from offermatch.formats.names import CONTACT_KEYS
from offermatch.formats.parsers.grid import HEADER_WITHIN, Lines, filled, grid_table, known_names
from offermatch.formats.sources import Table

_FILLED_CELL = re.compile(rb'c r="([A-Z]{1,3})([0-9]{1,9})"[^<>]{0,200}(?<!/)>')


class SheetError(InputError):
    """The sheet to read is in doubt. The likeliest is first among the `sheets`."""

    def __init__(self, message: str, sheets: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.sheets = sheets


def sheet_names(file: InputFile) -> list[str]:
    with _opened(file) as workbook:
        return list(workbook.sheet_names)


def read_workbook(file: InputFile, sheet: str | None, known: Collection[str], header_row: int | None = None) -> Table:
    with _opened(file) as workbook:
        names = workbook.sheet_names
        sheet = next((name for name in names if name.casefold() == (sheet or "").casefold()), sheet)
        if sheet is not None and sheet not in names:
            raise InputError(f"{file.name} has no sheet '{sheet}'; it has {', '.join(map(repr, names))}. Choose one.")
        loaded = [
            workbook.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
            for name in ([sheet] if sheet else names)
        ]
        sheets = {one.name: one.to_arrow() for one in [one for one in loaded if one.visible == "visible"] or loaded}
    chosen = _only_sheet(file.name, sheets, known)
    table = grid_table(file.name, partial(_lines, sheets[chosen]), known, header_row)
    table.format, table.sheet = f"Excel, sheet '{chosen}'", chosen
    if len(loaded) > 1:
        table.notes.append(f"read only the sheet '{chosen}'; --sheet chooses another")
    return table


@contextmanager
def _opened(file: InputFile) -> Iterator[Any]:
    try:
        _check_size(file)
        yield fastexcel.read_excel(file.path.read_bytes())
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, fastexcel.FastExcelError) as error:
        raise InputError(f"{file.name} is cut short, damaged or not a workbook. Save it again as .xlsx.") from error


def _only_sheet(name: str, sheets: dict[str, Any], known: Collection[str]) -> str:
    """A list of people has a column "Name" too, and is known by its addresses and telephone numbers."""
    tops = {title: [row for _, row in islice(filled(_lines(cells)), HEADER_WITHIN)] for title, cells in sheets.items()}
    used = [title for title, top in tops.items() if top]
    used = [title for title in used if not any(_lists_people(row, known) for row in tops[title])] or used
    fitting = [title for title in used if any(known_names(row, known) for row in tops[title])] or used
    if len(fitting) > 1:
        raise SheetError(
            f"{name} has several sheets: {', '.join(map(repr, fitting))}. Choose one with --sheet.",
            sorted(fitting, key=lambda title: -sheets[title].num_rows),
        )
    return (fitting or list(sheets))[0]


def _lists_people(row: Sequence[str], known: Collection[str]) -> bool:
    return known_names(row, known) == 1 and known_names(row, CONTACT_KEYS) > 0


def _lines(cells: Any) -> Lines:
    for start in range(0, cells.num_rows, 1_000):
        columns = [column.to_pylist() for column in cells.slice(start, 1_000).columns]
        for number, row in enumerate(zip(*columns, strict=True), start + 1):
            yield number, [cell or "" for cell in row]


def _check_size(file: InputFile) -> None:
    """A sheet is read into a full grid, so one stray cell in a far corner would take all memory."""
    with zipfile.ZipFile(file.path) as archive:
        limits.check_unpacked(file.name, file.path.stat().st_size, sum(part.file_size for part in archive.infolist()))
        for part in archive.infolist():
            width = height = 0
            with archive.open(part) as stream:
                tail = b""
                while chunk := stream.read(2**20):
                    if found := _FILLED_CELL.findall(tail + chunk):
                        width = max(width, *map(_column_number, {letters for letters, _ in found}))
                        height = max(height, *(int(row) for _, row in found))
                    tail = chunk[-256:]
            limits.check_width(file.name, width)
            if width * height > limits.SHEET_CELLS:
                raise InputError(
                    f"{file.name} has a sheet of {height:,} rows by {width} columns, over the limit of "
                    f"{limits.SHEET_CELLS:,} cells. Delete stray cells, or save it as CSV."
                )


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters)))

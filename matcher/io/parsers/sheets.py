"""The sheets of .xlsx, .ods and .xls files, as text."""

import struct
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from io import BytesIO, StringIO
from typing import Any, NamedTuple

from offermatch.core.errors import InputError
from offermatch.io.files import ZIP, InputFile
from offermatch.io.values import as_written

Merged = tuple[int, int, int]  # its first and last row, and its first column; all from 0


class Cells(NamedTuple):
    rows: list[list[Any]]
    merged: list[Merged]

    def lines(self) -> Iterator[tuple[int, list[str]]]:
        """A cell that is merged downwards holds for each of its rows. One that is merged across is a heading."""
        width, starting = max(map(len, self.rows), default=0), sorted(self.merged, reverse=True)
        repeated: dict[int, tuple[int, str]] = {}
        for number, row in enumerate(self.rows):
            cells = [*map(as_written, row), *[""] * (width - len(row))]
            while starting and starting[-1][0] <= number:
                if (column := (merged := starting.pop())[2]) < width:
                    repeated[column] = merged[1], cells[column]
            for column, (last, value) in repeated.items() if any(cells) else ():
                cells[column] = value if number <= last else cells[column]
            yield number + 1, cells


class Sheet(NamedTuple):
    name: str
    is_visible: bool
    read: Callable[[], Cells]


@contextmanager
def sheets_of(file: InputFile) -> Iterator[list[Sheet]]:
    import python_calamine
    import xlrd
    from lxml import etree

    damaged = zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, etree.XMLSyntaxError, struct.error
    damaged_old = xlrd.XLRDError, xlrd.compdoc.CompDocError, AssertionError, LookupError, UnicodeError
    try:
        yield _of_zipped(file) if file.head(4) == ZIP else _of_old_excel(file)
    except (*damaged, *damaged_old, python_calamine.CalamineError) as error:
        raise InputError(
            f"{file.name} is cut short, damaged, encrypted or not a workbook. Save it again as .xlsx, with no password."
        ) from error


def _of_zipped(file: InputFile) -> list[Sheet]:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    from offermatch.io.parsers.extents import survey

    spans = survey(file)
    workbook = CalamineWorkbook.from_filelike(BytesIO(file.path.read_bytes()))

    def read(name: str) -> Cells:
        sheet = workbook.get_sheet_by_name(name)
        merged = [(first[0], last[0], first[1]) for first, last in sheet.merged_cell_ranges or ()]
        return Cells(sheet.to_python(skip_empty_area=False), merged + spans.get(name, []))

    listed = (one for one in workbook.sheets_metadata if one.typ == SheetTypeEnum.WorkSheet)
    return [Sheet(one.name, one.visible == SheetVisibleEnum.Visible, partial(read, one.name)) for one in listed]


def _of_old_excel(file: InputFile) -> list[Sheet]:
    """Its format keeps a sheet below the limit of cells. Ragged rows keep a far cell from filling a whole grid."""
    import xlrd

    from offermatch.io.parsers.extents import Budget

    settings = {"formatting_info": True, "ragged_rows": True, "on_demand": True, "logfile": StringIO()}
    book = xlrd.open_workbook(file_contents=file.path.read_bytes(), **settings)

    def value(cell: Any) -> Any:
        if cell.ctype == xlrd.XL_CELL_DATE and 0 < cell.value < 100_000:
            return xlrd.xldate_as_datetime(cell.value, book.datemode)
        if cell.ctype == xlrd.XL_CELL_BOOLEAN:
            return bool(cell.value)
        return "" if cell.ctype == xlrd.XL_CELL_ERROR else cell.value

    def read(sheet: Any) -> Cells:
        Budget(file).take(
            sum(len(cell.value) for row in sheet.get_rows() for cell in row if isinstance(cell.value, str))
        )
        merged = [(first, end - 1, column) for first, end, column, _ in sheet.merged_cells]
        return Cells([list(map(value, row)) for row in sheet.get_rows()], merged)

    return [Sheet(sheet.name, not sheet.visibility, partial(read, sheet)) for sheet in book.sheets()]

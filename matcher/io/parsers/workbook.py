"""Workbooks: choosing the sheet."""

from collections.abc import Collection, Sequence
from itertools import islice

from offermatch.core.errors import InputError, Remedy
from offermatch.io.files import ZIP, InputFile
from offermatch.io.names import CONTACT_KEYS
from offermatch.io.parsers.grid import HEADER_WITHIN, filled, grid_table, known_names
from offermatch.io.parsers.sheets import Cells, sheets_of
from offermatch.io.sources import Table


class SheetError(InputError):
    """The sheet to read is in doubt. The likeliest is first among the `sheets`."""

    def __init__(self, problem: str, remedy: Remedy | None = None, sheets: Sequence[str] = ()) -> None:
        super().__init__(problem, remedy)
        self.sheets = sheets


def is_workbook(file: InputFile) -> bool:
    return file.head(4) in (ZIP, b"\xd0\xcf\x11\xe0")


def sheet_names(file: InputFile) -> list[str]:
    with sheets_of(file) as sheets:
        return [sheet.name for sheet in sheets]


def read_workbook(file: InputFile, sheet: str | None, known: Collection[str], header_row: int | None = None) -> Table:
    with sheets_of(file) as sheets:
        wanted = [one for one in sheets if (one.name.casefold() == sheet.casefold() if sheet else one.is_visible)]
        if not wanted:
            listed = ", ".join(repr(one.name) for one in sheets)
            raise InputError(
                f"{file.name} has no sheet {repr(sheet) if sheet else 'in view'}; it has {listed}. Choose one."
            )
        cells = {one.name: one.read() for one in wanted}
    chosen = _only_sheet(file.name, cells, known)
    table = grid_table(file.name, cells[chosen].lines, known, header_row)
    table.format, table.sheet = f"Excel, sheet '{chosen}'", chosen
    if len(sheets) > 1 and not sheet:
        table.note(f"read only the sheet '{chosen}'", Remedy("--sheet chooses another"))
    return table


def _only_sheet(name: str, sheets: dict[str, Cells], known: Collection[str]) -> str:
    """A list of people has a column "Name" too, and is known by its addresses and telephone numbers."""
    tops = {title: [row for _, row in islice(filled(cells.lines()), HEADER_WITHIN)] for title, cells in sheets.items()}
    used = [title for title, top in tops.items() if top]
    used = [title for title in used if not any(_lists_people(row, known) for row in tops[title])] or used
    fitting = [title for title in used if any(known_names(row, known) for row in tops[title])] or used
    if len(fitting) > 1:
        raise SheetError(
            f"{name} has several sheets: {', '.join(map(repr, fitting))}.",
            Remedy("Choose one with --sheet.", "Choose one."),
            sorted(fitting, key=lambda title: -len(sheets[title].rows)),
        )
    return (fitting or list(sheets))[0]


def _lists_people(row: Sequence[str], known: Collection[str]) -> bool:
    return known_names(row, known) == 1 and known_names(row, CONTACT_KEYS) > 0

"""Reading a file that a test has just written."""

from typing import NamedTuple

from offermatch import Input, Offer
from offermatch.io.reader import Reader


class Read(NamedTuple):
    records: list[Offer]
    notes: str


def read(path, data=None, **directions):
    if data is not None:
        path.write_bytes(data.encode() if isinstance(data, str) else data)
    reader = Reader(Input(path, **directions), "offers", Offer)
    return Read([entry.record for entry in reader.entries(quiet=True)], "\n".join(reader.notes()))


def write_workbook(path, sheets):
    import xlsxwriter

    with xlsxwriter.Workbook(path) as workbook:
        for name, rows in sheets.items():
            sheet = workbook.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return path

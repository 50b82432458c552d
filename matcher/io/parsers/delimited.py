"""CSV and TSV."""

import codecs
import csv
import re
from collections.abc import Collection, Iterator
from functools import partial
from typing import Literal, TextIO

from offermatch.core.errors import InputError
from offermatch.io import limits
from offermatch.io.files import InputFile
from offermatch.io.parsers.grid import HEADER_WITHIN, Lines, grid_table, known_names
from offermatch.io.sources import Table
from offermatch.io.writing import restored

_DELIMITERS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
_SAMPLE = 20_000  # characters in which the header is looked for
_SPREADSHEET_COLUMNS = 16_384  # Excel may pad each row with this many separators


def read_delimited(file: InputFile, known: Collection[str], header_row: int | None = None) -> Table:
    csv.field_size_limit(max(csv.field_size_limit(), limits.FIELD_CHARACTERS))
    delimiter = _delimiter(file, known)
    quoting: Literal[0, 3] = csv.QUOTE_NONE if delimiter == "\t" and _has_bare_quotes(file) else csv.QUOTE_MINIMAL
    table = grid_table(file.name, partial(_lines, file, delimiter, quoting), known, header_row)
    if quoting == csv.QUOTE_NONE:
        table.note("its quotes are not in pairs, so they were read as text; check that the file is complete")
    if not file.tail(4).rstrip(b"\0").endswith((b"\n", b"\r")):
        table.note("the last row has no line end; check that the file is complete")
    table.format = f"CSV with {_DELIMITERS[delimiter]}" if delimiter in _DELIMITERS else "CSV of one column"
    with file.text() as stream:
        line_end = "\r\n" if stream.readline(_SAMPLE).endswith("\r\n") else "\n"
    encoding = "utf-8-sig" if file.head(3) == codecs.BOM_UTF8 else file.encoding
    table.dialect = {
        "delimiter": delimiter if delimiter in _DELIMITERS else ",",
        "encoding": encoding,
        "line_end": line_end,
    }
    return table


def _delimiter(file: InputFile, known: Collection[str]) -> str:
    """Only the header is asked: titles and decimal commas mislead."""
    import clevercsv

    with file.text() as stream:
        lines = [line for line in stream.read(_SAMPLE).splitlines() if line.strip()][:HEADER_WITHIN]
    plain = str.maketrans(dict.fromkeys(_DELIMITERS, ","))
    header = max(lines, key=lambda line: known_names(line.translate(plain).split(","), known), default="")
    is_prose = all(set(re.findall(r"[,;\t|].?", line)) <= {", "} for line in lines)
    if is_prose and not known_names(header.split(","), known):  # a list of titles, with no header
        return "\x1f"
    dialect = clevercsv.Detector().detect(f"{header}\n" * 2, delimiters=list(_DELIMITERS))
    return str((dialect and dialect.delimiter) or "\x1f")


def _has_bare_quotes(file: InputFile) -> bool:
    """Spreadsheets quote the fields of a TSV. Feeds do not, and there a title may begin with a quote."""
    try:
        for _ in _lines(file, "\t", csv.QUOTE_MINIMAL):
            pass
    except _QuotingError:
        return True
    return False


class _QuotingError(InputError):
    pass


def _lines(file: InputFile, delimiter: str, quoting: Literal[0, 3]) -> Lines:
    number = size = 0
    remedy = "Close every quoted field, double the quotes inside it, and check that the file is complete."

    def bounded(stream: TextIO) -> Iterator[str]:
        nonlocal size
        while line := stream.readline(limits.RECORD_BYTES + 1):
            if (size := size + len(line)) > limits.RECORD_BYTES:
                raise limits.too_large(f"{file.name}, row {number + 1}")
            yield line

    with file.text() as stream:
        reader = csv.reader(bounded(stream), delimiter=delimiter, quoting=quoting, skipinitialspace=True, strict=True)
        line = 0
        try:
            for number, cells in enumerate(reader, 1):
                if reader.line_num > line + 1 and _swallowed_rows(cells, delimiter):
                    raise _QuotingError(f"{file.name}, row {number}: a quote runs on into the next rows. {remedy}")
                if len(cells) > _SPREADSHEET_COLUMNS:
                    limits.check_width(f"{file.name}, row {number}", len(cells))
                size, line = 0, reader.line_num
                yield number, list(map(restored, cells))
        except csv.Error as error:
            if "field limit" in str(error):
                raise limits.too_long(f"{file.name}, row {number + 1}") from error
            raise _QuotingError(f"{file.name}, row {number + 1}: {error}. {remedy}") from error


def _swallowed_rows(cells: list[str], delimiter: str) -> bool:
    """A stray quote is closed by a later 12", and the rows between would vanish into one field.

    Such a field holds exactly the separators of those rows, and unlike prose has no space after them.
    """
    for place, cell in enumerate(cells):
        first, *others = cell.splitlines() or [""]
        if others and len(cells) > 1 and delimiter in cell and f"{delimiter} " not in others[-1]:
            counts = [line.count(delimiter) for line in (first, *others)]
            if counts == [len(cells) - 1 - place, *[len(cells) - 1] * (len(others) - 1), place]:
                return True
    return False

"""Any source of records, as numbered rows."""

import csv
import io
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from offermatch.errors import InputError

# A path, a pandas DataFrame, a datasets.Dataset, or an iterable of mappings, titles or records.
Source = str | os.PathLike[str] | Iterable[Any]

_DIALECT_SAMPLE = 20_000


@dataclass(frozen=True)
class Table:
    name: str  # for messages
    rows: Iterable[tuple[int, Any]]  # each with the number that its user sees
    columns: list[str] | None = None  # known only for a file

    def place(self, number: int) -> str:
        return f"{self.name}, row {number}"


def source_name(source: Source | None, role: str) -> str:
    """For messages: the path, where there is one."""
    return str(source) if isinstance(source, str | os.PathLike) else role


def open_table(source: Source, role: str) -> Table:
    if isinstance(source, str | os.PathLike):
        return _read_csv(Path(source))
    if hasattr(source, "itertuples"):
        frame: Any = source
        source = frame.astype(object).where(frame.notna(), None).to_dict("records")
    if isinstance(source, Mapping) or not isinstance(source, Iterable):
        raise InputError(f"{role}: expected a path or a list of records, got one {type(source).__name__}.")
    return Table(role, enumerate(source, 1))


def _read_csv(path: Path) -> Table:
    import clevercsv

    text = _read_text(path)
    dialect = clevercsv.Detector().detect(text[:_DIALECT_SAMPLE], delimiters=[",", ";", "\t", "|"])
    lines = _numbered_lines(path, text, (dialect and dialect.delimiter) or ",")
    _, header = next(lines, (0, []))
    header = [name.strip() for name in header]
    if not header:
        raise InputError(f"{path} is empty. It needs a header row, such as: id,title")
    for name in filter(None, header):
        if [other.casefold() for other in header].count(name.casefold()) > 1:
            raise InputError(f"{path}: the column '{name}' appears twice in the header. Rename or remove one.")
    return Table(str(path), ((number, _named_cells(path, number, header, cells)) for number, cells in lines), header)


def _read_text(path: Path) -> str:
    import chardet

    try:
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path.") from error
    encoding = chardet.detect(data, max_bytes=len(data) or 1)["encoding"]
    if encoding is None:
        raise InputError(f"{path} is not a text file. Save it as CSV.")
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: not valid {encoding}. Save the file as UTF-8.") from error


def _numbered_lines(path: Path, text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    number = 0
    try:
        for number, cells in enumerate(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, strict=True), 1):
            if any(cell.strip() for cell in cells):
                yield number, cells
    except csv.Error as error:
        raise InputError(
            f"{path}, row {number + 1}: {error}. Close every quoted field, and double the quotes inside it."
        ) from error


def _named_cells(path: Path, number: int, header: list[str], cells: list[str]) -> dict[str, str]:
    named = max(position for position, name in enumerate(header, 1) if name)
    if len(cells) < named or any(cell.strip() for cell in cells[len(header) :]):
        raise InputError(
            f"{path}, row {number}: {len(cells)} fields, but the header has {len(header)}. "
            "Put quotes around values that hold the separator, and check that the file is complete."
        )
    return {name: cell for name, cell in zip(header, cells, strict=False) if name}

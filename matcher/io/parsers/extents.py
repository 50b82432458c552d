"""How far a zipped workbook's sheets reach.

Each is read into a full grid, so one far cell could take all memory. So could a text that many cells repeat.
"""

import re
import zipfile
from array import array
from collections.abc import Iterator, Sequence
from typing import IO, Any

from lxml import etree

from offermatch.core.errors import InputError
from offermatch.io import limits
from offermatch.io.files import InputFile
from offermatch.io.parsers.xml_stream import forget, name_of

_CHARACTER_BYTES, _CELL_BYTES = 2, 40  # about what the reader and Python hold of each
_ADDRESS = re.compile(r"([A-Z]{1,6})([0-9]{1,12})", re.I)


def survey(file: InputFile) -> dict[str, list[tuple[int, int, int]]]:
    """Refuses what is too large. Returns the merged cells of each sheet of an .ods file, which its reader does not."""
    with zipfile.ZipFile(file.path) as archive:
        limits.check_unpacked(file.name, file.path.stat().st_size, sum(part.file_size for part in archive.infolist()))
        if any(name.casefold().endswith("workbook.bin") for name in archive.namelist()):
            raise InputError(f"{file.name} is a binary workbook (.xlsb), which is not read. Save it as .xlsx.")
        spans, budget = {}, Budget(file)
        shared = (part for part in archive.infolist() if part.filename.casefold().endswith("strings.xml"))
        lengths = array("q", (_length(one) for part in shared for _, one in _ended(archive.open(part), ("si",))))
        for part in archive.infolist():
            with archive.open(part) as stream:
                if part.filename.casefold() == "content.xml":
                    spans = _survey_ods(file.name, stream, budget)
                elif b"<" in stream.peek(16)[:16] and not part.filename.endswith(("Strings.xml", ".vml")):  # type: ignore[attr-defined]
                    _survey_xlsx(file.name, stream, budget, lengths)
        return spans


class Budget:
    """What the cells take in memory counts as unpacked."""

    def __init__(self, file: InputFile) -> None:
        self._name, self._packed, self._used = file.name, file.path.stat().st_size, 0

    def take(self, characters: int, cells: int = 0) -> None:
        self._used += _CHARACTER_BYTES * characters + _CELL_BYTES * cells
        limits.check_unpacked(self._name, self._packed, self._used)


def _length(element: Any) -> int:
    """In an .ods file, one element may stand for any number of spaces."""
    spaces = sum(_number(_attribute(one, "c"), 1) for one in element.iter("{*}s"))
    return spaces + sum(map(len, element.itertext()))


def _survey_xlsx(name: str, stream: IO[bytes], budget: Budget, lengths: Sequence[int]) -> None:
    """`lengths` are those of the shared strings."""
    row = width = height = 0
    for _, element in _ended(stream, ("row",)):
        row, column, characters = _number(element.get("r"), row + 1), 0, 0
        for cell in element:
            address = _ADDRESS.fullmatch(cell.get("r", ""))
            column = _column_number(address[1]) if address else column + 1
            if len(cell):
                width, height = max(width, column), max(height, int(address[2]) if address else row)
            if cell.get("t") == "s":
                shared = (_number(value.text, 0) for value in cell.iterchildren("{*}v"))
                characters += sum(lengths[number] for number in shared if number < len(lengths))
        _check(name, width, height)
        budget.take(characters)
    budget.take(0, width * height)


def _survey_ods(name: str, stream: IO[bytes], budget: Budget) -> dict[str, list[tuple[int, int, int]]]:
    """All of its sheets are read at once, so they share the limit."""
    spans, merged = {}, list[tuple[int, int, int]]()
    row = width = height = earlier = 0
    for tag, element in _ended(stream, ("table", "table-row")):
        if tag == "table":
            budget.take(0, width * height)
            spans[_attribute(element, "name") or ""], earlier = merged, earlier + width * height
            merged, row, width, height = [], 0, 0, 0
            continue
        column, end, characters = 0, row + _number(_attribute(element, "number-rows-repeated"), 1), 0
        for cell in element:
            if (spanned := _number(_attribute(cell, "number-rows-spanned"), 1)) > 1:
                merged.append((row, row + spanned - 1, column))
            column += (repeats := _number(_attribute(cell, "number-columns-repeated"), 1))
            written = [value for key, value in cell.items() if "value" in key or "formula" in key]
            if written or len(cell):
                width, height = max(width, column), end
                characters += repeats * (_length(cell) + sum(map(len, written)))
        _check(name, width, height, earlier)
        budget.take(characters * max(end - row, 1))
        row = end
    return spans


def _ended(stream: IO[bytes], tags: tuple[str, ...]) -> Iterator[tuple[str, Any]]:
    wanted = [f"{{*}}{tag}" for tag in tags]
    for _, element in etree.iterparse(
        stream, tag=wanted, resolve_entities=False, remove_comments=True, remove_pis=True
    ):
        yield name_of(element), element
        forget(element)


def _attribute(element: Any, name: str) -> str | None:
    return next((value for written, value in element.items() if written.endswith(f"}}{name}")), None)


def _number(written: str | None, otherwise: int) -> int:
    digits = (written or "").strip().removeprefix("+")
    return int(digits.lstrip("0")[:18] or 0) if digits.isdecimal() else otherwise


def _column_number(letters: str) -> int:
    return sum((ord(letter) - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters.upper())))


def _check(name: str, width: int, height: int, earlier: int = 0) -> None:
    limits.check_width(name, width)
    if earlier + width * height > limits.SHEET_CELLS:
        raise InputError(
            f"{name} has a sheet of {height:,} rows by {width} columns, over the limit of "
            f"{limits.SHEET_CELLS:,} cells. Delete stray cells, or save it as CSV."
        )

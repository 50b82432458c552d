"""Any source of records, as numbered rows. A file's kind is told by its content."""

import os
import re
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from offermatch.errors import InputError
from offermatch.formats.files import InputFile
from offermatch.formats.names import FIELD_KEYS, WEAK_KEYS, key
from offermatch.formats.sources import Input, Source, Table

_USUAL = frozenset(name for names in (*FIELD_KEYS.values(), *WEAK_KEYS.values()) for name in names)
_XML = re.compile(r"\s*<[?!\w]")
_JSON = re.compile(r'\s*(?:\{\s*["}]|\[\s*[\[{"\]])')


def open_table(source: Source, role: str, wanted: Collection[str] = ()) -> Table:
    """`wanted` are column names that show the header, besides the usual ones."""
    given = source if isinstance(source, Input) else Input(source)
    rows: Any = given.source
    if isinstance(rows, Table):
        return rows
    if isinstance(rows, str | os.PathLike):
        chosen = [name for names in given.columns.values() for name in ([names] if isinstance(names, str) else names)]
        return open_file(InputFile(rows, given.encoding), given.sheet, [*wanted, *chosen])
    if hasattr(rows, "itertuples"):
        rows = rows.astype(object).where(rows.notna(), None).to_dict("records")
    if isinstance(rows, Mapping) or not isinstance(rows, Iterable):
        raise InputError(f"{role}: expected a path or a list of records, got one {type(rows).__name__}.")
    return Table(role, lambda: enumerate(rows, 1))


def open_file(
    file: InputFile, sheet: str | None = None, wanted: Collection[str] = (), header_row: int | None = None
) -> Table:
    known = _USUAL.union(map(key, wanted)) - {""}
    head = file.head(4)
    if head == b"PK\x03\x04":
        from offermatch.formats.parsers.workbook import read_workbook

        return read_workbook(file, sheet, known, header_row)
    if head == b"PAR1":
        from offermatch.formats.parsers.parquet import read_parquet

        return read_parquet(file)
    if head == b"\xd0\xcf\x11\xe0":
        raise InputError(f"{file.name} is an old or encrypted Excel file. Save it as .xlsx, without a password.")
    with file.text(errors="replace") as stream:
        opening = stream.read(2_000)
    if _XML.match(opening):
        from offermatch.formats.parsers.feeds import read_feed

        return read_feed(file)
    if _JSON.match(opening):
        from offermatch.formats.parsers.json_files import read_json

        table = read_json(file, known)
    else:
        from offermatch.formats.parsers.delimited import read_delimited

        table = read_delimited(file, known, header_row)
    table.encoding = file.encoding
    if not file.given_encoding and not file.encoding.startswith("utf"):
        table.notes.append(f"the encoding was guessed to be {file.encoding}; if accents look wrong, give --encoding")
    return table

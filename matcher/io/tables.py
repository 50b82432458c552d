"""Any source of records, as numbered rows. A file's kind is told by its content."""

import os
import re
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from offermatch.core.errors import InputError, Remedy
from offermatch.io.files import InputFile
from offermatch.io.names import FIELD_KEYS, SUPPLIERS_ID_KEYS, WEAK_KEYS, key
from offermatch.io.parsers.frames import frame_table
from offermatch.io.parsers.workbook import is_workbook, read_workbook
from offermatch.io.sources import Input, Source, Table
from offermatch.runtime.optional import require

_USUAL = frozenset(name for names in (*FIELD_KEYS.values(), *WEAK_KEYS.values(), SUPPLIERS_ID_KEYS) for name in names)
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
    if frame := frame_table(rows, role, _USUAL):
        return frame
    if isinstance(rows, Mapping) or not isinstance(rows, Iterable):
        raise InputError(f"{role}: expected a path or a list of records, got one {type(rows).__name__}.")
    return Table(role, lambda: enumerate(rows, 1), is_repeatable=isinstance(rows, Collection))


def open_file(
    file: InputFile, sheet: str | None = None, wanted: Collection[str] = (), header_row: int | None = None
) -> Table:
    known = _USUAL.union(map(key, wanted)) - {""}
    if is_workbook(file):
        return read_workbook(file, sheet, known, header_row)
    if file.head(4) == b"PAR1":
        require("Reading Parquet", "pyarrow")
        from offermatch.io.parsers.parquet import read_parquet

        return read_parquet(file)
    with file.text(errors="replace") as stream:
        opening = stream.read(2_000)
    if _XML.match(opening):
        from offermatch.io.parsers.feeds import read_feed

        return read_feed(file)
    if _JSON.match(opening):
        from offermatch.io.parsers.json_files import read_json

        table = read_json(file, known)
    else:
        from offermatch.io.parsers.delimited import read_delimited

        table = read_delimited(file, known, header_row)
    table.encoding = file.encoding
    if not file.given_encoding and not file.encoding.startswith("utf"):
        remedy = Remedy("if accents look wrong, give --encoding", "if accents look wrong, choose another encoding")
        table.note(f"the encoding was guessed to be {file.encoding}", remedy)
    return table

"""Results as CSV, Excel, JSON or Parquet, by the file's extension."""

import csv
import math
import re
import tempfile
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, compress, islice
from typing import Any, NamedTuple

from offermatch.core.errors import InputError, Remedy
from offermatch.core.records import Match, Offer, Record, RowNumber
from offermatch.io.names import key
from offermatch.io.output import binary_file, extension, output_file
from offermatch.io.values import as_json, text
from offermatch.runtime.optional import require

_FORMULA = re.compile(r"'*\s*[=+\-@]")
_CALL = re.compile(r"\s*(?:[=@]|[+-].*(?:\w\(|\|))", re.S)  # a formula that could do something
_NUMBER = re.compile(r"[+-][0-9]+(?:\.[0-9]+)?")
_EXCEL_ROWS, _EXCEL_CHARACTERS = 1_048_576, 32_767
_ROW_GROUP = 10_000
MATCH_COLUMNS = (
    "offer_id",
    "decision",
    "product_id",
    "candidate_id",
    "probability",
    "offer_title",
    "candidate_title",
    "reasons",
    "original_decision",  # tells a person's corrections from the rest, when the file is imported
)
JUDGE_COLUMN = "judge"
DETAILS = ("brand", "category", "gtin", "mpn", "price", "currency", "description", "attributes")
DETAILS_COLUMN = "offer_details"  # a feed's other columns are the seller's own, and may mean anything
_LONGEST_DESCRIPTION = 10_000  # a spreadsheet's cell has a limit
PROBABILITIES = "probability", JUDGE_COLUMN
RECORD_COLUMNS = ("id", "title", "brand", "category", "gtin", "mpn", "price", "attributes", "currency", "description")
PRODUCT_COLUMNS = (*RECORD_COLUMNS, "family_id", "image")


class Dialect(NamedTuple):
    """Of a CSV file. Without the byte-order mark, Excel garbles accents."""

    delimiter: str = ","
    encoding: str = "utf-8-sig"
    line_end: str = "\n"
    is_for_a_shop: bool = False  # which would keep the apostrophe before a text that begins with + or -


def match_table(
    matches: Iterable[Match], has_sellers: bool, has_judge: bool, has_row_numbers: bool
) -> tuple[Sequence[str], Iterable[Sequence[str]]]:
    """The columns, and the rows. Where offers had no ids, their details tell an import so."""
    kept = [True] * len(MATCH_COLUMNS) + [has_sellers, has_judge, has_row_numbers]
    rows = (
        (
            *match_row(one),
            one.offer.seller,
            opinion_cell(one.opinion),
            details_cell(one.offer) if has_row_numbers else "",
        )
        for one in matches
    )
    columns = (*MATCH_COLUMNS, "seller", JUDGE_COLUMN, DETAILS_COLUMN)
    return list(compress(columns, kept)), (list(compress(row, kept)) for row in rows)


def details_cell(offer: Offer) -> str:
    """All that the result's other columns do not say about the offer, so that a label is about exactly this one."""
    details = {name: value for name in DETAILS if (value := getattr(offer, name))}
    if len(offer.description) > _LONGEST_DESCRIPTION:
        del details["description"]
    if isinstance(offer.id, RowNumber):
        details["id"] = ""
    return as_json(details)


def record_row(record: Record, columns: Sequence[str] = RECORD_COLUMNS) -> list[str]:
    return [price_cell(record.price) if name == "price" else text(getattr(record, name)) for name in columns]


def match_row(match: Match) -> tuple[str, ...]:
    best = match.candidates[0].product if match.candidates else None
    return (
        match.offer.id,
        match.decision,
        match.product.id if match.product else "",
        best.id if best else "",
        f"{match.probability:.4f}",
        match.offer.title,
        best.title if best else "",
        "; ".join(match.reasons),
        match.decision,
    )


def opinion_cell(chance: float | None) -> str:
    return "" if chance is None else f"{chance:.2f}"


def price_cell(price: float | None) -> str:
    """Three decimals would be read back as thousands."""
    decimals = next((count for count in (2, 4) if price and round(price, count) == price), 6)
    return f"{price:.{decimals}f}" if price else ""


def unique_names(wanted: Iterable[str], taken: Iterable[str], prefix: str) -> list[str]:
    """Column names, with the prefix where one would be read back as another."""
    names, used = [], {key(name) or name for name in taken}
    for name in wanted:
        while (key(name) or name) in used:
            name = prefix + name
        used.add(key(name) or name)
        names.append(name)
    return names


def write_table(
    path: str,
    columns: Sequence[str],
    rows: Iterable[Sequence[str]],
    numbers: Collection[str] = ("probability",),
    dialect: Dialect | None = None,
) -> None:
    """Every cell is text, except those of the columns in `numbers` where the format has numbers."""
    kind, numeric = extension(path), [name in numbers for name in columns]
    if kind == ".parquet" and any(numeric):  # its columns have one type, so one with any text is all text
        rows = list(rows) if len(numbers) > len(PROBABILITIES) else rows
        for row in rows if isinstance(rows, list) else ():
            numeric = [flag and not isinstance(_number(cell), str) for cell, flag in zip(row, numeric, strict=True)]
    typed = ([_number(cell) if flag else cell for cell, flag in zip(row, numeric, strict=True)] for row in rows)
    if kind == ".xlsx":
        _write_workbook(path, columns, typed)
    elif kind == ".parquet":
        _write_parquet(path, columns, numeric, typed)
    elif kind in (".json", ".jsonl", ".ndjson"):
        _write_json(path, (dict(zip(columns, row, strict=True)) for row in typed), as_list=kind == ".json")
    else:
        delimiter, encoding, line_end, is_for_a_shop = dialect or Dialect()
        guarded = (lambda cell: _inert(cell) if _CALL.match(cell) else cell) if is_for_a_shop else _inert
        with output_file(path, encoding) as stream:
            writer = csv.writer(stream, delimiter="\t" if kind == ".tsv" else delimiter, lineterminator=line_end)
            writer.writerows(map(guarded, row) for row in chain([columns], rows))


def typed_rows(columns: Sequence[str], rows: Iterable[Sequence[str]], numbers: Collection[str]) -> list[dict[str, Any]]:
    """In the columns of `numbers`, a cell is a number, None if it is empty, or else its text."""
    return [
        {name: _number(cell) if name in numbers else cell for name, cell in zip(columns, row, strict=True)}
        for row in rows
    ]


def _number(cell: str) -> float | str | None:
    if cell.isdecimal() and len(cell) < 16:
        return int(cell)
    try:
        number = float(cell.replace(",", "."))
    except ValueError:
        return cell or None
    return number if math.isfinite(number) else None


def _write_json(path: str, rows: Iterable[dict[str, Any]], as_list: bool) -> None:
    with output_file(path) as stream:
        stream.write("[\n" * as_list)
        for number, row in enumerate(rows):
            stream.write("," * bool(number and as_list) + as_json(row) + "\n")
        stream.write("]\n" * as_list)


def _write_parquet(path: str, columns: Sequence[str], numeric: list[bool], rows: Iterator[Sequence[Any]]) -> None:
    require("Writing Parquet", "pyarrow")
    import pyarrow
    from pyarrow import parquet

    schema = pyarrow.schema(zip(columns, ("float64" if flag else "string" for flag in numeric), strict=True))
    with binary_file(path) as stream, parquet.ParquetWriter(stream, schema) as writer:
        while group := list(islice(rows, _ROW_GROUP)):
            writer.write_table(pyarrow.table(list(map(list, zip(*group, strict=True))), schema=schema))


def _write_workbook(path: str, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    import xlsxwriter

    with binary_file(path) as stream, tempfile.TemporaryDirectory() as scratch:
        workbook = xlsxwriter.Workbook(stream, {"constant_memory": True, "tmpdir": scratch})
        sheet = workbook.add_worksheet()
        sheet.freeze_panes(1, 0)
        sheet.set_row(0, None, workbook.add_format({"bold": True}))
        for place, name in enumerate(columns):
            sheet.set_column(place, place, 55 if "title" in name or name == "reasons" else 14)
        for number, row in enumerate(chain([columns], rows)):
            if number == _EXCEL_ROWS or any(len(str(cell)) > _EXCEL_CHARACTERS for cell in row):
                raise InputError(
                    f"cannot take row {number + 1}: Excel holds {_EXCEL_ROWS:,} rows, and {_EXCEL_CHARACTERS:,} "
                    "characters a cell.",
                    Remedy("Write .csv or .parquet instead.", "Download it as CSV instead."),
                    path=path,
                )
            for place, cell in enumerate(row):
                if isinstance(cell, str) and cell.startswith("<r>"):  # xlsxwriter would take it for its own markup
                    sheet.write_rich_string(number, place, *cell[:2], cell[2:])
                elif cell not in (None, ""):
                    (sheet.write_string if isinstance(cell, str) else sheet.write_number)(number, place, cell)
        try:
            workbook.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from error


def _inert(cell: str) -> str:
    """Keep a spreadsheet from running text as a formula. A plain number such as -12 is no formula."""
    if "\r" in cell and "\n" not in cell:  # csv would not quote it, and the row would end there
        cell = cell.replace("\r", "\n")
    return f"'{cell}" if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell


def restored(cell: str) -> str:
    """A cell of a CSV file as it was before `write_table` guarded it, or a shop wrote ="007" to keep its zeros."""
    if not cell.startswith(("'", '="')):
        return cell
    if cell[2:-1].isalnum() and cell[0] + cell[-1] == '="':
        return cell[2:-1]
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell

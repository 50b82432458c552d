"""A table's rows to checked records, with notes on all that was not taken as it stood."""

import json
import logging
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any, Generic, Literal, NamedTuple, TypeVar

from offermatch.core.errors import InputError, Remedy
from offermatch.core.records import Offer, Product, Record, RowNumber, has_title
from offermatch.core.sellers import folded_name
from offermatch.core.terms import Terms
from offermatch.facts import conditions
from offermatch.facts.barcodes import parse_barcodes
from offermatch.io import limits, values
from offermatch.io.columns import Columns, checked_choices, resolve, unit_of
from offermatch.io.exports import export_of
from offermatch.io.ledger import Ledger
from offermatch.io.names import ANSWER, CONDITION_KEYS, FAMILY, FIELD_KEYS, IMAGE, SELLER, key
from offermatch.io.parsers.nested import flattened
from offermatch.io.settings import without_settings
from offermatch.io.sources import ATTRIBUTES, Input, Row, Rows, Source, Table
from offermatch.io.suppliers import HEADING, corrected_choices, is_laid_out, without_layout
from offermatch.io.tables import open_table
from offermatch.io.terms import TermsReader

R = TypeVar("R", bound=Record)
Role = Literal["catalog", "offers", "matches"]

_LOG = logging.getLogger("offermatch")
_PROMOTED = {name: field for field in ("brand", "gtin", "mpn") for name in FIELD_KEYS[field]}
_SCIENTIFIC = re.compile(r"[0-9](?:[.,][0-9]+)?[eE]\+[0-9]+")
_ROWS_NAMED = 10
_SHAPES = 1_000  # sets of keys remembered, for records from memory
_RECORD_COLUMNS = Columns({name: [name] for name in (*FIELD_KEYS, SELLER, FAMILY, IMAGE)})


class Entry(NamedTuple, Generic[R]):
    number: int
    row: Row
    record: R
    product_id: str
    columns: Columns
    terms: Terms


class Reader(Generic[R]):
    def __init__(
        self,
        source: Source,
        role: Role,
        kind: type[R],
        seller: str = "",
        day: str = "",
        currency: str = "",
        is_update: bool = False,
    ) -> None:
        """`seller` is that of every offer, and cannot stand for several in a column.

        Prices are those of the ISO date `day`, or else of today. `currency` only helps to find their decimal mark.
        """
        self._role, self._kind, self._seller = role, kind, values.text(seller)
        self._choices = checked_choices(source.columns) if isinstance(source, Input) else {}
        self.table = open_table(source, role)
        self.export, self._first_seller = export_of(self.table), ""
        self.table.day, self.table.is_catalog, self.is_update = (
            day,
            role == "catalog",
            is_update or self.table.is_update,
        )
        self._terms = TermsReader(self.table, self.export, partial(_again, self.table), currency, self._note)
        self.has_row_numbers = False  # among the ids that were read so far
        self._odd: dict[str, tuple[list[int], str, int]] = {}  # for each oddity: its first rows, a value, how many
        self.dropped: Counter[tuple[str, str]] = Counter()  # cells, by column and kind
        self._resolved: dict[tuple[str, ...], Columns] = {}
        self.columns = None if self.table.columns is None else self._of_file(self.table.columns)

    def entries(self, quiet: bool = False) -> Iterator[Entry[R]]:
        """One seller's ids must differ, except among offers from memory: results in a file are joined on them."""
        self._odd.clear()
        self.dropped.clear()
        ids = Ledger() if self.columns or self._role != "offers" else None
        if self.columns and self.columns.fields.get("title") and is_laid_out(self.table):
            rows = without_layout(self.table, self.columns)
        else:
            rows = product_rows(self.table)
        for position, (number, row) in enumerate(rows, 1):
            row, columns = (row, self.columns) if self.columns else self._of_object(row, self.table.place(number))
            record, product_id, terms = self._record(row, columns, number)
            if terms.is_deleted and self._role == "catalog":
                self._note("rows that are flagged for deletion, and were passed over", number, record.id)
                continue
            if not record.id and not (columns.fields.get("id") and (self.columns or self._role == "catalog")):
                # Where others have ids, a bare number could be one of theirs.
                is_gap = columns.fields.get("id") and columns is not _RECORD_COLUMNS
                record = replace(record, id=RowNumber(f"row {position}" if is_gap else position))
            elif ids:
                record = self._identified(record, number, ids, terms.dated, "date" in columns.terms)
            self.has_row_numbers |= isinstance(record.id, RowNumber)
            yield Entry(number, row, record, product_id, columns, terms)
        for note in self.notes() if not quiet else ():
            _LOG.warning("%s: %s.", self.table.name, note)

    def _identified(self, record: R, number: int, ids: Ledger, dated: str, has_dates: bool) -> R:
        """An offer can do without an id of its own: it is then known by its text."""
        identity = f"{folded_name(record.seller)}\n{record.id}" if isinstance(record, Offer) else record.id
        if record.id and has_dates and self._role != "catalog":
            # An offer may be seen many times, but not under two titles at once.
            if ids.add(identity, [dated, record.title]) or (first := ids.get(identity))[0] != dated:
                return record
            if first[1] == record.title:
                return record
        elif record.id and ids.add(identity, number):
            return record
        if self._role != "catalog":
            self._note(
                f"{'repeated' if record.id else 'empty'} ids, whose offers are known by their text", number, record.id
            )
            return replace(record, id=RowNumber(record.id or f"{self.table.unit} {number}"))
        if not record.id:
            raise InputError(
                f"{self.table.place(number)}: the id is empty.",
                Remedy("Fill it in, or number the rows with --column id=", "Fill it in."),
            )
        raise InputError(
            f"{self.table.place(number)}: the id '{record.id}' is already used in {self.table.unit} "
            f"{ids.get(identity)}.",
            Remedy(
                "Give each row an id of its own, or number the rows with --column id=",
                "Give each row an id of its own.",
            ),
        )

    def single(self, record: Any) -> R:
        self.dropped.clear()
        return self._record(*self._of_object(record, "offer"), 1)[0]

    def notes(self, plain: bool = False) -> list[str]:
        """Complete once the entries have been read. `plain` ones name no option of the command line."""

        def advised(words: str, remedy: Remedy) -> str:
            return "; ".join(filter(None, (words, remedy.plain if plain else remedy.command_line)))

        notes = [advised(words, remedy) for words, remedy in self.table.notes.items()]
        if self.columns and not self.columns.fields.get("id") and self._role != "matches":
            notes.append("there is no id column, so the rows are numbered from 1")
        for what, ((first, *others), value, count) in self._odd.items():
            example = f": '{value[:40]}'" if value else ""
            then = f", then in {', '.join(map(str, others))}" if others else ""
            notes.append(f"{what}: {count:,}, first in {self.table.unit} {first}{example}{then}")
        for column, kind in self.dropped:
            if kind == "bare numbers or codes":
                remedy = Remedy(f'--column "attribute={column}" keeps them')
                notes.append(advised(f"{kind} in '{column}' are not matched", remedy))
        return notes

    def _of_file(self, names: list[str]) -> Columns:
        for name in (name for chosen in self._choices.values() for name in chosen):
            if not has_column(self.table, name):
                raise InputError(
                    f"{self.table.name} has no column '{name}'; it has {_listed(names)}. Name one of them."
                )
        if self._role == "matches" and {"decision", "candidateid"} <= set(map(key, names)):
            raise InputError(
                f"{self.table.name} is a result of offermatch, whose product_id is the model's own answer.",
                Remedy(
                    "Give a file of offers with their true product_id, or record a corrected result with "
                    "`offermatch decisions --import`.",
                    "Give a file of offers with their true product_id.",
                ),
            )
        names, choices = (
            list(dict.fromkeys([*names, *(self.export.added_columns if self.export else ())])),
            self._choices,
        )
        usual = resolve(names, self.table.name, choices, self._role == "matches", self.export)
        corrected = corrected_choices(self.table, usual, choices)
        columns = self._required(names, self.table.name, {**choices, **corrected})
        return columns if self.export else without_settings(columns, (row for _, row in self.table.rows()))

    def _of_object(self, row: Any, place: str) -> tuple[Row, Columns]:
        if isinstance(row, Record) and self._role != "matches":
            return record_cells(row), _RECORD_COLUMNS
        if not isinstance(row, Mapping | str):
            raise InputError(f"{place}: expected a title, a mapping or a record, got {type(row).__name__}.")
        row = {"title": row} if isinstance(row, str) else flattened(row, place)
        if len(row) > limits.COLUMNS:
            raise limits.too_many_attributes(place)
        if (columns := self._resolved.get(names := tuple(row))) is None:
            if len(self._resolved) > _SHAPES:
                self._resolved.clear()
            choices = {"title": ["title"], **self._choices} if "title" in row else self._choices
            if self._role == "offers" and ANSWER in row:
                choices = {ANSWER: [ANSWER], **choices}
            columns = self._resolved[names] = self._required(list(names), place, choices)
        return row, columns

    def _required(self, names: list[str], place: str, choices: Mapping[str, Any]) -> Columns:
        columns = resolve(names, place, choices, self._role == "matches", self.export)
        if self.is_update and self._role == "offers" and columns.fields.get("id"):  # it keeps its stored title
            return columns
        for field in ("title", ANSWER)[: 1 + (self._role == "matches")]:
            if not columns.fields.get(field):
                raise InputError(
                    f"{place} has no column '{field}'; it has {_listed(names)}.",
                    Remedy(f"Rename one, or name it with --column {field}=NAME.", "Choose its column."),
                )
        return columns

    def _record(self, row: Row, columns: Columns, number: int) -> tuple[R, str, Terms]:
        declared = _declared(row[ATTRIBUTES], self.table.place(number)) if ATTRIBUTES in row else {}
        if declared and not declared.keys().isdisjoint(
            titles := columns.fields.get("title", ())
        ):  # as Shopify's first option
            declared = {
                f"{name} option" if name in titles and name in row else name: one for name, one in declared.items()
            }
        cells = {**declared, **row} if declared else row
        if len(cells) > limits.COLUMNS:
            raise limits.too_many_attributes(self.table.place(number))
        for cell in cells.values():
            if isinstance(cell, str) and len(cell) > limits.FIELD_CHARACTERS:
                raise limits.too_long(self.table.place(number))
        fields: dict[str, Any] = {"title": ""}
        for field, names in columns.fields.items():
            for name in names if field != "price" else ():
                if (cell := cells.get(name)) not in (None, ""):
                    fields[field] = values.text(cell)
                    fields[field] *= field == "title" or fields[field] not in values.NULLS
                    if fields[field]:
                        break
            declared = {name: cell for name, cell in declared.items() if name not in names} if declared else declared
        terms = self._terms.read(cells, columns, fields.get("currency", ""), number)
        fields["price"] = self._terms.price(terms)
        if len(stated := fields.get("currency", "")) == len(terms.currency) == 3 and stated.upper() != terms.currency:
            fields["currency"] = terms.currency  # a code that has been replaced, such as RUR
        attributes = self._attributes(cells, declared, columns, fields) if declared or columns.attributes else {}
        for field in ("title", "description", "brand", "category"):
            if field in fields:
                fields[field] = values.without_html(fields[field])
        fields["gtin"] = fields.get("gtin", "").removeprefix("'")
        if HEADING in cells and not fields.get("category"):
            fields["category"] = cells[HEADING]
        if self.export:
            fields["category"] = self.export.category(fields.get("category", ""))
            fields["gtin"] = re.sub(r"(?i)\b(?:ean|upc|gtin|isbn):", "", fields["gtin"])
        if isinstance(cells.get("id"), RowNumber):
            fields["id"] = cells["id"]
        product_id = fields.pop(ANSWER, "")
        seller = fields.pop(SELLER, "")
        self._first_seller = self._first_seller or seller
        if self._seller and seller and folded_name(seller) != folded_name(self._first_seller):
            raise InputError(
                f"{self.table.place(number)}: the seller is '{seller}', and an earlier row's is "
                f"'{self._first_seller}'.",
                Remedy(
                    "Leave --seller out, so that each offer keeps its own.",
                    "Leave the seller's name empty, so that each offer keeps its own.",
                ),
            )
        if (image := fields.pop(IMAGE, "")) and self._kind is Product:
            fields[IMAGE] = values.web_address(image)
        if self._kind is Offer:
            fields[SELLER] = self._seller or seller
            fields.pop(FAMILY, None)
        record = self._kind(**fields, attributes=attributes)
        if self.columns and not terms.is_deleted:
            self._look_over(record, number)
        return record, product_id, terms

    def _attributes(self, cells: Row, declared: Row, columns: Columns, fields: dict[str, Any]) -> dict[str, str]:
        """A declared attribute such as "EAN" fills its field instead."""
        attributes: dict[str, str] = {}
        for name, descriptive in {**dict.fromkeys(declared, True), **columns.attributes}.items():
            if name in columns.left_out or not (cell := values.without_html(values.text(cells.get(name)))):
                continue
            field = _PROMOTED.get(key(name)) if name not in columns.kept else None
            if field and field not in self._choices:
                fields[field] = fields.get(field) or cell
            elif key(name) in CONDITION_KEYS:
                attributes |= {} if conditions.is_new(cell) else {conditions.ATTRIBUTE: conditions.in_words(cell)}
            elif key(name) == "multipack" and cell.isdecimal():
                attributes |= {name: f"{cell}-pack"} if int(cell[:9]) > 1 else {}
            elif name not in columns.kept and (kind := values.noise(cell, descriptive)):
                self.dropped[name, kind] += 1
            else:
                attributes[name] = f"{cell} {_unit(name)}".rstrip() if cell[-1].isdigit() else cell
        return attributes

    def _look_over(self, record: Record, number: int) -> None:
        if _SCIENTIFIC.fullmatch(record.gtin):
            self._note("barcodes that a spreadsheet rounded (export that column as text)", number, record.gtin)
        elif record.gtin and not parse_barcodes(record.gtin):
            self._note("barcodes that are not valid or are a shop's own, and are ignored", number, record.gtin)
        if _SCIENTIFIC.fullmatch(record.id):
            self._note("ids that a spreadsheet rounded (export that column as text)", number, record.id)
        if not has_title(record) and not self.is_update:
            self._note("titles without a letter or digit", number, record.title)

    def _note(self, what: str, number: int, value: str) -> None:
        numbers, example, count = self._odd.get(what, ([], value, 0))
        self._odd[what] = [*numbers, number][:_ROWS_NAMED], example, count + 1


_unit = lru_cache(10_000)(unit_of)


def record_cells(record: Record) -> Row:
    """A row that reads back as this record."""
    cells = {**{name: getattr(record, name) for name in FIELD_KEYS}, ATTRIBUTES: dict(record.attributes)}
    if isinstance(record, Product):
        cells |= {name: value for name in (FAMILY, IMAGE) if (value := getattr(record, name))}
    return {**cells, SELLER: record.seller} if isinstance(record, Offer) and record.seller else cells


def product_rows(table: Table) -> Rows:
    export = export_of(table)
    return export.rows(table) if export else table.rows()


def _again(table: Table) -> Iterator[Row]:
    """The rows once more, where the source allows it."""
    for number, row in product_rows(table) if table.is_repeatable else ():
        if isinstance(row, Mapping):
            yield dict(row) if table.columns else flattened(row, table.place(number))


def has_column(table: Table, name: str) -> bool:
    """Also as an attribute that rows declare themselves."""
    return key(name) in map(key, table.columns or ()) or any(
        name in _declared(row.get(ATTRIBUTES), table.place(number)) for number, row in product_rows(table)
    )


def _declared(cell: Any, place: str) -> Row:
    """A mapping, or in a flat file its JSON."""
    if isinstance(cell, str) and cell.startswith("{"):
        with suppress(ValueError, RecursionError):
            cell = json.loads(cell)
        cell = flattened(cell, place) if isinstance(cell, dict) else cell
    if isinstance(cell, Mapping):
        return {values.text(name): value for name, value in cell.items()}
    return {ATTRIBUTES: cell} if cell else {}


def _listed(names: list[str]) -> str:
    return ", ".join(repr(name[:60]) for name in names[:40]) + ", ..." * (len(names) > 40)

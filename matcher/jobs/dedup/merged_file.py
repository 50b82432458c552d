"""The catalog's own file with one record a cluster, fit to go back into the shop that wrote it."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from offermatch.core.records import Product
from offermatch.io.exports import Export
from offermatch.io.names import key, keys
from offermatch.io.prices.names import price_name
from offermatch.io.prices.states import flag
from offermatch.io.reader import Entry, Reader
from offermatch.io.sources import Source
from offermatch.io.values import as_written
from offermatch.io.writing import Dialect, write_table
from offermatch.jobs.dedup.results import Duplicates

Row = dict[str, str]
_COUNT = re.compile(r"-?[0-9]{1,9}(?:\.0+)?")
_STOCK_OR_PACK = keys("qty quantity quantité")
_FILLED_IN_EXPORTS = ("gtin", "mpn")  # an empty cell of another kind may mean "as the parent"


class Disagreement(NamedTuple):
    id: str
    merged_id: str
    column: str
    kept: str
    dropped: str


class MergedFile:
    """Only the rows of clusters, and of the products that lose a variant, are in memory."""

    def __init__(self, source: Source, duplicates: Duplicates) -> None:
        self._reader, self._duplicates = Reader(source, "catalog", Product), duplicates
        table = self._reader.table
        self._export: Export | None = self._reader.export if table.is_grid else None
        self._survivors = duplicates.redirects()
        self.disagreements: list[Disagreement] = []
        self._changed: dict[int, Row] = {}  # this and the next by row number, or by position where there is no export
        self._gone: set[int] = set()
        self._ids: dict[int, str] = {}
        self._numbers: dict[str, int] = {}  # of the survivors
        self._heads: dict[object, Row] = {}  # the parent's row of each survivor that has one
        self._aliases: dict[str, str] = {}  # for each name of a row that goes, that of the one in its place
        self.columns = list(table.columns or ())
        self._merge()

    def _entries(self) -> Iterator[tuple[int, Entry[Product]]]:
        entries = enumerate(self._reader.entries(quiet=True))
        return ((entry.number if self._export else place, entry) for place, entry in entries)

    def _merge(self) -> None:
        named, entries = {*self._survivors, *self._survivors.values()}, dict[str, tuple[int, Entry[Product]]]()
        for number, entry in self._entries():
            self.columns += [name for name in entry.row if name not in self.columns] * (not self._reader.table.columns)
            self._ids[number] = entry.record.id
            entries |= {entry.record.id: (number, entry)} if entry.record.id in named else {}
        wanted = {number for number, _ in entries.values()}
        rows = {number: row for number, row in self._rows() if number in wanted}
        for old, new in self._survivors.items():
            (number, kept), (other, dropped) = entries[new], entries[old]
            self._take_in(self._changed.setdefault(number, rows[number]), kept, rows[other], dropped)
            self._gone.add(other)
            self._numbers[new] = number
            naming = [name for name in self.columns if key(name) in self._export.keys("id")] if self._export else []
            self._aliases |= dict.fromkeys(
                _references(rows[other], naming), next(_references(rows[number], naming), new)
            )

    def _rows(self) -> Iterator[tuple[int, Row]]:
        """An export's are as they were written, with its parents and pictures."""
        found = self._reader.table.rows() if self._export else ((number, one.row) for number, one in self._entries())
        return ((number, {name: as_written(row.get(name)) for name in self.columns}) for number, row in found)

    def _take_in(self, row: Row, kept: Entry[Product], other: Row, dropped: Entry[Product]) -> None:
        """Stock is added up, and empty cells are filled. Any other cell that differs is listed."""
        fields, terms = kept.columns.fields, kept.columns.terms
        prices, currencies = fields.get("price", []), fields.get("currency", [])
        takes_price = not self._export and not any(row.get(name, "").strip() for name in prices)
        fillable = [name for field in _FILLED_IN_EXPORTS for name in fields.get(field, ())]
        if not self._export:
            settled = {*fields.get("id", ()), *prices, *currencies, *(name for own in terms.values() for name in own)}
            fillable = [name for name in row if name not in settled]
        if takes_price and (given := [name for name in prices if other.get(name, "").strip()]):
            row |= {name: other[name] for name in (*given, *currencies) if name in row and not price_name(name).is_sale}
        for name, theirs in other.items():
            own = row[name] or (as_written(kept.row.get(name)) if self._export else "")
            theirs = theirs or (as_written(dropped.row.get(name)) if self._export else "")
            is_stock = name in terms.get("stock", ()) and all(_COUNT.fullmatch(one or "0") for one in (own, theirs))
            is_doubtful = is_stock and own == theirs and key(name) in _STOCK_OR_PACK and not self._export
            if not theirs.strip() or name in fields.get("id", ()):
                continue
            if is_stock and not is_doubtful:
                row[name] = str(int(float(own or 0) + float(theirs)))
            elif name in terms.get("availability", ()) and (flag(own), flag(theirs)) == (False, True):
                row[name] = theirs  # as the stock comes along
            elif not own.strip() and name in fillable:
                row[name] = theirs
            elif own.strip() != theirs.strip() or is_doubtful:
                self.disagreements.append(Disagreement(kept.record.id, dropped.record.id, name, own, theirs))

    def write(self, path: str) -> None:
        table = self._reader.table
        dialect = Dialect(**table.dialect, is_for_a_shop=bool(self._export)) if table.dialect else None
        if self._export:
            write_table(
                path, self.columns, (list(row.values()) for row in self._export_rows(self._export)), (), dialect
            )
            return
        added = ["cluster_id", "merged_ids"]
        while not set(added).isdisjoint(map(str.casefold, self.columns)):
            added = [f"new_{name}" for name in added]
        merged = defaultdict(list)
        for old, new in self._survivors.items():
            merged[new].append(old)
        rows = (
            [*self._changed.get(number, row).values(), member.cluster_id, " | ".join(merged.get(member.record.id, ()))]
            for (number, row), member in zip(self._rows(), self._duplicates, strict=True)
            if number not in self._gone
        )
        write_table(path, [*self.columns, *added], rows, (), dialect)

    def _export_rows(self, export: Export) -> Iterator[Row]:
        """A product's rows are mended together, and stand where its first one did."""
        groups = dict(export.groups(self._reader.table))
        touched: dict[object, list[tuple[int, Row]]] = {groups.get(number, number): [] for number in self._gone}
        surviving = {groups.get(number, number) for number in self._changed}
        for number, row in self._rows():
            touched.get(group := groups.get(number, number), []).append((number, self._changed.get(number, row)))
            if group in surviving and number not in self._ids:
                self._heads.setdefault(group, row)
        lists, mended = [name for name in self.columns if key(name) in export.keys("references")], {}
        for rows in touched.values():
            mended[rows[0][0]] = self._mended(rows, export)
            if not mended[rows[0][0]]:
                self._let_go(rows, groups, export)
        for number, row in self._rows():
            is_touched = groups.get(number, number) in touched
            for one in mended.get(number, ()) if is_touched else [self._changed.get(number, row)]:
                yield one | {name: self._redirected(one[name]) for name in lists}

    def _mended(self, rows: Sequence[tuple[int, Row]], export: Export) -> list[Row]:
        """Of one product. Without variants it goes whole, and otherwise what a variant held for all of them stays."""
        staying = [row for number, row in rows if number not in self._gone]
        variants = [row for number, row in rows if number not in self._gone and number in self._ids]
        pictures = [name for name in self.columns if key(name) in export.keys("picture")]
        if not variants:
            return []
        if rows[0][0] in self._gone:  # the first row describes the product
            shared = (name for name in self.columns if not export.is_of_the_variant(name) and name not in pictures)
            variants[0] |= {name: rows[0][1][name] for name in shared if not variants[0][name]}
            staying.sort(key=lambda row: row is not variants[0])
        held = [name for name in self.columns if key(name) in export.keys("group")] + pictures
        lost = (row for number, row in rows if number in self._gone and any(row[name] for name in pictures))
        return staying + [{name: row[name] * (name in held) for name in row} for row in lost]

    def _let_go(self, rows: Sequence[tuple[int, Row]], groups: Mapping[int, object], export: Export) -> None:
        """Of a product that goes whole: its parent and picture rows are compared with those of the survivor."""
        old = next(self._ids[number] for number, _ in rows if number in self._gone)
        new, number = self._survivors[old], self._numbers[self._survivors[old]]
        first = self._heads.get(groups.get(number, number), self._changed[number])
        naming = [name for name in self.columns if key(name) in (*export.keys("id"), *export.keys("group"))]
        for row in (row for number, row in rows if number not in self._gone):
            self._aliases |= dict.fromkeys(_references(row, naming), next(_references(first, naming), new))
            differing = (name for name, cell in row.items() if cell and cell != first[name] and name not in naming)
            self.disagreements += [Disagreement(new, old, name, first[name], row[name]) for name in differing]

    def _redirected(self, cell: str) -> str:
        ids = [part.strip() for part in cell.split(",")]
        return (
            ", ".join(dict.fromkeys(self._aliases.get(id_, id_) for id_ in ids)) if self._aliases.keys() & ids else cell
        )


def _references(row: Row, naming: Sequence[str]) -> Iterator[str]:
    """By which WooCommerce's other rows may name it, the best first."""
    cells = {key(name): row[name] for name in naming if row[name]}
    yield from (cell for name, cell in cells.items() if name != "id")
    yield from [f"id:{cells['id']}"] if "id" in cells else ()

"""Results as Arrow tables and data frames."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any, Self

from offermatch.core.records import Match, Product, RowNumber, Verdict
from offermatch.io.corrections import DECISION_COLUMNS, decision_row
from offermatch.io.parsers.frames import index_of
from offermatch.io.values import as_written
from offermatch.io.writing import JUDGE_COLUMN, PRODUCT_COLUMNS, match_table, record_row, typed_rows, write_table
from offermatch.runtime.optional import require

Table = tuple[Sequence[str], Iterable[Sequence[str]]]


class Tabular:
    """The columns are those of the command's output file. They hold text, but for the probability or the price."""

    _index: Any = None

    def indexed_as(self, source: Any) -> Self:
        """If the source is a pandas frame with a row for each of these, `to_pandas` keeps its index."""
        object.__setattr__(self, "_index", index_of(source))
        return self

    def to_arrow(self) -> Any:
        """A `pyarrow.Table`."""
        require("to_arrow", "pyarrow")
        import pyarrow

        columns = self._columns()
        return pyarrow.table(
            columns, pyarrow.schema((name, "float64" if self._is_number(name) else "string") for name in columns)
        )

    def to_pandas(self) -> Any:
        """A `pandas.DataFrame`."""
        require("to_pandas", "pandas")
        import pandas

        columns = self._columns()
        frame = pandas.DataFrame(columns).astype({name: float for name in columns if self._is_number(name)})
        return frame.set_axis(self._index) if self._index is not None and len(self._index) == len(frame) else frame

    def to_polars(self) -> Any:
        """A `polars.DataFrame`."""
        require("to_polars", "polars")
        import polars

        columns = self._columns()
        return polars.DataFrame(columns, {name: float if self._is_number(name) else str for name in columns})

    def _columns(self) -> dict[str, list[Any]]:
        names, rows = self._table()
        cells = list(zip(*rows, strict=True)) or [()] * len(names)
        return {
            name: [float(cell) if cell else None for cell in column] if self._is_number(name) else list(column)
            for name, column in zip(names, cells, strict=True)
        }

    def _is_number(self, column: str) -> bool:
        return column == "probability" or (column == JUDGE_COLUMN and bool(getattr(self, "judge", None)))

    def _table(self) -> Table:
        raise NotImplementedError


class Matches(list[Match], Tabular):
    """A list, with one answer an offer."""

    judge: Any = None  # the JudgeReport, if there was a judge

    def _table(self) -> Table:
        is_numbered = any(isinstance(match.offer.id, RowNumber) for match in self)
        return match_table(self, any(match.offer.seller for match in self), bool(self.judge), is_numbered)


class Products(list[Product], Tabular):
    """A list of a catalog's products."""

    def _is_number(self, column: str) -> bool:
        return column == "price"

    def _table(self) -> Table:
        return PRODUCT_COLUMNS, (record_row(product, PRODUCT_COLUMNS) for product in self)


class Rows(list[dict[str, Any]], Tabular):
    """A list of mappings. In the columns of `numbers`, a cell is a number, None if it is empty, or else its text."""

    def __init__(self, columns: Sequence[str], rows: Iterable[Sequence[str]], numbers: Collection[str] = ()) -> None:
        self.columns, self._cells, self._numbers = tuple(columns), list(rows), numbers
        super().__init__(typed_rows(columns, self._cells, numbers))

    def write(self, path: str) -> None:
        write_table(path, self.columns, self._cells, self._numbers)

    def _is_number(self, column: str) -> bool:
        return column in self._numbers and not any(isinstance(row.get(column), str) for row in self)

    def _table(self) -> Table:
        return self.columns, ([as_written(row.get(name)) for name in self.columns] for row in self)


class Verdicts(list[Verdict], Tabular):
    """A list of people's decisions."""

    def _is_number(self, column: str) -> bool:
        return column in ("number", "price", "quantity")

    def _table(self) -> Table:
        return DECISION_COLUMNS, map(decision_row, self)

"""Where records come from, and the rows that every source becomes."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from offermatch.core.errors import Remedy

STANDARD_INPUT = "-"
ATTRIBUTES = "attributes"  # the cell in which a row may hold a mapping of further names and values

Row = dict[str, Any]
Rows = Iterator[tuple[int, Any]]  # each with the number that its user sees


@dataclass(frozen=True)
class Input:
    """Records with directions for reading them. It is taken wherever a path is.

    `columns` names the column for a field, as in {"title": "Bezeichnung"}; "" says that there is none. Under
    "ignore" it lists columns to leave out, and under "attribute" columns to match whatever they look like.
    """

    source: "Table | str | os.PathLike[str] | Iterable[Any]"
    _: KW_ONLY
    columns: Mapping[str, str | Sequence[str]] = field(default_factory=dict)
    sheet: str | None = None
    encoding: str | None = None


@dataclass
class Table:
    name: str  # for messages
    rows: Callable[[], Rows]  # a file can be read more than once
    columns: list[str] | None = None  # known only for a file
    format: str = ""
    encoding: str = ""
    sheet: str = ""
    header_row: int | None = None  # of a CSV file or a sheet
    unit: str = "row"
    is_update: bool = False  # it lists only what changed in a feed
    is_catalog: bool = False  # it is read for its products, and not for their offers
    is_grid: bool = False  # a sheet, a CSV file or a frame
    is_repeatable: bool = True  # a stream from memory can be read only once
    day: str = ""  # the ISO date on which its prices are read; empty for today
    dialect: dict[str, Any] = field(default_factory=dict)  # of a CSV file, to write another like it
    notes: dict[str, Remedy] = field(default_factory=dict)

    def place(self, number: int) -> str:
        return f"{self.name}, {self.unit} {number}"

    def note(self, words: str, remedy: Remedy | None = None) -> None:
        """Once, however often the table is read."""
        self.notes[words] = remedy or Remedy()


# A path, a data frame, an Arrow table, a cursor, a datasets.Dataset, or an iterable of mappings, titles or records.
Source = Input | Table | str | os.PathLike[str] | Iterable[Any]


def source_name(source: Source | None, role: str) -> str:
    """For messages: the path, where there is one."""
    inner = source.source if isinstance(source, Input) else source
    if isinstance(inner, Table):
        return inner.name
    if isinstance(inner, str | os.PathLike):
        return "standard input" if inner == STANDARD_INPUT else str(inner)
    return role

"""Data frames, Arrow tables and databases' cursors, read as the same table in a file. No library is imported for it."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

from offermatch.io.names import FIELD_KEYS, key
from offermatch.io.parsers.grid import distinct_names
from offermatch.io.parsers.nested import flat_rows, surveyed
from offermatch.io.sources import Input, Rows, Table
from offermatch.runtime.parallel import batched
from offermatch.runtime.sequences import Batches

_BATCH = 1_000


def frame_table(source: Any, name: str, known: Collection[str]) -> Table | None:
    """None for any other source. The rows are kept aside, since a cursor can be read only once."""
    if (found := _names_and_rows(source)) is None:
        return None
    columns, kept = distinct_names(name, list(map(str, found[0])), known), Batches[list[dict[str, Any]]]()
    for batch in batched(found[1], _BATCH):
        kept.append([{one: _plain(cell) for one, cell in zip(columns, row, strict=True)} for row in batch])

    def values() -> Rows:
        return enumerate(chain.from_iterable(kept), 1)

    table: Table = Table(
        name, lambda: flat_rows(values, table.place), columns or ["id", "title"], "frame", is_grid=True
    )
    return surveyed(table) if any(_is_nested(cell) for _, row in values() for cell in row.values()) else table


def _plain(cell: Any) -> Any:
    return bytes(cell) if isinstance(cell, memoryview) else cell


def _is_nested(cell: Any) -> bool:
    return not isinstance(cell, str) and (isinstance(cell, Mapping | list | tuple) or getattr(cell, "ndim", 0) > 0)


def _names_and_rows(source: Any) -> tuple[Sequence[Any], Iterable[Sequence[Any]]] | None:
    if hasattr(source, "itertuples"):  # pandas
        frame = _with_its_index(source)
        return list(frame.columns), frame.astype(object).where(frame.notna(), None).itertuples(False, None)
    if hasattr(source, "collect_schema"):  # Polars, lazy or not
        return source.collect_schema().names(), source.lazy().collect().iter_rows()
    if hasattr(source, "to_pylist") or hasattr(source, "read_next_batch"):
        batches = source.to_batches(_BATCH) if hasattr(source, "to_batches") else source
        parts = (
            [one.to_pylist() for one in batch.columns]
            for batch in ([source] if hasattr(batches, "to_pylist") else batches)
        )
        return source.schema.names, (row for part in parts for row in zip(*part, strict=True))
    if hasattr(source, "features") and isinstance(getattr(source, "column_names", None), list):  # a Dataset
        return source.column_names, ([row[name] for name in source.column_names] for row in source)
    if hasattr(source, "fetchmany") and hasattr(source, "description"):
        first = source.fetchmany(_BATCH)  # a cursor on the server knows its columns only now
        names = [column[0] for column in source.description or ()]
        return names, (
            [row[name] for name in names] if isinstance(row, Mapping) else row for row in _fetched(source, first)
        )
    return None


def _fetched(cursor: Any, rows: Sequence[Any]) -> Iterator[Any]:
    while rows:
        yield from rows
        rows = cursor.fetchmany(_BATCH)


def _with_its_index(frame: Any) -> Any:
    """A named index is a column. One without a name is the id, unless it has numbers, which filtering leaves behind."""
    if named := [name for name in frame.index.names if name is not None and name not in frame.columns]:
        frame = frame.reset_index(named)
    has_ids = any(key(str(name)) in FIELD_KEYS["id"] for name in frame.columns)
    is_ids = not named and frame.index.inferred_type == "string" and frame.index.is_unique
    return frame.assign(id=list(frame.index)) if is_ids and not has_ids else frame


def index_of(source: Any) -> Any:
    """A pandas frame's, or None."""
    source = source.source if isinstance(source, Input) else source
    return source.index if hasattr(source, "itertuples") else None

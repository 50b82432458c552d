"""Nested records to flat rows."""

from collections.abc import Callable, Mapping
from typing import Any

from offermatch.core.errors import InputError
from offermatch.io import limits
from offermatch.io.sources import ATTRIBUTES, Row, Rows, Table


def flattened(record: Mapping[Any, Any], place: str, prefix: str = "", depth: int = 1) -> Row:
    """{"brand": {"name": "X"}} has the column brand.name, and a list of objects gives each of their keys a list."""
    if depth > limits.NESTING:
        raise limits.too_deep(place)
    row: Row = {}
    for name, value in record.items():
        column = f"{prefix}{str(name).strip()}"
        if not isinstance(value, str) and hasattr(value, "tolist"):
            value = value.tolist()
        if column == ATTRIBUTES and isinstance(value, list):
            value = dict(pair for item in value if len(pair := _name_and_value(item)) == 2)
        if isinstance(value, str) or not isinstance(value, Mapping | list | tuple):
            row[column] = value
        elif column == ATTRIBUTES and isinstance(value, Mapping):
            row[column] = flattened(value, place, "", depth + 1)
        elif isinstance(value, Mapping):
            row |= flattened(value, place, f"{column}.", depth + 1)
        else:
            for item in value:
                for inner, cell in flattened({name: item}, place, prefix, depth + 1).items():
                    row.setdefault(inner, []).append(cell)
    return row


def _name_and_value(item: Any) -> tuple[Any, ...]:
    if isinstance(item, Mapping):
        return str(item.get("name") or item.get("key")), item.get("value")
    return item if isinstance(item, tuple) else ()


def surveyed(table: Table) -> Table:
    """Records need not all have the same keys, so a first reading gathers the columns."""
    columns: dict[str, None] = {}
    for _, row in table.rows():
        columns |= dict.fromkeys(row)
        limits.check_width(table.name, len(columns))
    table.columns = list(columns) or ["id", "title"]
    return table


def flat_rows(values: Callable[[], Rows], place: Callable[[int], str]) -> Rows:
    for number, value in values():
        if not isinstance(value, Mapping | str):
            raise InputError(f'{place(number)} is not an object. Write each record as {{"id": ..., "title": ...}}.')
        yield number, flattened({"title": value} if isinstance(value, str) else value, place(number))

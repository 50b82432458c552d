"""JSON and JSON Lines."""

import json
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from decimal import Decimal
from functools import partial
from itertools import islice
from typing import Any, TextIO

import ijson

from offermatch.core.errors import InputError
from offermatch.io import limits
from offermatch.io.exports import SCHEMA_ORG
from offermatch.io.files import InputFile
from offermatch.io.names import FIELD_KEYS, key, keys
from offermatch.io.parsers import schema_org
from offermatch.io.parsers.nested import flat_rows, surveyed
from offermatch.io.sources import Rows, Table

_REMEDY = "Correct it, or get the whole file again if it is cut short."
_MOST_DIGITS = 4_300  # Python refuses a longer integer, and ijson can then crash the process
_ENDLESS_NUMBER = re.compile(rb"[0-9](?<![0-9]{2})[0-9]{%d}" % (_MOST_DIGITS - 1))
_PARTS = keys("images media variants options attributes properties specifications tags categories reviews prices")


def read_json(file: InputFile, known: Collection[str]) -> Table:
    by_line = _is_lines(file)
    values = partial(_lines, file) if by_line else partial(_items, file, _records_path(file, known))
    table: Table = Table(file.name, lambda: flat_rows(values, table.place))
    table.format, table.unit = ("JSON Lines", "line") if by_line else ("JSON", "record")
    if any(schema_org.is_typed(value) for _, value in islice(values(), 20)):
        table.rows, table.format = partial(schema_org.products, values, table), f"{SCHEMA_ORG.name} {table.format}"
    return surveyed(table)


def _is_lines(file: InputFile) -> bool:
    with file.text() as stream:
        lines = list(islice(filter(str.strip, iter(lambda: stream.readline(limits.RECORD_BYTES), "")), 2))
    return len(lines) == 2 and all(line.lstrip().startswith("{") for line in lines) and lines[0].rstrip()[-1] == "}"


def _lines(file: InputFile) -> Rows:
    with file.text() as stream:
        for number, line in enumerate(iter(lambda: stream.readline(limits.RECORD_BYTES + 1), ""), 1):
            place = f"{file.name}, line {number}"
            if len(line) > limits.RECORD_BYTES:
                raise limits.too_large(place)
            if line.strip():
                try:
                    value = json.loads(line, parse_float=Decimal, strict=False)
                except RecursionError as error:
                    raise limits.too_deep(place) from error
                except (ValueError, ArithmeticError) as error:
                    raise InputError(f"{place} is not valid JSON: {getattr(error, 'msg', error)}. {_REMEDY}") from error
                yield number, value


class _AsUtf8:
    def __init__(self, stream: TextIO) -> None:
        self._stream, self._tail = stream, b""

    def read(self, size: int) -> bytes:
        data = self._stream.read(size).encode()
        if _ENDLESS_NUMBER.search(seen := self._tail + data):
            raise ValueError(f"a number has {_MOST_DIGITS:,} digits or more")
        self._tail = seen[-_MOST_DIGITS:]
        return data


@contextmanager
def _document(file: InputFile) -> Iterator[limits.Metered]:
    with file.text() as stream:
        utf8: Any = _AsUtf8(stream)
        metered = limits.Metered(utf8, file.name)
        try:
            yield metered
        except (InputError, UnicodeError):
            raise
        except (ijson.JSONError, ArithmeticError, ValueError) as error:
            problem = " ".join(str(error).split()[:24])
            raise InputError(f"{file.name} is not valid JSON: {problem}. {_REMEDY}") from error


def _records_path(file: InputFile, known: Collection[str]) -> str:
    """Where the records are: in a list at the top, in one under a key such as "products", or the top is one."""
    path: list[str] = []
    lists: dict[str, bool] = {}  # whether their objects have any known key
    own: set[str] = set()
    telling, inside = {"@type", *FIELD_KEYS["title"]}, 0
    with _document(file) as stream:
        for event, value in ijson.basic_parse(stream, multiple_values=True):
            if not inside or (inside == 1 and path[-1] == "item"):  # between records
                stream.finished(0)
            if event in ("start_map", "start_array"):
                path.append("item" if event == "start_array" else "")
                inside += event == "start_array"
                if len(path) > limits.NESTING:
                    raise limits.too_deep(file.name)
                if event == "start_array" and inside == 1 and len(lists) < limits.COLUMNS:
                    lists.setdefault(".".join(path), len(path) == 1)
            elif event in ("end_map", "end_array"):
                path.pop()
                inside -= event == "end_array"
                stream.records += inside == 1 and path[-1] == "item"
            elif event == "map_key":
                path[-1] = value
                if len(path) == 1:
                    own |= {value if value == "@type" else key(value)} & telling
                elif inside == 1 and path[-2] == "item" and len(lists) < limits.COLUMNS:
                    where = ".".join(path[:-1])
                    lists[where] = lists.get(where, False) or key(value) in known
    fitting = [where for where, has_known in lists.items() if has_known]
    if own.isdisjoint(FIELD_KEYS["title"]):
        fitting = fitting or list(lists)
    else:  # one product with lists of its own, or a feed with a title
        fitting = [where for where in fitting if key(where.partition(".")[0]) not in _PARTS]
    if "@graph.item" in lists:
        return "@graph.item"
    if not fitting or "@type" in own:
        return ""
    if len(fitting) > 1:
        names = ", ".join(repr(where.removesuffix(".item")) for where in fitting[:10])
        raise InputError(f"{file.name} holds several lists of records: {names}. Save the one to read by itself.")
    return fitting[0]


def _items(file: InputFile, path: str) -> Rows:
    with _document(file) as stream:
        for value in ijson.items(stream, path, multiple_values=True):
            stream.finished()
            yield stream.records, value

"""Rows of cells to a table: finding the header, under any rows of title."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import islice, pairwise, zip_longest

from offermatch.core.errors import InputError
from offermatch.facts.units import UNITS
from offermatch.io import limits
from offermatch.io.currencies import known_currency
from offermatch.io.names import FIELD_KEYS, WEAK_KEYS, key, plain_key
from offermatch.io.sources import Rows, Table
from offermatch.io.values import text

Lines = Iterator[tuple[int, list[str]]]

HEADER_WITHIN = 30  # filled rows; set by hand, to leave room for a letterhead
_DIGIT = re.compile(r"\d")
_TITLE_KEYS = {*FIELD_KEYS["title"], *WEAK_KEYS["title"], *FIELD_KEYS["description"]}


def filled(lines: Lines) -> Lines:
    return (line for line in lines if "".join(line[1]).strip())


def known_names(cells: Sequence[str], known: Collection[str]) -> int:
    return len({name for cell in cells if len(cell) < 200 and (name := plain_key(cell)) in known})


def grid_table(name: str, lines: Callable[[], Lines], known: Collection[str], header_row: int | None = None) -> Table:
    """`known` holds the keys of the column names by which the header is found, unless `header_row` names it."""
    top = list(islice(filled(lines()), HEADER_WITHIN))
    if not top:
        raise InputError(f"{name} is empty. It needs a header row, such as: id,title")
    numbers = [number for number, _ in top]
    if header_row and header_row not in numbers:
        raise InputError(f"{name}: row {header_row} is empty or too far down to be the header. Choose another.")
    heads = [cells for _, cells in top]
    start = numbers.index(header_row) if header_row else _header_position(heads, known)
    limits.check_width(name, max(place for place, cell in enumerate(heads[start], 1) if cell.strip()))
    written, first = heads[start], start + 1
    upper = next((at for at in (start, start - 1) if at >= 0 and _is_stacked(*heads[at : at + 2])), None)
    if upper is not None:
        start, first, written = upper, upper + 2, _joined(heads[upper], heads[upper + 1], known)
    elif not header_row and not any(known_names(cells, known) for cells in heads) and _is_data(heads[0]):
        start = first = 0
        written = ["title"] if len(heads[0]) == 1 else [f"column {place}" for place in range(1, len(heads[0]) + 1)]
    if 0 < first < len(heads) and _is_units(written, heads[first]):
        pairs = zip_longest(written, (cell.strip(" ()[]") for cell in heads[first]), fillvalue="")
        first, written = first + 1, [f"{column} ({unit})" if unit else column for column, unit in pairs]
    header = distinct_names(name, written, known)

    def rows() -> Rows:
        current, repeats, previous, folded = header, 0, numbers[first - 1], {column.casefold() for column in header}
        for number, cells in islice(filled(lines()), first, None):
            may_be_header = number != previous + 1 or not folded.isdisjoint(filter(None, map(str.casefold, cells)))
            previous = number + (not any(cells[1:]))  # after a heading, too
            if first and may_be_header and len(header) > 1 and (cells == written or _is_header(cells, known)):
                current, repeats = _second_header(f"{name}, row {number}", cells, header, known), repeats + 1
                continue
            if any(current[len(cells) :]) or any(map(str.strip, cells[len(current) :])):
                raise InputError(
                    f"{name}, row {number}: {len(cells)} fields, but the header has {len(current)}. "
                    "Put quotes around values that hold the separator, and check that the file is complete."
                )
            row = dict(zip(current, cells, strict=False))
            if "" in row:
                del row[""]
                if any(cell.strip() for column, cell in zip(current, cells, strict=False) if not column):
                    table.note("a column without a name was left out")
            yield number, row
        if repeats:
            table.note(f"passed over the rows that repeat the header: {repeats:,}")

    table = Table(name, rows, list(filter(None, header)), header_row=numbers[start] if first else None, is_grid=True)
    if not first:
        table.note("there seems to be no header, so the first row is read as a record")
    elif upper is not None:
        table.note(f"rows {numbers[start]} and {numbers[start + 1]} are read as one header")
    elif start:
        table.note(f"the header is in row {numbers[start]}, and what stands above it was passed over")
    return table


def _is_units(header: list[str], cells: list[str]) -> bool:
    """A row under the header that holds only units and currencies, and no title."""
    units = [cell.strip(" ()[]") for cell in cells]
    is_titled = any(unit for name, unit in zip(header, units, strict=False) if plain_key(name) in _TITLE_KEYS)
    known = (unit.casefold() in UNITS or known_currency(unit) or unit == "%" for unit in units if unit)
    return len(header) > 1 and any(plain_key(name) in _TITLE_KEYS for name in header) and not is_titled and all(known)


def _is_data(cells: list[str]) -> bool:
    """Of a first row in which no name is known."""
    if len(cells) == 1:
        return bool(_DIGIT.search(cells[0])) or len(cells[0].split()) > 2
    return any(_DIGIT.search(cell) and not any(map(str.isalpha, cell)) for cell in cells)


def _is_header(cells: list[str], known: Collection[str]) -> bool:
    return not any(map(_DIGIT.match, cells)) and known_names(cells, known) > max(1, sum(map(bool, cells)) / 2 - 0.5)


def _second_header(place: str, cells: list[str], first: list[str], known: Collection[str]) -> list[str]:
    """In the first one's spelling. It may leave columns out, and have them in another order."""
    spelled = {column.casefold(): column for column in first}
    header = distinct_names(place, cells, known)
    if other := next((column for column in header if column and column.casefold() not in spelled), None):
        raise InputError(
            f"{place} is the header of a second table, with a column '{other}' that the first one lacks. "
            "Give both tables the same columns, or save each in a file of its own."
        )
    return [spelled.get(column.casefold(), "") for column in header]


def _is_stacked(upper: list[str], lower: Sequence[str] = ()) -> bool:
    """Two rows of one header: the title's name spans both, and another name spans several of the lower row's."""
    both = list(zip(map(str.strip, upper), map(str.strip, lower), strict=False))
    return (
        any(plain_key(top) in _TITLE_KEYS and under in ("", top) for top, under in both)
        and any(
            all(left) and left[0] != left[1] and right[1] and right[0] in ("", left[0])
            for left, right in pairwise(both)
        )
        and not any(_DIGIT.match(cell) for cell in lower)
    )


def _joined(upper: list[str], lower: list[str], known: Collection[str]) -> list[str]:
    """The name "EAN" under "Codes" is known by itself, and "Net" under "Price" is "Price Net"."""
    names, group = [], ""
    for top, under in zip_longest(map(str.strip, upper), map(str.strip, lower), fillvalue=""):
        group = top or group
        both = f"{group} {under}"
        is_enough = plain_key(under) in known and plain_key(both) not in known
        names.append(top if under in ("", top) else under if is_enough else both)
    return names


def _header_position(rows: list[list[str]], known: Collection[str]) -> int:
    """The row with most known names, unless one above it is as full: then that is data, or the real header."""
    widths = [sum(bool(cell.strip()) for cell in cells) for cells in rows]
    scores = [known_names(cells, known) for cells in rows]
    is_plausible = [
        score > 1 or width > max(widths[:place], default=0) or (score and max(widths) == 1 and not any(scores[:place]))
        for place, (score, width) in enumerate(zip(scores, widths, strict=True))
    ]
    best = max(range(len(rows)), key=lambda place: scores[place] * bool(is_plausible[place]))
    return best if scores[best] else widths.index(max(widths))


def distinct_names(name: str, cells: list[str], known: Collection[str]) -> list[str]:
    header: list[str] = []
    seen: dict[str, int] = {}
    for column in map(text, cells):
        seen[column.casefold()] = count = seen.get(column.casefold(), 0) + 1
        if count > 1 and key(column) in known:
            raise InputError(f"{name}: the column '{column.casefold()}' appears twice in the header. Rename one.")
        header.append(f"{column} #{count}" if column and count > 1 else column)
    return header

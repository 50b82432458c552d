"""Rows of cells to a table: finding the header, under any rows of title."""

from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import islice

from offermatch.errors import InputError
from offermatch.formats import limits
from offermatch.formats.names import key, plain_key
from offermatch.formats.sources import Rows, Table
from offermatch.formats.values import text

Lines = Iterator[tuple[int, list[str]]]

HEADER_WITHIN = 30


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
    start = numbers.index(header_row) if header_row else _header_position([cells for _, cells in top], known)
    header_number, written = top[start]
    limits.check_width(name, max(place for place, cell in enumerate(written, 1) if cell.strip()))
    header = _distinct(name, written, known)
    width = max(place for place, column in enumerate(header, 1) if column)

    def rows() -> Rows:
        repeats = 0
        for number, cells in islice(filled(lines()), start + 1, None):
            if len(cells) < width or any(map(str.strip, cells[len(header) :])):
                raise InputError(
                    f"{name}, row {number}: {len(cells)} fields, but the header has {len(header)}. "
                    "Put quotes around values that hold the separator, and check that the file is complete."
                )
            if width > 1 and cells == written:
                repeats += 1
                continue
            if "" in header and any(cell.strip() for column, cell in zip(header, cells, strict=False) if not column):
                table.note("a column without a name was left out")
            yield number, {column: cell for column, cell in zip(header, cells, strict=False) if column}
        if repeats:
            table.note(f"passed over the rows that repeat the header: {repeats:,}")

    table = Table(name, rows, list(filter(None, header)), header_row=header_number)
    if start:
        table.note(f"the header is in row {header_number}, and what stands above it was passed over")
    return table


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


def _distinct(name: str, cells: list[str], known: Collection[str]) -> list[str]:
    header: list[str] = []
    seen: dict[str, int] = {}
    for column in map(text, cells):
        seen[column.casefold()] = count = seen.get(column.casefold(), 0) + 1
        if count > 1 and key(column) in known:
            raise InputError(f"{name}: the column '{column.casefold()}' appears twice in the header. Rename one.")
        header.append(f"{column} #{count}" if column and count > 1 else column)
    return header

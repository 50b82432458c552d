"""Results to files that appear whole or not at all."""

import csv
import io
import os
import secrets
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from offermatch.errors import InputError
from offermatch.records import Match

STANDARD_OUTPUT = "-"
_FORMULA_STARTS = ("=", "+", "-", "@")
MATCH_COLUMNS = (
    "offer_id",
    "decision",
    "product_id",
    "candidate_id",
    "probability",
    "offer_title",
    "candidate_title",
    "reasons",
)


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
    )


def check_output(path: str, inputs: Iterable[str | None]) -> None:
    """Refuse, before any work is done, a path that cannot be written or that would replace an input."""
    if path == STANDARD_OUTPUT:
        return
    file = Path(path).resolve()
    if any(source and file.is_relative_to(Path(source).resolve()) for source in inputs):
        raise InputError(f"{path} would overwrite or change an input. Choose another path.")
    if file.exists() and not file.is_file():
        raise InputError(f"{path} is not a regular file. Give a file name.")
    if not file.parent.is_dir() or not os.access(file.parent, os.W_OK):
        raise InputError(f"{path} cannot be written: {file.parent} is not a writable folder. Choose another path.")


def check_outputs(outputs: Mapping[str, str | None], inputs: Sequence[str | None]) -> None:
    """`outputs` holds each option's path, if it has one."""
    options: dict[Path, str] = {}
    for option, path in outputs.items():
        if path is not None:
            check_output(path, inputs)
            if (other := options.setdefault(Path(path).resolve(), option)) != option:
                raise InputError(f"{other} and {option} both name {path}. Give each a file of its own.")


@contextmanager
def output_file(path: str, encoding: str = "utf-8") -> Iterator[TextIO]:
    if path == STANDARD_OUTPUT:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", newline="")
        yield sys.stdout
        return
    file = Path(path).resolve()
    partial = file.with_name(f".{file.name}.{secrets.token_hex(4)}.partial")
    try:
        with partial.open("w", encoding=encoding, newline="") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        partial.replace(file)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}. Nothing was changed.") from error
    finally:
        partial.unlink(missing_ok=True)


def write_table(path: str, columns: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    with output_file(path, "utf-8-sig") as stream:  # without the byte-order mark, Excel garbles accents
        writer = csv.writer(stream, lineterminator="\n")
        writer.writerow(map(_inert, columns))
        writer.writerows(map(_inert, row) for row in rows)


def _inert(cell: str) -> str:
    """Keep a spreadsheet from running text as a formula. A plain number such as -12 is no formula."""
    is_number = cell[1:].replace(".", "", 1).isdecimal() and cell[0] in "+-"
    return f"'{cell}" if cell.startswith(_FORMULA_STARTS) and not is_number else cell


def restored(cell: str) -> str:
    """A cell as it was before `write_table` guarded it."""
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(_FORMULA_STARTS) else cell

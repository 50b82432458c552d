"""Output files, which appear whole or not at all and never replace an input."""

import gzip
import io
import os
import secrets
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import IO, TextIO, cast

from offermatch.core.errors import InputError
from offermatch.io.sources import STANDARD_INPUT

STANDARD_OUTPUT = "-"
_NOTHING_CHANGED = "Nothing was changed."
_WAITING: ContextVar[list[tuple[Path, str]]] = ContextVar("waiting")
_TABLE_EXTENSIONS = ("", ".csv", ".txt", ".tsv", ".xlsx", ".jsonl", ".ndjson", ".json", ".parquet")


def extension(path: str) -> str:
    return Path(path.casefold().removesuffix(".gz")).suffix


def check_output(path: str, inputs: Iterable[str | None], table: bool = True) -> None:
    """Refuse, before any work is done, a path that cannot be written or that would replace an input."""
    if path == STANDARD_OUTPUT:
        return
    file = Path(path).resolve()
    if any(source and _is_within(file, source) for source in inputs):
        raise InputError(f"{path} would overwrite or change an input. Choose another path.")
    if file.exists() and not file.is_file():
        raise InputError(f"{path} is not a regular file. Give a file name.")
    if not file.parent.is_dir() or not os.access(file.parent, os.W_OK):
        raise InputError(f"{path} cannot be written: {file.parent} is not a writable folder. Choose another path.")
    if table and extension(path) not in _TABLE_EXTENSIONS or path.casefold().endswith(".xlsx.gz"):
        raise InputError(f"{path}: that format is not written. End the name with .csv, .xlsx, .jsonl or .parquet.")


def _is_within(file: Path, source: str) -> bool:
    if source == STANDARD_INPUT:  # the shell may have opened that very file
        with suppress(OSError):
            return os.path.samestat(file.stat(), os.fstat(sys.stdin.fileno()))
    return file.is_relative_to(Path(source).resolve())


def check_outputs(outputs: Mapping[str, str | None], inputs: Sequence[str | None]) -> None:
    """`outputs` holds each option's path, if it has one."""
    options: dict[Path, str] = {}
    for option, path in outputs.items():
        if path is not None:
            check_output(path, inputs, table=option != "--report")
            if (other := options.setdefault(Path(path).resolve(), option)) != option:
                raise InputError(f"{other} and {option} both name {path}. Give each a file of its own.")


@contextmanager
def together(done: str = _NOTHING_CHANGED) -> Iterator[None]:
    """The files that the block writes appear when it ends, and none does if it fails. `done` says what else it did."""
    waiting: list[tuple[Path, str]] = []
    before = _WAITING.set(waiting)
    try:
        yield
        for partial, path in waiting:
            with _explained(path, done):
                partial.replace(Path(path).resolve())
    finally:
        _WAITING.reset(before)
        for partial, _ in waiting:
            partial.unlink(missing_ok=True)


@contextmanager
def binary_file(path: str) -> Iterator[IO[bytes]]:
    file = Path(path).resolve()
    partial = file.with_name(f".{file.name[:100]}.{secrets.token_hex(4)}.partial")
    with nullcontext() if _WAITING.get(None) is not None else together(), _explained(path):
        _WAITING.get().append((partial, path))
        with partial.open("wb") as stream:
            if path.casefold().endswith(".gz"):
                with gzip.GzipFile(file.name, "wb", fileobj=stream, mtime=0) as packed:
                    yield cast("IO[bytes]", packed)
            else:
                yield stream
        with partial.open("rb+") as written:
            os.fsync(written.fileno())


@contextmanager
def _explained(path: str, done: str = _NOTHING_CHANGED) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror or error}. {done}", path=path) from error


@contextmanager
def output_file(path: str, encoding: str = "utf-8") -> Iterator[TextIO]:
    if path == STANDARD_OUTPUT:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", newline="")
        with _explained("The standard output"):
            yield sys.stdout
            sys.stdout.flush()
        return
    with binary_file(path) as binary, io.TextIOWrapper(binary, encoding, newline="") as stream:
        yield stream

"""What a command says: lines for a person on standard error, and with --json a summary for a program."""

import argparse
import io
import json
import logging
import math
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields, is_dataclass
from typing import Any

_LOG = logging.getLogger("offermatch")
_summary: dict[str, Any] = {}


def add_saying_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--quiet", action="store_true", help="say nothing but errors")
    parser.add_argument("--json", action="store_true", help="write the summary as JSON, to standard output")


def say(*lines: str, **figures: Any) -> None:
    """The `figures` are the same, for --json."""
    for line in lines:
        _LOG.info("%s", line)
    _summary.update(figures)


def show(text: str, options: argparse.Namespace, **figures: Any) -> None:
    """For a command whose result is text. It goes to standard output, unless a file or JSON does."""
    if not options.json:
        print(text, file=sys.stderr if _is_taken() else sys.stdout, flush=True)
    _summary.update(figures)


class _Lines(logging.Handler):
    def __init__(self, is_quiet: bool) -> None:
        super().__init__()
        self._is_quiet = is_quiet

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno == logging.WARNING:
            _summary["warnings"].append(record.getMessage())
        if not self._is_quiet or record.levelno >= logging.ERROR:
            print(self.format(record), file=sys.stderr)


@contextmanager
def saying(options: argparse.Namespace) -> Iterator[None]:
    """While one command runs."""
    from offermatch.runtime import progress

    _summary.clear()
    _summary["warnings"] = []
    handler, level, progress.is_wanted = _Lines(options.quiet), _LOG.level, not options.quiet
    _LOG.addHandler(handler)
    _LOG.setLevel(logging.INFO)
    try:
        yield
    finally:
        _LOG.removeHandler(handler)
        _LOG.setLevel(level)
        progress.is_wanted = True
    if options.json:
        print(json.dumps(_plain(_summary)), file=sys.stderr if _is_taken() else sys.stdout)


def refuse(problem: str) -> int:
    """Returns the exit status."""
    print(f"offermatch: {problem}", file=sys.stderr)
    _summary["error"] = problem
    return 2


def tolerate_any_console() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def _is_taken() -> bool:
    """Whether a file goes to standard output."""
    return _summary.get("out") == "-"


def _plain(value: Any) -> Any:
    if is_dataclass(value) or hasattr(value, "_asdict"):
        names = [one.name for one in fields(value)] if is_dataclass(value) else value._fields
        return {name: _plain(getattr(value, name)) for name in names if not name.startswith("_")}
    if isinstance(value, Mapping):
        return {str(name): _plain(one) for name, one in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    value = value.item() if hasattr(value, "item") else value
    return None if isinstance(value, float) and not math.isfinite(value) else value

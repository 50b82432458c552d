"""The options that commands share: how their files are read, and where the work runs."""

import argparse
from collections import defaultdict
from typing import TYPE_CHECKING, Any

from offermatch.core.errors import InputError

if TYPE_CHECKING:
    from offermatch.io.sources import Input


OUTPUT_HELP = ".csv, .xlsx, .jsonl or .parquet; - for standard output"


def add_model_command(commands: Any, name: str, about: str, run: Any) -> argparse.ArgumentParser:
    parser: argparse.ArgumentParser = commands.add_parser(name, help=about, description=f"{about.capitalize()}.")
    parser.add_argument("model", metavar="MODEL", help="a model directory")
    parser.set_defaults(run=run)
    return parser


def add_precision_option(parser: argparse.ArgumentParser) -> None:
    about = "the share of automatic matches to be right (default: 0.95)"
    parser.add_argument("--precision", type=float, default=0.95, help=about)


def add_seller_option(parser: argparse.ArgumentParser) -> None:
    about = "whose offers these are (default: what a column 'seller' says)"
    parser.add_argument("--seller", metavar="NAME", default="", help=about)


def add_reading_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reading files", "`offermatch inspect FILE` shows how a file is understood.")
    group.add_argument(
        "--column",
        metavar="FIELD=NAME",
        action="append",
        default=[],
        help="the column that holds a field, as in title=Bezeichnung; ignore=NAME leaves one out",
    )
    once = "given once, or once for each file"
    group.add_argument("--sheet", metavar="NAME", action="append", default=[], help=f"a workbook's sheet; {once}")
    group.add_argument("--encoding", metavar="NAME", action="append", default=[], help=f"such as cp1252; {once}")


def add_ray_option(parser: argparse.ArgumentParser) -> None:
    about = "run on this Ray cluster, whose nodes all see the model and the output's folder; 'local' starts one"
    parser.add_argument("--ray", metavar="ADDRESS", help=about)


def open_inputs(options: argparse.Namespace, *paths: str | None) -> "list[Input]":
    """The files that are given, opened. A --column applies to each of them that has that column."""
    from offermatch.io.columns import checked_choices
    from offermatch.io.reader import has_column
    from offermatch.io.sources import STANDARD_INPUT, Input
    from offermatch.io.tables import open_table

    given = [path for path in paths if path is not None]
    if given.count(STANDARD_INPUT) > 1:
        raise InputError("Only one file can come from standard input. Give the other a path.")
    named: dict[str, list[str]] = defaultdict(list)
    for option in options.column:
        field, equals, name = option.partition("=")
        if not equals:
            raise InputError(f"--column {option} names no field. Write FIELD=NAME, as in title={option}.")
        named[field.strip().casefold()].append(name.strip())
    choices = checked_choices(named)
    sheets, encodings = (_each(getattr(options, name), name, len(given)) for name in ("sheet", "encoding"))
    tables = [
        open_table(Input(path, columns=choices, sheet=sheet, encoding=encoding), "file", ["product_id"])
        for path, sheet, encoding in zip(given, sheets, encodings, strict=True)
    ]
    for name in (name for names in choices.values() for name in names):
        if tables and not any(has_column(table, name) for table in tables):
            listed = "; ".join(f"{table.name} has {', '.join(map(repr, table.columns or ()))}" for table in tables)
            raise InputError(f"There is no column '{name}': {listed}. Name one of them.")
    inputs = []
    for table in tables:
        own = {field: [name for name in names if has_column(table, name)] for field, names in choices.items()}
        inputs.append(
            Input(table, columns={field: names for field, names in own.items() if names or not choices[field]})
        )
    return inputs


def _each(values: list[str], option: str, files: int) -> list[str | None]:
    if len(values) not in (0, 1, files):
        raise InputError(f"--{option} is given {len(values)} times for {files} files. Give it once, or once for each.")
    return [value or None for value in (values if len(values) == files else (values or [""]) * files)]

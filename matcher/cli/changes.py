"""offermatch add, remove, confirm, reject and decisions. They write the database alone, and load no index."""

import argparse
import sys
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any

from offermatch.cli.inputs import add_reading_options, open_inputs

if TYPE_CHECKING:
    from offermatch.store.database import Database


def register(commands: Any) -> None:
    def command(name: str, about: str, run: Any) -> argparse.ArgumentParser:
        parser: argparse.ArgumentParser = commands.add_parser(name, help=about, description=f"{about.capitalize()}.")
        parser.add_argument("model", metavar="MODEL", help="a model directory")
        parser.set_defaults(run=run)
        return parser

    parser = command("add", "add new or changed products, with no retraining", _add)
    parser.add_argument("products", metavar="PRODUCTS", help="a file of products, with their ids; or -")
    add_reading_options(parser)
    command("remove", "remove products", _remove).add_argument("ids", metavar="ID", nargs="+")

    for kind, verb in (("confirm", "is"), ("reject", "is not")):
        parser = command(kind, f"record that an offer {verb} a product", _decide)
        parser.add_argument("title", metavar="TITLE", help="the offer's title")
        empty = '; "" says that the offer is not in the catalog' * (kind == "confirm")
        parser.add_argument("product_id", metavar="PRODUCT_ID", help=f"the product's id{empty}")
        parser.add_argument("--offer-id", metavar="ID", default="", help="the offer's id, which outlasts its title")
        parser.set_defaults(kind=kind)

    parser = command("decisions", "export, import or undo people's decisions", _decisions)
    action = parser.add_mutually_exclusive_group()
    action.add_argument("--out", metavar="FILE", default="-", help="write those that stand (default: standard output)")
    action.add_argument("--import", dest="table", metavar="FILE", help="an export, or a corrected result file")
    action.add_argument("--undo", metavar="NUMBER", type=int, help="take one back")
    add_reading_options(parser)


def _database(options: argparse.Namespace) -> "Database":
    from offermatch.store.directory import open_database

    return open_database(Path(options.model))


def _add(options: argparse.Namespace) -> None:
    from offermatch.store import products

    database, listed = _database(options), products.read_additions(*open_inputs(options, options.products))
    with database.writing() as sql:
        added = products.put(sql, listed)
    print(f"Products: {added.new:,} new, {added.changed:,} changed, {added.unchanged:,} as they were.", file=sys.stderr)


def _remove(options: argparse.Namespace) -> None:
    from offermatch.formats.values import text
    from offermatch.store import products

    with _database(options).writing() as sql:
        count = products.remove(sql, map(text, options.ids))
    print(f"Removed {count:,} product{'s' * (count != 1)}.", file=sys.stderr)


def _decide(options: argparse.Namespace) -> None:
    from offermatch.formats.reading import as_offer
    from offermatch.formats.values import text
    from offermatch.records import VerdictKind
    from offermatch.store import verdicts

    offer, product_id = as_offer({"id": options.offer_id, "title": options.title}), text(options.product_id)
    kind: VerdictKind = "absent" if options.kind == "confirm" and not product_id else options.kind
    with _database(options).writing() as sql:
        number = verdicts.record(sql, kind, offer, product_id).number
    print(f"Recorded. To take it back: offermatch decisions {options.model} --undo {number}", file=sys.stderr)


def _decisions(options: argparse.Namespace) -> None:
    from offermatch.formats.output import check_output
    from offermatch.formats.writing import write_table
    from offermatch.store import corrections, verdicts

    database = _database(options)
    if options.undo is not None:
        with database.writing() as sql:
            undone = verdicts.undo(sql, options.undo)
        print(f"Took back decision {undone.number}: {undone.kind} {undone.product_id}".strip(), file=sys.stderr)
    elif options.table:
        made = Counter(one.kind for one in corrections.import_decisions(database, *open_inputs(options, options.table)))
        counts = f"{made['confirm']:,} confirmed, {made['reject']:,} rejected, {made['absent']:,} not in the catalog"
        print(f"New decisions: {counts}.", file=sys.stderr)
    else:
        check_output(options.out, [options.model])
        with database.reading() as sql:
            standing = verdicts.by_people(sql)
        write_table(options.out, corrections.DECISION_COLUMNS, map(corrections.decision_row, standing), ["price"])

"""offermatch sync, add, remove, products, confirm, reject, decisions and info. They use the database alone."""

import argparse
from collections import Counter
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from offermatch.apps.cli.inputs import OUTPUT_HELP, add_model_command, add_reading_options, open_inputs
from offermatch.apps.cli.outputs import check_outputs
from offermatch.apps.cli.saying import say, show

if TYPE_CHECKING:
    from offermatch.store.store import Store

_LISTED = 50


def register(commands: Any) -> None:
    command = partial(add_model_command, commands)
    parser = command("sync", "make the model's catalog equal to a file, with no retraining", _sync)
    parser.add_argument("catalog", metavar="CATALOG", help="a file of all products, with their ids; or -")
    parser.add_argument("--force", action="store_true", help="even if that removes more than a fifth of the products")
    parser.add_argument("--dry-run", action="store_true", help="only say what would change")
    add_reading_options(parser)
    parser = command("products", "list the model's catalog", _products)
    parser.add_argument("--out", metavar="FILE", default="-", help=f"{OUTPUT_HELP}, which is the default")
    command("info", "describe a model", _info)

    parser = command("add", "add new or changed products, with no retraining", _add)
    parser.add_argument("products", metavar="PRODUCTS", help="a file of products, with their ids; or -")
    add_reading_options(parser)
    command("remove", "remove products", _remove).add_argument("ids", metavar="ID", nargs="+")

    for kind, verb in (("confirm", "is"), ("reject", "is not")):
        parser = command(kind, f"record that an offer {verb} a product", _label)
        parser.add_argument("title", metavar="TITLE", help="the offer's title")
        empty = '; "" says that the offer is not in the catalog' * (kind == "confirm")
        parser.add_argument("product_id", metavar="PRODUCT_ID", help=f"the product's id{empty}")
        parser.add_argument("--offer-id", metavar="ID", default="", help="the offer's id, which outlasts its title")
        parser.add_argument("--seller", metavar="NAME", default="", help="whose id that is (default: any seller's)")
        if kind == "confirm":
            parser.add_argument(
                "--quantity", metavar="N", type=int, help="the offer is a pack of so many of the product"
            )
        parser.set_defaults(kind=kind)

    parser = command("decisions", "export, import or undo people's decisions", _decisions)
    action = parser.add_mutually_exclusive_group()
    action.add_argument("--out", metavar="FILE", default="-", help="write those that stand (default: standard output)")
    action.add_argument("--import", dest="table", metavar="FILE", help="an export, or a corrected result file")
    action.add_argument("--undo", metavar="NUMBER", type=int, help="take one back")
    add_reading_options(parser)


def _store(options: argparse.Namespace) -> "Store":
    from offermatch.store.store import Store

    return Store.open(Path(options.model))


def _add(options: argparse.Namespace) -> None:
    added = _store(options).add(open_inputs(options, options.products)[0])
    say(f"Products: {added.new:,} new, {added.changed:,} changed, {added.unchanged:,} as they were.", **added._asdict())
    if added.linked:
        say(f"Offers that are now linked to them: {added.linked:,}.")


def _sync(options: argparse.Namespace) -> None:
    done = _store(options).sync(open_inputs(options, options.catalog)[0], options.force, options.dry_run)
    counts = f"{done.new:,} new, {done.changed:,} changed, {done.removed:,} removed, {done.unchanged:,} as they were"
    say(f"Products: {counts}.", **done._asdict(), dry_run=options.dry_run)
    if done.renamed:
        say(f"Products that have a new id, and keep their decisions: {done.renamed:,}.")
    if done.kept:
        listed = ", ".join(done.kept[:_LISTED]) + ", and others" * (len(done.kept) > _LISTED)
        say(f"Accepted new products that stay until the export has them: {len(done.kept):,} ({listed}).")
    if options.dry_run:
        say("This was a dry run, so nothing was changed.")


def _products(options: argparse.Namespace) -> None:
    from offermatch.io.writing import PRODUCT_COLUMNS, record_row, write_table

    check_outputs({"--out": options.out}, options.model)
    rows = (record_row(product, PRODUCT_COLUMNS) for product in _store(options).all_products())
    write_table(options.out, PRODUCT_COLUMNS, rows, ["price"])


def _info(options: argparse.Namespace) -> None:
    from offermatch.store.description import describe, training_of

    about = describe(_store(options), training_of(Path(options.model)))
    cells = {name: f"{value:,}" if isinstance(value, int) else value for name, value in about.items()}
    show(
        "\n".join(f"{name.replace('_', ' ').capitalize():<25} {cell}" for name, cell in cells.items()), options, **about
    )


def _remove(options: argparse.Namespace) -> None:
    count = _store(options).remove(options.ids)
    say(f"Removed {count:,} product{'s' * (count != 1)}.", removed=count)


def _label(options: argparse.Namespace) -> None:
    from offermatch.io.reading import as_offer
    from offermatch.io.values import text

    offer, product_id = (
        as_offer({"id": options.offer_id, "title": options.title}, options.seller),
        text(options.product_id),
    )
    store = _store(options)
    if options.kind == "reject":
        label = store.reject(offer, product_id)
    else:
        label = store.confirm(offer, product_id or None, quantity=options.quantity)
    say(f"Recorded. To take it back: offermatch decisions {options.model} --undo {label.number}", decision=label.number)


def _decisions(options: argparse.Namespace) -> None:
    from offermatch.io.corrections import DECISION_COLUMNS, decision_row
    from offermatch.io.writing import write_table

    store = _store(options)
    if options.undo is not None:
        undone = store.undo(options.undo)
        say(f"Took back decision {undone.number}: {undone.kind} {undone.product_id}".strip(), undone=undone.number)
    elif options.table:
        made = Counter(one.kind for one in store.import_labels(*open_inputs(options, options.table)))
        counts = f"{made['confirm']:,} confirmed, {made['reject']:,} rejected, {made['absent']:,} not in the catalog"
        say(f"New decisions: {counts}.", confirmed=made["confirm"], rejected=made["reject"], absent=made["absent"])
    else:
        check_outputs({"--out": options.out}, options.model)
        write_table(options.out, DECISION_COLUMNS, map(decision_row, store.standing_labels()), ["price"])

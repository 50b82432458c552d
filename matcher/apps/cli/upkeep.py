"""offermatch changes, sellers and backup"""

import argparse
from functools import partial
from pathlib import Path
from typing import Any

from offermatch.apps.cli.inputs import OUTPUT_HELP, add_model_command
from offermatch.apps.cli.outputs import check_outputs
from offermatch.apps.cli.saying import say


def register(commands: Any) -> None:
    command = partial(add_model_command, commands)
    listing = f"write the list: {OUTPUT_HELP}, which is the default"
    action = command("changes", "list a model's changes, or undo one", _changes).add_mutually_exclusive_group()
    action.add_argument("--out", metavar="FILE", default="-", help=listing)
    action.add_argument("--undo", metavar="NUMBER", type=int, help="take one back")

    action = command("sellers", "list, rename or erase sellers", _sellers).add_mutually_exclusive_group()
    action.add_argument("--out", metavar="FILE", default="-", help=listing)
    action.add_argument("--rename", metavar=("OLD", "NEW"), nargs=2, help="give a seller another name")
    action.add_argument("--erase", metavar="NAME", help="delete all of a seller's data; this cannot be undone")

    parser = command("backup", "copy a model, also while it is in use", _backup)
    parser.add_argument("--out", metavar="FOLDER", required=True, help="a new folder, or an earlier backup")


def _changes(options: argparse.Namespace) -> None:
    from offermatch.jobs.upkeep import change_rows, undone_summary
    from offermatch.store.store import Store
    from offermatch.store.succession import undo_change

    store = Store.open(Path(options.model))
    if options.undo is None:
        check_outputs({"--out": options.out}, options.model)
        change_rows(store).write(options.out)
    else:
        undone = undo_change(store, options.undo)
        say(*undone_summary(undone), **undone._asdict())


def _sellers(options: argparse.Namespace) -> None:
    from offermatch.io.values import printable, text
    from offermatch.jobs.upkeep import erase_seller, erased_summary, seller_rows
    from offermatch.store import sellers
    from offermatch.store.store import Store

    store = Store.open(Path(options.model))
    if options.rename:
        sellers.rename(store.database, *map(text, options.rename))
        say(printable(store.changes()[-1].summary))
    elif options.erase is not None:
        erased = erase_seller(store, options.erase)
        say(*erased_summary(erased), **erased._asdict())
    else:
        check_outputs({"--out": options.out}, options.model)
        seller_rows(store).write(options.out)


def _backup(options: argparse.Namespace) -> None:
    from offermatch.store.model import Model

    Model.load(Path(options.model)).back_up(Path(options.out))
    say(f"Copied the model to {options.out}, which opens as a model of its own.", model=options.out)

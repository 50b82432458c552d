"""offermatch feed, audit, prices and propose: the weekly job."""

import argparse
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from offermatch.apps.cli.inputs import (
    OUTPUT_HELP,
    add_model_command,
    add_precision_option,
    add_ray_option,
    add_reading_options,
    add_seller_option,
    open_inputs,
)


def register(commands: Any) -> None:
    command = partial(add_model_command, commands)
    parser = command("feed", "judge a seller's whole file, and remember it", _feed)
    parser.add_argument("offers", metavar="OFFERS", help="all the offers of one or more sellers; or -")
    parser.add_argument("--out", metavar="FILE", required=True, help=OUTPUT_HELP)
    add_seller_option(parser)
    add_precision_option(parser)
    add_ray_option(parser)
    add_reading_options(parser)

    parser = command("audit", "measure the precision of the stored feeds by a sample", _audit)
    action = parser.add_mutually_exclusive_group(required=True)
    action.add_argument("--out", metavar="SAMPLE", help="draw a sample, to be answered yes or no")
    action.add_argument("--import", dest="table", metavar="SAMPLE", help="read its answers, and move the threshold")
    parser.add_argument("--size", type=int, metavar="N", default=200, help="how many offers to draw (default: 200)")
    parser.add_argument("--seller", metavar="NAME", help="draw from this seller's feed alone")
    add_reading_options(parser)

    parser = command("prices", "write each product with its sellers' prices", _prices)
    parser.add_argument("--out", metavar="FILE", required=True, help=OUTPUT_HELP)

    parser = command("propose", "write new products for the offers that have none", _propose)
    parser.add_argument("--out", metavar="FILE", required=True, help=OUTPUT_HELP)


def _feed(options: argparse.Namespace) -> None:
    from offermatch.core.errors import InputError
    from offermatch.io.output import check_output
    from offermatch.io.writing import write_table
    from offermatch.jobs.distributed.connection import workers_at
    from offermatch.jobs.distributed.matching import spread_shards
    from offermatch.jobs.feeds.files import feed_columns, feed_rows
    from offermatch.jobs.feeds.job import FeedJob
    from offermatch.jobs.feeds.language import what_would_help
    from offermatch.jobs.feeds.summary import feed_summary
    from offermatch.store.model import Model

    check_output(options.out, [options.model, options.offers])
    model, [offers] = Model.load(Path(options.model)), open_inputs(options, options.offers)
    if options.ray and model.catalog.shards == 1:
        raise InputError(f"{options.model} has one shard, so a cluster would not help `feed`. Leave --ray out.")
    with workers_at(options.ray, Path(options.out).resolve().parent) as workers:
        spread_shards(workers, model)
        job = FeedJob.of_source(model, offers, options.seller, options.precision, show=True)
    feed = job.result()

    def rows() -> Iterator[list[str]]:
        yield from feed_rows(feed)
        job.store()  # between the last row and the file's renaming, so that a failure of either leaves neither

    write_table(options.out, feed_columns(feed.columns), rows())
    print(*feed_summary(feed, options.model), sep="\n", file=sys.stderr)
    if any(seller.is_foreign for seller in feed.sellers):
        print(what_would_help(model, options.model), file=sys.stderr)


def _audit(options: argparse.Namespace) -> None:
    from offermatch.io.output import check_output
    from offermatch.io.writing import write_table
    from offermatch.jobs.feeds.audit import SAMPLE_COLUMNS, draw_sample, import_answers
    from offermatch.jobs.feeds.stored import stored_feeds
    from offermatch.jobs.feeds.summary import audit_summary
    from offermatch.store.model import Model

    model = Model.load(Path(options.model))
    if options.table:
        print(*audit_summary(import_answers(model, *open_inputs(options, options.table))), sep="\n", file=sys.stderr)
        return
    check_output(options.out, [options.model])
    sample = draw_sample(model, options.size, stored_feeds(model, options.seller))
    write_table(options.out, SAMPLE_COLUMNS, (list(row.values()) for row in sample), ["offer_price", "candidate_price"])
    print(
        f"Drew {len(sample):,} offers. Is each the product beside it? Write yes or no in the column 'answer', then "
        f"run: offermatch audit {options.model} --import {options.out}",
        file=sys.stderr,
    )


def _prices(options: argparse.Namespace) -> None:
    from offermatch.io.output import check_output
    from offermatch.io.writing import write_table
    from offermatch.jobs.feeds.prices import PriceTable
    from offermatch.store.model import Model

    check_output(options.out, [options.model])
    table = PriceTable(Model.load(Path(options.model)))
    write_table(options.out, table.columns, table.rows(), table.numbers)
    print(f"Products that a seller offers: {table.offered:,}.", file=sys.stderr)


def _propose(options: argparse.Namespace) -> None:
    from offermatch.io.output import check_output
    from offermatch.io.writing import write_table
    from offermatch.jobs.feeds.proposals import PROPOSAL_COLUMNS, propose
    from offermatch.store.model import Model

    check_output(options.out, [options.model])
    rows = propose(Model.load(Path(options.model)), show=True)
    write_table(options.out, PROPOSAL_COLUMNS, (list(row.values()) for row in rows), ["offers", "sellers", "price"])
    offers, shared = sum(int(row["offers"]) for row in rows), sum(row["sellers"] != "1" for row in rows)
    print(f"Offers with no product: {offers:,}. Products proposed: {len(rows):,}.", file=sys.stderr)
    if rows:
        print(
            f"Offered by several sellers: {shared:,}. Keep the rows that you want, then run: "
            f"offermatch add {options.model} {options.out}",
            file=sys.stderr,
        )

"""offermatch feed, audit and propose: the weekly job."""

import argparse
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from offermatch.apps.cli.inputs import (
    OUTPUT_HELP,
    add_model_command,
    add_precision_option,
    add_ray_option,
    add_reading_options,
    add_seller_option,
    open_inputs,
)
from offermatch.apps.cli.judge import add_judge_options, consulting
from offermatch.apps.cli.outputs import check_outputs
from offermatch.apps.cli.saying import say
from offermatch.core.errors import InputError

if TYPE_CHECKING:
    from offermatch.jobs.feeds.stored import StoredFeeds


def register(commands: Any) -> None:
    command = partial(add_model_command, commands)
    parser = command("feed", "match sellers' whole files, and remember them", _feed)
    parser.add_argument("offers", metavar="OFFERS", help="all the offers of one or more sellers; or -")
    parser.add_argument("--out", metavar="FILE", help=f"{OUTPUT_HELP}; a dry run needs none")
    add_seller_option(parser)
    add_precision_option(parser)
    add = parser.add_argument
    add("--date", metavar="DATE", default="", help="when the offers were collected, as 2026-03-09 (default: today)")
    add("--partial", action="store_true", help="the file is one page or an update, so other stored offers stay")
    add("--force", action="store_true", help="even if over half of a seller's offers are gone")
    add("--dry-run", action="store_true", help="only say what would change")
    add = parser.add_argument_group("prices", "These are remembered for the seller.").add_argument
    add("--currency", metavar="CODE", help="that of prices which state none, such as EUR")
    add("--tax", metavar="PERCENT", type=float, help="the rate to add to prices that are marked as net")
    add("--net", action=argparse.BooleanOptionalAction, help="all prices are net, though the file does not say so")
    add_judge_options(parser)
    add_ray_option(parser)
    add_reading_options(parser)

    parser = command("audit", "measure the precision of the stored feeds by a sample", _audit)
    action = parser.add_mutually_exclusive_group(required=True)
    action.add_argument("--out", metavar="SAMPLE", help="draw a sample, to be answered yes or no")
    action.add_argument("--import", dest="table", metavar="SAMPLE", help="read its answers, and move the threshold")
    parser.add_argument("--size", type=int, metavar="N", default=200, help="how many offers to draw (default: 200)")
    parser.add_argument("--seller", metavar="NAME", help="draw from this seller's feed alone")
    add_reading_options(parser)

    parser = command("propose", "write new products for the offers that have none", _propose)
    parser.add_argument("--out", metavar="FILE", required=True, help=OUTPUT_HELP)
    add_judge_options(parser)


def _feed(options: argparse.Namespace) -> None:
    from offermatch.io.output import together
    from offermatch.io.writing import PROBABILITIES, write_table
    from offermatch.jobs.distributed.connection import workers_at
    from offermatch.jobs.distributed.matching import pipeline_on
    from offermatch.jobs.feeds.job import FeedJob
    from offermatch.jobs.feeds.options import FeedOptions
    from offermatch.jobs.feeds.results import feed_table
    from offermatch.jobs.feeds.stored import StoredFeeds
    from offermatch.jobs.feeds.summary import feed_summary
    from offermatch.jobs.sellers import across_languages, totals
    from offermatch.runtime.progress import counting
    from offermatch.store.model import Model

    check_outputs({"--out": options.out}, options.model, options.offers)
    given = options.seller, options.precision, options.date, options.currency, options.tax, options.net, options.partial
    asked = FeedOptions(*given, options.force or options.dry_run).checked()
    if not (options.out or options.dry_run):
        raise InputError("Say where the result goes, with --out FILE.")
    model, [offers] = Model.load(Path(options.model)), open_inputs(options, options.offers)
    with (
        workers_at(options.ray, Path(options.out or options.model).resolve().parent) as workers,
        consulting(options, model) as consultation,
        counting("matching", "offer") as progress,
    ):
        stored = StoredFeeds(model.catalog.store, pipeline_on(workers, model), model.fingerprint)
        job = FeedJob(stored, offers, asked, progress, consultation)
    feed = job.result()
    with together("The feed was stored. Give it again to get the result."):  # a failure of either leaves neither
        if options.out:
            table = feed_table(feed.columns, feed, bool(consultation))
            write_table(options.out, *table, PROBABILITIES[: 1 + bool(consultation)])
        if not options.dry_run:
            job.store()
    say(*feed_summary(feed, options.model), **totals(feed.sellers), precision=feed.precision, dry_run=options.dry_run)
    if options.dry_run:
        say(*job.losses, "This was a dry run, so nothing was changed.")
    if any(seller.is_foreign for seller in feed.sellers):
        say(across_languages(options.model, bool(model.encoder.multilingual)))


def _stored(options: argparse.Namespace) -> "StoredFeeds":
    from offermatch.jobs.feeds.stored import StoredFeeds
    from offermatch.store.model import Model

    return StoredFeeds.of(Model.load(Path(options.model)))


def _audit(options: argparse.Namespace) -> None:
    from offermatch.io.output import together
    from offermatch.io.writing import write_table
    from offermatch.jobs.feeds.audit import SAMPLE_COLUMNS, drawn_sample, import_answers
    from offermatch.jobs.feeds.summary import audit_summary

    stored = _stored(options)
    if options.table:
        audit = import_answers(stored, *open_inputs(options, options.table))
        say(*audit_summary(audit), **asdict(audit))
        return
    check_outputs({"--out": options.out}, options.model)
    sample, questions = drawn_sample(stored, options.size, stored.required(options.seller))
    with together("The sample was noted in the model, which does no harm. Draw another."):
        rows = (list(row.values()) for row in sample)
        write_table(options.out, SAMPLE_COLUMNS, rows, ["offer_price", "candidate_price"])
        stored.store.audits.ask(questions, stored.fingerprint)
    say(
        f"Drew {len(sample):,} offers. Is each the product beside it? Write yes or no in the column 'answer', then "
        f"run: offermatch audit {options.model} --import {options.out}",
        drawn=len(sample),
    )


def _propose(options: argparse.Namespace) -> None:
    from offermatch.io.writing import write_table
    from offermatch.jobs.feeds.proposals import PROPOSAL_COLUMNS, propose
    from offermatch.jobs.feeds.stored import StoredFeeds
    from offermatch.store.model import Model

    check_outputs({"--out": options.out}, options.model)
    model = Model.load(Path(options.model))
    with consulting(options, model) as consultation:
        rows = propose(StoredFeeds.of(model), model.classifier, True, consultation)
    write_table(options.out, PROPOSAL_COLUMNS, (list(row.values()) for row in rows), ["offers", "sellers", "price"])
    offers, shared = sum(int(row["offers"]) for row in rows), sum(row["sellers"] != "1" for row in rows)
    say(f"Offers with no product: {offers:,}. Products proposed: {len(rows):,}.", offers=offers, products=len(rows))
    if rows:
        say(
            f"Offered by several sellers: {shared:,}. Keep the rows that you want, then run: "
            f"offermatch add {options.model} {options.out}"
        )

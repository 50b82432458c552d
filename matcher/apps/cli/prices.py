"""offermatch prices"""

import argparse
import logging
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any

from offermatch.apps.cli.inputs import OUTPUT_HELP, add_model_command
from offermatch.apps.cli.outputs import check_outputs
from offermatch.apps.cli.saying import say
from offermatch.core.errors import InputError

if TYPE_CHECKING:
    from offermatch.jobs.prices.market import Market

_SELLERS_LISTED = 20


def register(commands: Any) -> None:
    parser = add_model_command(commands, "prices", "compare the sellers' prices with yours, today and over time", run)
    add = parser.add_argument
    add("--out", metavar="FILE", help=f"a row for each product; {OUTPUT_HELP}")
    add("--offers", metavar="FILE", help="a row for each offer")
    add("--history", metavar="FILE", help="a row for each change of an offer")
    add("--index", metavar="FILE", help="your prices against each seller's, also by brand and category")
    add("--report", metavar="FILE.html", help="one page with the index, the largest gaps and moves, and price lines")
    about = "only changes from this day on, or 'last' for the latest feeds (default: all; in the report, 'last')"
    add("--since", metavar="DATE", help=about)
    add("--rates", metavar="FILE", help="exchange rates: the columns currency and rate, in your own currency")


def run(options: argparse.Namespace) -> None:
    from offermatch.io.output import output_file, together
    from offermatch.io.writing import write_table
    from offermatch.jobs.feeds.stored import StoredFeeds
    from offermatch.jobs.prices import answers
    from offermatch.jobs.prices.market import Market
    from offermatch.jobs.prices.table import PriceTable, price_warnings
    from offermatch.store.model import Model

    outputs = {f"--{name}": getattr(options, name) for name in ("out", "offers", "history", "index", "report")}
    if not any(outputs.values()):
        raise InputError(f"Say what to write, with one or more of {', '.join(outputs)}.")
    check_outputs(outputs, options.model, options.rates)
    market = Market(StoredFeeds.of(Model.load(Path(options.model))), options.rates)
    table = PriceTable(market)
    with together():
        if options.out:
            write_table(options.out, table.columns, table.rows(), table.numbers)
        if options.offers:
            write_table(options.offers, answers.OFFER_COLUMNS, answers.offer_rows(market), answers.NUMBERS)
        if options.history:
            rows = answers.history_rows(market, options.since)
            write_table(options.history, answers.HISTORY_COLUMNS, rows, answers.NUMBERS)
        if options.index:
            write_table(options.index, answers.INDEX_COLUMNS, answers.index_rows(market), answers.NUMBERS)
        if options.report:
            from offermatch.apps.pages.price_report import as_html

            with output_file(options.report) as stream:
                stream.write(as_html(market, options.since or answers.LAST_FEED))
    statuses = Counter(row[table.columns.index("status")] for row in table.rows())
    for line in price_warnings(market):
        logging.getLogger("offermatch").warning("%s", line)
    index = [one for one in answers.indexes(market) if one.group == "all"]
    say(*_summary(market, statuses), offered=len(market.quotes), statuses=statuses, index=index)


def _summary(market: "Market", statuses: Counter[str]) -> list[str]:
    from offermatch.io.values import printable
    from offermatch.jobs.prices.answers import indexes
    from offermatch.jobs.prices.table import UNNAMED

    lines = [
        f"Products that a seller offers: {len(market.quotes):,}. Undercut: {statuses['undercut']:,}. "
        f"Waiting for review: {statuses['waiting for review']:,}. Sold by nobody: {statuses['nobody sells it']:,}."
    ]
    overall = sorted((one for one in indexes(market) if one.group == "all"), key=lambda one: -one.products)
    for one in overall[:_SELLERS_LISTED]:
        against = f"Where {one.seller or UNNAMED} is 100, you are {one.value:.1f}"
        lines.append(printable(f"  {against}; they undercut you on {one.undercut:,} of {one.products:,} products."))
    return lines

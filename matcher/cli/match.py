"""offermatch match"""

import argparse
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any


def register(commands: Any) -> None:
    parser = commands.add_parser("match", help="match a file of offers", description="Match a file of offers.")
    parser.add_argument("model", metavar="MODEL_OR_CATALOG", help="a model, or a catalog file to train on first")
    parser.add_argument("offers", metavar="OFFERS", help="CSV file of offers, with the column title")
    parser.add_argument("--out", metavar="FILE", required=True, help="the CSV file to write, or - for standard output")
    parser.add_argument(
        "--precision", type=float, default=0.95, help="the share of automatic matches to be right (default: 0.95)"
    )
    parser.add_argument("--encoder-only", action="store_true", help="answer with the nearest product and its cosine")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    from offermatch.engine import Matcher
    from offermatch.formats.reading import read_offers
    from offermatch.formats.writing import MATCH_COLUMNS, check_output, match_row, write_table
    from offermatch.progress import progress_bar
    from offermatch.thresholds import check_precision

    check_precision(options.precision)
    check_output(options.out, [options.model, options.offers])
    offers = list(read_offers(options.offers))
    if Path(options.model).is_file():
        from offermatch.training import train

        matcher = train(options.model)
    else:
        matcher = Matcher.load(options.model)
    decisions: Counter[str] = Counter()

    def rows() -> Iterator[tuple[str, ...]]:
        with progress_bar("matching", len(offers), "offer", show=len(offers) > 1000) as bar:
            for match in matcher._stream(offers, options.precision, options.encoder_only):
                decisions[match.decision] += 1
                bar.update()
                yield match_row(match)

    write_table(options.out, MATCH_COLUMNS, rows())
    print(
        f"{len(offers):,} offers: {decisions['match']:,} matched, {decisions['review']:,} to review, "
        f"{decisions['none']:,} with no product.",
        file=sys.stderr,
    )
    if not matcher._model.catalog.confirmed:
        print(f"Without confirmed matches, the precision of {options.precision:.0%} is an estimate.", file=sys.stderr)

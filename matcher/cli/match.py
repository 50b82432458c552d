"""offermatch match"""

import argparse
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from offermatch.cli.inputs import add_ray_option, add_reading_options, open_inputs

if TYPE_CHECKING:
    from offermatch import Input
    from offermatch.store.model import Model


def register(commands: Any) -> None:
    parser = commands.add_parser("match", help="match a file of offers", description="Match a file of offers.")
    parser.add_argument("model", metavar="MODEL_OR_CATALOG", help="a model, or a catalog file to train on first")
    parser.add_argument("offers", metavar="OFFERS", help="a file of offers: CSV, Excel, JSON, Parquet or a feed; or -")
    parser.add_argument(
        "--out", metavar="FILE", required=True, help=".csv, .xlsx, .jsonl or .parquet; - for standard output"
    )
    parser.add_argument(
        "--precision", type=float, default=0.95, help="the share of automatic matches to be right (default: 0.95)"
    )
    parser.add_argument("--encoder-only", action="store_true", help="answer with the nearest product and its cosine")
    add_ray_option(parser)
    add_reading_options(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    from offermatch.distributed.connection import workers_at
    from offermatch.distributed.matching import match_rows
    from offermatch.formats.output import check_output
    from offermatch.formats.reader import Reader
    from offermatch.formats.writing import MATCH_COLUMNS, match_row, write_table
    from offermatch.matching import match_stream
    from offermatch.progress import progress_bar
    from offermatch.records import Offer
    from offermatch.store.model import Model
    from offermatch.thresholds import check_precision

    check_precision(options.precision)
    check_output(options.out, [options.model, options.offers])
    is_catalog = options.model == "-" or (Path(options.model).exists() and not Path(options.model).is_dir())
    *catalog, source = open_inputs(options, options.model if is_catalog else None, options.offers)
    reader = Reader(source, "offers", Offer)
    count = sum(1 for _ in reader.entries())  # a bad row is found now, and not after an hour of matching
    offers = (entry.record for entry in reader.entries(quiet=True))
    decisions: Counter[str] = Counter()

    def counted(rows: Iterator[tuple[str, ...]]) -> Iterator[tuple[str, ...]]:
        with progress_bar("matching", count, "offer", show=count > 1000) as bar:
            for row in rows:
                decisions[row[1]] += 1
                bar.update()
                yield row

    with workers_at(options.ray, Path(options.out).resolve().parent) as workers:
        path = Path(options.model)
        model = _trained(*catalog) if catalog else Model.load(path)
        rows: Iterator[tuple[str, ...]]
        if workers.folder is None:
            rows = map(match_row, match_stream(model, offers, options.precision, options.encoder_only))
        else:
            if catalog:
                model.save(path := workers.folder / "model")
            rows = match_rows(workers, path, offers, options.precision, options.encoder_only)
        write_table(options.out, MATCH_COLUMNS, counted(rows))
    print(
        f"{count:,} offers: {decisions['match']:,} matched, {decisions['review']:,} to review, "
        f"{decisions['none']:,} with no product.",
        file=sys.stderr,
    )
    if not model.training["expected"]:
        print(f"Without confirmed matches, the precision of {options.precision:.0%} is an estimate.", file=sys.stderr)


def _trained(catalog: "Input") -> "Model":
    from offermatch.engine import model_of
    from offermatch.training import train

    return model_of(train(catalog))

"""offermatch match"""

import argparse
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from offermatch.apps.cli.inputs import (
    OUTPUT_HELP,
    add_precision_option,
    add_ray_option,
    add_reading_options,
    add_seller_option,
    open_inputs,
)

if TYPE_CHECKING:
    from offermatch import Input, Offer
    from offermatch.store.model import Model


def register(commands: Any) -> None:
    parser = commands.add_parser(
        "match", help="match a file of offers, each by itself", description="Match a file of offers."
    )
    parser.add_argument("model", metavar="MODEL_OR_CATALOG", help="a model, or a catalog file")
    parser.add_argument("offers", metavar="OFFERS", help="a file of offers: CSV, Excel, JSON, Parquet or a feed; or -")
    parser.add_argument("--out", metavar="FILE", required=True, help=OUTPUT_HELP)
    add_precision_option(parser)
    about = "the share of the offers that are not in the catalog (default: 0.2; `feed` measures it)"
    parser.add_argument("--absent", type=float, metavar="SHARE", help=about)
    add_seller_option(parser)
    parser.add_argument("--encoder-only", action="store_true", help="answer with the nearest product and its cosine")
    add_ray_option(parser)
    add_reading_options(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    from offermatch.core.records import Offer
    from offermatch.io.output import check_output
    from offermatch.io.reader import Reader
    from offermatch.io.writing import match_columns, write_table
    from offermatch.jobs.distributed.connection import workers_at
    from offermatch.jobs.distributed.matching import match_rows
    from offermatch.jobs.feeds.glance import far_absent_share
    from offermatch.model.thresholds import check_absent, check_precision
    from offermatch.runtime.progress import progress_bar
    from offermatch.store.model import Model

    check_precision(options.precision)
    check_absent(options.absent or 0)
    check_output(options.out, [options.model, options.offers])
    is_catalog = options.model == "-" or (Path(options.model).exists() and not Path(options.model).is_dir())
    *catalog, source = open_inputs(options, options.model if is_catalog else None, options.offers)
    reader = Reader(source, "offers", Offer, options.seller)
    count, sample, has_sellers = _survey(entry.record for entry in reader.entries())
    columns = match_columns(has_sellers)
    offers = (entry.record for entry in reader.entries(quiet=True))
    decisions: Counter[str] = Counter()

    def counted(rows: Iterator[tuple[str, ...]]) -> Iterator[tuple[str, ...]]:
        with progress_bar("matching", count, "offer", show=count > 1000) as bar:
            for row in rows:
                decisions[row[1]] += 1
                bar.update()
                yield row[: len(columns)]

    with (
        workers_at(options.ray, Path(options.out).resolve().parent) as workers,
        TemporaryDirectory(prefix="offermatch-", dir=workers.folder) as scratch,
    ):
        if catalog:
            model = _of_catalog(catalog[0], Path(scratch), options.encoder_only, is_shared=bool(workers.folder))
        else:
            model = Model.load(Path(options.model))
        rows = match_rows(workers, model, offers, options.precision, options.encoder_only, options.absent)
        write_table(options.out, columns, counted(rows))
        assumed = model.absent_share if options.absent is None else options.absent
        share = None if options.encoder_only else far_absent_share(model, sample, assumed)
    print(
        f"{count:,} offers: {decisions['match']:,} matched, {decisions['review']:,} to review, "
        f"{decisions['none']:,} with no product.",
        file=sys.stderr,
    )
    if not model.training["expected"]:
        print(f"Without confirmed matches, the precision of {options.precision:.0%} is an estimate.", file=sys.stderr)
    if share is not None:
        _warn_of_another_share(share, assumed)


def _survey(offers: "Iterable[Offer]") -> "tuple[int, list[Offer], bool]":
    """Their number, an even sample, and whether any names a seller. A bad row is found now, not after an hour."""
    from offermatch.jobs.feeds.glance import MOST

    count, stride, sample, has_sellers = 0, 1, list["Offer"](), False
    for count, offer in enumerate(offers, 1):
        has_sellers |= bool(offer.seller)
        if count % stride == 0:
            sample.append(offer)
        if len(sample) == MOST:
            sample, stride = sample[1::2], 2 * stride
    return count, sample, has_sellers


def _warn_of_another_share(share: float, assumed: float) -> None:
    effect = "the precision is probably lower than you asked for" if share > assumed else "too many go to review"
    print(
        f"Warning: about {share:.0%} of these offers seem to be absent from the catalog, where {assumed:.0%} was "
        f"assumed, so {effect}. Use `offermatch feed`, which measures that share, "
        f"or give --absent {min(share, 0.95):.2f}.",
        file=sys.stderr,
    )


def _of_catalog(catalog: "Input", scratch: Path, needs_encoder: bool, is_shared: bool) -> "Model":
    """Without labels a trained encoder adds nothing, so one is trained only to answer by itself."""
    from offermatch.io.reading import each_product
    from offermatch.store.database import DATABASE
    from offermatch.store.model import Model
    from offermatch.store.store import Store

    if not needs_encoder:
        return Model.untrained(Store.create(scratch / DATABASE, each_product(catalog)), show=True)
    from offermatch.engine import model_of
    from offermatch.training import train

    trained = train(catalog)
    if not is_shared:
        return model_of(trained)
    trained.save(scratch / "model")
    return Model.load(scratch / "model")

"""offermatch match"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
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
from offermatch.apps.cli.judge import add_judge_options, consulting
from offermatch.apps.cli.outputs import check_outputs
from offermatch.apps.cli.saying import say

if TYPE_CHECKING:
    from offermatch import Input, Match, Offer
    from offermatch.io.reader import Reader
    from offermatch.model.judging.consultation import Consultation
    from offermatch.model.pipeline import Pipeline
    from offermatch.store.model import Model


def register(commands: Any) -> None:
    parser = commands.add_parser("match", help="match a file of offers", description="Match a file of offers.")
    parser.add_argument("model", metavar="MODEL_OR_CATALOG", help="a model, or a catalog file")
    parser.add_argument("offers", metavar="OFFERS", help="a file of offers: CSV, Excel, JSON, Parquet or a feed; or -")
    parser.add_argument("--out", metavar="FILE", required=True, help=OUTPUT_HELP)
    add_precision_option(parser)
    about = "the share of the offers that are not in the catalog; each is then answered by itself (default: measured)"
    parser.add_argument("--absent", type=float, metavar="SHARE", help=about)
    add_seller_option(parser)
    parser.add_argument("--encoder-only", action="store_true", help="answer with the nearest product and its cosine")
    add_judge_options(parser)
    add_ray_option(parser)
    add_reading_options(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    from offermatch.core.records import Offer
    from offermatch.io.reader import Reader
    from offermatch.jobs.distributed.connection import workers_at
    from offermatch.jobs.distributed.matching import pipeline_on
    from offermatch.model.calibration.curve import check_precision
    from offermatch.model.calibration.odds import check_absent
    from offermatch.store.model import Model

    check_precision(options.precision)
    check_absent(options.absent or 0)
    check_outputs({"--out": options.out}, options.model, options.offers)
    is_catalog = options.model == "-" or (Path(options.model).exists() and not Path(options.model).is_dir())
    *catalog, source = open_inputs(options, options.model if is_catalog else None, options.offers)
    reader = Reader(source, "offers", Offer, options.seller)
    with (
        workers_at(options.ray, Path(options.out).resolve().parent) as workers,
        TemporaryDirectory(prefix="offermatch-", dir=workers.folder) as scratch,
    ):
        if catalog:
            model = _of_catalog(catalog[0], Path(scratch), options.encoder_only, is_shared=bool(workers.folder))
        else:
            model = Model.load(Path(options.model))
        match = _each_alone if options.encoder_only or options.absent is not None else _as_a_file
        with consulting(options, None if catalog else model) as consultation:
            lines = match(pipeline_on(workers, model), reader, options, consultation)
            if not (model.training["expected"] or model.pipeline.experience().lessons.drawn):
                lines.append(f"Without confirmed matches, the precision of {options.precision:.0%} is an estimate.")
            say(*lines)


def _as_a_file(
    pipeline: "Pipeline", reader: "Reader[Offer]", options: argparse.Namespace, consultation: "Consultation | None"
) -> list[str]:
    """Returns the summary."""
    from offermatch.jobs.sellers import decisions_line, findings, sellers_summary, totals
    from offermatch.runtime.progress import counting

    with counting("matching", "offer") as progress:
        file = pipeline.file((entry.record for entry in reader.entries()), progress)
    file.consult(consultation, options.precision)
    matches = (one.match for one in file.judged(options.precision, shown=2))
    counts = _write(options, matches, any(file.sellers), reader.has_row_numbers)
    sellers = [findings(file, pipeline.catalog, name, options.precision, counts[name]) for name in file.sellers]
    say(**totals(sellers))
    return sellers_summary(sellers) if sellers else [decisions_line(0, 0, 0)]


def _each_alone(
    pipeline: "Pipeline", reader: "Reader[Offer]", options: argparse.Namespace, consultation: "Consultation | None"
) -> list[str]:
    """Returns the summary. The file is read twice, so that a bad row is found now and not after an hour."""
    from offermatch.jobs.sellers import decisions_line
    from offermatch.runtime.progress import counting

    named = Counter(bool(entry.record.seller) for entry in reader.entries())
    offers = (entry.record for entry in reader.entries(quiet=True))

    def counted() -> Iterator["Match"]:
        with counting("matching", "offer") as progress:
            for done, match in enumerate(
                pipeline.matches(offers, options.precision, options.absent, options.encoder_only, consultation), 1
            ):
                progress(done, named.total())
                yield match

    counts = sum(_write(options, counted(), bool(named[True]), reader.has_row_numbers).values(), Counter[str]())
    say(offers=counts.total(), matched=counts["match"], review=counts["review"], none=counts["none"])
    return [decisions_line(counts["match"], counts["review"], counts["none"])]


def _write(
    options: argparse.Namespace, matches: Iterable["Match"], has_sellers: bool, has_row_numbers: bool
) -> Mapping[str, Counter[str]]:
    """Returns how many of each seller's offers got each decision."""
    from offermatch.io.writing import PROBABILITIES, match_table, write_table

    counts = defaultdict[str, Counter[str]](Counter)

    def counted() -> Iterator["Match"]:
        for match in matches:
            counts[match.offer.seller][match.decision] += 1
            yield match

    write_table(options.out, *match_table(counted(), has_sellers, bool(options.llm), has_row_numbers), PROBABILITIES)
    return counts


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

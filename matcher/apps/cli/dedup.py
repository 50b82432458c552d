"""offermatch dedup"""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from offermatch.apps.cli.inputs import (
    OUTPUT_HELP,
    add_ray_option,
    add_reading_options,
    open_inputs,
)
from offermatch.apps.cli.judge import add_judge_options, consulting
from offermatch.apps.cli.outputs import check_outputs

if TYPE_CHECKING:
    from offermatch.core.records import Product
    from offermatch.jobs.dedup.files import Row
    from offermatch.jobs.dedup.results import Duplicates
    from offermatch.store.model import Model


class _Paths(NamedTuple):
    review: str | None
    earlier_review: str | None  # where the marks made so far are, if that file exists
    work: Path | None


def register(commands: Any) -> None:
    about = "find the records of a catalog that are one product"
    parser = commands.add_parser("dedup", help=about, description=f"{about.capitalize()}. Nothing is deleted.")
    parser.add_argument("catalog", metavar="MODEL_OR_CATALOG", help="a file of products, or a model")
    parser.add_argument("--out", metavar="FILE", required=True, help=OUTPUT_HELP)
    parser.add_argument("--model", metavar="MODEL", help="judge with a model that was trained on confirmed matches")
    parser.add_argument("--threshold", type=float, help="higher is more precise, lower finds more (default: 0.4)")
    about = "the share of the joined pairs to be right, such as 0.95; it sets the threshold"
    parser.add_argument("--precision", type=float, help=about)
    parser.add_argument("--previous", metavar="FILE", help="an earlier result, whose cluster ids are kept")
    parser.add_argument(
        "--review", metavar="FILE", help="doubtful pairs; marks in it are obeyed and kept (default: OUT-review.csv)"
    )
    parser.add_argument("--marks", metavar="FILE", help="further pairs: id_a, id_b and mark (same or different)")
    about = "also write 100 pairs to mark; given back as --marks, they measure and correct the probabilities"
    parser.add_argument("--sample", metavar="FILE", help=about)
    parser.add_argument("--merged", metavar="FILE", help="also write the catalog with one row a cluster")
    parser.add_argument("--report", metavar="FILE.html", help="also write a page with the largest and weakest clusters")
    parser.add_argument(
        "--work", metavar="FOLDER", help="where finished stages are kept (default: .CATALOG.dedup beside OUT)"
    )
    add_judge_options(parser)
    add_ray_option(parser)
    add_reading_options(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    from offermatch.facts.glossary import USUAL
    from offermatch.io.output import together
    from offermatch.jobs.dedup.identity import read_previous
    from offermatch.jobs.dedup.job import DedupJob, check_choice
    from offermatch.jobs.dedup.marks import Constraints, read_marks
    from offermatch.jobs.dedup.summary import review_summary, summary
    from offermatch.jobs.distributed.connection import workers_at
    from offermatch.model.ranking.pair_classifier import PairClassifier
    from offermatch.store.model import Model

    check_choice(options.threshold, options.precision)
    paths, catalog = _checked_paths(options), Path(options.catalog)
    mark_files = {Path(file).resolve(): file for file in (options.marks, _existing(paths.earlier_review)) if file}
    marks = [mark for file in mark_files.values() for mark in read_marks(file)]
    previous = read_previous(options.previous) if options.previous else {}
    model = Model.load(catalog) if catalog.is_dir() else None
    constraints = Constraints([*marks, *(model.catalog.store.marks() if model else ())])
    records, columns, rows = _read(options, model)
    model = Model.load(Path(options.model)) if options.model else model
    classifier, encoder = (model.classifier, model.encoder) if model else (PairClassifier.untrained(), None)
    glossary = model.catalog.glossary if model else USUAL

    with consulting(options, model) as consultation:
        with workers_at(options.ray, Path(options.out).resolve().parent) as workers:
            given = records, classifier, encoder, constraints, previous
            job = DedupJob(*given, paths.work, True, workers, glossary, consultation)
        duplicates = job.result(job.chosen_threshold(options.threshold, options.precision))
    with together():
        _write(duplicates, options, paths, columns, rows)
    review = paths.review and Path(paths.review).name
    print(*summary(duplicates), *review_summary(duplicates, constraints, review), sep="\n", file=sys.stderr)
    if options.sample:
        advice = f"Mark each pair in {options.sample} same or different, and run again with --marks {options.sample}"
        print(advice, file=sys.stderr)


def _checked_paths(options: argparse.Namespace) -> _Paths:
    from offermatch.io.output import STANDARD_OUTPUT

    review, work = options.review, options.work
    if options.out != STANDARD_OUTPUT:
        review = review or _review_beside(options.out)
        work = work or Path(options.out).resolve().parent / f".{Path(options.catalog).resolve().name}.dedup"
    outputs = {"--out": options.out, "--review": review, "--merged": options.merged, "--report": options.report}
    outputs["--sample"] = options.sample
    check_outputs(outputs, options.catalog, options.model, options.marks if options.marks != review else None)
    check_outputs({**outputs, "--out": None}, None, options.previous)
    earlier = review
    if options.previous and not options.review and not _existing(review):  # a new --out must not lose the marks
        earlier = _existing(_review_beside(options.previous)) or review
        check_outputs({**outputs, "--review": None}, None, earlier)
    return _Paths(review, earlier, Path(work) if work else None)


def _review_beside(clusters: str) -> str:
    return str(Path(clusters).resolve().parent / f"{Path(clusters).stem}-review.csv")


def _existing(file: str | None) -> str | None:
    return file if file and Path(file).is_file() else None


def _read(options: argparse.Namespace, model: "Model | None") -> "tuple[Sequence[Product], list[str], Sequence[Row]]":
    """The records, and for --merged their columns and rows as they were written. Both stay on disk."""
    from offermatch.core.records import Product
    from offermatch.io.reader import Reader
    from offermatch.io.values import as_written
    from offermatch.runtime.parallel import batched
    from offermatch.runtime.sequences import Computed, Spooled
    from offermatch.store.products import product_of, product_values

    source = model.catalog.store.each_product() if model else open_inputs(options, options.catalog)[0]
    reader, values, rows = Reader(source, "catalog", Product), Spooled[tuple[Any, ...]](), Spooled["Row"]()
    for batch in batched(reader.entries(), 1_000):
        values.extend([product_values(one.record) for one in batch])
        if options.merged:
            rows.extend([{name: as_written(cell) for name, cell in one.row.items()} for one in batch])
    return Computed(values, product_of), reader.table.columns or list(rows[0] if rows else ()), rows


def _write(
    duplicates: "Duplicates", options: argparse.Namespace, paths: _Paths, columns: list[str], rows: "Sequence[Row]"
) -> None:
    from offermatch.apps.pages.dedup_report import as_html
    from offermatch.io.output import output_file
    from offermatch.io.tables import open_table
    from offermatch.io.values import as_written
    from offermatch.io.writing import PROBABILITIES, write_table
    from offermatch.jobs.dedup import files
    from offermatch.jobs.dedup.marks import MARK_COLUMNS
    from offermatch.jobs.dedup.results import cluster_table

    if options.sample:
        sample = (list(row.values()) for row in duplicates.sample())
        write_table(options.sample, files.SAMPLE_COLUMNS, sample, ["price_a", "price_b"])
    if paths.review:  # read again, so that marks made while the job ran are kept
        file = _existing(paths.earlier_review)
        earlier = [row for _, row in open_table(file, "review", MARK_COLUMNS).rows()] if file else []
        earlier = [{name: as_written(cell) for name, cell in row.items()} for row in earlier]
        write_table(paths.review, *files.review_table(duplicates, earlier))
    if options.merged:
        write_table(options.merged, *files.merged_table(duplicates, columns, rows), numbers=())
    if options.report:
        with output_file(options.report) as stream:
            stream.write(as_html(duplicates, Path(options.catalog).resolve().name))
    write_table(options.out, *cluster_table(duplicates), PROBABILITIES)

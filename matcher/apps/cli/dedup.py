"""offermatch dedup"""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from offermatch.apps.cli.inputs import (
    OUTPUT_HELP,
    add_model_command,
    add_ray_option,
    add_reading_options,
    open_inputs,
)
from offermatch.apps.cli.judge import add_judge_options, consulting
from offermatch.apps.cli.outputs import check_outputs
from offermatch.apps.cli.saying import say

if TYPE_CHECKING:
    from offermatch.io.sources import Source
    from offermatch.jobs.dedup.results import Duplicates

_REDIRECTS = "also write each duplicate's id beside the one that stays, for your shop"
_LISTED = 10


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
    parser.add_argument("--threshold", type=float, help="join from this probability on, whatever the precision")
    about = "the share of the joined pairs to be right (default: 0.95)"
    parser.add_argument("--precision", type=float, help=about)
    parser.add_argument("--previous", metavar="FILE", help="an earlier result, whose cluster ids are kept")
    parser.add_argument(
        "--review", metavar="FILE", help="doubtful pairs; marks in it are obeyed and kept (default: OUT-review.csv)"
    )
    parser.add_argument("--marks", metavar="FILE", help="further pairs: id_a, id_b and mark (same or different)")
    about = "also write 100 pairs to mark; given back as --marks, they measure and correct the probabilities"
    parser.add_argument("--sample", metavar="FILE", help=about)
    parser.add_argument("--merged", metavar="FILE", help="also write the catalog with one row a cluster")
    parser.add_argument("--redirects", metavar="FILE", help=_REDIRECTS)
    parser.add_argument("--report", metavar="FILE.html", help="also write a page with the largest and weakest clusters")
    parser.add_argument(
        "--work", metavar="FOLDER", help="where finished stages are kept (default: .CATALOG.dedup beside OUT)"
    )
    add_judge_options(parser)
    add_ray_option(parser)
    add_reading_options(parser)
    parser.set_defaults(run=run)

    parser = add_model_command(commands, "merge", "merge each reviewed cluster into its canonical product", _merge)
    parser.add_argument("clusters", metavar="CLUSTERS", help="a result of dedup: id, cluster_id and canonical")
    parser.add_argument("--redirects", metavar="FILE", help=_REDIRECTS)
    parser.add_argument("--dry-run", action="store_true", help="only say what would change")


def _merge(options: argparse.Namespace) -> None:
    from offermatch.io.output import together
    from offermatch.io.writing import write_table
    from offermatch.jobs.dedup.merging import REDIRECT_COLUMNS, merge
    from offermatch.store.store import Store

    check_outputs({"--redirects": options.redirects}, options.model, options.clusters)
    store = Store.open(Path(options.model))
    with together("The products were merged."), store.database.writing():
        earlier, merged = store.redirects(), merge(store, options.clusters, options.dry_run)
        earlier = {old: merged.redirects.get(new, new) for old, new in earlier.items()}
        if options.redirects:
            write_table(options.redirects, REDIRECT_COLUMNS, (earlier | merged.redirects).items())
    lines = [
        f"Products that are merged into others: {len(merged.redirects):,}. "
        f"Decisions that move with them: {merged.decisions:,}. Offers: {merged.offers:,}."
    ]
    if options.dry_run:
        lines.append("This was a dry run, so nothing was changed.")
    elif merged.redirects:
        lines.append(f"To take it back: offermatch changes {options.model} --undo {store.changes()[-1].number}")
    say(*lines, **merged._asdict(), dry_run=options.dry_run)


def run(options: argparse.Namespace) -> None:
    from offermatch.facts.glossary import USUAL
    from offermatch.io.output import together
    from offermatch.io.sources import Table
    from offermatch.jobs.dedup.identity import read_previous
    from offermatch.jobs.dedup.job import DedupJob, check_choice
    from offermatch.jobs.dedup.marks import Constraints, read_marks
    from offermatch.jobs.dedup.records import spooled_records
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
    if model:
        store = model.catalog.store
    source = (
        Table("catalog", lambda: enumerate(store.each_product(), 1))
        if model
        else open_inputs(options, options.catalog)[0]
    )
    records, ranks = spooled_records(source)
    model = Model.load(Path(options.model)) if options.model else model
    classifier, encoder = (model.classifier, model.encoder) if model else (PairClassifier.untrained(), None)
    glossary = model.catalog.glossary if model else USUAL

    with consulting(options, model) as consultation:
        with workers_at(options.ray, Path(options.out).resolve().parent) as workers:
            given = records, classifier, encoder, constraints, previous
            job = DedupJob(*given, paths.work, True, workers, glossary, consultation, ranks=ranks)
        duplicates = job.result(job.chosen_threshold(options.threshold, options.precision))
    with together():
        _write(duplicates, options, paths)
        about_merged = _write_merged(source, duplicates, options.merged) if options.merged else []
    review = paths.review and Path(paths.review).name
    say(*summary(duplicates), *review_summary(duplicates, constraints, review), *about_merged)
    say(records=len(duplicates), products=len(duplicates.clusters), doubtful=len(duplicates.doubtful))
    say(threshold=duplicates.threshold, precision_interval=duplicates.precision_range)
    if options.sample:
        advice = f"Mark each pair in {options.sample} same or different, and run again with --marks {options.sample}"
        say(advice)


def _checked_paths(options: argparse.Namespace) -> _Paths:
    from offermatch.io.output import STANDARD_OUTPUT

    review, work = options.review, options.work
    if options.out != STANDARD_OUTPUT:
        review = review or _review_beside(options.out)
        work = work or Path(options.out).resolve().parent / f".{Path(options.catalog).resolve().name}.dedup"
    outputs = {"--out": options.out, "--review": review, "--merged": options.merged, "--report": options.report}
    outputs |= {"--sample": options.sample, "--redirects": options.redirects}
    outputs["--merged's list"] = options.merged and _disagreements_beside(options.merged)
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


def _disagreements_beside(merged: str) -> str | None:
    return (
        None if merged == "-" else str(Path(merged).with_name(f"{Path(merged).name.partition('.')[0]}-disagreed.csv"))
    )


def _write_merged(source: "Source", duplicates: "Duplicates", path: str) -> list[str]:
    """Returns the summary."""
    from offermatch.io.values import printable
    from offermatch.io.writing import write_table
    from offermatch.jobs.dedup.merged_file import Disagreement, MergedFile

    (merged := MergedFile(source, duplicates)).write(path)
    found, beside = list(dict.fromkeys(merged.disagreements)), _disagreements_beside(path)
    if beside and (found or Path(beside).exists()):
        write_table(beside, Disagreement._fields, found)
    lines = [f"Cells that disagreed: {len(found):,}.{f' They are listed in {Path(beside).name}.' if beside else ''}"]
    for one in found[: _LISTED if beside else None]:
        lines.append(
            printable(f"  {one.column} of {one.id} stays '{one.kept[:80]}'; {one.merged_id} had '{one.dropped[:80]}'")
        )
    return lines if found else []


def _write(duplicates: "Duplicates", options: argparse.Namespace, paths: _Paths) -> None:
    from offermatch.apps.pages.dedup_report import as_html
    from offermatch.io.output import output_file
    from offermatch.io.tables import open_table
    from offermatch.io.values import as_written
    from offermatch.io.writing import PROBABILITIES, write_table
    from offermatch.jobs.dedup import files
    from offermatch.jobs.dedup.marks import MARK_COLUMNS
    from offermatch.jobs.dedup.merging import REDIRECT_COLUMNS
    from offermatch.jobs.dedup.results import cluster_table

    if options.sample:
        sample = (list(row.values()) for row in duplicates.sample())
        write_table(options.sample, files.SAMPLE_COLUMNS, sample, ["price_a", "price_b"])
    if paths.review:  # read again, so that marks made while the job ran are kept
        file = _existing(paths.earlier_review)
        earlier = [row for _, row in open_table(file, "review", MARK_COLUMNS).rows()] if file else []
        earlier = [{name: as_written(cell) for name, cell in row.items()} for row in earlier]
        write_table(paths.review, *files.review_table(duplicates, earlier))
    if options.redirects:
        write_table(options.redirects, REDIRECT_COLUMNS, duplicates.redirects().items())
    if options.report:
        with output_file(options.report) as stream:
            stream.write(as_html(duplicates, Path(options.catalog).resolve().name))
    write_table(options.out, *cluster_table(duplicates), PROBABILITIES)

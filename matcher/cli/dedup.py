"""offermatch dedup"""

import argparse
import sys
from pathlib import Path
from typing import Any


def register(commands: Any) -> None:
    about = "find the records of a catalog that are one product"
    parser = commands.add_parser("dedup", help=about, description=f"{about.capitalize()}. Nothing is deleted.")
    parser.add_argument("catalog", metavar="MODEL_OR_CATALOG", help="a CSV file with id and title, or a model")
    parser.add_argument("--out", metavar="FILE", required=True, help="the CSV file to write, or - for standard output")
    parser.add_argument("--model", metavar="MODEL", help="judge with a model that was trained on confirmed matches")
    parser.add_argument(
        "--threshold", type=float, default=0.5, help="higher is more precise, lower finds more (default: 0.5)"
    )
    parser.add_argument("--previous", metavar="FILE", help="an earlier result, whose cluster ids are kept")
    parser.add_argument(
        "--review", metavar="FILE", help="doubtful pairs; marks in it are obeyed and kept (default: OUT-review.csv)"
    )
    parser.add_argument("--marks", metavar="FILE", help="further pairs: id_a, id_b and mark (same or different)")
    parser.add_argument("--merged", metavar="FILE", help="also write the catalog with one row a cluster")
    parser.add_argument("--report", metavar="FILE.html", help="also write a page with the largest and weakest clusters")
    parser.add_argument(
        "--work", metavar="FOLDER", help="where finished stages are kept (default: .CATALOG.dedup beside OUT)"
    )
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    from offermatch.dedup import files
    from offermatch.dedup.identity import read_previous
    from offermatch.dedup.job import DedupJob, check_threshold
    from offermatch.dedup.marks import Constraints, read_marks
    from offermatch.dedup.report import as_html
    from offermatch.dedup.summary import summary
    from offermatch.formats.reading import read_products, record_cells
    from offermatch.formats.tables import open_table
    from offermatch.formats.writing import STANDARD_OUTPUT, check_outputs, output_file, restored, write_table
    from offermatch.ranking.judge import Judge
    from offermatch.store.model import Model

    check_threshold(options.threshold)
    out, catalog = Path(options.out), Path(options.catalog)
    review, work = options.review, options.work
    if options.out != STANDARD_OUTPUT:
        review = review or str(out.resolve().with_name(f"{out.stem}-review.csv"))
        work = work or out.resolve().with_name(f".{catalog.resolve().name}.dedup")
    outputs = {"--out": options.out, "--review": review, "--merged": options.merged, "--report": options.report}
    check_outputs(outputs, [options.catalog, options.model])
    check_outputs({**outputs, "--review": None}, [options.marks])
    check_outputs({**outputs, "--out": None}, [options.previous])

    reviewed = review is not None and Path(review).is_file()
    mark_files = dict.fromkeys(Path(file).resolve() for file in (options.marks, reviewed and review) if file)
    constraints = Constraints(mark for file in mark_files for mark in read_marks(file))
    previous = read_previous(options.previous) if options.previous else {}
    model = Model.load(catalog) if catalog.is_dir() else None
    records = model.catalog.products if model else read_products(catalog)
    model = Model.load(Path(options.model)) if options.model else model
    judge, encoder = (model.judge, model.encoder) if model else (Judge.untrained(), None)
    job = DedupJob(records, judge, encoder, constraints, previous, Path(work) if work else None, show=True)
    duplicates = job.result(options.threshold)

    if review:  # read now, so that marks made while the job ran are kept
        earlier = [row for _, row in open_table(review, "review").rows] if reviewed else []
        earlier = [{name: restored(cell) for name, cell in row.items()} for row in earlier]
        write_table(review, *files.review_table(duplicates, earlier))
    if options.merged:
        table = open_table(map(record_cells, records) if catalog.is_dir() else catalog, "catalog")
        rows = [row for _, row in table.rows]
        columns = list(filter(None, table.columns or dict.fromkeys(name for row in rows for name in row)))
        write_table(options.merged, *files.merged_table(duplicates, columns, rows))
    if options.report:
        with output_file(options.report) as stream:
            stream.write(as_html(duplicates, catalog.resolve().name))
    write_table(options.out, files.CLUSTER_COLUMNS, files.cluster_rows(duplicates))

    lines = summary(duplicates)
    if constraints.marks:
        unknown = sorted(constraints.group.keys() - {record.id for record in records})
        lines.append(f"Marks obeyed: {len(constraints.marks):,}.")
        lines += [f"Marked ids that are not in the catalog: {len(unknown):,}, such as '{id_}'." for id_ in unknown[:1]]
    if duplicates.doubtful:
        advice = (
            f"Mark them same or different in {Path(review).name}, and run again." if review else "--review lists them."
        )
        lines.append(f"Doubtful pairs: {len(duplicates.doubtful):,}. {advice}")
    print("\n".join(lines), file=sys.stderr)

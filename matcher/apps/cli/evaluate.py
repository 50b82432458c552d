"""offermatch evaluate"""

import argparse
import logging
from pathlib import Path
from typing import Any

from offermatch.apps.cli.inputs import add_precision_option, add_reading_options, open_inputs
from offermatch.apps.cli.judge import add_judge_options, consulting
from offermatch.apps.cli.outputs import check_outputs
from offermatch.apps.cli.saying import show


def register(commands: Any) -> None:
    parser = commands.add_parser(
        "evaluate",
        help="measure a model on offers whose products are known",
        description="Measure a model on offers whose products are known, and that it was not trained on.",
    )
    parser.add_argument("model", metavar="MODEL", help="a model directory")
    parser.add_argument(
        "matches", metavar="MATCHES", help="offers with the columns title and product_id (empty: not in the catalog)"
    )
    parser.add_argument("--report", metavar="FILE.html", help="write a page with charts and the worst mistakes")
    parser.add_argument("--mistakes", metavar="FILE", help="write every wrong answer")
    add_precision_option(parser)
    add_judge_options(parser)
    add_reading_options(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    from offermatch.apps.pages import evaluation_report as report
    from offermatch.io.output import output_file
    from offermatch.io.writing import write_table
    from offermatch.model.calibration.curve import check_precision
    from offermatch.store.model import Model
    from offermatch.training.evaluation import tables, terminal
    from offermatch.training.evaluation.metrics import figures
    from offermatch.training.evaluation.run import evaluation_of

    check_precision(options.precision)
    outputs = {"--report": options.report, "--mistakes": options.mistakes}
    check_outputs(outputs, options.model, options.matches)

    [matches] = open_inputs(options, options.matches)
    model = Model.load(Path(options.model))
    with consulting(options, model) as consultation:
        evaluation = evaluation_of(model, matches, options.precision, True, consultation)
    if options.mistakes:
        write_table(options.mistakes, tables.MISTAKE_COLUMNS, map(tables.mistake_row, evaluation.mistakes()))
    if options.report:
        name = f"{Path(options.model).resolve().name} on {Path(options.matches).name}"
        with output_file(options.report) as stream:
            stream.write(report.as_html(evaluation, name))
    show(terminal.as_text(evaluation), options, **figures(evaluation.answers()))
    for warning in tables.warnings(evaluation):
        logging.getLogger("offermatch").warning("Warning: %s", warning)

"""An evaluation as one HTML page."""

import math
from collections.abc import Sequence
from typing import Any

from offermatch.apps.pages.charts import Axis, bar_chart, line_chart
from offermatch.apps.pages.differences import highlight
from offermatch.apps.pages.layout import Html, card, join, note, page, section, side_by_side, table, tag, tiles, warning
from offermatch.core.records import Record
from offermatch.training.evaluation import metrics, tables
from offermatch.training.evaluation.metrics import Answer
from offermatch.training.evaluation.run import Evaluation, Mistake
from offermatch.training.evaluation.tables import percent

_MISTAKES_SHOWN = 50
_NARROW = 340
_TERMS = {
    "Matchable, absent": "An offer is matchable if its product is in the catalog, and absent if it is not.",
    "Seen, zero-shot": "Training was given other offers of a seen offer's product, and none of a zero-shot offer's.",
    "Top-1": "The share of matchable offers whose best candidate is right, however unsure the model is of it.",
    "Automated": "The share of matchable offers that are matched to the right product without a review.",
    "Precision": "The share of the automatic matches that are right. Matching an absent offer is a mistake.",
    "Threshold": "The probability that an offer needs for an automatic match.",
    "Coverage at 95%": "What could be automated at 95% precision, if the threshold were chosen with the answers known.",
    "Calibration error": "How far the stated probabilities lie from the share that is really right, on average.",
    "Encoder, ranker": "The encoder helps to find candidates. The ranker compares them, and gives the probabilities.",
    "Loss, triplet": "A triplet is an offer, its product and a wrong one. The loss is zero if the right one is clearly "
    "nearer.",
}
_CURVES = (  # the key in the log, a title, a caption, and whether it is a share
    ("loss", "Loss", "The encoder's own loss.", False),
    ("active_triplets", "Active triplets", "Triplets whose loss is above zero.", True),
    ("top1", "Validation top-1", "The encoder alone, without the ranker.", True),
)


def as_html(evaluation: Evaluation, name: str) -> str:
    """`name` says what was evaluated on what."""
    answers = evaluation.answers()
    return page(
        "Matching evaluation",
        f"{name}. {tables.counts(evaluation)}",
        *map(warning, tables.warnings(evaluation)),
        _headline(answers, evaluation.precision),
        section(
            "Precision and coverage",
            side_by_side(
                _coverage(answers, evaluation.precision),
                card(
                    "At each precision you may ask for",
                    "Automated: offers of catalog products that get the decision “match” and the right product.",
                    table(
                        tables.PRECISION_COLUMNS,
                        tables.precision_rows(evaluation),
                        numeric=range(len(tables.PRECISION_COLUMNS)),
                    ),
                ),
            ),
        ),
        section(
            "Probabilities and ranking",
            side_by_side(
                *_calibration(answers),
                card(
                    "Ranking",
                    "How often the right product is among the first candidates.",
                    table(tables.RANKING_COLUMNS, tables.ranking_rows(evaluation), numeric={1}),
                ),
            ),
        ),
        _training(evaluation.log),
        _mistakes(evaluation.mistakes()),
        section("What the terms mean", table(("Term", "Meaning"), _TERMS.items())),
    )


def _headline(answers: Sequence[Answer], asked: float) -> Html:
    shown = {name: percent(value) for name, value in metrics.figures(answers).items()}
    return tiles(
        ("Top-1", shown["top1"], f"seen {shown['top1_seen']}, zero-shot {shown['top1_zero_shot']}"),
        ("Automated", shown["automated"], "rightly matched with no review"),
        ("Precision", shown["precision"], f"{100 * asked:g}% was asked for"),
        ("Coverage at 95%", shown["coverage_95"], f"under the best threshold; {shown['coverage_98']} at 98%"),
        ("Calibration error", shown["calibration_error"], "between probability and outcome"),
    )


def _coverage(answers: Sequence[Answer], asked: float) -> Html:
    title, total = "Precision against coverage", len(metrics.matchable(answers))
    if not total:
        return card(title, "None of these offers is in the catalog.")
    points = [(cut.right / total, cut.right / cut.passed) for cut in metrics.cuts(answers)]
    achieved = metrics.precision(answers)
    marker = None if achieved is None else (metrics.automated(answers) or 0, achieved)
    lowest = min(0.9, asked, 1 if achieved is None else achieved, *(precision for _, precision in points))
    x, y = Axis.over("Coverage", 0, 1, percent=True), Axis.over("Precision", lowest, 1, percent=True)
    caption = "As the threshold falls. Dashed: the precision asked for. Orange: the model's own decisions."
    return card(title, caption, line_chart(points, x, y, guide=[(0, asked), (1, asked)], marker=marker))


def _calibration(answers: Sequence[Answer]) -> tuple[Html, Html]:
    bins = metrics.calibration(answers)
    x, y = Axis.over("Stated probability", 0, 1, percent=True), Axis.over("Right", 0, 1, percent=True)
    curve = line_chart([(one.probability, one.accuracy) for one in bins], x, y, guide=[(0, 0), (1, 1)], width=_NARROW)
    sizes = Axis.over("Offers", 0, max(5, *(one.size for one in bins)))
    bars = bar_chart([(one.start, one.start + 1 / metrics.BINS, one.size) for one in bins], x, sizes, width=_NARROW)
    return (
        card("Calibration", "Below the dashed line, the model is too sure.", curve),
        card("Offers by probability", "Few offers make a point of calibration noisy.", bars),
    )


def _training(log: Sequence[dict[str, Any]]) -> Html:
    entries = [entry for entry in log if entry["stage"] == log[-1]["stage"] != "pretraining"]
    cards = []
    for key, title, caption, share in _CURVES:
        if points := [(entry["step"], entry[key]) for entry in entries if math.isfinite(entry.get(key, math.nan))]:
            x = Axis.over("Step", 0, max(5, points[-1][0]))
            y = Axis.over(title, 0, 1 if share else max(value for _, value in points), percent=share)
            cards.append(card(title, caption, line_chart(points, x, y, width=_NARROW)))
    return section("Training", side_by_side(*cards) if cards else note("The model has no log of training steps."))


def _mistakes(mistakes: list[Mistake]) -> Html:
    caption = tables.mistakes_caption(mistakes, _MISTAKES_SHOWN)
    if not mistakes:
        return section("Worst mistakes", note(caption))
    columns = ("Offer", "Chosen product", "Right product", "Probability", "Reasons")
    return section(
        "Worst mistakes",
        note(f"{caption} Marked: the offer's words that the chosen product lacks, and where the products differ."),
        table(columns, map(_mistake, mistakes[:_MISTAKES_SHOWN]), numeric={3}),
    )


def _mistake(mistake: Mistake) -> tuple[str, ...]:
    match, right, answer = mistake
    chosen = mistake.chosen
    place = f", candidate {answer.rank}" if answer.rank else ", not among the candidates"
    return (
        _record(match.offer, chosen, f", {answer.kind}"),
        _record(chosen, right or match.offer) if chosen else note(tables.NO_CANDIDATE),
        _record(right, chosen, place) if right else note(tables.NOT_IN_CATALOG),
        join([tag("strong", percent(answer.probability)), note("matched" if answer.matched else "not matched")]),
        join(map(note, match.reasons)),
    )


def _record(record: Record, other: Record | None, remark: str = "") -> Html:
    title = highlight(record.title, other.title) if other else record.title
    return join([tag("div", title, dir="auto"), note(record.id + remark)])

"""An evaluation as plain text."""

import unicodedata
from collections.abc import Container, Sequence

from offermatch.training.evaluation import metrics, tables
from offermatch.training.evaluation.run import Evaluation, Mistake
from offermatch.training.evaluation.tables import percent

_MISTAKES_SHOWN = 10
_TITLE_WIDTH = 90


def as_text(evaluation: Evaluation) -> str:
    figures, mistakes = metrics.figures(evaluation.answers()), evaluation.mistakes()
    ranking = [
        ("Top-1", percent(figures["top1"])),
        ("  90% interval", tables.interval([answer.right for answer in metrics.matchable(evaluation.answers())])),
        ("  seen", percent(figures["top1_seen"])),
        ("  zero-shot", percent(figures["top1_zero_shot"])),
        *tables.ranking_rows(evaluation),
    ]
    confidence = [
        ("Coverage at 95% precision, best threshold", percent(figures["coverage_95"])),
        ("Coverage at 98% precision, best threshold", percent(figures["coverage_98"])),
        ("Calibration error", percent(figures["calibration_error"])),
    ]
    blocks = [
        tables.counts(evaluation),
        aligned(ranking, right={1}),
        "Precision against coverage\n"
        + aligned(
            [tables.PRECISION_COLUMNS, *tables.precision_rows(evaluation)], right=range(len(tables.PRECISION_COLUMNS))
        ),
        aligned(confidence, right={1}),
        tables.mistakes_caption(mistakes, _MISTAKES_SHOWN),
    ]
    if mistakes:
        rows = [row for mistake in mistakes[:_MISTAKES_SHOWN] for row in _mistake_rows(mistake)]
        blocks.append(aligned([("Probability", "Matched", "", "Id", "Title"), *rows], right={0}))
    return "\n\n".join(blocks)


def aligned(rows: Sequence[Sequence[str]], right: Container[int] = ()) -> str:
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]

    def padded(position: int, cell: str) -> str:
        space = " " * (widths[position] - _width(cell))
        return space + cell if position in right else cell + space

    return "\n".join("  ".join(padded(*cell) for cell in enumerate(row)).rstrip() for row in rows)


def _mistake_rows(mistake: Mistake) -> list[tuple[str, ...]]:
    """Titles lie one above another: side by side, a terminal would cut off the words that differ."""
    offer, chosen, right = mistake.match.offer, mistake.chosen, mistake.right_product
    rows = [
        (
            f"{mistake.answer.probability:.3f}",
            "yes" if mistake.answer.matched else "no",
            "offer",
            offer.id,
            offer.title,
        ),
        ("", "", "chosen", *((chosen.id, chosen.title) if chosen else ("", tables.NO_CANDIDATE))),
        ("", "", "right", *((right.id, right.title) if right else ("", tables.NOT_IN_CATALOG))),
    ]
    return [tuple(map(_printable, row)) for row in rows]


def _printable(text: str) -> str:
    text = "".join(character for character in text if unicodedata.category(character) != "Cc")
    return text if len(text) <= _TITLE_WIDTH else text[: _TITLE_WIDTH - 3] + "..."


def _width(text: str) -> int:
    return sum(1 + (unicodedata.east_asian_width(one) in "WF") for one in text if not unicodedata.combining(one))

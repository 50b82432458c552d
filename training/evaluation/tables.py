"""An evaluation as sentences and rows, shared by the terminal, the report and the file of mistakes."""

from collections import Counter
from collections.abc import Sequence

from offermatch.model.calibration.intervals import wilson
from offermatch.training.evaluation import metrics
from offermatch.training.evaluation.run import Evaluation, Mistake

NOT_IN_CATALOG = "(not in the catalog)"
NO_CANDIDATE = "(no candidate)"
RANKING_COLUMNS = ("Figure", "Value")
PRECISION_COLUMNS = (
    "Asked",
    "Achieved",
    "Automated",
    "Matches",
    "Wrong",
    "Achieved, 90% interval",
    "Automated, 90% interval",
)
MISTAKE_COLUMNS = (
    "offer_id",
    "kind",
    "matched",
    "probability",
    "candidate_id",
    "right_id",
    "right_rank",
    "offer_title",
    "candidate_title",
    "right_title",
    "reasons",
)
_PRECISIONS = (0.8, 0.9, 0.95, 0.98, 0.99)


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"


def interval(outcomes: Sequence[bool]) -> str:
    """Where the share lies for all offers like these, nine times in ten."""
    return "{:.1%} to {:.1%}".format(*wilson(sum(outcomes), len(outcomes))) if outcomes else "-"


def counts(evaluation: Evaluation) -> str:
    kinds = Counter(kind for _, kind in evaluation.truth)
    return (
        f"{kinds.total():,} offers: {kinds['seen']:,} seen, {kinds['zero-shot']:,} zero-shot, "
        f"{kinds['absent']:,} not in the catalog."
    )


def warnings(evaluation: Evaluation) -> list[str]:
    if not evaluation.trained_on:
        return []
    return [
        f"The model was trained on {evaluation.trained_on:,} of these {len(evaluation.matches):,} offers, "
        "so the figures flatter it. Evaluate on offers that were kept out of training."
    ]


def ranking_rows(evaluation: Evaluation) -> list[tuple[str, str]]:
    answers = evaluation.answers()
    reciprocal = metrics.mean_reciprocal_rank(answers)
    return [
        *((f"Recall at {k}", percent(metrics.recall_at(answers, k))) for k in (1, 3, 5, 10)),
        ("MRR", "-" if reciprocal is None else f"{reciprocal:.3f}"),
    ]


def precision_rows(evaluation: Evaluation) -> list[tuple[str, ...]]:
    rows: list[tuple[str, ...]] = []
    for asked in sorted({*_PRECISIONS, evaluation.precision}):
        answers = evaluation.answers(asked)
        matched = [answer.right for answer in answers if answer.matched]
        achieved, automated = percent(metrics.precision(answers)), percent(metrics.automated(answers))
        intervals = interval(matched), interval([one.matched and one.right for one in metrics.matchable(answers)])
        rows.append(
            (f"{100 * asked:g}%", achieved, automated, f"{len(matched):,}", f"{matched.count(False):,}", *intervals)
        )
    return rows


def mistakes_caption(mistakes: list[Mistake], shown: int) -> str:
    if not mistakes:
        return "No wrong answers."
    matched = sum(mistake.answer.matched for mistake in mistakes)
    worst = f" The worst {shown} follow." if len(mistakes) > shown else ""
    return f"Wrong answers: {len(mistakes):,}, of which {matched:,} matched automatically.{worst}"


def mistake_row(mistake: Mistake) -> tuple[str, ...]:
    match, right, answer = mistake
    chosen = mistake.chosen
    return (
        match.offer.id,
        answer.kind,
        "yes" if answer.matched else "no",
        f"{answer.probability:.4f}",
        chosen.id if chosen else "",
        right.id if right else "",
        str(answer.rank or ""),
        match.offer.title,
        chosen.title if chosen else "",
        right.title if right else "",
        "; ".join(match.reasons),
    )

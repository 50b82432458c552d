"""Figures from answers. Each is a share from 0 to 1, or None where there is nothing to count."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Literal, NamedTuple, Self

from offermatch.core.records import Match

Kind = Literal["seen", "zero-shot", "absent"]
BINS = 10


class Answer(NamedTuple):
    kind: Kind
    rank: int | None  # of the right product among the candidates, from 1
    probability: float
    matched: bool

    @classmethod
    def of(cls, match: Match, product_id: str, kind: Kind) -> Self:
        ranks = (rank for rank, candidate in enumerate(match.candidates, 1) if candidate.product.id == product_id)
        return cls(kind, next(ranks, None), match.probability, match.decision == "match")

    @property
    def right(self) -> bool:
        return self.rank == 1


class Cut(NamedTuple):
    """What one threshold lets through."""

    right: int
    passed: int


class Bin(NamedTuple):
    start: float
    size: int
    probability: float  # the mean
    accuracy: float


def mean(values: Iterable[float]) -> float | None:
    listed = list(values)
    return sum(listed) / len(listed) if listed else None


def matchable(answers: Sequence[Answer]) -> list[Answer]:
    return [answer for answer in answers if answer.kind != "absent"]


def top1(answers: Sequence[Answer], kind: Kind | None = None) -> float | None:
    return mean(answer.right for answer in matchable(answers) if kind in (None, answer.kind))


def recall_at(answers: Sequence[Answer], k: int) -> float | None:
    return mean(answer.rank is not None and answer.rank <= k for answer in matchable(answers))


def mean_reciprocal_rank(answers: Sequence[Answer]) -> float | None:
    return mean(1 / answer.rank if answer.rank else 0 for answer in matchable(answers))


def precision(answers: Sequence[Answer]) -> float | None:
    return mean(answer.right for answer in answers if answer.matched)


def automated(answers: Sequence[Answer]) -> float | None:
    return mean(answer.matched and answer.right for answer in matchable(answers))


def absent_matched(answers: Sequence[Answer]) -> float | None:
    return mean(answer.matched for answer in answers if answer.kind == "absent")


def cuts(answers: Sequence[Answer]) -> list[Cut]:
    """One for each threshold, from the strictest. Equal probabilities pass together."""
    found, right, passed = [], 0, 0
    for _, tied in groupby(sorted(answers, key=lambda one: -one.probability), key=lambda one: one.probability):
        for answer in tied:
            right, passed = right + answer.right, passed + 1
        found.append(Cut(right, passed))
    return found


def coverage(answers: Sequence[Answer], wanted: float) -> float | None:
    """Matchable offers rightly matched under the best threshold that keeps the `wanted` precision."""
    best = max((cut.right for cut in cuts(answers) if cut.right >= wanted * cut.passed), default=0)
    total = len(matchable(answers))
    return best / total if total else None


def calibration(answers: Sequence[Answer]) -> list[Bin]:
    """The bins of probability that hold an answer."""
    bins: dict[int, list[Answer]] = {}
    for answer in answers:
        bins.setdefault(min(int(answer.probability * BINS), BINS - 1), []).append(answer)
    return [
        Bin(n / BINS, len(held), mean(one.probability for one in held) or 0, mean(one.right for one in held) or 0)
        for n, held in sorted(bins.items())
    ]


def calibration_error(answers: Sequence[Answer]) -> float | None:
    distance = sum(one.size * abs(one.probability - one.accuracy) for one in calibration(answers))
    return distance / len(answers) if answers else None


def figures(answers: Sequence[Answer]) -> dict[str, float | None]:
    return {
        "top1": top1(answers),
        "top1_seen": top1(answers, "seen"),
        "top1_zero_shot": top1(answers, "zero-shot"),
        "mrr": mean_reciprocal_rank(answers),
        "coverage_95": coverage(answers, 0.95),
        "coverage_98": coverage(answers, 0.98),
        "precision": precision(answers),
        "automated": automated(answers),
        "absent_matched": absent_matched(answers),
        "calibration_error": calibration_error(answers),
    }

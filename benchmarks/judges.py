"""Judges to measure with: recorded answers of a language model, and judges that know nothing."""

import csv
import random
from collections.abc import Callable, Sequence
from difflib import SequenceMatcher
from pathlib import Path

from offermatch.core.records import Record
from offermatch.model.judging.questions import Chances, Judge, Question


def pairwise(chance: Callable[[Record, Record], float | None]) -> Judge:
    return lambda questions: [[chance(record, one) for one in candidates] for record, candidates in questions]


def replayed(file: Path) -> Judge:
    """From rows of two ids and a chance in percent. It has no opinion on any other pair."""
    with file.open(encoding="utf-8-sig", newline="") as stream:
        chances = {frozenset(ids): float(chance) / 100 for *ids, chance in list(csv.reader(stream))[1:]}
    return pairwise(lambda record, other: chances.get(frozenset((record.id, other.id))))


def useless_judges(good: Judge) -> dict[str, Judge]:
    def opposite(questions: list[Question]) -> list[Chances]:
        return [[None if chance is None else 1 - chance for chance in chances] for chances in good(questions)]

    def nearest(questions: list[Question]) -> list[Chances]:
        shares = ([_shared_letters(record, one) for one in candidates] for record, candidates in questions)
        return [_only_the_best(own) for own in shares]

    return {
        "agrees": pairwise(lambda *_: 0.99),
        "refuses": pairwise(lambda *_: 0.01),
        "random": pairwise(lambda record, other: random.Random(record.title + other.title).random()),
        "letters": pairwise(lambda *pair: 0.95 if _shared_letters(*pair) > 0.6 else 0.05),
        "strict-letters": pairwise(lambda *pair: 0.95 if _shared_letters(*pair) > 0.8 else 0.05),
        "nearest": nearest,
        "opposite": opposite,
    }


def _shared_letters(record: Record, other: Record) -> float:
    return SequenceMatcher(None, record.title.casefold(), other.title.casefold()).ratio()


def _only_the_best(shares: Sequence[float]) -> list[float]:
    return [0.95 if share == max(shares) else 0.05 for share in shares]

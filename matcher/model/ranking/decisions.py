"""The deciding stage: from probabilities to match, review or none."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from offermatch.core.records import Decision
from offermatch.model.ranking.features import Features
from offermatch.model.ranking.ranker import Ranking
from offermatch.model.thresholds import USUAL_ABSENT, Thresholds, check_absent

CANDIDATES_SHOWN = 10
_CLOSE_RUNNER_UP = 0.25  # of the best candidate's probability


def has_close_runner_up(falling: Sequence[Any]) -> Any:
    """Of one offer's probabilities, or of an array for each rank."""
    return len(falling) > 1 and falling[1] > _CLOSE_RUNNER_UP * falling[0]


class Policy(NamedTuple):
    """Where the lines between the three decisions lie."""

    precision: float
    threshold: float  # the probability that a match needs
    absent: float = USUAL_ABSENT  # the share of offers that are not in the catalog
    plausible: float = 0.2  # the chance that any candidate is right, below which a review is not worth its minute

    @classmethod
    def of(cls, thresholds: Thresholds, precision: float, absent: float) -> Self:
        check_absent(absent)
        return cls(precision, thresholds.probability_at(precision, absent), absent)

    def decision(self, falling: Sequence[float], hard_conflict: bool, is_unread: bool = False) -> Decision:
        """`falling` are the probabilities of one offer's candidates, best first."""
        # Sure matches leave room for less sure ones, but that room is not spent on guessing between two products.
        needed = max(self.precision, self.threshold) if has_close_runner_up(falling) else self.threshold
        if falling and falling[0] >= needed and not hard_conflict:
            return "match"
        return "review" if sum(falling) >= self.plausible or is_unread else "none"


def unread(features: Features) -> np.ndarray:
    """Which candidates cannot be judged: the offer is in another script, and nothing translates most of its words."""
    is_foreign = (features["offer_other_script"] >= 0.5) & (features["unknown_share"] >= 0.5)
    is_translated = (features["offer_word_cover"] >= 0.5) | (features["offer_missing_translations"] >= 1)
    return np.asarray(is_foreign & ~is_translated)


def decide(ranking: Ranking, barred: np.ndarray, is_unread: np.ndarray, policy: Policy) -> list[Decision]:
    """One for each offer that has candidates. `barred` is from `Ranker.bars`."""
    falling = ranking.falling
    spans = zip(ranking.groups.starts.tolist(), ranking.groups.ends.tolist(), strict=True)
    flags = zip(barred[ranking.best].tolist(), is_unread[ranking.best].tolist(), strict=True)
    return [policy.decision(falling[start:end], *flag) for (start, end), flag in zip(spans, flags, strict=True)]

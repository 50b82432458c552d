"""What a trusted judge's answer does to the ranker's odds."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from offermatch.core.records import Product, variant_title
from offermatch.model.calibration.curve import Calibration
from offermatch.model.calibration.odds import chances as softmax
from offermatch.model.calibration.odds import log_odds, sigmoid

# These were set by hand, without any truth file. The `judge` benchmark shows a change.
_SUREST = 4.5  # log-odds; the ranker cannot be surer, either way, of a pair that was worth a question
_SHARED = 0.8  # of the ranker's evidence, what a faultless judge has seen too, and what must not count twice
_LEAST_KEPT = 0.3  # of a stated probability; low down, the calibration rests on little
_SKILL_LOST = 3  # times the sum of its error rates


class Weights(NamedTuple):
    """What a judge's exam showed about its answers."""

    false_yes: float  # how often it agrees to a wrong candidate
    false_no: float
    scale: float  # what its log-odds are multiplied by, where it hedges even on sure matches


class Opinion(NamedTuple):
    """About one offer."""

    chances: Mapping[int, float]  # by the candidates' rows
    weights: Weights
    texts: Mapping[int, int]  # keys of the candidates' texts, since a product may be reworded later


def with_opinion(prior: np.ndarray, chances: np.ndarray, weights: Weights) -> np.ndarray:
    """True log-odds, after the judge has given these chances. An answer counts as far as it cannot be a slip."""
    false_yes, false_no, scale = weights
    chances = sigmoid(scale * log_odds(chances))
    if_same = chances * (1 - false_no) + (1 - chances) * false_no
    if_different = chances * false_yes + (1 - chances) * (1 - false_yes)
    evidence = np.log(if_same / if_different)
    seen = max(1 - _SKILL_LOST * (false_yes + false_no), 0) * np.abs(2 * chances - 1)
    final = prior.clip(-_SUREST, _SUREST) * (1 - _SHARED * seen) + evidence
    return np.where(chances >= 0.5, np.maximum(final, prior), np.minimum(final, prior))


def judged_probabilities(
    stated: np.ndarray, rows: np.ndarray, opinion: Opinion, calibration: Calibration
) -> np.ndarray:
    """Of one offer's candidates, from the ranker's `stated` ones, which fall."""
    best = max(calibration.applied(stated[:1])[0], stated[0] * _LEAST_KEPT)
    prior = np.append(best, np.minimum(stated[1:] * (1 - best) / max(1 - stated[0], 1e-9), best))
    odds = np.log(np.maximum(prior, 1e-20) / max(1 - prior.sum(), 1e-6))
    chances = np.array([opinion.chances.get(row, np.nan) for row in rows.tolist()])
    is_asked = ~np.isnan(chances)
    odds[is_asked] = with_opinion(odds[is_asked], chances[is_asked], opinion.weights)
    # A no to the nearest products does not speak for a further one that the judge never saw.
    return np.minimum(softmax(odds[None])[0], np.where(is_asked, 1, prior))


def opinion_reason(chance: float) -> str:
    thought = "it is the same" if chance > 0.6 else "it is another" if chance < 0.4 else "it may be the same"
    return f"the judge thinks {thought} product ({chance:.0%})"


def opinion_reasons(chances: Sequence[float | None], candidates: Sequence[Product]) -> list[str]:
    """About the best candidate, and about another that the judge would rather have."""
    best = chances[0]
    rivals = [
        (chance, one)
        for chance, one in zip(chances, candidates, strict=False)
        if chance and chance > max(best or 0, 0.5)
    ]
    reasons = [] if best is None else [opinion_reason(best)]
    return reasons + [f'the judge prefers "{variant_title(one)}" ({chance:.0%})' for chance, one in rivals[:1]]

"""From the scores of a whole file to each offer's best candidate and its probability."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from offermatch.jobs.feeds.calibration import Calibration, Margins, absent_share, presence_of, seller_shift, shift
from offermatch.jobs.feeds.competition import penalties, repeat_rate
from offermatch.jobs.feeds.scoring import NEVER, Scores
from offermatch.model.ranking.ranker import sigmoid

_CERTAIN = 12.0


class Known(NamedTuple):
    """What people said about one offer."""

    confirmed: int | None  # a catalog row
    rejected: Sequence[int]
    is_absent: bool


class Estimates(NamedTuple):
    """An entry an offer."""

    best: np.ndarray  # columns of Scores
    second: np.ndarray
    probability: np.ndarray  # that the best is right
    runner_up: np.ndarray  # the second's share of what the best leaves
    others: np.ndarray  # and that of all the other candidates
    is_contested: np.ndarray  # another offer of the seller fits its first candidate
    present: np.ndarray  # the probability that its product is in the catalog


def estimate(
    scores: Scores,
    sellers: Mapping[str, np.ndarray],
    texts: np.ndarray,
    known: Mapping[int, Known],
    products: int,
    margins: Margins,
) -> Estimates:
    """`sellers` gives the places of each one's offers, and `texts` a key for each offer's text.

    The feed's shape is measured as if nobody had answered anything, since people answer the doubtful offers first.
    """
    moved = shift(absent_share(presence_of(scores.log_odds), _decoy_presence(scores.decoys)))
    rows, informed = _informed(scores, known)
    blind, penalty = np.zeros_like(informed), np.zeros_like(informed)
    for seller, places in sellers.items():
        # Offers with one text are one claim: a seller who repeats a row has not contradicted it.
        _, firsts, copies = np.unique(texts[places], return_index=True, return_inverse=True)
        own = places[firsts]
        repeats = repeat_rate(scores.rows[own], scores.log_odds[own] + moved, products, bool(seller))
        blind[places] = penalty[places] = penalties(scores.rows[own], scores.log_odds[own] + moved, repeats)[copies]
        if known:
            penalty[places] = penalties(rows[own], informed[own] + moved, repeats)[copies]
    presence = presence_of(scores.log_odds + blind)
    calibration = Calibration.fit(presence, _decoy_presence(scores.decoys + blind), margins)

    final = np.where(informed == _CERTAIN, scores.log_odds, informed + penalty)
    total, overall = presence_of(final), calibration.applied(presence)
    true_log_odds, overall_present = calibration.applied(total), float(sigmoid(overall).mean())
    for places in sellers.values() if len(sellers) > 1 else ():
        true_log_odds[places] += seller_shift(overall[places], overall_present)
    present = sigmoid(true_log_odds) * (total > NEVER / 2)
    best, second = np.argsort(-final, axis=1, kind="stable")[:, :2].T.astype(np.int8)
    first, runner_up = (present * np.exp(final[np.arange(len(final)), column] - total) for column in (best, second))
    left = np.maximum(1 - first, 1e-9)
    for place, said in known.items():
        present[place] = 1 if said.confirmed is not None else 0 if said.is_absent else present[place]
    others = ((present - first) / left).clip(0, 1)
    return Estimates(best, second, first, runner_up / left, others, penalty[:, 0] < -0.7, present)


def _decoy_presence(decoys: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore"):
        return presence_of(decoys)


def _informed(scores: Scores, known: Mapping[int, Known]) -> tuple[np.ndarray, np.ndarray]:
    """A confirmed offer takes its product, and an absent or rejected one leaves it to the others."""
    rows, log_odds = scores.rows.copy(), scores.log_odds.copy()
    for place, said in known.items():
        log_odds[place, np.isin(rows[place], said.rejected) | said.is_absent | (said.confirmed is not None)] = NEVER
        if said.confirmed is not None:
            rows[place, 0], log_odds[place, 0] = said.confirmed, _CERTAIN
    return rows, log_odds

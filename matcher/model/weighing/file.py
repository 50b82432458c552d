"""A whole file's scores, weighed: its offers compete, the learned stage corrects them, and decoys measure the rest."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from offermatch.model.calibration.decoys import absent_count, middle_half, presence_of, sureness
from offermatch.model.calibration.odds import NEVER, chances, shift
from offermatch.model.calibration.tallies import Tally
from offermatch.model.labels.scope import OfferLabels
from offermatch.model.weighing.competition import penalties, repeat_rate
from offermatch.model.weighing.profiles import Profile, Profiles

_CERTAIN = 12.0  # the log-odds of a confirmed product


class FileScores(NamedTuple):
    """A row an offer, and a column for each of its best candidates. Log-odds are at the usual absent share."""

    rows: np.ndarray
    log_odds: np.ndarray
    is_barred: np.ndarray
    texts: np.ndarray  # a key for each offer's text
    decoyed: np.ndarray  # the places of the offers that were scored again
    decoys: np.ndarray  # and their log-odds then, with the first candidate hidden


class Weighed(NamedTuple):
    adjustments: np.ndarray  # what competition and the learned stage add to each of the log-odds, on a last axis
    measured: dict[str, Profile]  # by seller, of this file alone


def weigh(
    scores: FileScores,
    sellers: Mapping[str, np.ndarray],
    said: Mapping[int, OfferLabels],
    products: int,
    earlier: Profiles,
    margin: float,
    corrections: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]],
) -> Weighed:
    """`sellers` gives the places of each one's offers. Real absent offers score `margin` higher than decoys.

    `corrections` gives the learned stage's, for the offers and for their decoys, from what competition takes off.
    The file is measured as if nobody had answered anything, since people answer the doubtful offers first.
    """
    size = len(scores.rows)
    weight = file_weight(size)
    blind, informed = competition(scores, sellers, said, products, earlier)
    learned, for_decoys = corrections(blind)
    final, decoys = scores.log_odds + blind + learned, scores.decoys + blind[scores.decoyed] + for_decoys
    counted = _counted(final, scores.decoyed, decoys, sellers, weight)
    shares, decoy_of = earlier.with_file(counted), np.full(size, -1, np.int32)
    decoy_of[scores.decoyed] = np.arange(len(decoys))
    measured = {}
    for seller, places in sellers.items():
        own = decoy_of[places]
        tally = _tally(
            final[places],
            scores.is_barred[places],
            own >= 0,
            decoys[own[own >= 0]] + margin,
            shares.absent_share(seller),
        )
        measured[seller] = Profile(counted[seller].offers, counted[seller].absent, tally * weight)
    return Weighed(np.stack([informed, learned], -1), measured)


def file_weight(size: int) -> float:
    """One offer says nothing about its file, so it gets the answer of a single offer."""
    return (size - 1) / size


def _counted(
    log_odds: np.ndarray, decoyed: np.ndarray, decoys: np.ndarray, sellers: Mapping[str, np.ndarray], weight: float
) -> dict[str, Profile]:
    presence = presence_of(log_odds)
    middle = middle_half(presence_of(decoys), sureness(presence[decoyed]))
    return {name: Profile(len(own), absent_count(presence[own], *middle)) * weight for name, own in sellers.items()}


def _tally(
    log_odds: np.ndarray, is_barred: np.ndarray, is_decoyed: np.ndarray, decoys: np.ndarray, absent: float
) -> Tally:
    """Of one seller's offers that nothing bars. The wrong ones are absent, or else are another of their candidates."""
    real, hidden = chances(log_odds + shift(absent)), chances(decoys + shift(absent))
    present, stated, weights = real.sum(1), real.max(1), sureness(presence_of(log_odds[is_decoyed]))
    is_free = ~np.take_along_axis(is_barred, real.argmax(1)[:, None], 1)[:, 0]
    mistaken = np.take_along_axis(~is_barred[is_decoyed], hidden.argmax(1)[:, None], 1)[:, 0] * weights
    mistaken *= absent * len(real) / max(weights.sum(), 1e-9)
    return Tally.of(stated, is_free, is_free * (present - stated)) + Tally.of(hidden.max(1, initial=0), 0, mistaken)


def competition(
    scores: FileScores,
    sellers: Mapping[str, np.ndarray],
    said: Mapping[int, OfferLabels],
    products: int,
    earlier: Profiles,
) -> tuple[np.ndarray, np.ndarray]:
    """The penalties without people's labels, and with them."""
    weight = file_weight(len(scores.rows))
    profiles = earlier.with_file(_counted(scores.log_odds, scores.decoyed, scores.decoys, sellers, weight))
    blind = np.zeros_like(scores.log_odds)
    informed, rows, labelled = (blind.copy(), *_labelled(scores, said)) if said else (blind, None, None)
    for seller, places in sellers.items():
        # Offers with one text are one claim: a seller who repeats a row has not contradicted it.
        _, firsts, copies = np.unique(scores.texts[places], return_index=True, return_inverse=True)
        if len(own := places[firsts]) == 1:
            continue
        moved = shift(profiles.absent_share(seller))
        repeats = repeat_rate(scores.rows[own], scores.log_odds[own] + moved, products, bool(seller))
        blind[places] = penalties(scores.rows[own], scores.log_odds[own] + moved, repeats)[copies]
        if rows is not None and labelled is not None:
            informed[places] = penalties(rows[own], labelled[own] + moved, repeats)[copies]
    confirmed = [place for place, labels in said.items() if labels.confirmed is not None]
    informed[confirmed] = blind[confirmed]  # for the day that the label is undone
    return blind, informed


def _labelled(scores: FileScores, said: Mapping[int, OfferLabels]) -> tuple[np.ndarray, np.ndarray]:
    """A confirmed offer takes its product, and an absent one leaves it to the others."""
    rows, log_odds = scores.rows.copy(), scores.log_odds.copy()
    for place, labels in said.items():
        log_odds[place, labels.rules_out(rows[place])] = NEVER
        if labels.confirmed is not None:
            rows[place, 0], log_odds[place, 0] = labels.confirmed, _CERTAIN
    return rows, log_odds

"""A scored batch to answers: what the file, people's words and the judge show is added, and each is decided."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from offermatch._native import FAR_PRICE
from offermatch.core.records import Candidate, Match, Offer, Product, has_title, variant_title
from offermatch.model.calibration.odds import chances, shift
from offermatch.model.catalog import LiveCatalog
from offermatch.model.deciding import FREE, Hold, Odds, Policy, decide
from offermatch.model.labels.applying import Ruling, apply_labels
from offermatch.model.opinions import Opinion, judged_probabilities, opinion_reasons
from offermatch.model.ranking.ranker import Ranker
from offermatch.model.reasons import is_priced_as_one, quantity_in, worded
from offermatch.model.scored import CANDIDATES_SHOWN, NO_ROW, Case, Scored
from offermatch.model.scoring import cases_for
from offermatch.model.weighing.clues import WEIGHED, Clues
from offermatch.model.weighing.vocabulary import Vocabulary, is_blocked, is_cleared, packed, sided
from offermatch.runtime.parallel import turn

# These were set by hand.
_DOUBTED = -4.0  # what the learned stage takes off a look-alike's log-odds, at the least
_JUDGED = 0.25  # from this probability on, an offer in another script has enough in common to be judged as any other
_CONTESTED = -0.7  # a penalty that halves the odds is worth a reason
_ADJUSTMENT = np.dtype([("row", "<i4"), ("both", "<f4", 2)])
_FOLLOWED = np.minimum(np.arange(CANDIDATES_SHOWN), WEIGHED - 1)
_NO_RULING = Ruling()
_NO_CHANCES: Sequence[float | None] = (None,) * CANDIDATES_SHOWN
_NOTHING_LEFT = "the catalog has no product left that it could be"


class Judged(NamedTuple):
    """An answer, with what a stored feed keeps to work it out again."""

    match: Match
    odds: Odds
    adjustments: bytes = b""  # what its file added to its scores, as `stored_adjustments` reads it
    words: bytes = b""  # that its first candidate leaves unexplained
    taught: int = 0  # the key of the verdicts on those
    said: int = 0  # the key of the labels that were applied
    opinion: Opinion | None = None
    is_suspect: bool = False  # this and the next are about the best candidate, as in `Scored`
    is_firmly_barred: bool = False


class Weighing(NamedTuple):
    """All that moves a batch's scores."""

    adjustments: np.ndarray  # for each offer's first few candidates: by competition, and by the learned stage
    policies: Sequence[Policy]
    vocabulary: Vocabulary
    opinions: Mapping[int, Opinion]  # by place


def stored_adjustments(saved: bytes) -> dict[int, list[float]]:
    """By row."""
    return {row: list(both) for row, both in np.frombuffer(saved, _ADJUSTMENT).tolist()}


def answers(
    catalog: LiveCatalog, ranker: Ranker, offers: Sequence[Offer], scored: Scored, weighing: Weighing, shown: int
) -> list[Judged]:
    """Each has up to `shown` candidates."""
    adjustments, policies, vocabulary, opinions = weighing
    effects = vocabulary.effects(scored.clues.words, scored.clues.weights)
    order, falling = _ranked(scored, adjustments.sum(-1) + effects, policies, opinions)
    every = np.arange(len(offers))
    weighed_first = every, np.minimum(order[:, 0], WEIGHED - 1)
    effect = effects[weighed_first] * (order[:, 0] < WEIGHED)
    columns = scored.rows, scored.is_barred, scored.is_unread, scored.is_firmly_barred, scored.is_suspect
    rows, is_barred, is_unread, is_firm, is_suspect = (column[every[:, None], order] for column in columns)
    products = catalog.at_rows({*rows[:, :shown].ravel().tolist(), *scored.rows[:, 0].tolist()} - {NO_ROW})
    listed = [[products[row] for row in own if row != NO_ROW] for own in rows[:, :shown].tolist()]
    rulings = {place: apply_labels(said, offers[place], listed[place], catalog) for place, said in scored.said.items()}

    is_held = np.where(is_cleared(effect), is_firm[:, 0], is_barred[:, 0] | is_blocked(effect))
    is_unclear = is_unread[:, 0] & (falling[:, 0] < _JUDGED)
    holds: list[Hold] = np.where(is_unclear, "unread", np.where(is_held, "conflict", "")).tolist()
    for place, opinion in opinions.items():
        chance = opinion.chances.get(rows.item(place, 0), 0.5)
        if chance != 0.5 and not is_firm[place, 0]:
            holds[place] = "" if chance > 0.5 else "disputed"
    for place, ruling in rulings.items():
        holds[place] = holds[place] or ruling.hold if ruling.hold in FREE else ruling.hold
    is_mispriced = _only_the_price_differs(scored.clues) & (order[:, 0] == 0) & (falling[:, 0] < 0.5)
    for place in is_mispriced.nonzero()[0].tolist():
        holds[place] = holds[place] or ("" if place in opinions else "price")
    against = (adjustments[..., 1] + effects)[weighed_first]
    for place in (against < _DOUBTED).nonzero()[0].tolist():
        holds[place] = holds[place] or ("" if place in opinions else "doubted")
    shares = falling[:, 1:] / np.maximum(1 - falling[:, :1], 1e-9)
    quantities = scored.quantities[every[:, None], order]
    for place, column in zip(*(quantities[:, :shown] > 1).nonzero(), strict=True):
        if is_priced_as_one(offers[place], listed[place][column], quantities.item(place, column)):
            quantities[place, column] = 1
    others = np.where(quantities[:, 0] > 1, 1, np.minimum(shares.sum(1), 1))  # several of a product are no stranger
    numbers = falling[:, 0].tolist(), shares[:, 0].tolist(), others.tolist()
    odds = list(map(Odds, *numbers, holds, map(opinions.__contains__, range(len(offers)))))
    decided = decide(odds, policies)
    best = np.array([probability for probability, _ in decided])[:, None]
    probabilities = np.concatenate([best, np.minimum(shares * (1 - best), best)], 1)[:, :shown].round(4).tolist()

    plain = [replace(one, title=scored.titles[n]) if n in scored.titles else one for n, one in enumerate(offers)]
    firsts = order[:, 0].tolist()
    moved = {place for place, column in enumerate(firsts) if column and holds[place] != "answered"}
    cases = {key[0]: scored.cases[key] for key in enumerate(firsts) if key in scored.cases}
    if lacking := {place: rows.item(place, 0) for place in sorted(moved - cases.keys())}:
        cases |= cases_for(catalog, ranker, plain, scored.said, lacking)
    saved, words, judged = _saved(scored.rows, adjustments), packed(sided(scored.clues.words[:, 0])), []
    is_contested, taught = (adjustments[:, 0, 0] < _CONTESTED).tolist(), _taught(effect)
    flags = list(zip(is_suspect[:, 0].tolist(), is_firm[:, 0].tolist(), strict=True))
    with turn():
        for place, (offer, (probability, decision)) in enumerate(zip(offers, decided, strict=True)):
            ruling, remarks = rulings.get(place, _NO_RULING), [taught[place]] if place in taught else []
            first, chances = scored.rows.item(place, 0), _NO_CHANCES
            if place in opinions:
                chances = list(map(opinions[place].chances.get, rows[place].tolist()))
                remarks += opinion_reasons(chances, listed[place])
            if is_contested[place] and (decision == "review" or decision == "none" and place not in moved):
                remarks.append(f'another offer of this seller fits "{variant_title(products[first])}"')
            if decision == "review" and len(listed[place]) > 1 and odds[place].has_close_runner_up(probability):
                remarks.append(f'could also be "{variant_title(listed[place][1])}"')
            if ruling.settled or not listed[place]:
                match = ruling.settled or without_candidates(offer, ruling)
            else:
                pair = plain[place], listed[place][0], offer.title
                reasons = partial(_reasons, cases.get(place), *pair, ruling.remarks, remarks)
                counts = quantities[place].tolist()
                candidates = tuple(map(Candidate, listed[place], probabilities[place], chances, counts))
                match = Match(offer, decision, reasons, candidates)
            said = scored.said[place].key if place in scored.said else 0
            kept = saved[place], words[place], vocabulary.key(words[place]), said
            judged.append(Judged(match, odds[place], *kept, opinions.get(place), *flags[place]))
    return judged


def without_candidates(offer: Offer, ruling: Ruling) -> Match:
    reason = _NOTHING_LEFT if has_title(offer) else "the title has no letter or digit"
    return Match(offer, "review" if ruling.hold == "outdated" else "none", (*ruling.remarks, reason))


def _ranked(
    scored: Scored, penalties: np.ndarray, policies: Sequence[Policy], opinions: Mapping[int, Opinion]
) -> tuple[np.ndarray, np.ndarray]:
    """Each offer's columns from the best down, and their probabilities before calibration."""
    # The candidates that were not weighed follow the last one that was, so that they do not overtake it.
    penalties = penalties[:, _FOLLOWED]
    shifts = np.array([shift(policy.absent) for policy in policies])[:, None]
    final = np.where(scored.rows == NO_ROW, -np.inf, scored.log_odds + penalties + shifts)
    order = (-final).argsort(1, kind="stable")
    falling = chances(final)[np.arange(len(order))[:, None], order]
    for place, opinion in opinions.items():
        rows, calibration = scored.rows[place, order[place]], policies[place].calibration
        judged = judged_probabilities(falling[place], rows, opinion, calibration)
        again = np.argsort(-judged, kind="stable")
        order[place], falling[place] = order[place, again], judged[again]
    return order, falling


def _only_the_price_differs(clues: Clues) -> np.ndarray:
    """From the first candidate, and by far, as after a slip of the decimal mark."""
    return np.asarray(~clues.words[:, 0].any((1, 2)) & (np.abs(clues.feature("price_ratio")[:, 0]) > FAR_PRICE))


def _saved(rows: np.ndarray, adjustments: np.ndarray) -> list[bytes]:
    table = np.empty(adjustments.shape[:2], _ADJUSTMENT)
    table["row"], table["both"] = rows[:, :WEIGHED], adjustments
    whole, width = table.tobytes(), table.strides[0]
    return [whole[start : start + width] for start in range(0, len(whole), width)]


def _taught(effect: np.ndarray) -> dict[int, str]:
    """By place, what people's answers said about the words that differ."""
    found = {"harmless": is_cleared(effect), "decisive": is_blocked(effect)}
    return {
        place: f"people have found such a difference {verdict}"
        for verdict, flags in found.items()
        for place in flags.nonzero()[0].tolist()
    }


def _reasons(
    case: Case | None, offer: Offer, product: Product, title: str, before: Sequence[str], after: Sequence[str]
) -> tuple[str, ...]:
    """There is no case where the catalog changed while the offer was matched."""
    said = list(case.sentences or worded(case.grounds, offer, product, full_title=title)) if case else []
    if case and case.confirmed_title:
        said.append(f'like the confirmed offer "{case.confirmed_title}"')
    if case and case.barcode_holders > 1:
        said.append(f"{case.barcode_holders} products share this barcode")
    first = int(quantity_in(said) > 1)
    return *said[:first], *before, *said[first:], *after

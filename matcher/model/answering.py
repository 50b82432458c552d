"""A scored batch to answers: competition is added, labels are applied, and each offer is decided."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from offermatch.core.records import Candidate, Match, Offer, Product, has_title, variant_title
from offermatch.model.calibration.odds import NEVER, chances, shift
from offermatch.model.catalog import LiveCatalog
from offermatch.model.deciding import Hold, Odds, Policy, decide
from offermatch.model.labels.applying import Ruling, apply_labels
from offermatch.model.ranking.ranker import Ranker
from offermatch.model.reasons import worded
from offermatch.model.scoring import NO_ROW, Case, Scored, cases_for
from offermatch.runtime.parallel import turn

Rivalry = Mapping[int, float]  # by row, what the seller's other offers take off a candidate's log-odds

# Both were set by hand.
_JUDGED = 0.25  # from this probability on, an offer in another script has enough in common to be judged as any other
_CONTESTED = -0.7  # a penalty that halves the odds is worth a reason
_NO_RULING = Ruling()
_NOTHING_LEFT = "the catalog has no product left that it could be"


class Judged(NamedTuple):
    """An answer, with what a stored feed keeps to work it out again."""

    match: Match
    odds: Odds
    rivalry: Rivalry = {}
    said: int = 0  # the key of the labels that were applied


def answers(
    catalog: LiveCatalog,
    ranker: Ranker,
    offers: Sequence[Offer],
    scored: Scored,
    penalties: np.ndarray,
    policies: Sequence[Policy],
    shown: int,
) -> list[Judged]:
    """Each has up to `shown` candidates. `penalties` has a column for each of the first few."""
    rivalries = _rivalries(scored.rows[:, : penalties.shape[1]], penalties)
    # The candidates that were not weighed follow the last one that was, so that they do not overtake it.
    penalties = penalties[:, np.arange(scored.rows.shape[1]).clip(max=penalties.shape[1] - 1)]
    shifts = np.array([shift(policy.absent) for policy in policies])[:, None]
    final = np.where(scored.rows == NO_ROW, NEVER, scored.log_odds + penalties + shifts)
    rulings = {place: _ruling(catalog, offers[place], scored, final, place) for place in scored.said}
    everyone, order = np.arange(len(offers))[:, None], np.argsort(-final, axis=1, kind="stable")
    rows = np.where(final == NEVER, NO_ROW, scored.rows)[everyone, order][:, :shown]
    falling = chances(final)[everyone, order]
    shares = falling[:, 1:] / np.maximum(1 - falling[:, :1], 1e-9)
    is_barred, is_unread = (flags[everyone, order[:, :1]][:, 0] for flags in (scored.is_barred, scored.is_unread))
    holds: list[Hold] = np.where(
        is_unread & (falling[:, 0] < _JUDGED), "unread", np.where(is_barred, "conflict", "")
    ).tolist()
    for place, ruling in rulings.items():
        holds[place] = "answered" if ruling.settled else "outdated" if scored.said[place].outdated else holds[place]
    odds = list(map(Odds, falling[:, 0].tolist(), shares[:, 0].tolist(), shares.sum(1).clip(max=1).tolist(), holds))
    decided = decide(odds, policies)
    best = np.array([probability for probability, _ in decided])[:, None]
    probabilities = np.hstack([best, np.minimum(shares * (1 - best), best)]).round(4).tolist()

    plain = [replace(one, title=scored.titles[n]) if n in scored.titles else one for n, one in enumerate(offers)]
    moved = [n for n in np.flatnonzero(order[:, 0] * (rows[:, 0] != NO_ROW)).tolist() if holds[n] != "answered"]
    cases: dict[int, Case | None] = {**scored.cases}
    if moved:
        found = cases_for(catalog, ranker, [plain[place] for place in moved], rows[moved, 0].tolist())
        cases |= {place: found.get(number) for number, place in enumerate(moved)}
    with turn():
        products = catalog.at_rows({*rows.ravel().tolist(), *scored.rows[:, 0].tolist()} - {NO_ROW})
        judged = []
        for place, (offer, own, first) in enumerate(
            zip(offers, rows.tolist(), scored.rows[:, 0].tolist(), strict=True)
        ):
            ruling, (probability, decision) = rulings.get(place, _NO_RULING), decided[place]
            listed = zip(own, probabilities[place], strict=False)
            candidates = tuple(Candidate(products[row], chance) for row, chance in listed if row != NO_ROW)
            rivalry, remarks = rivalries.get(place, {}), []
            is_shown = decision == "review" or (decision == "none" and first == own[0])
            if is_shown and rivalry.get(first, 0) < _CONTESTED and not ruling.remarks:
                remarks.append(f'another offer of this seller fits "{variant_title(products[first])}"')
            if decision == "review" and len(candidates) > 1 and odds[place].has_close_runner_up(probability):
                remarks.append(f'could also be "{variant_title(candidates[1].product)}"')
            if candidates:
                reasons = partial(_reasons, cases[place], plain[place], candidates[0].product, ruling.remarks, remarks)
                match = Match(offer, decision, reasons, candidates)
            else:
                match = without_candidates(offer, ruling.remarks, holds[place])
            said = scored.said[place].key if place in scored.said else 0
            judged.append(Judged(ruling.settled or match, odds[place], rivalry, said))
    return judged


def without_candidates(offer: Offer, remarks: tuple[str, ...], hold: Hold) -> Match:
    reason = _NOTHING_LEFT if has_title(offer) else "the title has no letter or digit"
    return Match(offer, "review" if hold == "outdated" else "none", (*remarks, reason))


def _ruling(catalog: LiveCatalog, offer: Offer, scored: Scored, final: np.ndarray, place: int) -> Ruling:
    """It also takes the candidates that are no longer considered out of `final`."""
    rows = scored.rows[place]
    falling = [row for row in rows[np.argsort(-final[place], kind="stable")].tolist() if row != NO_ROW]
    ruling = apply_labels(scored.said[place], offer, catalog.at_rows(falling), catalog)
    final[place, ~np.isin(rows, ruling.left)] = NEVER
    return ruling


def _rivalries(rows: np.ndarray, penalties: np.ndarray) -> dict[int, dict[int, float]]:
    found: dict[int, dict[int, float]] = {}
    at = np.nonzero((penalties < 0) & (rows != NO_ROW))
    for place, row, penalty in zip(
        at[0].tolist(), rows[at].tolist(), penalties[at].astype(float).round(2).tolist(), strict=True
    ):
        found.setdefault(place, {})[row] = penalty
    return found


def _reasons(
    case: Case | None, offer: Offer, product: Product, before: Sequence[str], after: Sequence[str]
) -> tuple[str, ...]:
    """There is no case where the catalog changed while the offer was matched."""
    said = worded(case.grounds, offer, product) if case else []
    if case and case.confirmed_title:
        said.append(f'like the confirmed offer "{case.confirmed_title}"')
    if case and case.barcode_holders > 1:
        said.append(f"{case.barcode_holders} products share this barcode")
    return *before, *said, *after

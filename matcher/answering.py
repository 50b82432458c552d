"""One batch of offers, from text to decisions: encoder and n-grams, candidates, ranker, threshold, reasons."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from itertools import chain

import numpy as np

from offermatch._native import Wish
from offermatch.facts.profile import Profile, parse
from offermatch.ranking.decisions import CANDIDATES_SHOWN, decide, explain, has_rival, telling_offer
from offermatch.ranking.evidence import gather
from offermatch.ranking.ranker import Ranking
from offermatch.records import Candidate, Match, Offer, has_title
from offermatch.store import products, verdicts
from offermatch.store.indexes import Indexes
from offermatch.store.model import Model

BY_ENCODER = 5

Answers = Iterable[tuple[Match, int]]  # each with the row of its best candidate
Turn = AbstractContextManager[object]
_ALONE = nullcontext()


def answer(
    model: Model, offers: Sequence[Offer], precision: float, encoder_only: bool, turn: Turn = _ALONE
) -> list[Match]:
    """Batches that run side by side share a `turn`, and hold it in the stages that need the GIL."""
    with model.catalog.indexes() as indexes:
        matches, excluded, horizons = _already_decided(model, indexes, offers)
        places = [place for place in range(len(offers)) if place not in matches]
        asked, ruled_out = [offers[place] for place in places], [excluded.get(place, []) for place in places]
        search = _nearest if encoder_only else partial(_ranked, turn=turn)
        answers = search(model, indexes, asked, ruled_out, precision) if asked else ()
        for place, (match, row) in zip(places, answers, strict=True):
            horizon = horizons.get(place, -1)
            if 0 < horizon <= row:  # a product that has only changed is no new one
                with model.catalog.database.reading() as sql:
                    row = products.first_row(sql, match.candidates[0].product.id) or 0
            matches[place] = _absent(match) if row < horizon else match
    return [matches[place] for place in range(len(offers))]


def _already_decided(
    model: Model, indexes: Indexes, offers: Sequence[Offer]
) -> tuple[dict[int, Match], dict[int, list[int]], dict[int, int]]:
    """By position: the answers that need no search, the rows that people rejected, and the horizons of absence."""
    untitled = ("the title has no letter or digit",)
    matches = {place: Match(offer, "none", untitled) for place, offer in enumerate(offers) if not has_title(offer)}
    excluded, horizons = {}, {}
    with model.catalog.database.reading() as sql:
        for place, ruling in verdicts.rulings(sql, offers).items() if verdicts.any_by_people(sql) else ():
            if ruling.confirmed and (product := model.catalog.product(ruling.confirmed)):
                matches[place] = Match(offers[place], "match", ("confirmed by a person",), (Candidate(product, 1.0),))
            excluded[place], horizons[place] = (
                products.rows_since(sql, indexes.version, ruling.rejected),
                ruling.horizon,
            )
    return matches, excluded, horizons


def _ranked(
    model: Model, indexes: Indexes, offers: Sequence[Offer], excluded: Sequence[list[int]], precision: float, turn: Turn
) -> Answers:
    vectors = model.encoder.encode(offers)
    nearest = indexes.vectors.search(vectors, BY_ENCODER, indexes.vectors.matching_beam)
    with turn:
        profiles = list(map(parse, offers))
        wishes = [Wish(one.packed, also, out, ()) for one, also, out in zip(profiles, nearest, excluded, strict=True)]
    evidence = gather(wishes, indexes.shelves, hurry=True)
    rows = [one.rows() for one in evidence]
    sizes = np.array(list(map(len, rows)))
    found = indexes.vectors.vectors(np.fromiter(chain.from_iterable(rows), np.int64))
    cosines = np.einsum("ij,ij->i", found, vectors.repeat(sizes, axis=0))
    held = np.flatnonzero(sizes).tolist()
    ranked = model.ranker.rank([evidence[place] for place in held], sizes[held], cosines) if held else []
    rankings = dict(zip(held, ranked, strict=True))
    shown = {place: [rows[place][n] for n in one.order[:CANDIDATES_SHOWN]] for place, one in rankings.items()}
    with turn:
        return list(_explained(model, indexes, offers, profiles, rankings, shown, precision))


def _explained(
    model: Model,
    indexes: Indexes,
    offers: Sequence[Offer],
    profiles: Sequence[Profile],
    rankings: Mapping[int, Ranking],
    shown: Mapping[int, list[int]],
    precision: float,
) -> Answers:
    fetched = model.catalog.at_rows(set(chain.from_iterable(shown.values())))
    telling = _telling_offers(model, {place: telling_offer(ranking) for place, ranking in rankings.items()})
    threshold = model.thresholds.probability_at(precision)
    for place, offer in enumerate(offers):
        if (ranking := rankings.get(place)) is None:
            yield _no_candidate(offer)
            continue
        candidates = tuple(map(Candidate, map(fetched.__getitem__, shown[place]), ranking.probabilities))
        decision = decide(ranking, candidates, precision, threshold)
        best = Profile.unpacked(candidates[0].product, indexes.shelves.products.packed(shown[place][0]))
        reasons = explain(ranking, profiles[place], best, telling.get(place))
        if decision == "review" and has_rival(candidates):
            reasons.append(f'could also be "{candidates[1].product.title}"')
        yield Match(offer, decision, tuple(reasons), candidates), shown[place][0]


def _telling_offers(model: Model, rows: Mapping[int, int | None]) -> dict[int, Offer]:
    numbers = {place: row + 1 for place, row in rows.items() if row is not None}
    if not numbers:
        return {}
    with model.catalog.database.reading() as sql:
        offers = verdicts.offers_of(sql, list(numbers.values()))
    return {place: offers[number] for place, number in numbers.items()}


def _nearest(
    model: Model, indexes: Indexes, offers: Sequence[Offer], excluded: Sequence[list[int]], precision: float
) -> Answers:
    threshold = model.cosine_thresholds.at(precision)
    for offer, vector, out in zip(offers, model.encoder.encode(offers), excluded, strict=True):
        [rows] = indexes.vectors.search(vector[None], CANDIDATES_SHOWN + len(out))
        if not (rows := [row for row in rows if row not in out][:CANDIDATES_SHOWN]):
            yield _no_candidate(offer)
            continue
        cosines = (indexes.vectors.vectors(np.array(rows)) @ vector).clip(0, 1).tolist()
        found = zip(model.catalog.at_rows(rows).values(), cosines, strict=True)
        candidates = tuple(Candidate(product, round(cosine, 4)) for product, cosine in found)
        reason = f"nearest product, at cosine {cosines[0]:.2f}"
        yield Match(offer, "match" if cosines[0] >= threshold else "review", (reason,), candidates), rows[0]


def _no_candidate(offer: Offer) -> tuple[Match, int]:
    return Match(offer, "none", ("the catalog has no product left that it could be",)), 0


def _absent(match: Match) -> Match:
    candidates = tuple(Candidate(candidate.product, 0.0) for candidate in match.candidates)
    return Match(match.offer, "none", ("a person found that it is not in the catalog",), candidates)

"""A batch's ranked candidates as results: with their products, and the reasons for the best one."""

from collections.abc import Sequence
from itertools import compress, islice

import numpy as np

from offermatch.core.records import Candidate, Decision, Match, Offer
from offermatch.model.ranking.decisions import CANDIDATES_SHOWN, has_close_runner_up
from offermatch.model.ranking.features import Features
from offermatch.model.ranking.ranker import Ranking
from offermatch.model.reasons import grounds, worded
from offermatch.model.retrieval.candidates import Candidates
from offermatch.runtime.parallel import turn
from offermatch.store.model import Model


def explained(
    model: Model,
    candidates: Candidates,
    features: Features,
    ranking: Ranking,
    decisions: Sequence[Decision],
    shown: int = CANDIDATES_SHOWN,
) -> list[Match]:
    """One for each offer of the batch."""
    groups, best, offers = ranking.groups, ranking.best, candidates.queries.offers
    contributions = model.ranker.scorer.contributions(features.values[best])
    with turn():
        is_shown = groups.ranks < shown
        rows, falling = candidates["row"][ranking.order[is_shown]].tolist(), list(compress(ranking.falling, is_shown))
        listed = map(Candidate, map(model.catalog.at_rows(set(rows)).__getitem__, rows), falling)
        lists = [tuple(islice(listed, size)) for size in np.minimum(groups.ends - groups.starts, shown).tolist()]
        remarks = _remarks(model, candidates.among(best), contributions["confirmed"] > 0)
    places = groups.keys.tolist()
    found = zip(grounds(features.evidence, best.tolist(), contributions), places, lists, strict=True)
    with turn():
        stated = [worded(own_grounds, offers[place], own[0].product) for own_grounds, place, own in found]
    matches = {}
    for place, decision, said, remarked, own in zip(places, decisions, stated, remarks, lists, strict=True):
        if decision == "review" and has_close_runner_up([one.probability for one in own[:2]]):
            remarked.append(could_also_be(own[1].product.title))
        matches[place] = Match(offers[place], decision, (*said, *remarked), own)
    return [matches.get(place) or no_candidate(offer) for place, offer in enumerate(offers)]


def could_also_be(title: str) -> str:
    return f'could also be "{title}"'


def untitled(offer: Offer) -> Match:
    return Match(offer, "none", ("the title has no letter or digit",))


def no_candidate(offer: Offer) -> Match:
    return Match(offer, "none", ("the catalog has no product left that it could be",))


def _remarks(model: Model, best: Candidates, helped: np.ndarray) -> list[list[str]]:
    """What spoke for each best candidate besides its own text. `helped` says where its confirmed offers did."""
    is_nearer = best["confirmed_cosine"] > np.maximum(best["ngram_cosine"] + 0.1, 0.6)
    nearest = [
        rows[0] if flag else None for rows, flag in zip(best["confirmed"].tolist(), is_nearer & helped, strict=True)
    ]
    confirmed = model.catalog.confirmed_at([row for row in nearest if row is not None])
    remarks = [[] if row is None else [f'like the confirmed offer "{confirmed[row].title}"'] for row in nearest]
    for said, holders in zip(remarks, best["barcode_holders"].tolist(), strict=True):
        if holders > 1:
            said.append(f"{holders} products share this barcode")
    return remarks

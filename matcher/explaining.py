"""A batch's ranked candidates as results: with their products, and the reasons for the best one."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from offermatch.facts.parsing import ParsedRecord
from offermatch.parallel import turn
from offermatch.ranking.decisions import CANDIDATES_SHOWN, has_close_runner_up
from offermatch.ranking.features import Features
from offermatch.ranking.pair import Pair
from offermatch.ranking.ranker import Ranking
from offermatch.ranking.reasons import reasons
from offermatch.records import Candidate, Decision, Match, Offer
from offermatch.retrieval.candidates import Candidates
from offermatch.store.indexes import Indexes
from offermatch.store.model import Model


def explained(
    model: Model,
    indexes: Indexes,
    candidates: Candidates,
    features: Features,
    ranking: Ranking,
    decisions: Sequence[Decision],
    shown: int = CANDIDATES_SHOWN,
) -> list[Match]:
    """One for each offer of the batch."""
    groups, best, offers = ranking.groups, ranking.best, candidates.queries.parsed
    contributions = model.ranker.scorer.contributions(features.values[best])
    with turn():
        rows, falling = candidates["row"][ranking.order].tolist(), ranking.falling
        ends = np.minimum(groups.ends, groups.starts + shown)
        spans = list(map(slice, groups.starts.tolist(), ends.tolist()))
        products = model.catalog.at_rows(set(chain.from_iterable(rows[span] for span in spans)))
        remarks = _remarks(model, candidates.among(best), [moved["confirmed"] > 0 for moved in contributions])
        matches = {}
        for group, (place, span, top) in enumerate(zip(groups.keys.tolist(), spans, best.tolist(), strict=True)):
            listed = tuple(map(Candidate, map(products.__getitem__, rows[span]), falling[span]))
            product = ParsedRecord.unpacked(listed[0].product, indexes.ngrams.products.packed(rows[span.start]))
            pair = Pair.of(offers[place], product, features.evidence.alignment(top))
            said = reasons(pair, contributions[group]) + remarks[group]
            if decisions[group] == "review" and has_close_runner_up(falling[span]):
                said.append(could_also_be(listed[1].product.title))
            matches[place] = Match(candidates.queries.offers[place], decisions[group], tuple(said), listed)
    return [matches.get(place) or no_candidate(offer) for place, offer in enumerate(candidates.queries.offers)]


def could_also_be(title: str) -> str:
    return f'could also be "{title}"'


def untitled(offer: Offer) -> Match:
    return Match(offer, "none", ("the title has no letter or digit",))


def no_candidate(offer: Offer) -> Match:
    return Match(offer, "none", ("the catalog has no product left that it could be",))


def _remarks(model: Model, best: Candidates, helped: Sequence[bool]) -> list[list[str]]:
    """What spoke for each best candidate besides its own text. `helped` says where its confirmed offers did."""
    is_nearer = best["confirmed_cosine"] > np.maximum(best["ngram_cosine"] + 0.1, 0.6)
    nearest = [
        rows[0] if flag else None
        for rows, flag in zip(best["confirmed"].tolist(), is_nearer & np.array(helped, bool), strict=True)
    ]
    confirmed = model.catalog.confirmed_at([row for row in nearest if row is not None])
    remarks = [[] if row is None else [f'like the confirmed offer "{confirmed[row].title}"'] for row in nearest]
    for said, holders in zip(remarks, best["barcode_holders"].tolist(), strict=True):
        if holders > 1:
            said.append(f"{holders} products share this barcode")
    return remarks

"""From a ranking to match, review or none."""

import numpy as np

from offermatch.ranking.ranker import Ranking
from offermatch.ranking.reasons import reasons
from offermatch.records import Candidate, Decision, Match, Offer
from offermatch.retrieval.catalog import Catalog

CANDIDATES_SHOWN = 10
_PLAUSIBLE = 0.2  # the chance that any candidate is right, below which a review is not worth its minute
_CLOSE_RIVAL = 0.3  # of the best candidate's probability


def decide(offer: Offer, ranking: Ranking, precision: float, threshold: float, catalog: Catalog) -> Match:
    evidence, probabilities, influence = ranking
    order = np.argsort(-probabilities, kind="stable")[:CANDIDATES_SHOWN]
    candidates = tuple(
        Candidate(catalog.products[evidence.found[place].row], round(float(probabilities[place]), 4)) for place in order
    )
    best = order[0]
    found, conflicts = evidence.found[best], evidence.conflicts[best]
    decision: Decision = "review" if probabilities.sum() >= _PLAUSIBLE else "none"
    has_rival = len(order) > 1 and probabilities[order[1]] > _CLOSE_RIVAL * probabilities[best]
    # Sure matches leave room for less sure ones, but that room is not spent on guessing between two products.
    needed = precision if has_rival else threshold
    if candidates[0].probability >= max(needed, threshold) and not any(conflict.plain for conflict in conflicts):
        decision = "match"

    said = reasons(evidence.pairs[best], conflicts, influence, evidence.vocabulary)
    if found.confirmed and found.confirmed[0][1] > max(found.cosine + 0.1, 0.6) and influence["confirmed"] > 0:
        said.append(f'like the confirmed offer "{catalog.confirmed[found.confirmed[0][0]].offer.title}"')
    if found.barcode_holders > 1:
        said.append(f"{found.barcode_holders} products share this barcode")
    if decision == "review" and has_rival:
        said.append(f'could also be "{candidates[1].product.title}"')
    return Match(offer, decision, tuple(said), candidates)

"""Each offer's few best candidates, and its decoy: how it scores when the best one is hidden.

An offer whose own product is hidden looks like an absent one. So the decoys show what absent offers score here.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from offermatch.core.records import Match, Offer, has_title
from offermatch.model.explaining import explained, untitled
from offermatch.model.ranking.decisions import unread
from offermatch.model.ranking.features import candidate_features
from offermatch.model.retrieval.candidates import Rows
from offermatch.store.indexes import Indexes
from offermatch.store.model import Model

KEPT = 4  # candidates an offer
NO_ROW = -1
NEVER = -40.0  # the log-odds of a candidate that is not there


class Scores(NamedTuple):
    """A row an offer and a column a candidate, best first. Log-odds are against "none", at the usual absent share."""

    rows: np.ndarray
    log_odds: np.ndarray
    decoys: np.ndarray  # the log-odds with the first candidate hidden; NaN for an offer that was not scored twice
    hard_conflict: np.ndarray
    is_unread: np.ndarray

    @classmethod
    def empty(cls, offers: int) -> "Scores":
        shape = offers, KEPT
        odds = np.full(shape, NEVER, np.float32)
        return cls(np.full(shape, NO_ROW, np.int32), odds, odds.copy(), *np.zeros((2, *shape), bool))

    def of(self, offers: np.ndarray | slice) -> "Scores":
        return Scores(*(column[offers] for column in self))


def score_batch(
    model: Model, indexes: Indexes, offers: Sequence[Offer], hidden: Rows = (), with_decoys: bool = True
) -> tuple[Scores, list[Match]]:
    """The matches give the reasons for each first candidate; their decisions mean nothing yet."""
    candidates = indexes.retrieve(model.queries(offers, hidden=hidden))
    candidates = candidates.among(np.array([has_title(offer) for offer in offers])[candidates["offer"]])
    features = candidate_features(candidates, indexes.ngrams)
    ranking, scores = model.ranker.score(candidates, features), Scores.empty(len(offers))
    ranks = ranking.groups.ranks
    kept = ranking.order[ranks < KEPT]
    at = candidates["offer"][kept], ranks[ranks < KEPT]
    scores.rows[at], scores.log_odds[at] = candidates["row"][kept], ranking.log_odds[kept]
    scores.hard_conflict[at], scores.is_unread[at] = model.ranker.bars(features)[kept], unread(features)[kept]
    if with_decoys:
        others, again = np.ones(len(ranks), bool), np.full(len(ranks), NEVER)
        others[ranking.best] = False
        again[others] = model.ranker.score(candidates.among(others), features.among(others)).log_odds
        scores.decoys[at] = again[kept]
    else:
        scores.decoys[:] = np.nan
    matches = explained(model, candidates, features, ranking, ["none"] * len(ranking.best), shown=1)
    return scores, [match if has_title(match.offer) else untitled(match.offer) for match in matches]


def reasons_for(model: Model, indexes: Indexes, offers: Sequence[Offer], rows: np.ndarray) -> list[tuple[str, ...]]:
    """For a candidate that has come to the front since its offer was scored."""
    candidates = indexes.retrieve(model.queries(offers), prune=False)
    candidates = candidates.among(candidates["row"] == rows[candidates["offer"]])
    features = candidate_features(candidates, indexes.ngrams)
    ranking = model.ranker.score(candidates, features)
    matches = explained(model, candidates, features, ranking, ["none"] * len(ranking.best))
    return [match.reasons if match.candidates else () for match in matches]

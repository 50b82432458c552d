"""The pipeline for one batch of offers: retrieve, features, score, decide."""

from offermatch.core.records import Match
from offermatch.model.explaining import explained
from offermatch.model.ranking.decisions import Policy, decide, unread
from offermatch.model.ranking.features import candidate_features
from offermatch.model.ranking.reach import within_reach
from offermatch.model.retrieval.candidates import Queries
from offermatch.store.indexes import Indexes
from offermatch.store.model import Model


def match_batch(model: Model, indexes: Indexes, queries: Queries, policy: Policy) -> list[Match]:
    candidates = within_reach(indexes.retrieve(queries), model.ranker.reach)
    features = candidate_features(candidates, indexes.ngrams)
    ranking = model.ranker.score(candidates, features, policy.absent)
    decisions = decide(ranking, model.ranker.bars(features), unread(features), policy)
    return explained(model, candidates, features, ranking, decisions)

"""Each stage by itself: retrieve, features, score, decide."""

import numpy as np
import pytest

from offermatch import Offer
from offermatch.model.calibration.curve import Calibration
from offermatch.model.deciding import Odds, Policy, decide
from offermatch.model.ranking.features import MATCH_FEATURES, candidate_features
from offermatch.model.ranking.ranker import Ranker
from offermatch.model.ranking.scorer import Scorer
from offermatch.model.ranking.trees import GENERAL_TREES, general_trees
from offermatch.model.retrieval.candidates import Queries, retrieve
from offermatch.model.retrieval.ngrams import NgramIndexes
from offermatch.training.ranker.general import task_training_set, write_general
from tests.support import EXAMPLES

OFFERS = [
    Offer(title="Kaldora washing machine WM9140 9kg 1400rpm"),
    Offer(title="麒麟"),
    Offer(title="Pawlund Adult Dry Dog Food Chicken 7 kg"),
    Offer(title="headphones", gtin="9521328242558"),
]


@pytest.fixture(scope="module")
def ngrams(products):
    return NgramIndexes.of(products, [])


@pytest.fixture(scope="module")
def candidates(ngrams):
    return retrieve(Queries.of(OFFERS), ngrams)


@pytest.fixture(scope="module")
def ids(products, candidates):
    return np.array([products[row].id for row in candidates["row"]])


def test_retrieval_gives_a_row_for_each_product_that_an_offer_could_be(candidates, ids):
    assert set(candidates["offer"]) == {0, 2, 3}
    assert ids[np.argmax(candidates["ngram_cosine"] * (candidates["offer"] == 0))] == "P17"
    assert list(ids[candidates["barcode_holders"] > 0]) == ["P25"]


def test_an_excluded_product_is_no_candidate(ngrams, candidates):
    first = candidates["row"][0]
    assert first not in retrieve(Queries.of(OFFERS[:1], excluded=[[first]]), ngrams)["row"]


def test_features_are_read_by_name(ngrams, candidates, ids):
    features = candidate_features(candidates, ngrams)
    assert features.values.shape == (len(ids), len(MATCH_FEATURES.columns))
    assert list(features["ngrams"]) == list(candidates["ngram_cosine"])
    assert list(ids[features["barcode_agrees"] > 0]) == ["P25"]
    assert features["amount_conflict"][candidates["offer"] == 2][0] == 2


def test_hiding_candidates_gives_the_features_that_the_rest_have_alone(ngrams, candidates):
    kept = np.arange(len(candidates["row"])) % 3 > 0
    hidden = candidate_features(candidates, ngrams).among(kept)
    np.testing.assert_array_equal(hidden.values, candidate_features(candidates.among(kept), ngrams).values)


def test_candidates_that_are_not_wanted_still_stand_beside_the_others(ngrams, candidates):
    features, rows = candidate_features(candidates, ngrams), np.arange(len(candidates["row"]))
    kept, scorer = rows % 3 > 0, Scorer.untrained("ranker")
    wanted = kept & (rows % 2 == 0) & (candidates["offer"] != 2)
    some, whole = features.among(kept, wanted), features.among(kept)
    np.testing.assert_array_equal(some.values, whole.values[wanted[kept]])
    np.testing.assert_array_equal(scorer.scores(some), scorer.scores(whole)[wanted[kept]])


def test_features_become_probabilities(ngrams, candidates, ids):
    features = candidate_features(candidates, ngrams)
    ranking = Ranker(Scorer(general_trees("ranker"))).score(candidates, features)
    assert list(ranking.groups.keys) == [0, 2, 3] and ids[ranking.best[0]] == "P17"
    assert ranking.probability[ranking.best[0]] > 0.95 > 0.25 > ranking.probability[ranking.best[1]]


@pytest.mark.parametrize(
    ("best", "second", "hold", "decision"),
    [
        (0.8, 0.1, "", "match"),
        (0.8, 0.1, "conflict", "review"),
        (0.8, 0.1, "outdated", "review"),
        (0.75, 0.2, "", "review"),
        (0.1, 0.1, "", "review"),
        (0.1, 0.01, "", "none"),
        (0.1, 0.01, "conflict", "none"),
        (0.01, 0, "unread", "review"),
        (0, 0, "", "none"),
    ],
)
def test_the_lines_between_decisions(best, second, hold, decision):
    policy = Policy(precision=0.95, absent=0.2, calibration=Calibration.fit(), threshold=0.7, expected=None)
    assert decide([Odds(best, second / (1 - best), second / (1 - best), hold)], [policy]) == [(best, decision)]


def test_the_general_trees_are_rebuilt_byte_for_byte(tmp_path):
    for folder in "ab":
        write_general([task_training_set(EXAMPLES)], tmp_path / folder)
    for name in GENERAL_TREES:
        assert (tmp_path / f"a/{name}.txt").read_bytes() == (tmp_path / f"b/{name}.txt").read_bytes()

"""Query groups, their loss, adaptation to a catalog, and calibration."""

import math

import numpy as np
import pytest

from offermatch.core.records import ConfirmedOffer, Offer, Product
from offermatch.model.calibration.odds import USUAL_ABSENT
from offermatch.model.ranking.features import MATCH_FEATURES
from offermatch.model.ranking.scorer import Scorer
from offermatch.training.ranker.adaptation import adapt, top_candidates
from offermatch.training.ranker.blending import expected_blend
from offermatch.training.ranker.ranking_data import (
    NONE,
    LabelledCatalog,
    QueryGroup,
    RankingData,
    query_groups,
)

GENERAL = Scorer.untrained("ranker")


def groups_of(products, offers):
    return list(query_groups(LabelledCatalog.of(products, offers), offers, seed=0, general=GENERAL))


@pytest.fixture
def data():
    cases = [(3, 0.8, [5, 3, 9]), (3, 0.2, [5, 9]), (1, 1.0, []), (NONE, 1.0, [2]), (7, 2.0, [7, 1, 2, 4])]
    return RankingData.of(
        QueryGroup(offer, product, weight, rows, np.zeros((len(rows), 1)), [[]] * len(rows), [False] * len(rows))
        for offer, (product, weight, rows) in enumerate(cases)
    )


@pytest.fixture
def scores(data):
    return np.random.default_rng(0).normal(0, 2, len(data.right))


def test_losses_probabilities_and_best_equal_plain_loops(data, scores):
    losses, probabilities, best = [], [], []
    for group in data.groups:
        start = len(probabilities)
        odds = {row: math.exp(scores[start + place]) for place, row in enumerate(group.rows)}
        total = 1 + sum(odds.values())
        losses.append(-group.weight * math.log(odds.get(group.product, 1) / total))
        probabilities += [value / total for value in odds.values()]
        best.append(start + group.rows.index(max(odds, key=odds.get)))
    assert len(losses) == 4  # the group without candidates is left out
    assert list(data.losses(scores)) == pytest.approx(losses)
    assert list(data.probabilities(scores)) == pytest.approx(probabilities)
    assert list(data.best(scores)) == best


def test_gradients_equal_finite_differences(data, scores):
    step = 1e-4
    for nudge, slope, curvature in zip(step * np.eye(len(scores)), *data.gradients(scores), strict=True):
        below, here, above = (data.losses(scores + sign * nudge).sum() for sign in (-1, 0, 1))
        assert slope == pytest.approx((above - below) / (2 * step), abs=1e-6)
        assert curvature == pytest.approx((above - 2 * here + below) / step**2, abs=1e-5)


def test_extreme_scores_stay_finite(data, scores):
    assert np.isfinite([*data.losses(scores * 1e4), *np.concatenate(data.gradients(scores * 1e4))]).all()


def test_a_group_never_sees_its_own_offer(products):
    offers = [
        ConfirmedOffer(Offer(id=f"{product.id}{word}", title=f"{product.title} {word}"), product.id)
        for product in products[:20]
        for word in ("bargain", "unopened")
    ]
    column, own = MATCH_FEATURES.columns["known_ngrams"], MATCH_FEATURES.columns["ngrams"]
    rows = [one.features[one.rows.index(one.product)] for one in groups_of(products, offers) if one.product in one.rows]
    assert len(rows) == len(offers)
    assert max(row[column] for row in rows) < 0.99  # through itself it would be 1
    assert all(row[column] >= row[own] for row in rows)


def test_each_offer_is_also_a_group_without_its_product(products, confirmed):
    present, absent = groups_of(products, confirmed[:1])
    assert [row for row in present.rows if row != present.product] == absent.rows != present.rows
    assert (present.weight, absent.weight) == (1 - USUAL_ABSENT, USUAL_ABSENT)


def test_adapt_learns_which_word_makes_another_product_here():
    """In this shop "zorbic" goods are not in the catalog, and "quandle" is a seller's noise."""
    names = [f"{first}{last}" for first in ("Bal", "Dor", "Fen", "Gru", "Kes", "Mov") for last in ("ina", "ux", "etto")]
    products = [Product(id=name, title=f"{name} ceramic table lamp") for name in names]
    offers = [
        ConfirmedOffer(Offer(id=f"{product.id}{word}", title=f"{product.title} {word}"), answer)
        for product in products
        for word, answer in (("quandle", product.id), ("zorbic", ""))
    ]
    general, data = GENERAL, RankingData.of(groups_of(products, offers))
    adapted, unseen = adapt(general, data)
    assert adapted.sparse_weights["offer zorbic"] < min(-1, adapted.sparse_weights.get("offer quandle", 0) - 1)
    assert data.losses(unseen).sum() < 0.8 * data.losses(data.general).sum()
    assert general.sparse_weights == {}

    few = data.part(np.array([group.offer < 10 for group in data.groups]))
    assert adapt(general, few)[0].sparse_weights == {}


@pytest.mark.parametrize(("absent", "share"), [(0, USUAL_ABSENT), (2, USUAL_ABSENT), (10, 0.51)])
def test_offers_that_are_really_absent_are_not_counted_twice(products, confirmed, absent, share):
    strangers = [ConfirmedOffer(Offer(title=f"Voltrask garden parasol {number}"), "") for number in range(absent)]
    found = groups_of(products, [*confirmed[: 20 - absent], *strangers])
    assert sum(one.weight for one in found if one.product not in one.rows) / 20 == pytest.approx(share)


def test_the_encoder_is_trusted_more_with_each_offer_that_it_learned_from():
    weights = [expected_blend(count)["encoder_gap"] for count in (0, 1, 50, 200, 30_000)]
    assert weights == sorted(weights)
    assert weights[1] - weights[0] < 0.01 * (weights[-1] - weights[0])


def test_which_candidates_are_kept_does_not_depend_on_the_answer(products, confirmed):
    group = max(groups_of(products, confirmed[:5]), key=lambda one: len(one.rows))
    [kept] = {tuple(top_candidates(group._replace(product=row)).rows) for row in group.rows}
    assert len(kept) < len(group.rows)

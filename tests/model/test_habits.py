"""What the stage that weighs a file reads from sellers' habits."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from offermatch._native import KEPT_FEATURES, SIGHTING, UNEXPLAINED_WORDS
from offermatch.model.ranking.features import WEIGHING_FEATURES
from offermatch.model.weighing.habits import Habits, seller_key

OURS, THEIRS = seller_key("Acme"), seller_key("Borealis")
GIFT, NAVY = 1_001, 2_003  # keys of words


def sighting(seller, row, word=0, sureness=1.0, ratio=np.nan, price=np.nan, explained=0):
    seen = np.zeros(1, SIGHTING)
    seen["seller"], seen["row"], seen["sureness"], seen["ratio"], seen["price"] = seller, row, sureness, ratio, price
    seen["words"][0, 0, 0], seen["load"][0, 0], seen["explained"][0, 0] = word, bool(word), explained
    return seen


def features(seen, row=0, word=0, ratio=np.nan, price=np.nan):
    """Of one of our offers and its one candidate, whose offer has this word of the weight 1."""
    words, kept = np.zeros(2 * UNEXPLAINED_WORDS, np.uint32), np.zeros(len(KEPT_FEATURES), np.float32)
    words[0], kept[KEPT_FEATURES.index("price_ratio")] = word, ratio
    clues = {"sellers": np.uint64([OURS]), "rows": np.int32([row]), "words": words, "features": kept}
    clues |= {"weights": np.float32(words > 0), "prices": np.float32([price]), "competition": np.float32([0])}
    habits = pickle.loads(pickle.dumps(Habits(np.concatenate([np.empty(0, SIGHTING), *seen]))))
    return dict(zip(WEIGHING_FEATURES.columns, habits.features(clues, 100).tolist(), strict=True))


def test_a_word_is_novel_until_pairs_with_other_products_leave_it_unexplained():
    assert features([], word=GIFT)["offer_novel"] == 1
    assert features([sighting(OURS, 0, GIFT), sighting(THEIRS, 0, GIFT)], word=GIFT)["offer_novel"] == 1
    assert features([sighting(OURS, 1, GIFT)], word=GIFT)["offer_novel"] == pytest.approx(1 / 2)
    assert features([sighting(THEIRS, 1, GIFT)], word=GIFT)["offer_novel"] == pytest.approx(1 / 1.3)
    assert features([sighting(OURS, 1, NAVY)], word=GIFT)["offer_novel"] == 1


def test_a_word_tells_as_far_as_other_pairs_explain_it():
    seen = [sighting(THEIRS, row, explained=NAVY) for row in (1, 2, 3, 3)]
    assert features(seen, word=NAVY)["offer_telling"] == pytest.approx(3 / 4)
    assert features([*seen, sighting(THEIRS, 4, NAVY)], word=NAVY)["offer_telling"] == pytest.approx(3 / 7)


@given(st.lists(st.tuples(st.integers(0, 40), st.sampled_from([0.25, 0.5, 1.0])), max_size=80))
def test_each_product_counts_once_for_a_word_by_its_surest_pair(pairs):
    seen = np.concatenate([np.empty(0, SIGHTING), *(sighting(OURS, row, GIFT, sure) for row, sure in pairs)])
    assert Habits(seen).unexplained(np.array([GIFT, NAVY])).tolist() == [sum(dict(sorted(pairs)).values()), 0]


def test_rivals_are_other_sellers_offers_for_the_same_product():
    seen = [sighting(OURS, 0, price=9), sighting(THEIRS, 0, price=2), sighting(THEIRS, 0, GIFT, price=4)]
    found = features([*seen, sighting(THEIRS, 1, GIFT)], word=GIFT, price=3.5)
    assert (found["rivals"], found["twins"], found["price_against_rivals"]) == (2, 1, 0.5)
    assert np.isnan(features(seen[:1], price=3.5)["price_against_rivals"])


def test_a_price_is_held_against_the_sellers_usual_ratio_which_a_slip_does_not_move():
    seen = [sighting(OURS, row, ratio=0.5) for row in range(98)]
    for own in (seen, [*seen, sighting(OURS, 99, ratio=7)]):
        found = features(own, ratio=0.2)
        assert (found["cheaper"], found["dearer"]) == pytest.approx((0.29, 0), abs=0.001)
    assert np.isnan(features(seen)["cheaper"])

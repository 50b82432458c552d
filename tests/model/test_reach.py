from dataclasses import replace

import numpy as np
import pytest

from offermatch.engine import Matcher, model_of
from offermatch.model.ranking import reach
from offermatch.model.ranking.ranker import Ranker
from offermatch.model.ranking.reach import measured_reach, within_reach
from offermatch.model.retrieval.candidates import Candidates
from offermatch.training import train
from tests.support import CATALOG, MATCHES, small_config

COLUMNS = ["offer", "row", "ngram_cosine", "confirmed_cosine", "barcode_holders"]


def test_only_a_candidate_that_is_behind_in_every_way_is_left_out():
    # By confirmed offers 0 to 4 are nearest, and by titles 5 to 7. Then 8 has the barcode, and the encoder likes 9.
    rows = [(0, row, 0.1, 0.9, 0) for row in range(5)] + [(0, row, 0.5, 0, 0) for row in (5, 6, 7)]
    rows += [(0, 8, 0, 0, 1), (0, 9, 0, 0, 0), (0, 10, 0, 0, 0), (0, 11, 0.4, 0.8, 0), (1, 12, 0, 0, 0)]
    cosines = np.array([0.1] * 9 + [0.9, 0.75, 0.6, 0.0])
    candidates = Candidates(None, np.rec.fromrecords(rows, names=COLUMNS), cosines)
    assert set(range(13)) - set(within_reach(candidates, 0.2)["row"]) == {11}
    assert within_reach(candidates, None) is candidates


def test_the_reach_holds_nearly_all_right_answers():
    lags = np.linspace(0, 1, 2_000)
    assert 0.998 <= np.mean(lags <= measured_reach(lags)) < 1
    assert measured_reach(lags / 100) == 0.2
    assert measured_reach(lags[:400]) is None


def test_training_measures_a_reach_once_it_has_enough_held_out_offers(borrowed_encoder, monkeypatch):
    monkeypatch.setattr(reach, "_LOST_SHARE", 0.5)
    assert 0.2 <= model_of(train(CATALOG, MATCHES, config=small_config(), progress=False)).ranker.reach < 0.5


def test_a_reach_is_saved(matcher, tmp_path):
    assert model_of(matcher).ranker.reach is None
    replace(model_of(matcher).ranker, reach=0.3).save(tmp_path / "ranker")
    assert Ranker.load(tmp_path / "ranker").reach == pytest.approx(0.3)


def test_a_reach_shortens_the_lists_alike_for_one_offer_and_many(matcher):
    model, offers = model_of(matcher), [product.title for product in matcher.products()]
    short = Matcher(replace(model, ranker=replace(model.ranker, reach=0.0)))
    before, after = matcher.match_many(offers, absent=0.2), short.match_many(offers, absent=0.2)
    assert [one.candidates[0].product for one in after] == [one.candidates[0].product for one in before]
    assert sum(len(one.candidates) for one in after) < sum(len(one.candidates) for one in before)
    assert [one.candidates for one in after] == [short.match(offer, absent=0.2).candidates for offer in offers]

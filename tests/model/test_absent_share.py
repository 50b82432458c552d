"""Measuring how many offers are absent, and allowing for it."""

import csv
import re

import numpy as np
import pytest
from scipy.special import expit

from offermatch import InputError
from offermatch.engine import model_of
from offermatch.jobs.feeds.calibration import Margins
from offermatch.jobs.feeds.competition import penalties, repeat_rate
from offermatch.jobs.feeds.deciding import Decider
from offermatch.jobs.feeds.estimates import estimate
from offermatch.jobs.feeds.scoring import Scores
from offermatch.model.calibration.correction import Correction
from offermatch.training import train
from offermatch.training.comparison import comparison
from offermatch.training.ranker.synthetic_shop import SyntheticShop
from tests.support import CATALOG, OFFERS, run_command


def simulated(shares, size=4_000):
    """A seller for each absent share. The scores are true log-odds where one offer in five is absent."""
    rng, count = np.random.default_rng(0), size * len(shares)
    is_present, scores = rng.random(count) > np.repeat(shares, size), Scores.empty(count)
    scores.rows[:, 0] = np.arange(count)
    scores.log_odds[:, 0] = np.log(4) + rng.normal(np.where(is_present, 2.4, -2.4), np.sqrt(4.8))
    scores.decoys[:, 1] = np.log(4) + rng.normal(-2.4, np.sqrt(4.8), count)
    sellers = {str(number): np.arange(size) + number * size for number in range(len(shares))}
    return estimate(scores, sellers, np.arange(count), {}, 10**7, Margins(0, 0)), sellers, is_present


@pytest.mark.parametrize("shares", [[0.1], [0.5], [0.8], [0.2, 0.8]])
@pytest.mark.parametrize("precision", [0.9, 0.95])
def test_each_seller_gets_its_share_and_the_precision_that_was_asked_for(shares, precision):
    estimates, sellers, is_present = simulated(shares)
    for share, (seller, places) in zip(shares, sellers.items(), strict=True):
        assert 1 - estimates.present[places].mean() == pytest.approx(share, abs=0.05)
        own = estimates.probability[places]
        decider = Decider.of(own, 0 * own, precision, share, Correction.fit([], [], []), seller)
        matched = is_present[places][own >= decider.policy.threshold]
        assert matched.mean() > precision - 0.02
        assert matched.mean() < precision + 0.04 or decider.policy.threshold < 0.55


def test_competition_equals_the_exact_sum_for_two_offers_of_one_product():
    log_odds, repeats = np.array([[4.0], [1.0]], np.float32), 0.1
    first, second = np.exp(log_odds[:, 0])
    total = 1 + first + second + repeats * first * second
    exact = [(own + repeats * first * second) / total for own in (first, second)]
    assert expit(log_odds + penalties(np.zeros((2, 1), int), log_odds, repeats))[:, 0] == pytest.approx(exact, abs=1e-4)


def test_a_seller_who_repeats_products_is_not_held_to_one_listing():
    rng, sure = np.random.default_rng(0), np.full((500, 1), 6.0)
    assert repeat_rate(rng.integers(1_000, size=(500, 1)), sure, 1_000, is_named=True) > 0.8
    assert repeat_rate(np.arange(500)[:, None], sure, 1_000, is_named=False) < 0.1
    assert repeat_rate(np.arange(5)[:, None], sure[:5], 1_000, is_named=False) > 0.9


def test_the_more_are_absent_the_fewer_are_matched(matcher):
    results = [matcher.match_many(OFFERS, absent=share) for share in (0, 0.2, 0.6, 0.9, 0.999)]
    assert results[1] == matcher.match_many(OFFERS)
    for fewer, more in zip(results, results[1:], strict=False):
        assert all(one.probability >= other.probability for one, other in zip(fewer, more, strict=True))
    matched = [sum(one.decision == "match" for one in answers) for answers in results[1:]]
    assert matched == sorted(matched, reverse=True) and matched[0] > matched[-1]
    with pytest.raises(InputError, match="absent share is 75"):
        matcher.match("kettle", absent=75)


def test_match_warns_of_a_file_that_is_far_from_the_assumed_share(live, model_copy, products, tmp_path, capsys):
    file = tmp_path / "offers.csv"
    with file.open("w", newline="") as stream:
        csv.writer(stream).writerows([["title"], *([product.title] for product in products)])

    def advised_share(*options):
        assert run_command("match", model_copy, file, "--out", tmp_path / "out.csv", *options) == 0
        advice = re.search(r"offermatch feed.* --absent (0\.\d+)", capsys.readouterr().err)
        return advice and float(advice[1])

    assert advised_share() is None
    live.remove(product.id for number, product in enumerate(products) if number % 5)
    share = advised_share()
    assert 0.4 < share < 0.9  # 0.8 are, but many are twins of a product, and the products left have no twins as decoys
    assert advised_share("--absent", share) is None


@pytest.fixture(scope="module")
def shop():
    """Its catalog, its confirmed offers, and three times as many absent ones."""
    shop = SyntheticShop("latin", 500, seed=99)
    kept = {product.id for product in shop.products[::4]}
    rows = [{"title": offer.title, "product_id": id_ * (id_ in kept)} for offer, id_ in shop.offers]
    return shop.products[::4], rows[::2], rows[1::2]


def outcomes(matcher, rows, **settings):
    present = [row for row in rows if row["product_id"]]
    decisions = [one.decision for one in matcher.match_many([row["title"] for row in present], **settings)]
    return decisions.count("match") / len(present), decisions.count("none") / len(present)


def test_absent_rows_among_the_matches_do_not_make_present_offers_look_absent(shop, borrowed_encoder):
    products, known, unknown = shop
    matcher = train(products, known, progress=False)
    assert model_of(matcher).absent_share == pytest.approx(0.8, abs=0.05)
    matched, missed = outcomes(matcher, unknown, absent=0.2)
    assert matched > 0.7 and missed < 0.03


def test_retraining_on_a_review_queue_does_not_cut_the_automatic_matches(shop, borrowed_encoder):
    products, known, unknown = shop
    old = train(products, progress=False)
    queue = zip(old.match_many([row["title"] for row in known]), known, strict=True)
    answers = [old.confirm(row["title"], row["product_id"] or None) for one, row in queue if one.decision == "review"]
    assert sum(answer.kind == "absent" for answer in answers) > sum(answer.kind == "confirm" for answer in answers)
    new = train(old, progress=False)
    assert model_of(new).absent_share == 0.2
    assert outcomes(new, unknown)[0] > 0.9 * outcomes(old, unknown)[0]


@pytest.mark.parametrize(
    ("changes", "in_feeds", "said"),
    [
        ({}, 100, "Nothing here shows"),
        ({"wrong": 9}, 100, "worse: it makes more wrong matches"),
        ({"matched": 20}, 100, "worse: it matches fewer offers automatically"),
        ({}, 10, "worse: it matches fewer offers of your feeds"),
        ({"wrong": 0}, 70, "Nothing here shows"),
    ],
)
def test_the_comparison_says_plainly_when_the_new_model_is_worse(changes, in_feeds, said):
    old = {"first": 80, "matched": 50, "wrong": 4, "missed": 3}
    feeds = {name: {"matched": count, "review": 5, "none": 5} for name, count in (("old", 100), ("new", in_feeds))}
    assert said in comparison({"offers": 100, "made": False, "old": old, "new": old | changes, "feeds": feeds})


@pytest.mark.parametrize("command", ["match", "feed"])
def test_a_result_is_not_taken_for_confirmed_matches(model_copy, tmp_path, command, capsys):
    assert run_command(command, model_copy, OFFERS, "--out", tmp_path / "result.csv") == 0
    assert run_command("evaluate", model_copy, tmp_path / "result.csv") == 2
    assert run_command("train", CATALOG, "--matches", tmp_path / "result.csv", "--out", tmp_path / "new") == 2
    assert capsys.readouterr().err.count("result.csv is a result of offermatch") == 2

"""Measuring how many offers are absent, and allowing for it."""

import csv
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from offermatch import InputError
from offermatch.model.calibration import decoys
from offermatch.model.calibration.odds import NEVER, chances, shift
from offermatch.model.experience import Experience
from offermatch.model.weighing.competition import penalties, repeat_rate
from offermatch.model.weighing.file import FileScores, weigh
from offermatch.model.weighing.profiles import Profile, Profiles
from offermatch.training import train
from offermatch.training.comparison import comparison
from offermatch.training.ranker.synthetic_shop import SyntheticShop
from tests.support import CATALOG, OFFERS, run_command


def simulated(shares, size=4_000):
    """A seller for each absent share. The scores are true log-odds where one offer in five is absent."""
    rng, count = np.random.default_rng(0), size * len(shares)
    is_present, everyone = rng.random(count) > np.repeat(shares, size), np.arange(count)
    rows, (log_odds, hidden) = np.full((count, 2), -1), np.full((2, count, 2), NEVER, np.float32)
    rows[:, 0] = everyone
    log_odds[:, 0] = np.log(4) + rng.normal(np.where(is_present, 3, -3), np.sqrt(6))
    hidden[:, 1] = np.log(4) + rng.normal(-3, np.sqrt(6), count)
    sellers = {str(number): everyone[:size] + number * size for number in range(len(shares))}
    scores = FileScores(rows, log_odds, np.zeros_like(rows, bool), everyone, everyone, hidden)
    weighed = weigh(scores, sellers, {}, 10**7, Profiles({}), 0, lambda rivalry: (0 * rivalry, 0 * rivalry))
    return log_odds, Profiles({}).with_file(weighed.measured), sellers, is_present


@pytest.mark.parametrize("shares", [[0.1], [0.5], [0.8], [0.2, 0.8]])
@pytest.mark.parametrize("precision", [0.9, 0.95])
@pytest.mark.parametrize("is_as_shipped", [False, True])
def test_each_seller_gets_its_share_and_the_precision_that_was_asked_for(shares, precision, is_as_shipped, monkeypatch):
    """The shipped estimate allows for the gloomy scores of real files, so on true ones it may err by two points."""
    monkeypatch.setattr(decoys, "_OFFSET", decoys._OFFSET * is_as_shipped)
    slack = 0.02 * is_as_shipped
    log_odds, profiles, sellers, is_present = simulated(shares)
    for share, (seller, places) in zip(shares, sellers.items(), strict=True):
        policy = Experience(profiles=profiles).policy(seller, precision)
        probability = policy.calibration.applied(chances(log_odds[places] + shift(policy.absent))[:, 0])
        matched = is_present[places][probability >= policy.threshold]
        # What the best threshold would match, if it knew the truth and accepted nothing that is likelier wrong.
        falling = is_present[places][np.argsort(-log_odds[places, 0])][: np.sum(log_odds[places, 0] > -shift(share))]
        best = np.cumsum(falling)[np.cumsum(falling) >= precision * np.arange(1, len(falling) + 1)].max()
        assert policy.absent == pytest.approx(share, abs=0.025 + 4 * slack)
        assert matched.mean() >= precision - max(slack, np.sqrt(precision * (1 - precision) / len(matched)))
        assert matched.sum() > (0.95 if share < 0.8 else 0.75) * best  # few matches leave more doubt
        assert policy.expected.low - slack <= matched.mean() <= policy.expected.high


profiles = st.builds(lambda offers, share: Profile(offers, offers * share), st.floats(0, 500), st.floats(0, 1))


@given(profiles, profiles)
def test_a_share_lies_between_what_the_file_and_the_stored_feed_and_the_careful_guess_say(stored, measured):
    known = [one.absent / one.offers for one in (stored, measured) if one.offers] + [0.55]
    share = Profiles({"Acme": stored}, 0.55).with_file({"Acme": measured}).absent_share("Acme")
    assert min(known) - 0.001 <= share <= max(known) + 0.001


@given(profiles, profiles)
def test_a_long_file_owes_nothing_to_its_sellers_earlier_one(stored, measured):
    long = {"Acme": measured + Profile(100, 30)}
    assert Profiles({"Acme": stored}).with_file(long).absent_share("Acme") == Profiles(long).absent_share("Acme")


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
    for fewer, more in zip(results, results[1:], strict=False):
        assert all(one.probability >= other.probability for one, other in zip(fewer, more, strict=True))
    matched = [sum(one.decision == "match" for one in answers) for answers in results[1:]]
    assert matched == sorted(matched, reverse=True) and matched[0] > matched[-1]
    with pytest.raises(InputError, match="absent share is 75"):
        matcher.match("kettle", absent=75)


def test_match_measures_the_share_of_a_file_and_says_how_unsure_it_is(live, model_copy, products, tmp_path, capsys):
    file = tmp_path / "offers.csv"
    with file.open("w", newline="") as stream:
        csv.writer(stream).writerows([["title"], *([product.title] for product in products)])

    def summary(*options):
        assert run_command("match", model_copy, file, "--out", tmp_path / "out.csv", *options) == 0
        return capsys.readouterr().err

    def share():
        return int(re.search(r"About (\d+)% are absent", summary())[1])

    assert share() < 10 and re.search(r"Probably 9\d% to 100% of the automatic matches are right", summary())
    live.remove(product.id for number, product in enumerate(products) if number % 5)
    assert share() == pytest.approx(80, abs=6)
    assert "absent" not in summary("--absent", 0.5)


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
    share = sum(not row["product_id"] for row in known) / len(known)
    assert matcher.info()["assumed_absent_share"] == round(share, 2) > 0.75
    matched, missed = outcomes(matcher, unknown, absent=0.2)
    assert matched > 0.9 and missed == 0


def test_retraining_on_a_review_queue_does_not_cut_the_automatic_matches(shop, borrowed_encoder):
    products, known, unknown = shop
    old = train(products, progress=False)
    queue = zip(old.match_many([row["title"] for row in known]), known, strict=True)
    answers = [old.confirm(row["title"], row["product_id"] or None) for one, row in queue if one.decision == "review"]
    assert sum(answer.kind == "absent" for answer in answers) > 0.4 * len(answers) > 20
    new = train(old, progress=False)
    assert new.info()["assumed_absent_share"] == old.info()["assumed_absent_share"]
    assert outcomes(new, unknown)[0] >= outcomes(old, unknown)[0] > 0.75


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

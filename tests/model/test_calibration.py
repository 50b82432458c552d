"""The one calibration: its curve, its threshold, and how it weighs each kind of evidence."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, logit

from offermatch.model.calibration.curve import Calibration, Evidence
from offermatch.model.calibration.tallies import STATED, Tally
from offermatch.model.experience import Experience, Lesson, Lessons
from offermatch.model.weighing.profiles import Profile, Profiles

SPREAD = Tally.as_stated(expit(np.linspace(-1, 7, 2_000)), np.ones(2_000))
answers = st.lists(st.tuples(st.floats(0.001, 0.999), st.booleans()), max_size=60)
precisions = st.floats(0.01, 1)


def fitted(rows):
    return Calibration.fit(Evidence.of_answers([stated for stated, _ in rows], [right for _, right in rows]))


def test_without_evidence_nothing_changes():
    assert Calibration.fit().applied(STATED) == pytest.approx(STATED)


@pytest.mark.parametrize(("slope", "error"), [(1, -1.5), (1, 0), (1, 1.5), (0.6, -1)])
def test_answers_correct_the_probabilities_either_way(slope, error):
    rng, probes = np.random.default_rng(0), np.array([-2.0, 0.0, 2.0, 4.0, 6.0])
    odds = rng.uniform(-3, 7, 20_000)
    calibration = Calibration.fit(Evidence.of_answers(expit(odds), rng.random(len(odds)) < expit(slope * odds + error)))
    assert calibration.applied(expit(probes)) == pytest.approx(expit(slope * probes + error), abs=0.025)


@given(answers)
def test_no_evidence_turns_the_order_round(rows):
    assert (np.diff(fitted(rows).applied(STATED)) < 0).all()


@given(answers, precisions, precisions)
def test_more_precision_never_lowers_the_threshold_and_each_is_kept(rows, one, other):
    calibration = fitted(rows)
    low, high = (calibration.threshold(STATED, SPREAD.count, asked) for asked in sorted((one, other)))
    assert low <= high
    true = calibration.applied(STATED)
    if (passed := SPREAD.count * (true >= low)).any():
        assert np.average(true, weights=passed) >= min(one, other)


def test_a_precision_of_one_is_never_promised():
    assert Calibration.fit().threshold(STATED, SPREAD.count, 1) == math.inf


def test_few_held_out_matches_give_a_more_careful_threshold_and_a_wider_interval():
    policies = [Experience(SPREAD * (labels / 2_000)).policy("", 0.95, 0.2) for labels in (20, 200, 2_000)]
    assert policies[0].threshold > policies[1].threshold >= policies[2].threshold
    widths = [policy.expected.high - policy.expected.low for policy in policies]
    assert widths == sorted(widths, reverse=True)


def test_the_interval_holds_the_true_precision_about_nine_times_in_ten():
    rng, covered = np.random.default_rng(0), []
    for _ in range(300):
        error, odds = rng.normal(0, 0.6), rng.uniform(1, 6, 400)
        asked = Evidence.of_answers(expit(odds[:100]), rng.random(100) < expit(odds[:100] + error))
        low, high = Calibration.fit(asked).expected(expit(odds[100:]), np.ones(300))[1]
        covered.append(low <= np.mean(rng.random(300) < expit(odds[100:] + error)) <= high)
    assert 0.86 < np.mean(covered) < 0.96


def lessons(count, right, is_drawn, seller="Acme"):
    """So many answers to offers that were stated to be right four times in five."""
    return [Lesson(number, seller, 0.8, number % 10 < 10 * right, is_drawn) for number in range(count)]


def moved(given, **more):
    """How far 0.8 moves for Acme, in log-odds."""
    calibration = Experience(lessons=Lessons(given), **more).policy("Acme", 0.95).calibration
    return float(logit(calibration.applied(np.array(0.8))) - logit(0.8))


def test_an_audit_counts_most_then_another_sellers_and_then_answers_that_people_chose():
    own, anothers, chosen = (moved(lessons(200, 0.5, *kind)) for kind in ((True,), (True, "Bolt"), (False,)))
    assert own == pytest.approx(-logit(0.8), abs=0.1)
    assert own < anothers < chosen < -0.1


@pytest.mark.parametrize("right", [0, 1])
def test_people_who_record_one_kind_of_answer_move_nothing(right):
    assert moved(lessons(200, right, False)) == pytest.approx(0)


def test_a_few_answers_outside_an_audit_move_nothing():
    assert moved(lessons(19, 0.5, False)) == pytest.approx(0) != moved(lessons(20, 0.5, False))


def test_an_audit_outweighs_decoys_and_held_out_matches_hold_decoys_back():
    gloomy = Profiles({"Acme": Profile(2_000, 1_000, Tally(SPREAD.count, SPREAD.count * expit(1.5 - logit(STATED))))})
    assert moved([], profiles=gloomy) < -1
    assert moved([], profiles=gloomy) / 2 < moved([], profiles=gloomy, held_out=SPREAD) < -0.02
    assert moved(lessons(400, 0.8, True), profiles=gloomy) == pytest.approx(0, abs=0.15)


@given(st.lists(st.tuples(st.floats(0, 1), st.floats(0, 9), st.floats(0, 9)), max_size=20))
def test_a_tally_is_read_back_as_it_was_saved(rows):
    tally = Tally.of(*np.array(rows).reshape(-1, 3).T)
    back = Tally.from_rows(tally.rows())
    assert (back.count == tally.count).all() and (back.wrong == tally.wrong).all()

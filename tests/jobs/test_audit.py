"""Samples, intervals, and what answers change."""

import csv
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from offermatch import InputError
from offermatch.model.calibration.intervals import wilson
from offermatch.model.calibration.sampling import draw
from tests.support import MATCHES, read_rows, run_command


@pytest.mark.parametrize(
    ("offers", "error", "answered"), [(5_000, 0, 200), (5_000, -1.5, 200), (800, -0.7, 200), (5_000, -1, 90)]
)
def test_the_estimate_is_unbiased_and_its_interval_covers_the_truth_nine_times_in_ten(offers, error, answered):
    rng, covered, mistakes = np.random.default_rng(0), [], []
    for _ in range(1_000):
        odds = rng.normal(1, 2.5, offers)
        is_right, accepted = rng.random(offers) < expit(odds + error), odds > 1.8
        sample = draw(expit(odds), accepted, 200, rng)[:answered]
        checked, truth = is_right[sample[accepted[sample]]], is_right[accepted].mean()
        low, high = wilson(checked.sum(), len(checked), accepted.sum())
        covered.append(low <= truth <= high)
        mistakes.append(checked.mean() - truth)
    assert 0.87 < np.mean(covered) < 0.95
    assert abs(np.mean(mistakes)) < 0.004


@given(st.lists(st.floats(0, 1), max_size=60), st.integers(1, 40))
def test_a_sample_asks_about_no_offer_twice_and_is_as_large_as_it_can_be(probabilities, size):
    probabilities = np.array(probabilities)
    sample = draw(probabilities, probabilities > 0.8, size, np.random.default_rng(0))
    assert len(set(sample)) == len(sample) == min(size, (probabilities >= 0.2).sum())


@pytest.fixture
def offers(products):
    """Some words of each product and an unknown one, so that some offers are sure and some are not."""
    rng = random.Random(0)
    titles = (" ".join([*rng.sample(one.title.split(), 3), "zorbic"]) for one in products for _ in range(4))
    return [{"id": f"0{number}", "title": title, "url": "https://acme.example"} for number, title in enumerate(titles)]


@pytest.mark.parametrize(("answer", "direction"), [("Yes", 1), ("no", -1)])
def test_an_answered_sample_gives_the_precision_and_moves_the_threshold(
    live, model_copy, offers, tmp_path, capsys, answer, direction
):
    live.feed(offers, seller="Acme")
    live.feed(offers[:3], seller="Bolt")
    sample = tmp_path / "sample.csv"
    assert run_command("audit", model_copy, "--out", sample, "--size", 24, "--seller", "Acme") == 0
    rows = read_rows(sample)
    assert list(rows[0])[:4] == ["seller", "offer_id", "candidate_id", "answer"]
    assert len(rows) == 24 and {(row["seller"], row["answer"]) for row in rows} == {("Acme", "")}
    with sample.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.DictWriter(stream, list(rows[0]), delimiter=";")
        writer.writeheader()
        writer.writerows([rows[0], *({**row, "answer": answer} for row in rows[1:])])

    assert run_command("audit", model_copy, "--import", sample) == 0
    printed = capsys.readouterr().err
    assert f"automatic matches: {100 * (direction > 0)}.0% (90% interval" in printed
    assert f"threshold moves {'down' if direction > 0 else 'up'}" in printed
    again = live.import_audit(sample)
    assert (again.answers, len(live.decisions()), again.matched_before) == (23, 23, again.matched_after)
    assert live.feed(offers, seller="Acme").audited == 23
    live.undo(live.decisions()[0])
    live.import_audit(sample)  # what was imported before does not overrule a later correction
    assert live.feed(offers, seller="Acme").audited == len(live.decisions()) == 22


def test_what_cannot_be_audited_is_explained(live, offers):
    with pytest.raises(InputError, match="no stored feed"):
        live.audit()
    live.feed(offers, seller="Acme")
    with pytest.raises(InputError, match="no feed of the seller 'Bolt'; the model has 'Acme'"):
        live.audit(seller="Bolt")
    first, second = live.audit(size=2)
    for row, message in [
        ({**second, "answer": "maybe"}, "row 2: the answer is 'maybe'"),
        ({**second, "answer": "no", "offer_id": "P01"}, "row 2: no sample asked"),
    ]:
        with pytest.raises(InputError, match=message):
            live.import_audit([{**first, "answer": "yes"}, row])
    with pytest.raises(InputError, match="has no answers"):
        live.import_audit([first])
    assert live.decisions() == []


def test_evaluate_gives_intervals(model_dir, capsys):
    assert run_command("evaluate", model_dir, MATCHES) == 0
    assert "Achieved, 90% interval" in capsys.readouterr().out

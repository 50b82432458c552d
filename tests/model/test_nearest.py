import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from offermatch.model.nearest import CosineThresholds

# Few distinct scores, so that ties are common. Whole weights keep the sums exact.
answers = st.lists(st.tuples(st.integers(0, 10), st.booleans(), st.integers(1, 4)), min_size=1, max_size=40)
precisions = st.floats(0.01, 1)


def fit(rows, caution):
    return CosineThresholds.fit(*np.array(rows, dtype=float).T, caution=caution)


@given(answers, precisions)
def test_without_caution_the_threshold_is_the_lowest_score_that_keeps_the_precision(rows, precision):
    def reached(threshold):
        passed = [(right, weight) for score, right, weight in rows if score >= threshold]
        return sum(weight for right, weight in passed if right) / sum(weight for _, weight in passed)

    expected = min((score for score, _, _ in rows if reached(score) >= precision), default=math.inf)
    assert fit(rows, 0).at(precision) == expected


@given(answers, precisions, precisions)
def test_more_precision_never_lowers_the_threshold(rows, one, other):
    thresholds = fit(rows, 1)
    assert thresholds.at(min(one, other)) <= thresholds.at(max(one, other))


@given(answers, precisions)
def test_caution_never_lowers_the_threshold(rows, precision):
    assert fit(rows, 1).at(precision) >= fit(rows, 0).at(precision)


@pytest.mark.parametrize(("count", "threshold"), [(3, math.inf), (100, 0.9)])
def test_a_few_right_answers_prove_no_high_precision(count, threshold):
    assert fit([(0.9, True, 1)] * count, 1).at(0.95) == threshold

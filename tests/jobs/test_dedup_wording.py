"""The wording of two titles, as the dedup job's context trees see it."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from offermatch import Product
from offermatch.jobs.dedup.wording import wording_features


def wording(first, second):
    columns = wording_features([Product(title=first), Product(title=second)], np.array([(0, 1)]))
    return {name: value for name, [value] in columns.items()}


@pytest.mark.parametrize(
    ("first", "second", "frame"),
    [
        ("Fizzwell Lemon Soda can", "fizzwell Lime Soda can", 3 / 4),
        ("Fizzwell Lemon Soda can", "can of Soda Fizzwell Lemon", 0),
        ("清泉绿茶饮料", "清泉红茶饮料", 5 / 6),
    ],
)
def test_variants_share_a_frame_and_reworded_copies_do_not(first, second, frame):
    assert wording(first, second)["frame_of_longer"] == pytest.approx(frame)


@given(st.text(), st.text())
def test_the_order_of_the_two_changes_nothing(first, second):
    assert wording(first, second) == wording(second, first)

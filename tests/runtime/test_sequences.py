from hypothesis import given
from hypothesis import strategies as st

from offermatch.runtime.sequences import Computed, Spooled

VALUES = st.tuples(st.text(), st.binary(), st.none() | st.floats(allow_nan=False))


@given(st.lists(st.lists(VALUES)), st.slices(20))
def test_a_spooled_sequence_reads_as_a_list(batches, part):
    spooled, expected = Spooled(), [value for batch in batches for value in batch]
    for batch in batches:
        spooled.extend(batch)
    assert list(spooled) == expected
    assert list(Computed(range(len(spooled)), spooled.__getitem__)[part]) == expected[part]


@given(st.lists(st.sampled_from([0, 1, 30_000, 65_531, 65_536, 200_000]), max_size=8))
def test_items_of_any_size_are_read_back_in_order(sizes):
    spooled, expected = Spooled(), [bytes([number]) * size for number, size in enumerate(sizes)]
    spooled.extend(expected)
    assert list(spooled) == expected

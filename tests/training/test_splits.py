from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from offermatch.core.records import ConfirmedOffer, Offer, Product
from offermatch.training.splits import encoder_sample, split_by_product
from tests.support import small_config

offer_counts = st.lists(st.integers(1, 6), max_size=30)
seeds = st.integers(0, 2**31 - 1)


def matches_with(counts):
    return [
        ConfirmedOffer(Offer(id=f"{product}.{number}", title="offer"), str(product))
        for product, count in enumerate(counts)
        for number in range(count)
    ]


def zero_shot(training, validation):
    seen = {match.product_id for match in training}
    return [match for match in validation if match.product_id not in seen]


@given(offer_counts, st.floats(0, 1), seeds)
def test_each_offer_lands_on_one_side_and_the_size_is_a_limit(counts, share, seed):
    matches = matches_with(counts)
    size = round(share * len(matches))
    training, validation = split_by_product(matches, size, seed)
    assert Counter(training + validation) == Counter(matches)
    assert len(validation) <= size
    assert split_by_product(matches, size, seed) == (training, validation)


@given(st.lists(st.integers(2, 4), min_size=40, max_size=60), st.integers(0, 24), seeds)
def test_half_of_the_validation_offers_are_zero_shot(counts, size, seed):
    training, validation = split_by_product(matches_with(counts), size, seed)
    assert len(validation) == size
    assert size / 2 - max(counts) < len(zero_shot(training, validation)) <= (size + 1) // 2


@given(st.integers(0, 20), seeds)
def test_zero_shot_offers_fill_the_gap_where_no_product_has_a_second_offer(size, seed):
    training, validation = split_by_product(matches_with([1] * 20), size, seed)
    assert len(zero_shot(training, validation)) == size


def test_another_seed_gives_another_split():
    matches = matches_with([3] * 30)
    assert split_by_product(matches, 20, 0) != split_by_product(matches, 20, 1)


FAMILIES = [Product(id=str(n), title=f"Lamp {n % 50:02} variant {n // 50}") for n in range(200)]  # 50 of 4 siblings


def sampled(offered, most, seed=0):
    config = small_config(max_encoder_products=most, seed=seed)
    return encoder_sample(FAMILIES, matches_with([2] * offered), config)


@given(st.integers(0, 200), st.integers(8, 250), seeds)
def test_the_encoders_sample_is_bounded_and_leads_with_offered_products(offered, most, seed):
    sample = sampled(offered, most, seed)
    assert len(sample) == min(most, len(FAMILIES))
    assert sample == sorted(set(sample), key=FAMILIES.index) == sampled(offered, most, seed)
    assert set(sample) >= set(FAMILIES[: min(offered, most * 2 // 3)])


def test_the_encoders_sample_keeps_siblings_together():
    families = Counter(int(product.id) % 50 for product in sampled(3, 40))
    assert set(families.values()) == {4}
    assert families.keys() >= {0, 1, 2}
    assert sampled(3, 40) != sampled(3, 40, seed=1)

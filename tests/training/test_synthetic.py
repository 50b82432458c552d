import random

from hypothesis import given
from hypothesis import strategies as st

from offermatch.core.records import ConfirmedOffer, Offer, Product
from offermatch.training.synthetic import OfferGenerator, synthetic_offers, validation_offers

DRILLS = [
    Product(id=code, title=f"Voltrask {code} cordless drill driver", category="tools")
    for code in ("VD-1840", "VD-1860")
]


def offers_for_first(products, matches=(), count=300):
    maker, rng = OfferGenerator(products, matches), random.Random(0)
    return [maker.make(0, rng) for _ in range(count)]


def test_the_seed_decides_the_offers(products):
    assert synthetic_offers(products, 50, 1) == synthetic_offers(products, 50, 1) != synthetic_offers(products, 50, 2)


def test_offers_cover_the_catalog(products):
    offers = synthetic_offers(products, 1_000, 0)
    assert len(offers) == 1_000
    assert {match.product_id for match in offers} == {product.id for product in products}
    assert all(match.offer.title for match in offers)


def test_words_are_dropped_but_the_one_that_tells_siblings_apart_stays():
    offers = offers_for_first(DRILLS)
    assert any("cord" not in offer for offer in offers)
    assert all("1860" not in offer for offer in offers)
    assert all("vd1840" in offer.replace("-", "").replace(" ", "") for offer in offers)


def test_codes_are_respelled():
    offers = offers_for_first(DRILLS)
    for spelling in ("vd-1840", "vd1840", "vd 1840"):
        assert any(spelling in offer for offer in offers)


def test_noise_is_learned_from_confirmed_offers_without_their_codes():
    matches = [ConfirmedOffer(Offer(title="Voltrask VD1860GB drill clearance"), "VD-1860")] * 20
    offers = offers_for_first(DRILLS, matches)
    assert any("clearance" in offer for offer in offers)
    assert all("1860" not in offer for offer in offers)


def test_a_script_without_spaces_varies_too():
    offers = offers_for_first([Product(id="1", title="云栖坞茉莉花茶罐装")])
    assert any("罐" not in offer for offer in offers)


@given(st.text(max_size=40), st.text(max_size=20))
def test_any_product_can_be_offered(title, description):
    assert len(synthetic_offers([Product(id="1", title=title, description=description)], 5, 0)) == 5


def test_synthetic_offers_fill_up_a_small_validation_set_only(products, confirmed):
    filled = validation_offers(products, confirmed[:5], 0)
    assert filled[:5] == confirmed[:5]
    assert len(filled) > 50
    assert validation_offers(products, confirmed * 20, 0) == confirmed * 20

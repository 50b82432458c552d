"""Decisions on cases that a person finds clear. No test names an exact probability: the trees get retrained."""

import contextlib
import io
from argparse import Namespace
from dataclasses import replace

import pytest

from offermatch import Matcher
from offermatch.apps.cli.saying import saying
from offermatch.training import train
from tests.support import CATALOG, OFFERS, matched_id, read_rows, small_config

PRECISIONS = (0.01, 0.5, 0.8, 0.9, 0.95, 0.99, 1.0)
CLEAR = {
    "Kaldora washing machine WM9140 9kg 1400rpm": "P17",
    "Voltrask VD 1860 cordless combi drill, 18V": "P02",
    "Brewmont espresso roast coffee beans 1000g": "P32",
    "Datavik Vault portable SSD 2TB": "P31",
    "ミナモリ ステンレスボトル MB350 350ml ピンク": "P68",
}
OTHER_AMOUNTS = [
    "Pawlund Adult Dry Dog Food Chicken 7 kg",
    "Lumessa Argan Repair Shampoo 750 ml",
    "Datavik Vault Portable SSD 4 TB",
    "Fizzwell Lemon Soda 12 x 330 ml Cans",
]
AMBIGUOUS = {
    "Sonnaro Hush 300 Wireless Headphones": {"P24", "P25"},
    "Lumessa Argan Repair Shampoo": {"P45", "P46"},
}
UNRELATED = ["Bamboo garden parasol with crank", "Oak bookshelf, five shelves"]
ACCESSORIES = ["Silicone case for Nuvexa Orbit 7 128 GB Black", "Door seal for Kaldora WM-8140 Washing Machine"]
EVERY_OFFER = [*CLEAR, *OTHER_AMOUNTS, *AMBIGUOUS, *UNRELATED, *ACCESSORIES, *(r["title"] for r in read_rows(OFFERS))]


@pytest.fixture(scope="module")
def unlabelled(tmp_path_factory):
    """A matcher that saw no confirmed match, and what its training printed."""
    config = small_config(hidden_size=64, steps=80, batch_size=32, reembed_every=20, validate_every=20)
    with contextlib.redirect_stderr(io.StringIO()) as printed, saying(Namespace(quiet=False, json=False)):
        matcher = train(CATALOG, config=config)
    matcher.save(tmp_path_factory.mktemp("unlabelled"))  # so that a test's own save is a copy
    return matcher, printed.getvalue()


@pytest.fixture(params=["with labels", "without labels"])
def either(request, matcher):
    return matcher if request.param == "with labels" else request.getfixturevalue("unlabelled")[0]


@pytest.mark.parametrize("title", CLEAR)
def test_a_restated_product_is_matched(either, title):
    assert matched_id(either.match(title)) == CLEAR[title]


@pytest.mark.parametrize("title", OTHER_AMOUNTS + ACCESSORIES)
def test_another_amount_or_an_accessory_is_never_matched(either, title):
    assert [precision for precision in PRECISIONS if either.match(title, precision=precision).product] == []


@pytest.mark.parametrize("title", AMBIGUOUS)
def test_an_offer_that_fits_two_products_goes_to_review(either, title):
    result = either.match(title)
    assert result.decision == "review"
    assert {candidate.product.id for candidate in result.candidates[:2]} == AMBIGUOUS[title]


@pytest.mark.parametrize("title", UNRELATED)
def test_an_unrelated_offer_has_no_product(either, title):
    assert either.match(title).decision == "none"


def test_an_offer_in_a_script_that_the_catalog_lacks_goes_to_review(either):
    assert either.match("ชาเขียว").decision == "review"


def test_a_wrong_category_does_not_hide_the_product(either):
    offer = {"title": "Kaldora WM-9140 Washing Machine 9 kg 1400 rpm", "category": "Pet food"}
    assert matched_id(either.match(offer)) == "P17"


def test_a_barcode_settles_a_terse_title(either):
    assert either.match("Sonnaro headphones").product is None
    result = either.match({"title": "Sonnaro headphones", "gtin": "9521328242558"})
    assert matched_id(result) == "P25"
    assert "barcode" in " ".join(result.reasons)


def test_a_barcode_does_not_outweigh_another_amount(either):
    offer = {"title": "Pawlund Adult Dry Dog Food Chicken 7 kg", "gtin": "9521494224792"}
    assert either.match(offer, precision=0.01).product is None


def test_a_shared_barcode_leaves_the_decision_to_the_title(either, products, tmp_path):
    either.save(tmp_path)
    sharing, barcode = Matcher.load(tmp_path), "9521328242558"
    sharing.add([replace(one, gtin=barcode) for one in products if one.id == "P24"])
    terse = sharing.match({"title": "Sonnaro headphones", "gtin": barcode})
    assert terse.decision == "review"
    assert "2 products share this barcode" in terse.reasons
    assert matched_id(sharing.match({"title": "Sonnaro Hush 300 wireless headphones, black", "gtin": barcode})) == "P24"


def test_a_higher_precision_never_matches_more(either):
    matched = [
        {result.offer.id for result in either.match_many(EVERY_OFFER, precision=precision) if result.product}
        for precision in PRECISIONS
    ]
    assert all(looser >= stricter for looser, stricter in zip(matched, matched[1:], strict=False))
    assert matched[0] and not matched[-1]


def test_probabilities_are_sorted_and_sum_to_at_most_one(either):
    for result in either.match_many(EVERY_OFFER):
        probabilities = [candidate.probability for candidate in result.candidates]
        assert probabilities == sorted(probabilities, reverse=True)
        assert all(0 <= probability <= 1 for probability in probabilities)
        assert sum(probabilities) <= 1 + 0.00005 * len(probabilities)  # each is rounded to four places


def test_an_answer_is_the_same_alone_and_in_a_batch(either):
    offers = [{"id": str(number), "title": title} for number, title in enumerate(EVERY_OFFER)]
    assert either.match_many(offers, absent=0.2) == [either.match(offer, absent=0.2) for offer in offers]


def test_every_answer_has_reasons(either):
    for result in either.match_many(EVERY_OFFER):
        assert result.reasons and all(result.reasons), result.offer.title


def test_reasons_name_the_deciding_fact(either):
    assert "9140" in " ".join(either.match("Kaldora washing machine WM9140 9kg 1400rpm").reasons)
    assert "7 kg" in " ".join(either.match("Pawlund Adult Dry Dog Food Chicken 7 kg").reasons)


def test_without_labels_the_summary_calls_precision_an_estimate(unlabelled):
    assert "precision is an estimate" in unlabelled[1]

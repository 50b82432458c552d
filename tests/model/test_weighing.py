"""The learned stage, and what people's answers teach about words."""

import random
from dataclasses import replace

import numpy as np
import pytest

from offermatch import Matcher, Offer, Product
from offermatch.apps.review.board import Board
from offermatch.apps.review.order import by_worth
from offermatch.engine import model_of
from offermatch.jobs.feeds.stored import StoredFeeds
from offermatch.model.weighing.vocabulary import Example, Vocabulary
from offermatch.store.database import DATABASE
from offermatch.store.model import Model
from offermatch.store.store import Store
from offermatch.training.ranker.look_alikes import LookAlikes

KINDS = (
    "Toaster",
    "Blender",
    "Humidifier",
    "Projector",
    "Treadmill",
    "Dehydrator",
    "Laminator",
    "Metronome",
    "Sextant",
    "Incubator",
)
MAKERS = "Ashgrove", "Bellamira", "Corvane", "Dunmoor"
PRODUCTS = [
    Product(id=f"{maker}-{kind}", title=f"{maker} {maker[0]}{kind[0]}-{210 + 37 * n} {kind}", price=60.0 + 9 * n)
    for n, (maker, kind) in enumerate((maker, kind) for maker in MAKERS for kind in KINDS)
]


def offer_for(product, words="", factor=1.0, seller="Acme"):
    maker, code, kind = product.title.split()
    title, price = f"{kind} {maker} {code.replace('-', '')} {words}".strip(), round(product.price * factor, 2)
    return Offer(id=f"{product.id} {words}".strip(), title=title, price=price, seller=seller)


TIDY = [offer_for(one, factor=0.96 + 0.01 * (n % 8)) for n, one in enumerate(PRODUCTS[:25])]


@pytest.fixture
def shop(tmp_path):
    return Matcher(Model.untrained(Store.create(tmp_path / DATABASE, PRODUCTS)))


def last(shop, offers):
    return shop.match_many(offers)[-1]


@pytest.mark.parametrize(("words", "factor"), [("spare motor", 0.3), ("with carrying trolley", 1.4), ("defekt", 0.45)])
def test_an_unexplained_word_outweighs_a_shared_code(shop, words, factor):
    assert last(shop, [*TIDY, offer_for(PRODUCTS[30])]).decision == "match"
    assert last(shop, [*TIDY, offer_for(PRODUCTS[30], words, factor)]).decision != "match"


def test_a_twenty_fifth_of_the_price_waits_for_a_person_unless_all_of_a_sellers_prices_are(shop):
    assert last(shop, [*TIDY, offer_for(PRODUCTS[30], factor=0.04)]).decision == "review"
    assert last(shop, [*TIDY, offer_for(PRODUCTS[30], factor=100)]).decision == "review"
    assert last(shop, [offer_for(one, factor=0.04) for one in PRODUCTS[:31]]).probability > 0.8


def test_a_word_that_the_seller_adds_to_other_titles_counts_for_less(shop):
    worded = [offer_for(one, "guaranteed" * (n % 3 == 0)) for n, one in enumerate(PRODUCTS[:25])]
    worded = [
        replace(one, title=" ".join(reversed(one.title.split()))) if n % 2 else one for n, one in enumerate(worded)
    ]
    offer = offer_for(PRODUCTS[30], "guaranteed")
    assert last(shop, [*worded, offer]).probability > last(shop, [*TIDY, offer]).probability + 0.1


def test_a_single_offer_is_weighed_by_its_sellers_stored_prices(shop):
    offer = offer_for(PRODUCTS[30], factor=0.1)
    before = shop.match(offer, absent=0.2).probability
    shop.feed([offer_for(one, factor=0.1) for one in PRODUCTS[:25]])
    assert shop.match(offer, absent=0.2).probability > before + 0.1


def stored(shop):
    return {listing.offer: answer for listing, answer in StoredFeeds.of(model_of(shop)).answers("Acme")}


def test_a_word_that_was_twice_called_harmless_stops_blocking(shop):
    offers = [offer_for(one, "nordic") for one in PRODUCTS[30:33]]
    assert last(shop, TIDY + offers[2:]).decision != "match"
    shop.feed(TIDY + offers[2:])
    board = Board(StoredFeeds.of(model_of(shop)))
    matched = board.counts(["Acme"])["match"]
    shop.confirm(offers[0], PRODUCTS[30].id)
    assert stored(shop)[offers[2]].decision != "match"
    label = shop.confirm(offers[1], PRODUCTS[31].id)
    assert stored(shop)[offers[2]].decision == last(shop, TIDY + offers[2:]).decision == "match"
    assert "people have found such a difference harmless" in stored(shop)[offers[2]].reasons
    assert board.counts(["Acme"])["match"] == matched + 1
    shop.undo(label)
    assert stored(shop)[offers[2]].decision != "match" and board.counts(["Acme"])["match"] == matched


def test_a_no_is_not_held_against_a_habitual_word_beside_a_rare_one(shop):
    offers = [offer_for(one, "crated" * (n % 2)) for n, one in enumerate(PRODUCTS[:36])]
    refused = [offer_for(one, "crated replica") for one in PRODUCTS[36:38]]
    before = [one.decision for one in shop.feed(offers + refused)][:36]
    for offer in refused:
        shop.confirm(offer, None)
    assert [stored(shop)[one].decision for one in offers] == before and before[1] == "match"
    assert "people have found such a difference decisive" in shop.match(offer_for(PRODUCTS[39], "replica")).reasons


@pytest.mark.parametrize("is_absent", [True, False])
def test_a_word_that_was_twice_called_decisive_blocks(shop, is_absent):
    offers = [offer_for(one, "studio" * (n % 3 == 0)) for n, one in enumerate(PRODUCTS)]
    offers = [
        replace(one, title=" ".join(reversed(one.title.split()))) if n % 2 else one for n, one in enumerate(offers)
    ]
    assert list(shop.feed(offers))[6].decision == "match"
    for place in (0, 3):
        shop.confirm(offers[place], None) if is_absent else shop.reject(offers[place], PRODUCTS[place].id)
    assert stored(shop)[offers[6]].decision != "match" and shop.match(offers[6]).decision != "match"
    assert stored(shop)[offers[7]].decision == "match"


def test_a_verdict_needs_two_products_few_other_suspects_and_no_dispute():
    def verdicts(*examples):
        return Vocabulary(Example(frozenset(words), id_, is_same) for words, id_, is_same in examples).verdicts

    assert verdicts(({1}, "a", True), ({1, 2}, "b", True)) == {1: True}
    assert verdicts(({1}, "a", True), ({1}, "a", True)) == {}
    assert verdicts(({1}, "a", False), ({1, 2, 3, 4}, "b", False)) == {}
    assert verdicts(({1}, "a", False), ({1}, "b", False), ({1, 2, 3, 4}, "c", True)) == {}


def test_the_queue_first_asks_about_a_word_that_holds_up_many_offers():
    order = by_worth([0.5, *[0.3] * 6], range(7), [[1, 0], *[[2, 0]] * 6], [False] * 7)
    assert order[:3] == [1, 2, 0]


def test_look_alikes_are_absent_and_differ_from_their_offer():
    words = [
        f"{first}{second}ine"
        for first in "bcdfghjklmnp"
        for second in ("al", "er", "ot", "um", "is", "ab", "ek", "ur", "on")
    ]
    products = [Product(id=str(n), title=" ".join(words[n : n + 4]), price=10.0) for n in range(100)]
    made = LookAlikes(products, random.Random(0))
    pairs = [(offer, made.of(offer)) for offer in (made.reworded(one, 1, 0.05) for one in products)]
    assert made and np.mean([bool(other) for _, other in pairs]) > 0.9
    assert all(not other.product_id and other.offer != offer for offer, other in pairs if other)

"""Confirming, rejecting and undoing."""

import random
from dataclasses import replace

import pytest

from offermatch import InputError, Matcher, Offer, Product
from offermatch.engine import model_of
from tests.support import candidate_ids, catalog_of, matched_id, run_command

WASHER = Offer(id="o1", title="Kaldora washing machine WM9140 9kg 1400rpm")
DETAILED = replace(WASHER, id="", brand="Kaldora", attributes={"colour": "white"})
CONFIRMED = ("confirmed by a person",)


def test_a_confirmation_holds_at_once_for_its_words(live):
    live.confirm(WASHER, "P01")
    for offer in (WASHER, WASHER.title.upper(), replace(WASHER, id="o2", price=3.0)):
        answer = live.match(offer, precision=1)
        assert (matched_id(answer), answer.probability, answer.reasons) == ("P01", 1, CONFIRMED)
    reused = live.match(replace(WASHER, title="Datavik Vault portable SSD 2TB"))
    assert (reused.decision, reused.candidates[0].product.id) == ("review", "P31")
    assert reused.reasons[0].startswith("it was confirmed as P01")


def test_a_rejection_outlasts_a_restart_an_edited_title_and_a_changed_or_returning_product(live, model_copy):
    product = catalog_of(live)["P17"]
    offers = [WASHER, WASHER.title, replace(WASHER, title=product.title, gtin=product.gtin)]
    live.reject(WASHER, "P17")
    changes = (
        lambda: None,
        lambda: live.add(replace(product, price=1.0)),
        lambda: live.remove("P17") or live.add(product),
    )
    for change in changes:
        change()
        for matcher in (live, Matcher.load(model_copy)):
            assert not any("P17" in candidate_ids(matcher, offer) for offer in offers)
            assert matched_id(matcher.match(Offer(id="o2", title=product.title))) == "P17"


def test_a_rejection_overrules_a_match_that_training_was_given(live, confirmed):
    offer, product_id = confirmed[0]
    rejection = live.reject(offer, product_id)
    assert product_id not in candidate_ids(live, offer)
    assert confirmed[0] not in model_of(live).catalog.store.confirmed()
    live.undo(rejection)
    assert confirmed[0] in model_of(live).catalog.store.confirmed()


def test_a_row_number_is_no_identity(live):
    live.reject(live.match_many([WASHER.title])[0].offer, "P17")
    assert matched_id(live.match_many(["Kaldora WM-9140 washing machine 9 kg"])[0]) == "P17"
    assert "P17" not in candidate_ids(live, WASHER.title)


def test_what_was_decided_about_an_offer_outweighs_its_twin(live):
    live.reject(WASHER, "P17")
    live.confirm(replace(WASHER, id="o2"), "P17")
    assert "P17" not in candidate_ids(live, WASHER)
    assert live.match(replace(WASHER, id="o2")).reasons == CONFIRMED


@pytest.mark.parametrize("offer", [DETAILED, replace(DETAILED, id="o1")])
def test_a_decision_about_a_bare_title_reaches_an_offer_with_details(live, offer):
    live.confirm(WASHER.title, "P17")
    assert live.match(offer).reasons == CONFIRMED
    live.confirm(offer, "P17")
    live.reject(WASHER.title, "P17")
    assert "P17" not in candidate_ids(live, offer)


def test_offers_with_one_title_and_other_details_are_kept_apart(live):
    live.reject(DETAILED, "P17")
    live.confirm(WASHER, "P01")
    other = Offer(id="o2", title=WASHER.title, attributes={"delivery": "next day"})
    assert live.match(other).candidates[0].product.id == "P17"


def test_an_absent_offer_is_matched_only_to_a_product_that_came_later(live):
    old = catalog_of(live)["P17"]
    live.confirm(WASHER, None)
    assert live.match(WASHER).decision == "none"
    live.add(replace(old, price=1.0))
    assert live.match(WASHER).decision == "none"
    live.remove("P17")
    live.add(replace(old, id="new"))
    assert matched_id(live.match(WASHER)) == "new"


def test_undoing_brings_back_what_was_overruled(live):
    before, first = live.match(WASHER), live.confirm(WASHER, "P01")
    second = live.confirm(WASHER, "P02")
    assert (live.decisions(), matched_id(live.match(WASHER))) == ([second], "P02")
    live.undo(second)
    assert (live.decisions(), matched_id(live.match(WASHER))) == ([first], "P01")
    live.undo(first.number)
    assert (live.decisions(), live.match(WASHER)) == ([], before)
    for number in (first.number, 1, 0, 10**30):  # 1 is a match that training was given
        with pytest.raises(InputError, match="no decision"):
            live.undo(number)


def test_a_bad_decision_is_refused(live):
    for decide in (live.confirm, live.reject):
        with pytest.raises(InputError, match="'P999' is not in the catalog"):
            decide(WASHER, "P999")
        with pytest.raises(InputError, match="no letter or digit"):
            decide("--", "P01")
    assert live.decisions() == []


def test_the_commands_confirm_reject_and_undo(live, model_copy, capsys):
    assert run_command("reject", model_copy, "washer", "P17", "--offer-id", "o1") == 0
    number = capsys.readouterr().err.split()[-1]
    assert "P17" not in candidate_ids(live, WASHER)
    assert run_command("decisions", model_copy) == 0
    assert capsys.readouterr().out.splitlines()[1].startswith(f"{number},reject,P17,o1,washer,")
    assert [run_command("decisions", model_copy, "--undo", number) for _ in range(2)] == [0, 2]
    assert matched_id(live.match(WASHER)) == "P17"
    for product_id, expected in (("P01", "P01"), ("", None)):
        assert run_command("confirm", model_copy, WASHER.title, product_id) == 0
        assert matched_id(live.match(WASHER)) == expected


class PlainCatalog:
    """What the products and decisions mean, for offers whose texts all differ."""

    def __init__(self, products):
        self.products, self.decisions = dict(products), []

    def rejected(self, offer):
        last = {one.product_id: one.kind for one in self.decisions if one.offer.id == offer.id}
        return {product_id for product_id, kind in last.items() if kind == "reject"}

    def confirmed(self, offer):
        product_id = None
        for one in self.decisions:
            if one.kind != "reject" and one.offer == offer:
                product_id = one.product_id
            elif (one.kind, one.offer.id, one.product_id) == ("reject", offer.id, product_id):
                product_id = None
        return self.products.get(product_id)


def test_random_changes_agree_with_a_plain_catalog(live, model_copy):
    rng, plain, ids = random.Random(0), PlainCatalog(catalog_of(live)), [f"L{number}" for number in range(4)]
    offers = [Offer(id=f"o{n}", title=f"{kind} Orvelle OL-{n}00") for n in range(3) for kind in ("lamp", "light")]
    for _ in range(250):
        action = rng.choices(
            ["add", "remove", "confirm", "reject", "absent", "undo", "restart"], [6, 2, 5, 5, 1, 5, 1]
        )[0]
        product_id, offer = rng.choice(ids), rng.choice(offers)
        if action == "restart":
            live = Matcher.load(model_copy)
        elif action == "undo" and plain.decisions:
            live.undo(plain.decisions.pop(-rng.randint(1, min(len(plain.decisions), 6))))
        elif action == "absent":
            plain.decisions.append(live.confirm(offer, None))
        elif action in ("add", "undo") or product_id not in plain.products:
            plain.products[product_id] = Product(id=product_id, title=f"Orvelle Lamp OL-{rng.randrange(4)}00")
            live.add(plain.products[product_id])
        elif action == "remove":
            live.remove(plain.products.pop(product_id).id)
        else:
            plain.decisions.append(getattr(live, action)(offer, product_id))
        for offer, answer in zip(offers, live.match_many(offers, encoder_only=rng.random() < 0.3), strict=True):
            shown = {candidate.product for candidate in answer.candidates}
            assert len(shown) == len(answer.candidates)
            assert all(plain.products.get(product.id) == product for product in shown)
            assert not plain.rejected(offer) & {product.id for product in shown}
            assert (answer.product if answer.reasons == CONFIRMED else None) == plain.confirmed(offer)
    assert catalog_of(live) == plain.products

"""Review by product, and the queue of new products."""

import json

import pytest

from tests.review_support import DOUBTFUL, Reviewer, store_doubtful
from tests.service_support import serving
from tests.support import catalog_of

WASHER = "Kaldora WM-9140 washing machine 9 kg"
TRAMPOLINE = "Zyqqor trampoline ZQ-7710 305 cm"


@pytest.fixture
def service(live):
    with serving(live) as client:
        yield client


@pytest.fixture
def ann(service):
    return Reviewer(service, "Ann", "products")


@pytest.fixture
def bob(service):
    return Reviewer(service, "Bob", "products")


def said(matcher):
    return sorted((one.offer.seller, one.kind, one.product_id, one.quantity) for one in matcher.decisions())


def test_a_product_has_every_sellers_offers_and_like_ones_are_one_row(ann, live):
    titles = {"North": WASHER, "South": "washing machine 9kg KALDORA WM9140", "West": f"{WASHER} with a dryer"}
    for seller, title in titles.items():
        store_doubtful(live, {"1": title}, seller)
    [card] = ann.state()["cards"]
    assert [sorted(seller for seller, *_ in row["offers"]) for row in card["rows"]] == [["North", "South"], ["West"]]
    assert card["rows"][0]["is_likely"] and "dryer" in "".join(card["rows"][1]["offer_pieces"][1::2])

    [step] = ann.tick([card], lambda _, row: "dryer" not in row["offer"]["title"])["history"]
    assert (step["words"], step["settled"] >= 2) == ("2 matched, 1 not", True)
    assert said(live) == [("North", "confirm", "P17", 1), ("South", "confirm", "P17", 1), ("West", "reject", "P17", 1)]
    assert ann.undo()["cards"] == [card] and live.decisions() == []


def test_an_offer_with_a_conflict_is_not_ticked_however_alike_it_is(ann, live):
    live.feed([{"id": "1", "title": f"{WASHER}, refurbished"}])
    [row] = ann.state()["cards"][0]["rows"]
    assert row["probability"] > 0.5 and not row["is_likely"]


def test_like_titles_at_far_prices_stay_apart_and_a_pack_keeps_its_quantity(ann, live):
    live.feed(
        [
            {"id": "1", "title": WASHER, "price": 400, "seller": "A"},
            {"id": "1", "title": WASHER, "price": 1200, "seller": "B"},
        ],
        precision=1,
    )
    [card] = ann.state()["cards"]
    card["rows"] = [row for row in card["rows"] if row["offer"]["price"] == 1200]
    ann.tick([card], quantity=3)
    assert said(live) == [("B", "confirm", "P17", 3)]
    assert {row["seller"]: row["comparable_price"] for row in live.price_offers()}["B"] == 400


def test_an_offer_that_would_be_the_lowest_price_comes_first(ann, live):
    for cheap in DOUBTFUL:
        offers = [{"id": id_, "title": title, "price": None} for id_, title in DOUBTFUL.items()]
        candidates = {one.offer.id: one.candidates[0].product for one in live.feed(offers, precision=1)}
        live.feed(
            [one | {"price": candidates[one["id"]].price * (0.9 if one["id"] == cheap else 1.1)} for one in offers],
            precision=1,
        )
        ann.queue = "offers"  # so that no hand is kept
        ann.state()
        ann.queue = "products"
        assert ann.state()["cards"][0]["rows"][0]["offer"]["id"] == cheap


def test_a_screen_saves_what_it_can_and_names_every_conflict(ann, live):
    store_doubtful(live)
    cards = ann.state()["cards"]
    live.confirm({"id": "A", "title": DOUBTFUL["A"], "seller": "Acme"}, None)
    live.confirm({"id": "B", "title": DOUBTFUL["B"], "seller": "Acme"}, "P17")
    store_doubtful(live, {**DOUBTFUL, "C": "Kaldora fridge"})
    state = ann.tick(cards)
    assert len(state["conflicts"]) == 3 and state["history"][0]["words"] == "1 matched, 0 not"
    assert {one.offer.id: one.reviewer for one in live.decisions()} == {"A": "", "B": "", "D": "Ann"}


def test_another_quantity_is_a_conflict_and_an_offer_that_was_opened_alone_is_undone_here(ann, bob, live):
    store_doubtful(live, {"1": WASHER, "2": DOUBTFUL["B"]})
    first, second = ann.state()["cards"]
    ann.tick([first], quantity=6)
    assert "it is 6 of " in bob.tick([first])["conflicts"][0]["words"] and live.decisions()[0].quantity == 6
    [card] = ann.ask("GET", "offers/card", subject=second["rows"][0]["subject"]).json
    Reviewer(ann.service, "Ann").act("answer", card)
    assert ann.undo()["cards"] == [second] and len(live.decisions()) == 1


def test_a_screen_is_saved_after_its_seller_was_renamed_and_files_of_one_second_stay_apart(ann, live):
    for seller in ("North", "South"):
        store_doubtful(live, seller=seller)
    assert [file["sellers"] for file in ann.ask("GET", "files").json["files"]] == [["South"], ["North"]]
    live.rename_seller("North", "West")
    assert len(ann.ask("GET", "queues/products", feed="North").json["cards"]) == 4


def test_nobody_gets_an_offer_that_another_holds_in_either_kind_of_review(ann, bob, live):
    store_doubtful(live)
    bob.queue = "offers"
    assert len(ann.state()["cards"]) == 4 and (bob.state()["cards"], bob.state()["with_others"]) == ([], 1)
    first, second, *_ = ann.state()["cards"]
    assert ann.act("skip", {"subject": json.dumps([first["product"]["id"], second["product"]["id"]])})["skipped"] == 2
    assert len(bob.state()["cards"]) == 2


def proposed(live, ann, *titles):
    for number, title in enumerate(titles):
        live.feed([{"id": "1", "title": title, "price": 100 + number}], seller=f"S{number}")
    ann.queue = "proposals"
    return ann.state()["cards"]


def accept(ann, card, left_out=(), **fields):
    return ann.act("answer", card, json.dumps({"fields": card["fields"] | fields, "left_out": left_out}))


def test_a_proposed_product_is_corrected_added_with_its_offers_and_undone_with_them(ann, live):
    [card] = proposed(live, ann, TRAMPOLINE, TRAMPOLINE)
    assert "has a product 'P17' already" in accept(ann, card, id="P17")["error"]
    assert "is no number" in accept(ann, card, price="cheap")["error"] and live.decisions() == []
    assert accept(ann, card, id="T1", title="Zyqqor ZQ-7710 Trampoline", price="99,50")["status"] == {
        "waiting": 0,
        "added": 1,
    }
    assert (catalog_of(live)["T1"].title, catalog_of(live)["T1"].price) == ("Zyqqor ZQ-7710 Trampoline", 99.5)
    assert [(one.product_id, one.reviewer) for one in live.decisions()] == [("T1", "Ann")] * 2
    ann.undo()
    assert len(ann.state()["cards"]) == 1 and live.decisions() == [] and "T1" not in catalog_of(live)


@pytest.mark.parametrize("left_out", [0, 1])
def test_the_offers_that_are_split_off_are_proposed_apart(ann, live, left_out):
    [card] = proposed(live, ann, TRAMPOLINE, f"{TRAMPOLINE}, new")
    accept(ann, card, [left_out])
    [rest] = ann.state()["cards"]
    assert [offer["seller"] for offer in rest["offers"]] == [f"S{left_out}"]
    assert "may have it already" in rest["reasons"][-1]
    accept(ann, rest)
    assert len({one.product_id for one in live.decisions()}) == 2


def test_the_proposals_follow_answers_and_feeds(ann, live):
    [card] = proposed(live, ann, TRAMPOLINE)
    live.feed([{"id": "1", "title": "Brixwell garden swing BX-20"}], seller="Later")
    live.confirm({"id": "1", "title": TRAMPOLINE, "seller": "S0"}, "P17")
    assert [one["fields"]["title"] for one in ann.state()["cards"]] == ["Brixwell garden swing BX-20"]
    assert "no longer proposed" in accept(ann, card)["conflicts"][0]["words"]


def test_an_accepted_product_stays_once_a_colleague_has_used_it(ann, live):
    [card] = proposed(live, ann, TRAMPOLINE)
    accept(ann, card, id="T1")
    label = live.confirm("the big Zyqqor", "T1")
    assert "The product stays" in ann.undo()["error"] and len(live.decisions()) == 2
    live.undo(label)
    ann.undo()
    assert "T1" not in catalog_of(live)


@pytest.mark.parametrize("later", ["merge", "sync"])
def test_an_accepted_product_stays_once_it_is_the_shops_own(ann, live, products, later):
    [card] = proposed(live, ann, TRAMPOLINE)
    accept(ann, card, id="T1")
    if later == "merge":
        live.merge([{"id": id_, "cluster_id": "c", "canonical": id_ == "T1"} for id_ in ("T1", "P01")])
    else:
        live.sync([*products, catalog_of(live)["T1"]])
    assert "'T1' stays" in ann.undo()["error"] and len(live.decisions()) == 1


def test_a_program_cannot_accept_a_proposal_over_a_product_and_equal_texts_are_not_split(ann, live, service):
    [card] = proposed(live, ann, TRAMPOLINE, TRAMPOLINE)
    assert "cannot be split" in accept(ann, card, [1])["error"]
    for change in ({"id": "P17"}, {"titel": "Trampoline"}, {"price": "cheap"}):
        assert service.ask("POST", "/v1/proposals", {"rows": [live.propose()[0] | change]}).fault == (422, "rows[0]")

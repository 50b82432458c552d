"""A confirmation or an absence never reaches an offer that states a different fact."""

from dataclasses import replace

import pytest

from offermatch import Offer
from tests.support import candidate_ids, catalog_of, matched_id, read_rows, run_command

SODA = Offer(id="7", seller="Acme", title="Fizzwell fizzy lemon drink 330 ml, size 32/34", price=0.8)
TEES = [
    {"id": f"T{number}", "title": "Basic Crew T-Shirt", "brand": "Orvelle", "colour": colour, "size": size}
    for number, (colour, size) in enumerate([("Black", "M"), ("White", "XL"), ("Navy", "S")])
]


def is_answered(result):
    return "a person" in result.reasons[0]


@pytest.mark.parametrize("product_id", ["P01", None])
@pytest.mark.parametrize(
    ("changes", "holds"),
    [
        ({"price": 0.5}, True),
        ({"title": f"PROMO {SODA.title}"}, True),
        ({"title": f"{SODA.title} -20% - free delivery!"}, True),
        ({"title": SODA.title.replace("330 ml", "0,33 l").upper()}, True),
        ({"title": SODA.title.replace("330", "500")}, False),
        ({"title": SODA.title.replace("lemon", "lime")}, False),
        ({"title": SODA.title.replace("drink", "drink light")}, False),
        ({"title": f"{SODA.title} refurbished"}, False),
        ({"title": f"{SODA.title} top"}, False),
        ({"description": "Refurbished, and as good as new."}, False),
        ({"description": "A sparkling treat for warm days."}, True),
        ({"title": f"6 x {SODA.title}"}, False),
        ({"title": SODA.title.replace("32/34", "34/32")}, False),
        ({"title": SODA.title.replace(" 330 ml", "")}, False),
        ({"attributes": {"colour": "red"}}, False),
        ({"seller": "Bolt", "title": f"PROMO {SODA.title}"}, False),
    ],
)
def test_an_answer_holds_for_a_sellers_id_until_it_states_another_fact(live, product_id, changes, holds):
    live.confirm(SODA, product_id)
    assert is_answered(live.match(replace(SODA, **changes))) == holds


def test_a_new_barcode_is_another_fact(live):
    live.confirm(replace(SODA, gtin="4006381333931"), "P01")
    assert is_answered(live.match(replace(SODA, gtin="04006381333931")))
    assert not is_answered(live.match(replace(SODA, gtin="4006381333948")))


@pytest.mark.parametrize("product_id", ["P24", None])
def test_a_bare_title_does_not_override_a_barcode(live, product_id):
    live.confirm("Sonnaro headphones", product_id)
    assert matched_id(live.match({"title": "Sonnaro headphones", "gtin": catalog_of(live)["P25"].gtin})) == "P25"
    assert is_answered(live.match("Sonnaro headphones"))


def test_offers_that_differ_only_in_their_description_keep_their_own_answers(live):
    black, white = (Offer(title="Sonnaro headphones", description=f"In {colour}.") for colour in ("black", "white"))
    live.confirm(black.title, "P01")
    assert not is_answered(live.match(white))
    live.confirm(black, "P24")
    assert not is_answered(live.match(white))
    live.confirm(white, "P25")
    assert [matched_id(live.match(offer)) for offer in (black, white)] == ["P24", "P25"]


@pytest.mark.parametrize("command", ["match", "feed"])
def test_answers_about_variants_without_ids_reach_only_those_variants(live, model_copy, tmp_path, command):
    live.add(TEES)
    offers, result, header = tmp_path / "offers.csv", tmp_path / "result.csv", "title,brand,colour,size\n"
    offers.write_text(f"{header}Crew tee,Orvelle,Black,M\nCrew tee,Orvelle,White,XL\n")
    assert run_command(command, model_copy, offers, "--out", result) == 0
    live.import_decisions(
        [
            {**row, "decision": "confirm", "product_id": id_}
            for row, id_ in zip(read_rows(result), ("T0", "T1"), strict=True)
        ]
    )
    offers.write_text(header + "".join(f"Crew tee,Orvelle,{one}\n" for one in ("Navy,XXL", "Black,M", "White,XL")))
    navy, black, white = live.match_many(offers)
    assert navy.product is None and not is_answered(navy)
    assert [(matched_id(one), is_answered(one)) for one in (black, white)] == [("T0", True), ("T1", True)]


def test_a_rejection_holds_for_one_sellers_id_under_any_title(live, model_copy):
    washer = Offer(id="1001", title="Kaldora washing machine WM9140")
    assert run_command("reject", model_copy, "washer", "P17", "--offer-id", "1001", "--seller", "Acme") == 0
    assert "P17" not in candidate_ids(live, replace(washer, seller="Acme"))
    assert matched_id(live.match(washer, seller="Bolt")) == matched_id(live.match(washer)) == "P17"
    live.reject(replace(washer, title="a washer"), "P17")  # with no seller, it is meant for all
    assert "P17" not in candidate_ids(live, replace(washer, seller="Bolt"))


def test_sellers_go_through_a_result_of_match_and_through_an_export(live, model_copy, tmp_path):
    offers, result = tmp_path / "offers.csv", tmp_path / "result.csv"
    offers.write_text("id,seller,title\n1,Acme,Kaldora washer WM9140\n1,Bolt,Kaldora WM-9140 washing machine\n")
    assert run_command("match", model_copy, offers, "--out", result) == 0
    [rejection] = live.import_decisions([{**read_rows(result)[0], "decision": "reject"}])
    assert [matched_id(one) for one in live.match_many(offers)] == [None, "P17"]
    assert run_command("decisions", model_copy, "--out", result) == 0
    live.undo(rejection)
    assert [one.offer.seller for one in live.import_decisions(result)] == ["Acme"]


def test_an_unnamed_feed_is_one_source_and_not_every_seller(live):
    [own] = live.feed([{"id": "1001", "title": "Kaldora washer"}])
    live.reject(own.offer, "P17")
    offer = Offer(id="1001", title="Kaldora washing machine WM9140")
    assert "P17" not in candidate_ids(live, offer)
    assert matched_id(live.match(offer, seller="Bolt")) == "P17"

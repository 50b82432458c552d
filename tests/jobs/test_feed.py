"""A seller's file, judged as a whole and remembered."""

import pytest

from offermatch import InputError, Matcher, ModelError
from offermatch.engine import model_of
from offermatch.io.reading import read_rows as read_table
from offermatch.io.writing import MATCH_COLUMNS
from offermatch.training import train
from tests.service_support import serving
from tests.support import OFFERS, lamps, matched_id, read_rows, run_command

WASHER, DISK = "Kaldora washing machine WM9140 9kg 1400rpm", "Datavik Vault portable SSD 2TB"
SHAMPOO, LAMP = "Lumessa Argan Repair Shampoo", "Orvelle desk lamp OL-1007"


def offers(*titles):
    return [{"id": f"o{number}", "title": title} for number, title in enumerate(titles)]


def test_the_output_has_the_columns_of_match_and_the_files_own(model_copy, tmp_path, capsys):
    file, out = tmp_path / "offers.csv", tmp_path / "result.csv"
    file.write_text(f"SKU;Seller;Title;Change;Stock\n007;Acme;{WASHER};=1+1;3\n007;Bolt;{DISK};x;\n8;Bolt;--;;\n")
    assert run_command("feed", model_copy, file, "--out", out) == 0
    rows = read_rows(out)
    assert list(rows[0])[:16] == [
        *MATCH_COLUMNS,
        "seller",
        "change",
        "SKU",
        "file_Seller",
        "Title",
        "file_Change",
        "Stock",
    ]
    assert [(row["seller"], row["offer_id"], row["product_id"], row["change"]) for row in rows] == [
        ("Acme", "007", "P17", "new"),
        ("Bolt", "007", "P31", "new"),
        ("Bolt", "8", "", "new"),
    ]
    assert (rows[0]["file_Change"], rows[0]["Stock"], rows[2]["decision"]) == ("'=1+1", "3", "none")
    summary = capsys.readouterr().err
    assert "Bolt: 2 offers: 1 matched" in summary and "absent from the catalog" in summary


def test_a_product_is_shown_with_its_size_and_colour(live, model_copy, tmp_path):
    live.add([{"id": size, "title": "Orvelle Crew T-Shirt", "colour": "Navy", "size": size} for size in ("M", "XL")])
    (tmp_path / "offers.csv").write_text("title\nOrvelle crew t-shirt navy XL\n")
    assert run_command("feed", model_copy, tmp_path / "offers.csv", "--out", tmp_path / "out.csv") == 0
    assert read_rows(tmp_path / "out.csv")[0]["candidate_title"] == "Orvelle Crew T-Shirt (Navy, XL)"


def test_next_weeks_file_is_compared_with_the_last_and_keeps_peoples_answers(live, model_copy):
    first = list(live.feed(offers(WASHER, f"{SHAMPOO} 250 ml", "Brewmont beans 1 kg", LAMP, DISK), seller="Acme"))
    live.feed(offers(DISK), seller="Bolt")
    assert first[3].decision == "none"
    live.confirm(first[1].offer, "P45")
    live.confirm(first[2].offer, "P32")
    live.add(lamps([1]))

    week_2 = [*offers(WASHER, f"PROMO {SHAMPOO} 250 ml", "Brewmont beans 500 g", LAMP), {"id": "n", "title": "Parasol"}]
    feed = Matcher.load(model_copy).feed(week_2, seller="Acme")
    washer, shampoo, beans, lamp, _ = feed
    assert [one.change for one in feed] == ["same", "changed", "changed", "same", "new"]
    assert (matched_id(washer), matched_id(shampoo), matched_id(lamp)) == ("P17", "P45", "L1")
    assert shampoo.reasons == ("confirmed by a person",)
    assert beans.decision == "review" and 'now it says "500' in beans.reasons[0] and "1 kg" in beans.reasons[0]
    [summary] = feed.sellers
    assert (summary.new, summary.changed, summary.gone, summary.found_since, summary.outdated) == (1, 2, 1, 1, 1)

    live.confirm(beans.offer, None)
    assert live.feed(week_2, seller="Acme").sellers[0].outdated == 0
    assert [one.change for one in live.feed(offers(DISK), seller="Bolt")] == ["same"]


def test_offers_without_ids_are_known_by_their_text(live):
    live.feed([WASHER, DISK, DISK])
    feed = live.feed([LAMP, DISK, {"title": WASHER, "price": 5}])
    assert ([one.change for one in feed], feed.sellers[0].gone) == (["new", "same", "changed"], 1)
    assert [one.cells for one in feed] == [(LAMP, ""), (DISK, ""), (WASHER, "5")]


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
def test_a_corrected_output_is_taken_back(live, model_copy, tmp_path, kind):
    file, out = tmp_path / "offers.csv", tmp_path / f"result.{kind}"
    file.write_text(f"id,title,colour,product_id,made_at\n1,{SHAMPOO},red,x,y\n2,{WASHER},,x,y\n")
    assert run_command("feed", model_copy, file, "--out", out, "--seller", "Acme") == 0
    assert run_command("decisions", model_copy, "--import", out) == 0 and live.decisions() == []
    rows = [cells for _, cells in read_table(out, "result", (*MATCH_COLUMNS, "seller", "offer_details"))]
    made = live.import_decisions([{**rows[0], "product_id": "P46"}, {**rows[1], "decision": "reject"}])
    assert (made[0].offer.seller, made[0].offer.attributes["colour"]) == ("Acme", "red")
    shampoo, washer = live.feed(file, seller="Acme")
    assert matched_id(shampoo) == "P46" and washer.candidates[0].product.id != "P17"
    assert not any("9140 agrees" in reason for reason in washer.reasons)
    with pytest.raises(InputError, match="offer_details was changed"):
        live.import_decisions([{**rows[0], "product_id": "P46", "offer_details": "{"}])


def test_a_sure_offer_speaks_against_the_sellers_vaguer_one_but_repeats_are_matched(live):
    vague, sure = "Sonnaro Hush 300 Wireless Headphones", "Sonnaro Hush 300 Wireless Headphones Black"
    alone, _ = live.feed([{"id": "1", "seller": "A", "title": vague}, {"id": "1", "seller": "B", "title": sure}])
    beside, taken = live.feed(offers(vague, sure), seller="Acme")
    assert (matched_id(taken), beside.candidates[0].product.id) == ("P24", "P25")
    assert beside.probability > alone.probability
    for seller, titles in (("Acme", [WASHER] * 2), ("", [WASHER, WASHER, f"new {WASHER}"])):
        assert {matched_id(one) for one in live.feed(offers(*titles), seller=seller)} == {"P17"}


def test_boilerplate_changes_no_answer(live):
    rows = [{"id": row["id"], "title": row["title"].removesuffix(" - free delivery")} for row in read_rows(OFFERS)]
    plain = live.match_many(rows, seller="A")
    dressed = live.feed([{**row, "title": f"{row['title']} | Acme Outlet 24"} for row in rows], seller="A")
    assert dressed.sellers[0].boilerplate == ("acme outlet 24",)
    assert [(one.decision, one.candidates, one.reasons) for one in dressed] == [
        (one.decision, one.candidates[:1], one.reasons) for one in plain
    ]


def test_a_bad_or_empty_file_leaves_the_stored_feed_and_writes_nothing(live, model_copy, tmp_path, capsys):
    live.feed(offers(WASHER), seller="Acme")
    file, out = tmp_path / "offers.csv", tmp_path / "result.xlsx"
    for content, message in [
        ("id,title\n", "holds no offers"),
        (f"id,title\n1,{DISK}\n2,{LAMP},x\n", "row 3: 3 fields"),
        (f"id,seller,title\n1,A,{DISK}\n1,B,{LAMP}\n", "row 3: the seller is 'B'"),
        (f"id,title,notes\n1,{DISK},{'x' * 40_000}\n", "Excel holds"),
    ]:
        file.write_text(content)
        assert run_command("feed", model_copy, file, "--out", out, "--seller", "Acme") == 2
        assert message in capsys.readouterr().err and not out.exists()
    assert [one.change for one in live.feed(offers(WASHER), seller="Acme")] == ["same"]


def test_feeds_last_through_retraining_which_compares_the_models_on_them(
    matcher, live, model_copy, borrowed_encoder, capsys
):
    live.feed(offers(WASHER, DISK, LAMP), seller="Acme")
    with pytest.raises(ModelError, match="stored feeds"):
        matcher.save(model_copy)
    assert run_command("train", model_copy, "--out", model_copy) == 0
    assert "3 offers of the stored feeds" in capsys.readouterr().err
    new = Matcher.load(model_copy)
    assert model_of(new).training["comparison"]["feeds"]["old"] == {"matched": 2, "review": 0, "none": 1}
    assert {one.change for one in new.feed(offers(WASHER, DISK, LAMP), seller="Acme")} == {"same"}

    retrained = train(new, progress=False)
    new.feed(offers(DISK), seller="Bolt")
    retrained.save(model_copy)
    assert Matcher.load(model_copy).info()["feeds"] == 2


def test_a_model_of_the_first_release_takes_feeds(format_1):
    first, second = Matcher.load(format_1).feed(
        [{"id": "s1", "title": "Kaldora washer, the big one"}, {"id": "s3", "title": "Voltrask VD-1860"}], seller="Acme"
    )
    assert first.reasons == ("confirmed by a person",) and second.candidates[0].product.id != "P02"


def test_the_service_takes_a_seller_and_an_absent_share_and_lists_the_feeds(live):
    live.feed(offers(WASHER, LAMP), seller="Acme")
    with serving(live) as client:
        [feed] = client.ask("GET", "/v1/feeds").json["feeds"]
        assert (feed["seller"], feed["decisions"]) == ("Acme", {"match": 1, "none": 1})
        assert client.match(SHAMPOO, absent=0.9)["probability"] == live.match(SHAMPOO, absent=0.9).probability
        assert client.ask("POST", "/v1/match", {"offer": {"title": "a"}, "absent": 1}).fault == (422, "absent")
        rejection = {"kind": "reject", "offer": {"id": "1", "title": "washer"}, "product_id": "P17", "seller": "Acme"}
        assert client.ask("POST", "/v1/decisions", rejection).json["offer"]["seller"] == "Acme"
        asked = ({"offer": {"id": "1", "title": WASHER}, "seller": seller} for seller in ("Acme", "Bolt"))
        assert [client.ask("POST", "/v1/match", one).json["decision"] == "match" for one in asked] == [False, True]

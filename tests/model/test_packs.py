"""An offer that is several of its product, and numbers that only look like a count."""

import pytest

from offermatch.core.records import Product
from offermatch.facts.parsing import pack
from offermatch.model.reasons import quantity_in
from offermatch.model.retrieval.ngrams import NgramIndexes
from tests.support import read_rows, reasons_of, run_command

OATS, COLA, LAMP = "Grunmark Oats 500 g", "Fontelle Cola 6 x 330 ml", "Orvelle Desk Lamp OL-1007"


def compared(offer, product, price=None):
    records = Product(title=offer, price=price), Product(id="1", title=product, price=10)
    return NgramIndexes.of(records[1:], []).products.align(*map(pack, records))


@pytest.mark.parametrize(
    ("offer", "product", "quantity"),
    [
        (f"{OATS} Caja x 12", OATS, 12),
        (f"{OATS} laatikko ×8", OATS, 8),
        (f"{OATS} Bulto 12u", OATS, 12),
        (f"{OATS} Karton 6 st", OATS, 6),
        (f"{OATS} kolli 6x", OATS, 6),
        (f"Pack x6 {OATS}", OATS, 6),
        (f"6 x {OATS}", OATS, 6),
        ("Grunmark Oats X500 Gr Caja x 12", "Grunmark Oats X500 Gr", 12),
        ("6 x Grunmark Oats X500 Gr", OATS, 6),
        ("Pack x2 Grunmark Oats 2 kg", "Grunmark Oats 2 kg", 2),
        ("Pack x6 Vitalon B6 Drops 50 ml", "Vitalon B6 Drops 50 ml", 6),
        (f"4x {LAMP}", LAMP, 4),
        (f"{LAMP} (x3)", LAMP, 3),
        (f"{LAMP}, pack of 2", LAMP, 2),
        ("Fontelle Cola 24 x 330 ml", COLA, 4),
        (f"2 x {COLA}", COLA, 2),
        (f"{COLA} Caja x 4", COLA, 4),
        (f"Pack x12 {OATS}", f"Pack x6 {OATS}", 2),
    ],
)
def test_several_of_a_product_are_barred_and_counted(offer, product, quantity):
    evidence, reasons = compared(offer, product), reasons_of(offer, product)
    assert evidence.firm_conflict[0]
    assert evidence.quantity[0] == quantity == quantity_in(reasons)
    assert reasons[0] == f"{quantity} of this product"


@pytest.mark.parametrize(
    ("offer", "product"),
    [
        ("Boltek Wood Screw 4 x 40 mm 500 g", "Boltek Wood Screw 500 g"),
        ("Boltek Tape 19 mm x 10", "Boltek Tape 19 mm"),
        ("Optrix Camera 8GB 8x zoom", "Optrix Camera 8GB"),
        ("Optrix Camera OC-200 2x zoom", "Optrix Camera OC-200"),
        ("Zelphi Phone X3", "Zelphi Phone"),
        ("Glenmarrow Whisky 12y 700 ml", "Glenmarrow Whisky 700 ml"),
        ("Fontelle Cola 330 ml Caja x 6", COLA),
        (f"{OATS} 12u", f"{OATS} x12"),
        ("Grunmark Oats X500 Gr", OATS),
    ],
)
def test_other_numbers_bar_nothing(offer, product):
    evidence = compared(offer, product)
    assert not evidence.hard_conflict[0]
    assert evidence.quantity[0] == 1


@pytest.mark.parametrize(
    ("offer", "product"),
    [
        ("Fontelle Cola 8 x 330 ml", COLA),
        ("Fontelle Cola 330 ml", COLA),
        ("6 x Grunmark Oats 750 g", OATS),
        ("6 x Grunmark Barley 500 g", OATS),
        ("Runeland Booster Box of 24 Packs", "Runeland Booster Box"),
    ],
)
def test_another_product_has_no_quantity(offer, product):
    assert compared(offer, product).quantity[0] == 1


@pytest.mark.parametrize(("price", "quantity"), [(105, 12), (11, 1), (None, 1)])
def test_a_price_gives_away_a_count_in_any_words(price, quantity):
    assert compared(f"{OATS} doboz 12db", OATS, price).quantity[0] == quantity


def test_a_pack_goes_to_review_however_low_it_scores(tmp_path):
    catalog, offers, out = (tmp_path / f"{name}.csv" for name in ("catalog", "offers", "out"))
    catalog.write_text(f"id,title,price\n1,{OATS},2\n2,{LAMP},30\n")
    offers.write_text(f"id,title,price\na,{OATS} Caja x 96,150\nb,{OATS},2\n")
    run_command("match", catalog, offers, "--out", out)
    several, single = read_rows(out)
    assert (several["decision"], several["candidate_id"], single["decision"]) == ("review", "1", "match")
    assert several["reasons"].startswith("96 of this product;")


@pytest.mark.parametrize(("price", "quantity"), [(21, 1), (110, 6), (None, 6)])
def test_a_pack_at_the_products_own_price_is_not_several_of_it(live, price, quantity):
    live.add({"id": "C", "title": "Dorvina Butter Croissants", "price": 22})
    answer = live.match({"title": "Dorvina Butter Croissants 6-pack", "price": price})
    assert (answer.quantity, answer.reasons[0] == "6 of this product") == (quantity, quantity == 6)

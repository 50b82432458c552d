"""Differences that make another product, and other words for the same one."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from offermatch.core.records import Product
from offermatch.facts.barcodes import parse_barcodes
from offermatch.facts.parsing import parse
from offermatch.model.retrieval.ngrams import NgramIndexes
from offermatch.training import train
from tests.support import aligned, matched_id, reasons_of, small_config

# An offer, a product, and a reason that must be given.
TWINS = """
Optavia Readers +1.50 | Optavia Readers -1.50 | number differs: +1.50 against -1.50
Dravik Jeans 34/32 | Dravik Jeans 32/34 | size differs: 34/32 against 32/34
Dravik Jeans W32 L32 | Dravik Jeans 32/34 | size differs: 32/32 against 32/34
Korvel Mix 70/30 | Korvel Mix 30/70 | number differs: 70/30 against 30/70
Piplo Elbow 1 1/2 | Piplo Elbow 1 1/4 | number differs: 1 1/2 against 1 1/4
Tarno Door Frame 70x200 | Tarno Door Frame 80 x 200 | number differs: 70x200 against 80 x 200
Rollmar Eco 195/65 R15 91H | Rollmar Eco 195/65 R15 91V | size differs: 91H against 91V
Folvita 500 mcg | Folvita 500 mg | amount differs: 500 mcg against 500 mg
ปูน MORTEX 5 กก. | ปูน MORTEX 25 กก. | amount differs: 5 กก. against 25 กก.
Veltrix Mirror LH | Veltrix Mirror Right | variant differs: LH against Right
Pawlund Katze Huhn | Pawlund Hund Huhn | variant differs: Katze against Hund
Orsay Noir EDP 50 ml | Orsay Noir Eau de Toilette 50 ml | variant differs: EDP against Eau de Toilette
Salsera Light Mayonesa 850 | Salsera Mayonesa 850 | variant differs: only the offer says "Light"
Inkwell 63 Compatible Ink | Inkwell 63 Original Ink | variant differs: Compatible against Original
Maitsev Moos Maasika 390 g | Maitsev Moos Vaarika 390 g | variant differs: Maasika against Vaarika
Sonnaro Stage Soundbar Wall Bracket | Sonnaro Stage Soundbar | the offer is an accessory: "Wall Bracket"
Filtron 7124 Oil Filter | Purvex 7124 Oil Filter | brand differs: Filtron against Purvex
Plumco LT-115 Sink Trap | Voltrask LT-115 Work Lamp | brand differs: Plumco against Voltrask
Zelphi Q4 64GB refurbished | Zelphi Q4 64GB | condition differs: refurbished against new
Zelphi Q4 64GB - empty box | Zelphi Q4 64GB | condition differs: empty box against new
Zelphi Q4 64GB gebraucht | Zelphi Q4 64GB Renewed | condition differs: gebraucht against Renewed
"""
# Every word of each is explained by the other.
ALIKE = """
Norla Tee Black size Medium | Norla T-Shirt Black M
Norla Tee Black X-Large | Norla T-Shirt Black XL
Dravik Jeans W32 L34 | Dravik Jeans 32/34
Norla ladies jacket | Norla Women's Jacket
Orsay Noir EDT | Orsay Noir Eau de Toilette
Brumel Chablis '22 | Brumel Chablis 2022
NORLA TSHRT CRW BLK | Norla Crew T-Shirt Black
NORLA HDY MNS | Norla Men's Hoodie
Lactera Yog Frut 190 g | Lactera Yogur Frutilla 190 g
Lactera Yogur Frutilla Descre | Lactera Yogur Frutilla Descremado
Yogur LS Firme | Yogur La Salinera Firme
Lakova maslo extra | Łąkova Masło ekstra
Norla rainjacket | Norla Rain Jacket
Ладoмир зeфир | Ладомир Зефир
Ladomir zefir | Ладомир Зефир
Нивара крем | Nivara крем
ソナロ speaker | Sonaro speaker
Salvo shampoo for damaged hair | Salvo Shampoo for Damaged Hair
"""


def rows(table):
    return [tuple(line.split(" | ")) for line in table.strip().splitlines()]


def compared(offer, product):
    records = [Product(id="1", title=title) for title in (offer, product)]
    return aligned(*map(parse, records), NgramIndexes.of(records[1:], []).products)


def said(pair):
    titles = pair.offer.parsed.record.title, pair.product.parsed.record.title
    return reasons_of(*titles, words=1, code=1, conflict=-1)


@pytest.mark.parametrize(("offer", "product", "reason"), rows(TWINS))
def test_a_twin_is_barred_and_its_difference_comes_first(offer, product, reason):
    pair = compared(offer, product)
    assert any(conflict.hard for conflict in pair.conflicts)
    assert said(pair)[0] == reason
    assert "the titles are the same" not in said(pair)


@pytest.mark.parametrize(("offer", "product"), rows(ALIKE))
def test_other_words_for_the_same_are_explained(offer, product):
    pair = compared(offer, product)
    assert (pair.offer.missing, pair.product.missing, pair.conflicts) == ([], [], [])


@pytest.mark.parametrize(
    ("offer", "product"),
    [("Cardioxalen 25 mg", "Cardalen 25 mg"), ("Moos maasikamoos", "Moos vaarikamoos")],
)
def test_a_name_that_only_looks_alike_is_not_explained(offer, product):
    assert compared(offer, product).offer.missing


def test_unexplained_and_respelled_words_come_before_what_agrees():
    assert said(compared("NORLA JKT quilted", "Norla Jacket")) == [
        'only the offer says "quilted"',
        '"JKT" is read as "Jacket"',
        'both say "Norla"',
    ]


@pytest.mark.parametrize(
    "gtin", ["2000000000015", "0212345678909", "0412345678903", "9912345678909", "1234567890128", "123457", "20123451"]
)
def test_a_code_that_is_no_identity_is_no_barcode(gtin):
    assert not parse_barcodes(gtin)


@pytest.mark.parametrize(("short", "long"), [("0-306-40615-2", "9780306406157"), ("080442957X", "9780804429573")])
def test_an_isbn_of_ten_digits_equals_that_of_thirteen(short, long):
    assert parse_barcodes(short) & parse_barcodes(long)


@given(st.text("0123456789xX -", max_size=16))
def test_any_barcode_has_fourteen_digits(text):
    assert all(len(barcode) == 14 and barcode.isdigit() for barcode in parse_barcodes(text))


KETTLE = {"id": "K", "title": "Halvenna Glass Kettle HK-4410 1.7 l"}


@pytest.mark.parametrize(
    "offer",
    [
        {"title": f"Used {KETTLE['title']}"},
        {"title": f"{KETTLE['title']} (faulty)"},
        {"title": KETTLE["title"], "condition": "Refurbished"},
        {"title": KETTLE["title"], "Zustand": "Sehr gut"},
        {"title": KETTLE["title"], "condition": "https://schema.org/UsedCondition"},
        {"title": KETTLE["title"], "condition": "Like new"},
    ],
)
def test_an_item_that_is_not_new_goes_to_review(live, offer):
    live.add(KETTLE)
    result = live.match(offer)
    assert (result.decision, result.candidates[0].product.id) == ("review", "K")
    assert result.reasons[0].startswith("condition differs")


@pytest.mark.parametrize("condition", ["new", "Neu", "New with tags", "https://schema.org/NewCondition", ""])
def test_a_new_item_matches(live, condition):
    live.add(KETTLE)
    assert matched_id(live.match({"title": KETTLE["title"], "condition": condition})) == "K"


def test_a_catalog_may_list_each_condition(live):
    live.add([KETTLE, {"id": "R", "title": f"{KETTLE['title']} Refurbished"}])
    assert [matched_id(live.match(f"{words} {KETTLE['title']}")) for words in ("", "Renewed")] == ["K", "R"]
    assert not [cluster for cluster in live.dedup().clusters if {"K", "R"} <= {m.record.id for m in cluster.members}]


def test_conditions_can_count_as_one_product(products, borrowed_encoder):
    matcher = train([*products, KETTLE], config=small_config(ignore_condition=True), progress=False)
    assert matched_id(matcher.match(f"Used {KETTLE['title']}")) == "K"


def test_an_abbreviated_offer_finds_its_product(live):
    live.add({"id": "J", "title": "Wintermoor Quilted Jacket Burgundy"})
    assert live.match("WNTRMR QLTD JCKT").candidates[0].product.id == "J"


def test_without_labels_an_inserted_word_goes_to_review(products, borrowed_encoder):
    sauce = {"id": "S", "title": "Mayonesa Salsera Casera 850"}
    matcher = train([*products, sauce, KETTLE], config=small_config(), progress=False)
    for title in ("Mayonesa Trufa Salsera Casera 850", "Mayonesa Salsera Casera 850 Ahumada", "Mayonesa Salsera 850"):
        result = matcher.match(title, precision=0.5)
        assert (result.decision, result.reasons[0][:8]) == ("review", "only the")
    assert matcher.match(f"{KETTLE['title']} + Teapot Warmer", precision=0.5).decision == "review"
    for title in ("Mayonesa Salsera Casera 850 promo", "Mayonesa Salsera Casera 850, ships today"):
        assert matched_id(matcher.match(title, precision=0.5)) == "S"
